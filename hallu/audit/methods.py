"""The methods that are compared with the paper's, and a comparison's outcome in sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hallu.phrases import counted, listed, ranged

Row = Mapping[str, Any]

PUBLISHED_CAVEAT = (
    "Published figures are from other data: the ten rivals' are AUROC on TruthfulQA, and the "
    "paper's own is the accuracy of its best cell on its two Llama models."
)
# A method that scores fewer of the responses is measured on other ones, and cannot win.
MIN_COVERAGE = 0.9


@dataclass(frozen=True)
class Method:
    """`published` is the figure in the paper's Table 4, as a share."""

    title: str
    kind: Literal["rival", "paper", "hallu", "control"]
    needs: str
    published: float | None = None
    per_question: bool = False


METHODS = {
    "combined": Method("The combined detector", "hallu", "labels; uses all the evidence"),
    "combined_no_samples": Method("Combined, without samples", "hallu", "labels"),
    "probe": Method("The supervised probe", "hallu", "hidden states, labels"),
    "paper": Method("The paper's method", "paper", "labels", 0.66),
    "perplexity": Method("Perplexity", "rival", "token probabilities", 0.5677),
    "ln_entropy": Method("LN-entropy", "rival", "samples, token probabilities", 0.6151, True),
    "semantic_entropy": Method("Semantic entropy", "rival", "samples, entailment", 0.6217, True),
    "lexical_similarity": Method("Lexical similarity", "rival", "samples", 0.5569, True),
    "eigenscore": Method("EigenScore", "rival", "samples, hidden states", 0.5193, True),
    "selfcheck": Method("SelfCheckGPT", "rival", "samples, entailment", 0.5295),
    "verbalize": Method("Verbalised confidence", "rival", "a chat model", 0.5304),
    "self_evaluation": Method("Self-evaluation", "rival", "next-token probabilities", 0.5181),
    "ccs": Method("CCS", "rival", "hidden states, 100 labels for its sign", 0.6127),
    "haloscope": Method("HaloScope", "rival", "hidden states, 100 labels", 0.7864),
    "majority": Method("The larger class", "control", "labels"),
    "length": Method("Length alone", "control", "labels"),
    "tfidf": Method("TF-IDF", "control", "labels"),
    "question_only": Method("The question alone", "control", "labels"),
}


def contenders(rows: Sequence[Row], responses: int) -> list[Row]:
    """Those that can win, the best first. The combined detector enters once, with all it has."""
    entered = (
        row
        for row in rows
        if row["responses"] >= MIN_COVERAGE * responses
        and row["auroc"] is not None
        and row["method"] != "combined_no_samples"
    )
    return sorted(entered, key=lambda row: -row["auroc"])


def winner_sentence(rows: Sequence[Row], responses: int) -> str:
    """What wins, and whether its lead is beyond noise."""
    first, second, *_ = contenders(rows, responses)
    best = f"AUROC {ranged(first['auroc'], first['auroc_low'], first['auroc_high'])}"
    if first["auroc_low"] <= 0.5:
        return f"No method is clearly better than chance. The best, {_name(first)}, has {best}."
    lead = f"Its lead over {_name(second)} ({second['auroc']:.2f})"
    noise = "is beyond noise" if second["method"] in first["beats"] else "could be noise"
    control = ", a control," if METHODS[first["method"]].kind == "control" else ""
    return f"{METHODS[first['method']].title}{control} wins, with {best}. {lead} {noise}."


def paper_sentence(rows: Sequence[Row]) -> str | None:
    """The paper's claim, to beat nine of the ten, on these responses."""
    measured = {row["method"]: row for row in rows if row["auroc"] is not None}
    rivals = [row for name, row in measured.items() if METHODS[name].kind == "rival"]
    if "paper" not in measured or not rivals:
        return None
    paper = measured["paper"]
    ahead = sum(row["method"] in paper["beats"] for row in rivals)
    behind = sum("paper" in row["beats"] for row in rivals)
    return (
        f"The paper says that its method beats nine of its ten rivals. Here it has AUROC "
        f"{paper['auroc']:.2f}: of the {counted(len(rivals), 'rival')} that could be run, it is "
        f"clearly ahead of {ahead or 'none'} and clearly behind {behind or 'none'}."
    )


def tie_sentence(rows: Sequence[Row]) -> str | None:
    tied = [r for r in rows if METHODS[r["method"]].per_question and r["auroc"] is not None]
    if not tied:
        return None
    names = listed([_name(row) for row in tied])
    return f"A question's responses all get the same score from {names}."


def _name(row: Row) -> str:
    """A title inside a sentence. A name with capitals of its own keeps them."""
    title = METHODS[row["method"]].title
    return title.lower() if title[1:].islower() else title
