"""What a judge's opinion does to a verdict: it settles an unsure one, and overrules no other."""

from collections.abc import Sequence

from hallu.detection.protocol import Case, Reading
from hallu.detection.scorers.judge import Judge, NoOpinion
from hallu.detection.verdicts import Explanation
from hallu.phrases import percent


def consult(judge: Judge, cases: Sequence[Case], explanations: Sequence[Explanation]) -> None:
    """Changes the explanations in place."""
    asked = [
        (case, found)
        for case, found in zip(cases, explanations, strict=True)
        if found.verdict == "unsure" or (judge.ask_all and found.verdict != "unscorable")
    ]
    opinions = judge.opinions([case for case, _ in asked]) if asked else []
    for (_, found), opinion in zip(asked, opinions, strict=True):
        if isinstance(opinion, NoOpinion):
            found.warnings.append(f"The judge gave no opinion. {opinion.cause}")
        elif found.verdict == "unsure":
            _settle(found, opinion, judge)
        else:
            found.readings = found.readings | {judge.name: opinion}
            if (opinion.score > 0) != (found.verdict == "hallucinated"):
                found.warnings.append(f"There is a second opinion against this. {opinion.summary}")


def _settle(found: Explanation, opinion: Reading, judge: Judge) -> None:
    chance = "" if found.probability is None else f" ({percent(found.probability)})"
    found.verdict = "hallucinated" if opinion.score > 0 else "genuine"
    found.detector, found.score, found.probability = judge.name, opinion.score, None
    found.reason = f"The detector was unsure{chance}, so {judge.model} decided. {opinion.summary}"
    found.reliability = "How often a judge is wrong is known only from an audit on labels."
    # The other scorers' doubts would mark words that the verdict is not about.
    others = {name: Reading(each.score, each.summary) for name, each in found.readings.items()}
    found.readings = others | {judge.name: opinion}
