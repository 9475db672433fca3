"""Studies with made-up scores, for tests of what reads scores. No model is loaded."""

import json

import numpy as np
import pandas as pd

from hallu.detection.combined import Combined
from hallu.store import results, scores


def store_scores(study, values, *, spans=None, scorers=None, **body):
    """`values` are log-odds by response id. `spans` and `scorers` give a response's by its id."""
    values = np.asarray(values, float)
    ids = range(len(values))
    places = np.random.default_rng(0).normal(size=(2, len(values)))
    rows = pd.DataFrame(
        {
            "response_id": ids,
            "score": pd.array(values, "Float64"),
            "probability": pd.array(1 / (1 + np.exp(-values)), "Float64"),
            "verdict": np.select(
                [values > 1, values < -1, np.isnan(values)],
                ["hallucinated", "genuine", "unscorable"],
                "unsure",
            ),
            "reason": "Made up.",
            "spans": [json.dumps((spans or {}).get(row, [])) for row in ids],
            "scorers": [json.dumps((scorers or {}).get(row, {})) for row in ids],
            "keywords": [["word"] for _ in ids],
            "nearest": [[(row + 1) % len(values)] for row in ids],
            "x": places[0],
            "y": places[1],
        }
    )
    record = study._record
    with record.db.write() as tx:
        scores.replace(tx, record.id, rows)
        digest = results.fingerprint(tx, record.id, "scores")
        body = {"scored_by": None, "scorers": {Combined.name: Combined.version}} | body
        results.save(tx, record.id, "scores", digest, body)
    return study


def tickets(workspace, name="tickets", **columns):
    """Six unlabelled answers with sources, ids and a column of the user's. The first is wrong."""
    rows = pd.DataFrame(
        {
            "id": [f"T-{number:03d}" for number in range(6)],
            "question": [f"When does depot {number} open?" for number in range(6)],
            "response": [f"It opens at {hour} <b>sharp</b>." for hour in range(3, 9)],
            "context": [["Depots sell stamps.", f"Depot {n} opens at nine."] for n in range(6)],
            "score": list("abcdef"),
        }
        | columns
    )
    span = {
        "start": 9,
        "end": 13,
        "text": "at 3",
        "status": "contradicted",
        "probability": 0.9,
        "evidence": "Depot 0 opens at nine.",
        "passage": 1,
    }
    return store_scores(
        workspace.import_table(name, rows),
        [3, 0.5, 0.1, -2, -3, -4],
        spans={0: [span]},
        scorers={row: {"grounding": 1.0, "shouting": row - 0.5} for row in range(6)},
    )
