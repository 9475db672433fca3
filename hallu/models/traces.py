"""What the reader is given and what it returns. Needs no torch."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

# States are kept at each eighth of the model's depth: neighbouring layers say nearly the same.
KEPT_LAYERS = 8
MIDDLE_LAYER = KEPT_LAYERS // 2 - 1


class Turn(NamedTuple):
    """A prompt, and the `text` to read in reply to it. `lead` opens the reply, and is not scored."""

    prompt: str
    text: str = ""
    lead: str = ""


@dataclass(frozen=True)
class Trace:
    """One reading of a text.

    Attributes:
        ends: The offset in the text at which each token ends.
        logprobs: Each token's log-probability, given all that came before it.
        states: The last token's hidden states, shape (layers, width).
    """

    ends: NDArray[np.int32]
    logprobs: NDArray[np.float32]
    states: NDArray[np.float16]

    def to_bytes(self) -> bytes:
        return save(vars(self))

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(**load(stored))


def kept_layers(depth: int) -> list[int]:
    """Indices into a model's hidden states, of which 0 is the embedding."""
    return [max(1, depth * eighth // KEPT_LAYERS) for eighth in range(1, KEPT_LAYERS + 1)]
