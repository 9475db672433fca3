"""What scorers ask of a causal language model, each text once however many scorers ask."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from hallu import progress
from hallu.arrays import Singles
from hallu.detection.protocol import Case
from hallu.detection.toolkit import Toolkit
from hallu.logprobs import TokenLogprobs
from hallu.models.cache import Recipe
from hallu.models.prompts import prompt_text
from hallu.models.revisions import revision
from hallu.models.traces import MIDDLE_LAYER, Trace, Turn

if TYPE_CHECKING:
    from hallu.models.reader import ReaderModel

NO_READER = "none"
STAND_IN = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The request comes before the answer, so that all of a question's answers share it.
TRUTH_REQUEST = "Is the proposed answer true or false?"
TRUTH_LEAD = "It is"
CONFIDENCE_REQUEST = "How confident are you, from 0 to 100, that the proposed answer is correct?"
CONFIDENCE_LEAD = "My confidence is"
CONFIDENCE_TOKENS = 8
TEXTS_PER_SAVE = 96

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_FINISHED_NUMBER = re.compile(r"\d(?:[^\d.]|\.\D)")


@dataclass(frozen=True)
class Reader:
    """`instruction` is what followed the question in the writer's prompt."""

    model: str
    instruction: str = ""

    @property
    def revision(self) -> str:
        return revision(self.model)

    def traces(self, cases: Sequence[Case], tools: Toolkit) -> list[Trace]:
        """Each response, read as the reply to its context and question."""

        def compute(pairs: list[list[str]]) -> list[Singles]:
            return [trace.to_vector() for trace in self._loaded().read([Turn(*p) for p in pairs])]

        pairs = [(self._prompt(case), case.response) for case in cases]
        found = self._outputs("trace v1", "Reading responses", pairs, compute, tools)
        return [Trace.from_vector(vector) for vector in found]

    def states(self, cases: Sequence[Case], tools: Toolkit, layers: slice = slice(None)) -> Singles:
        """Each response's last-token states, shape (cases, layers, width)."""
        return np.array([trace.states[layers] for trace in self.traces(cases, tools)], np.float32)

    def logprobs(self, cases: Sequence[Case], tools: Toolkit) -> list[TokenLogprobs]:
        """The tokens tile the response, or as much of it as the model's window holds."""
        return [
            TokenLogprobs(
                _lengths(trace.ends), tuple(trace.logprobs.tolist()), self.model, "reader"
            )
            for trace in self.traces(cases, tools)
        ]

    def filling_in(self, cases: Sequence[Case], tools: Toolkit) -> list[Case]:
        """The cases, with this reader's token probabilities where the writer's are lacking."""
        lacking = [case for case in cases if case.scorable and not case.logprobs]
        found = dict(zip(lacking, self.logprobs(lacking, tools), strict=True))
        return [replace(case, logprobs=found.get(case, case.logprobs)) for case in cases]

    def true_or_false(self, cases: Sequence[Case], tools: Toolkit) -> list[Trace]:
        """For each case, the log-probabilities and middle states of "true" and of "false"."""

        def compute(prompts: list[list[str]]) -> list[Singles]:
            turns = [Turn(p, word, TRUTH_LEAD) for [p] in prompts for word in ("true", "false")]
            read = self._loaded().read(turns)
            return [
                Trace(
                    np.zeros(2, np.int32),
                    np.array([side.logprobs.sum() for side in sides]),
                    np.array([side.states[MIDDLE_LAYER] for side in sides]),
                ).to_vector()
                for sides in zip(read[::2], read[1::2], strict=True)
            ]

        prompts = [(_proposal(TRUTH_REQUEST, case),) for case in cases]
        found = self._outputs("truth v1", "Asking true or false", prompts, compute, tools)
        return [Trace.from_vector(vector) for vector in found]

    def confidences(self, cases: Sequence[Case], tools: Toolkit) -> list[float | None]:
        """What a chat model states, from 0 to 100. None if it is no chat model, or states none."""

        def compute(prompts: list[list[str]]) -> list[Singles]:
            model, replies = self._loaded(), [""] * len(prompts)
            if model.chat:
                turns = [Turn(prompt, lead=CONFIDENCE_LEAD) for [prompt] in prompts]
                replies = model.reply(turns, CONFIDENCE_TOKENS, _holds_a_whole_number)
            return [np.array([stated_confidence(reply)], np.float32) for reply in replies]

        prompts = [(_proposal(CONFIDENCE_REQUEST, case),) for case in cases]
        found = self._outputs("confidence v1", "Asking for confidence", prompts, compute, tools)
        return [float(stated) if stated >= 0 else None for [stated] in found]

    def _prompt(self, case: Case) -> str:
        asked = prompt_text(case.question or "", self.instruction)
        return "\n\n".join(filter(None, (case.context, asked)))

    def _outputs(
        self,
        output: str,
        stage: str,
        inputs: Sequence[tuple[str, ...]],
        compute: Callable[[list[list[str]]], list[Singles]],
        tools: Toolkit,
    ) -> list[Singles]:
        recipe = Recipe(self.model, output)

        def run(keys: Sequence[str]) -> list[Singles]:
            return compute([json.loads(key) for key in keys])

        def fetch(keys: list[str]) -> list[Singles]:
            # In sorted order, which keeps the texts that share a prompt in one batch.
            many = len(keys) > TEXTS_PER_SAVE
            for batch in progress.in_batches(stage, sorted(keys), TEXTS_PER_SAVE) if many else ():
                tools.outputs(recipe, batch, run, stage=stage)
            return tools.outputs(recipe, keys, run, stage=stage)

        keys = [json.dumps(texts, ensure_ascii=False) for texts in inputs]
        return tools.remember((recipe, "in order"), keys, fetch)

    def _loaded(self) -> "ReaderModel":
        from hallu.models import loading
        from hallu.models.reader import ReaderModel

        return loading.once(ReaderModel, self.model)


def stated_confidence(reply: str) -> float:
    """The reply's first number, or -1 if that is not from 0 to 100."""
    number = _NUMBER.search(reply)
    return float(number[0]) if number and float(number[0]) <= 100 else -1.0


def _holds_a_whole_number(reply: str) -> bool:
    return bool(_FINISHED_NUMBER.search(reply))


def _proposal(request: str, case: Case) -> str:
    parts = {"Source": case.context, "Question": case.question, "Proposed answer": case.response}
    return "\n".join([request, *(f"{name}: {text}" for name, text in parts.items() if text)])


def _lengths(ends: np.ndarray) -> tuple[int, ...]:
    return tuple(np.diff(ends, prepend=0).tolist())
