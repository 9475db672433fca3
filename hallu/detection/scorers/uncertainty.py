"""How unsure was the model of the names and numbers that it wrote?"""

from collections.abc import Sequence

from hallu.detection import surprise
from hallu.detection.protocol import Case, Labelled, Reading, State, prefixed
from hallu.detection.toolkit import Toolkit
from hallu.phrases import listed, percent

WORDS_NAMED = 3


class Uncertainty:
    """Reads a response's token probabilities, with or without labels.

    All that it learns is whose probabilities a fit weighed: another reader's are on another scale.
    """

    name = "uncertainty"
    version = 1
    evidence = ("tokens",)

    def __init__(self) -> None:
        self.state: State = {"models": None}

    def fit(self, training: Labelled, tools: Toolkit) -> None:
        models = {case.logprobs.model or "" for case in training.cases if case.logprobs}
        self.state = {"models": sorted(models)}

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        return [self._read_one(case) for case in cases]

    def _read_one(self, case: Case) -> Reading | None:
        tokens, models = case.logprobs, self.state["models"]
        if not tokens or not tokens.logprobs:
            return None
        if tokens.origin == "reader" and models is not None and tokens.model not in models:
            return None
        found = surprise.signals(case, tokens)
        doubted = sorted(surprise.least_sure(case.response, tokens), key=lambda w: w.probability)
        named = [f"“{word.text}” ({percent(word.probability)})" for word in doubted[:WORDS_NAMED]]
        who = "The reader" if tokens.origin == "reader" else "The writer"
        summary = (
            f"{who} was least sure of {listed(named)}." if named else f"{who} doubted no word."
        )
        score = found.pop("facts")
        return Reading(score, summary, prefixed("tokens", score=score, **found))
