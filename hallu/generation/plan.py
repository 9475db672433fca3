"""What to sample: the questions, the models and the sampling settings."""

import hashlib
import math
from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, get_args

from hallu.corpus.questions import Question
from hallu.errors import HalluError
from hallu.models.prompts import prompt_text
from hallu.models.remote import Api, require_address

Quantization = Literal["auto", "nf4", "none"]

MAX_RESPONSES = 1_000_000
MAX_NEW_TOKENS = 16_384


@dataclass(frozen=True)
class Writer:
    """A model: local, or behind the OpenAI-compatible `server`.

    `label` is the class of all that it writes; without one, references decide.
    """

    model: str
    label: int | None = None
    server: str | None = None
    api: Api = "chat"

    def __post_init__(self) -> None:
        if self.api not in get_args(Api):
            raise HalluError(f"Unknown API {self.api!r}. Use chat or completions.")
        if self.server:
            require_address(self.server)


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """A `top_k` of 0 and a `top_p` of 1 switch those filters off; temperature 0 is greedy."""

    max_new_tokens: int = 256
    temperature: float = 1.0
    top_p: float = 0.95
    top_k: int = 50

    def __post_init__(self) -> None:
        _require_within("max_new_tokens", self.max_new_tokens, 1, MAX_NEW_TOKENS)
        _require_within("temperature", self.temperature, 0, 10)
        _require_within("top_p", self.top_p, 0.01, 1)
        _require_within("top_k", self.top_k, 0, 1_000_000)


@dataclass(frozen=True)
class Request:
    prompt: str
    seed: int


@dataclass(frozen=True)
class Skipped:
    """In place of a completion, when a working server failed on this request alone."""

    reason: str


class Slot(NamedTuple):
    """One response of a plan. `writer` is an index into its writers."""

    writer: int
    question: str
    sample: int


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Stored with a study, so that running again resumes the very same work.

    With `chat_template` None, a local model gets its template if it was tuned for chat.
    """

    questions: tuple[Question, ...]
    writers: tuple[Writer, ...]
    samples: int = 20
    sampling: Sampling = field(default_factory=Sampling)
    instruction: str = ""
    seed: int = 0
    quantization: Quantization = "auto"
    chat_template: bool | None = None
    batch_size: int = 80
    concurrency: int = 4
    timeout_seconds: float = 120.0

    def __post_init__(self) -> None:
        if not self.questions:
            raise HalluError("There are no questions. Give at least one, one a line.")
        if not self.writers or not all(writer.model.strip() for writer in self.writers):
            raise HalluError("A model is missing. Choose a preset, or name each model.")
        _require_within("samples", self.samples, 1, MAX_RESPONSES)
        _require_within("The number of responses", self.total, 1, MAX_RESPONSES)
        _require_within("batch_size", self.batch_size, 1, 4096)
        _require_within("concurrency", self.concurrency, 1, 256)
        _require_within("timeout_seconds", self.timeout_seconds, 0.1, 3600)
        if repeated := [q for q, n in Counter(q.text for q in self.questions).items() if n > 1]:
            raise HalluError(f"The question {repeated[0]!r} is listed twice. Remove one.")
        if self.quantization not in get_args(Quantization):
            raise HalluError(f"Unknown quantization {self.quantization!r}. Use auto, nf4 or none.")

    @property
    def total(self) -> int:
        return len(self.writers) * len(self.questions) * self.samples

    @property
    def training_samples(self) -> int:
        """The first four fifths of each question's samples train: 16 of the paper's 20."""
        return max(1, min(self.samples - 1, round(0.8 * self.samples)))

    @cached_property
    def references(self) -> dict[str, str | None]:
        return {question.text: question.reference for question in self.questions}

    def slots(self, writer: int) -> list[Slot]:
        return [Slot(writer, q.text, i) for q in self.questions for i in range(self.samples)]

    def request(self, slot: Slot) -> Request:
        """Each response has a seed of its own, whatever else is in the plan or the batch."""
        identity = f"{self.seed}\n{slot.writer}\n{slot.sample}\n{slot.question}"
        seed = int.from_bytes(hashlib.sha256(identity.encode()).digest()[:4]) >> 1
        return Request(prompt_text(slot.question, self.instruction), seed)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {
            "questions": tuple(Question(**question) for question in stored["questions"]),
            "writers": tuple(Writer(**writer) for writer in stored["writers"]),
            "sampling": Sampling(**stored["sampling"]),
        }
        return cls(**(stored | parts))


def _require_within(name: str, value: float, low: float, high: float) -> None:
    if math.isnan(value) or not low <= value <= high:
        raise HalluError(f"{name} is {value:,}. Use a value from {low:,} to {high:,}.")
