"""Studies of any size whose keywords and embeddings are made up, so that no model is needed."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hallu.arrays import Singles
from hallu.detection.combined import Combined
from hallu.paper import embeddings, keywords
from hallu.settings import Settings
from hallu.store import keywords as stored_keywords
from hallu.store import responses, results, scores, studies, vectors
from hallu.store.database import Database
from hallu.store.studies import StudyRecord
from hallu.studies.fitting.scoring import MAX_MAPPED

PAPER_QUESTIONS = 64
LATENT_WIDTH = 24
TRAINING_SHARE = 0.8


def synthetic_vectors(
    questions: Sequence[int], labels: Sequence[int], width: int, rng: np.random.Generator
) -> Singles:
    """Roughly like BERT's: few strong directions, a centre per question, uneven spreads.

    Class 1 spreads a little further, which is the difference that the paper's method looks for.
    """
    shape = (len(labels), LATENT_WIDTH)
    centres = rng.normal(size=(max(questions) + 1, LATENT_WIDTH))[questions]
    spread = rng.lognormal(0, 0.1, len(labels)) * (1 + 0.1 * np.asarray(labels))
    latent = (0.5 * centres + rng.normal(size=shape)) * spread[:, None]
    basis = rng.normal(size=(LATENT_WIDTH, width)) / np.sqrt(LATENT_WIDTH)
    noise = rng.standard_normal((len(labels), width), np.float32)
    return np.asarray(0.2 * (latent @ basis) + 0.1 * noise, np.float32)


def synthetic_study(
    db: Database, name: str, *, questions: int, samples: int = 20, width: int = 768
) -> StudyRecord:
    """The paper's design, with its features stored and its grid still to be computed."""
    rows = pd.MultiIndex.from_product(
        [(1, 0), range(questions), range(samples)], names=["label", "number", "sample"]
    ).to_frame(index=False)
    words = [tuple(f"r{row}k{k}" for k in range(keywords.MAX_KEYWORDS)) for row in rows.index]
    table = pd.DataFrame(
        {
            "question": [f"Question {number}?" for number in rows["number"]],
            "response": [" ".join(own) for own in words],
            "label": rows["label"],
            "split": np.where(rows["sample"] < TRAINING_SHARE * samples, "train", "test"),
            "split_given": True,
        }
    )
    settings = Settings()
    with db.write() as tx:
        study = studies.create(db, tx, name, settings)
        responses.append(tx, study.id, table, source="synthetic", label_origin="imported")
        found = {" ".join(own): (own, own, False) for own in words}
        stored_keywords.save(tx, study.id, keywords.recipe(settings), found)
    rng = np.random.default_rng(0)
    for n in range(1, keywords.MAX_KEYWORDS + 1):
        matrix = synthetic_vectors(rows["number"].tolist(), rows["label"].tolist(), width, rng)
        by_string = {" ".join(own[:n]): row for own, row in zip(words, matrix, strict=True)}
        vectors.StudyCache(study).save(embeddings.keyword_recipe(settings), by_string)
    return study


def scored_study(db: Database, name: str, size: int) -> StudyRecord:
    """Half-labelled responses with made-up scores and places, for timing the pages."""
    rng = np.random.default_rng(0)
    risks = rng.normal(size=size)
    ids = np.arange(size)
    table = pd.DataFrame(
        {
            "question": [f"Question {row // 20}?" for row in ids],
            "response": [f"Answer {row} " + "with some more words " * 10 for row in ids],
            "label": pd.Series(risks + rng.normal(size=size) > 0, dtype="Int8").where(ids % 2 == 0),
            "model": rng.choice(["first", "second"], size),
            "split": "train",
            "split_given": False,
        }
    )
    places = pd.DataFrame(rng.normal(size=(MAX_MAPPED, 2)), columns=["x", "y"], dtype="Float32")
    scored = places.reindex(ids).assign(
        response_id=ids,
        score=risks,
        probability=1 / (1 + np.exp(-risks)),
        scorers=[json.dumps({"consistency": risk}) for risk in risks.tolist()],
        spans="[]",
        verdict="unsure",
        reason="Made up.",
        keywords=pd.Series([["answer"]] * size),
        nearest=pd.Series([[0, 1]] * size),
    )
    with db.write() as tx:
        study = studies.create(db, tx, name, Settings())
        responses.append(tx, study.id, table, source="synthetic", label_origin="imported")
        scores.replace(tx, study.id, scored)
        body = {"scored_by": None, "scorers": {Combined.name: Combined.version}}
        results.save(tx, study.id, "scores", results.fingerprint(tx, study.id, "scores"), body)
    return study
