"""What the reader is given and what it returns. Needs no torch."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

# States are kept at each eighth of the model's depth: neighbouring layers say nearly the same.
KEPT_LAYERS = 8
MIDDLE_LAYER = KEPT_LAYERS // 2 - 1


class Turn(NamedTuple):
    """A prompt, and the `text` to read in reply to it. `lead` opens the reply, unscored."""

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

    def to_vector(self) -> NDArray[np.float32]:
        """For the cache of model outputs. Two states take the place of one number."""
        sizes = [len(self.ends), len(self.states)]
        packed = self.states.ravel().view(np.float32)
        return np.concatenate([np.array([*sizes, *self.ends], np.float32), self.logprobs, packed])

    @classmethod
    def from_vector(cls, vector: NDArray[np.float32]) -> Self:
        tokens, layers = vector[:2].astype(int)
        ends, logprobs, packed = np.split(vector[2:], [tokens, 2 * tokens])
        return cls(ends.astype(np.int32), logprobs, packed.view(np.float16).reshape(layers, -1))


def kept_layers(depth: int) -> list[int]:
    """Indices into a model's hidden states, of which 0 is the embedding."""
    return [max(1, depth * eighth // KEPT_LAYERS) for eighth in range(1, KEPT_LAYERS + 1)]
