"""Each statistic's name, its number format, and a tooltip that says which way is good."""

from typing import NamedTuple


class Term(NamedTuple):
    label: str
    help: str
    format: str | None = "%.3f"


TERMS = {
    "r": Term("r", "Training responses for each question and class, at most.", "%d"),
    "t": Term("t", "Test responses for each question and class, at most.", "%d"),
    "n": Term("n", "Keywords that stand for each response.", "%d"),
    "p": Term("p", "Order of the Minkowski distance: 1 is Manhattan, 2 is Euclidean.", "%g"),
    "accuracy": Term(
        "Accuracy",
        "Share of test responses classified rightly. Higher is better; guessing gives 0.5 on "
        "classes of equal size.",
    ),
    "balanced_accuracy": Term(
        "Balanced accuracy", "Mean of the two classes' accuracies. Higher is better; 0.5 is chance."
    ),
    "f1": Term(
        "F1",
        "Harmonic mean of precision and recall for hallucinated responses. Higher is better, but "
        "calling everything hallucinated gives 0.67 on classes of equal size.",
    ),
    "auroc": Term(
        "AUROC",
        "Chance that a hallucinated response scores above a genuine one. Higher is better; 0.5 is "
        "chance.",
    ),
    "auroc_low": Term("AUROC from", "Lower end of the interval. Above 0.5 is better than chance."),
    "auroc_high": Term("AUROC to", "Upper end of the interval. Higher is better."),
    "average_precision": Term(
        "Average precision",
        "Precision averaged over recall. Higher is better; chance is the share of hallucinations.",
    ),
    "kl": Term(
        "KL divergence",
        "KL(hallucinated ‖ genuine) of the distances, in nats. Higher separates the classes "
        "better; 0 means that they are alike.",
        "%.4f",
    ),
    "median_hallucinated": Term(
        "Median, hallucinated",
        "Median distance between hallucinated responses. The paper expects it to be the higher.",
    ),
    "median_genuine": Term(
        "Median, genuine",
        "Median distance between genuine responses. The paper expects it to be the lower.",
    ),
    "median_difference": Term(
        "Median difference",
        "Hallucinated minus genuine median distance. Further from 0 separates the classes better; "
        "the paper expects it to be positive.",
    ),
    "wilcoxon_p": Term(
        "Wilcoxon p",
        "Rank-sum test. Lower is stronger evidence of a difference, but it overstates the "
        "evidence: distances that share a response are not independent.",
        "%.1e",
    ),
    "permutation_p": Term(
        "Permutation p",
        "How often shuffled labels differ as much. Lower is stronger evidence of a difference; it "
        "allows for distances sharing responses.",
    ),
    "margin": Term(
        "Margin",
        "Mean log-density under the hallucinated KDE minus that under the genuine one. Above 0 is "
        "called hallucinated; further from 0 is more decided.",
    ),
    "score": Term("Score", "Higher means more likely hallucinated."),
    "similarity": Term("Similarity", "Cosine of the sentence embeddings. 1 is the same.", "%.2f"),
    "hallucinated_share": Term(
        "Hallucinated", "Share of its labels that are hallucinated. Lower is better.", "percent"
    ),
    "error_share": Term(
        "Detector's errors",
        "Share of its labelled responses whose score points the wrong way. Lower is better.",
        "percent",
    ),
    "tightness": Term("Tightness", "Mean cosine between its responses. Higher is more alike."),
    "tightness_genuine": Term(
        "Tightness, genuine", "Mean cosine between its genuine responses. Higher is more alike."
    ),
    "tightness_hallucinated": Term(
        "Tightness, hallucinated",
        "Mean cosine between its hallucinated responses. Higher is more alike.",
    ),
    "z": Term(
        "Lean",
        "Log-odds between the classes, in standard errors. Above 0 leans hallucinated; further "
        "from 0 separates better.",
        "%.1f",
    ),
    "probability": Term("Probability", "Calibrated chance of a hallucination.", "%.2f"),
}
