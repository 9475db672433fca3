"""A detector's parts with no models in them, for tests of everything around the scorers."""

import hashlib
import re

import numpy as np
import pandas as pd

from hallu import Reading, Span
from hallu.detection.claims.sentences import Sentence
from hallu.detection.protocol import Finding, prefixed
from hallu.detection.scorers.consistency import Consistency
from hallu.detection.scorers.grounding import Grounding
from hallu.detection.toolkit import Toolkit
from hallu.paper import embeddings, keywords


def noise(key, width):
    seed = int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:8])
    return np.random.default_rng(seed).normal(size=width).astype(np.float32)


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def against(case, kind, texts):
    """Capitalised words and numbers that the evidence lacks are wrong."""
    known = words(" ".join([*texts, case.question or ""]))
    found = re.finditer(r"(?<=[ *])[A-Z]\w+|^\w+(?=\.$)|\d+", case.response)
    passage = len(texts) - 1 if kind == "context" else None
    spans = tuple(
        Span(*each.span(), each[0], "contradicted", 0.9, texts[-1], passage)
        for each in found
        if each[0].lower() not in known
    )
    score, status = (4.0, "contradicted") if spans else (-4.0, "supported")
    finding = Finding(Sentence(case.response, 0, len(case.response)), status, texts[-1])
    summary = f"By the {kind} it is {status}."
    return Reading(score, summary, prefixed(kind, score=score), (finding,), spans)


def grounding(self, cases, tools):
    def read(case):
        given = {"context": case.passages, "reference": case.reference and [case.reference]}
        parts = [against(case, kind, texts) for kind, texts in given.items() if texts]
        worst = max(parts, key=lambda part: part.score)
        signals = {name: value for part in parts for name, value in part.signals.items()}
        return Reading(worst.score, worst.summary, signals, worst.findings, worst.spans)

    return list(map(read, cases))


def consistency(self, cases, tools):
    def read(case):
        agreeing = np.mean([against(case, "samples", [s]).score < 0 for s in case.samples])
        score = 3 - 9 * float(agreeing) ** 0.5
        return Reading(score, f"{agreeing:.0%} of samples agree.", prefixed("samples", score=score))

    return list(map(read, cases))


def bag_of_words(settings, texts):
    found = np.array([sum(noise(word, 32) for word in ["", *sorted(words(t))]) for t in texts])
    return found / np.linalg.norm(found, axis=1, keepdims=True)


def install(monkeypatch):
    def entailment(self, pairs):
        same = [[0.9, 0.05] if words(b) <= words(a) else [0.05, 0.6] for a, b in pairs]
        return np.array(same, np.float32).reshape(-1, 2)

    def first_words(settings, texts, embed_words=None):
        return [keywords.Keywords(*[tuple(sorted(words(text)))[:10]] * 2, False) for text in texts]

    monkeypatch.setattr(Grounding, "read", grounding)
    monkeypatch.setattr(Consistency, "read", consistency)
    monkeypatch.setattr(embeddings, "encode_sentences", bag_of_words)
    monkeypatch.setattr(embeddings, "encode_keywords", bag_of_words)
    monkeypatch.setattr(Toolkit, "entailment", entailment)
    monkeypatch.setattr(Toolkit, "states", lambda _, pairs: np.array([noise(p, 8) for p in pairs]))
    monkeypatch.setattr(
        keywords,
        "_rank",
        lambda _, texts, embed: dict(zip(texts, first_words(_, texts), strict=True)),
    )


def orders(count=60):
    """Answers about parcels with their sources. Every third gives another day than the source."""
    return pd.DataFrame(
        {
            "response": f"Parcel {100 + row} arrives in {row % 5 + (1 if row % 3 else 7)} days.",
            "context": f"Parcel {100 + row} was sent, and arrives in {row % 5 + 1} days.",
            "label": int(row % 3 == 0),
        }
        for row in range(count)
    )
