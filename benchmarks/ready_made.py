"""The ready-made detector, with no labels, on answers that it was not trained or calibrated on.

    python -m benchmarks.ready_made [--from DIR] [--cache FILE] [PART ...]

everyday.jsonl holds invented answers, model-written and model-labelled.
"""

import json
import random
import resource
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.detection import arguments, ready_made
from hallu import Check, Detector
from hallu.detection.intervals import Bootstrap
from hallu.detection.protocol import Span, numbered
from training import labelled
from training.examples import Answer, span_f1

PEER = "answerdotai/ModernBERT-base"
TIMED_ANSWERS = 12


def quality(detector: Detector, answers: Sequence[Answer]) -> dict[str, str]:
    """An unscorable answer counts as one with no chance of being wrong."""
    checks = detector.check_cases([answer.case for answer in answers], keywords=False)
    labels = np.array([answer.label for answer in answers])
    chances = np.array([check.probability or 0.0 for check in checks])
    sources = numbered(answer.case.context for answer in answers)
    bootstrap = Bootstrap.over_questions(labels, sources, 0)
    verdicts = np.array([check.verdict for check in checks])
    given = np.isin(verdicts, ["hallucinated", "genuine"])
    marked = ((a, [Span(**s) for s in c.spans]) for a, c in zip(answers, checks, strict=True))
    kinds = np.array([answer.kind for answer in answers])
    interval = "{auroc:.3f} ({auroc_low:.3f}–{auroc_high:.3f})"
    return {
        "responses; hallucinated": f"{len(labels)}; {labels.mean():.0%}",
        "AUROC": interval.format_map(bootstrap.summary(chances)),
        **{
            f"AUROC, {kind}": f"{roc_auc_score(labels[kinds == kind], chances[kinds == kind]):.3f}"
            for kind in sorted(set(kinds))
        },
        "AUROC of TF-IDF distance": f"{roc_auc_score(labels, tfidf_distances(answers)):.3f}",
        "AUROC of length": f"{roc_auc_score(labels, [len(a.case.response) for a in answers]):.3f}",
        "F1 at 0.5": f"{f1_score(labels, chances >= 0.5):.3f}",
        "mean probability": f"{chances.mean():.0%}",
        "span F1": f"{span_f1(marked):.3f}",
        "verdicts given": f"{given.mean():.0%}",
        "wrong among them": f"{((verdicts == 'hallucinated') != labels)[given].mean():.1%}",
    }


def tfidf_distances(answers: Sequence[Answer]) -> list[float]:
    """A control that needs no labels either: how unlike its source a response is in words."""
    responses = [answer.case.response for answer in answers]
    sources = [answer.case.context or "" for answer in answers]
    vectorizer = TfidfVectorizer().fit([*responses, *set(sources)])
    shared = vectorizer.transform(responses).multiply(vectorizer.transform(sources))
    return list(1 - np.asarray(shared.sum(1)).ravel())


def everyday(detector: Detector) -> dict[str, str]:
    path = Path(__file__).with_name("everyday.jsonl")
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    evidence = ("question", "context", "reference")
    checks = [
        detector.check(row["response"], keywords=False, **{key: row.get(key) for key in evidence})
        for row in rows
    ]
    pairs = list(zip(rows, checks, strict=True))
    located = [_is_located(row, check) for row, check in pairs if row["wrong_words"]]
    return {
        "verdicts right": f"{sum(c.verdict == r['expected'] for r, c in pairs)} of {len(rows)}",
        "unsure": f"{sum(check.verdict == 'unsure' for check in checks)}",
        "errors located": f"{sum(located)} of {len(located)}",
    }


def speed(detector: Detector, answers: Sequence[Answer]) -> dict[str, str]:
    """One answer at a time, each to another source, with the models loaded."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    shuffled = random.Random(0).sample(list(answers), len(answers))
    first, *cases = list({a.case.context: a.case for a in shuffled}.values())[: TIMED_ANSWERS + 1]
    detector.check_cases([first])
    start = time.perf_counter()
    for case in cases:
        detector.check_cases([case])
    own = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    tokenizer, model = AutoTokenizer.from_pretrained(PEER), AutoModel.from_pretrained(PEER)
    seconds = []
    for case in (first, *cases):
        start = time.perf_counter()
        with torch.inference_mode():
            model(**tokenizer(case.context, case.response, return_tensors="pt"))
        seconds.append(time.perf_counter() - start)
    return {
        "seconds an answer": f"{own / len(cases):.2f}",
        f"seconds for one pass of {PEER}": f"{np.mean(seconds[1:]):.2f}",
        "peak GB": f"{peak:.1f}",
    }


def _is_located(row: dict[str, str], check: Check) -> bool:
    start = row["response"].rindex(row["wrong_words"])
    spans = (Span(**span) for span in check.spans)
    return any(span.start < start + len(row["wrong_words"]) and start < span.end for span in spans)


def main() -> None:
    chosen = arguments(__doc__, ("speed", "ragtruth", "summedits", "everyday")).parse_args()
    folder, detector = chosen.folder, ready_made(chosen.cache)
    parts = {
        "speed": lambda: speed(Detector(), list(labelled.ragtruth(folder, "test"))),
        "ragtruth": lambda: quality(detector, list(labelled.ragtruth(folder, "test"))),
        "summedits": lambda: quality(detector, list(labelled.summedits(folder, "test"))),
        "everyday": lambda: everyday(detector),
    }
    for name in chosen.tasks:
        for figure, value in parts[name]().items():
            print(f"| {name} | {figure} | {value} |", flush=True)


if __name__ == "__main__":
    main()
