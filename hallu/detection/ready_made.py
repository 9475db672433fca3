"""The detector that needs no labels: the label-free scorers' calibrated log-odds, put together.

Its verdict thresholds are in `ready_made.json`, which the training command writes.
"""

import json
import math
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from hallu import files
from hallu.arrays import Floats, Ints
from hallu.detection.calibration import language_of
from hallu.detection.estimate import Estimate
from hallu.detection.protocol import Evidence, Readings, signals_of
from hallu.detection.thresholds import Band, calibrated_band, measured_band
from hallu.settings import Settings

DATA_FILE = Path(__file__).with_suffix(".json")
ERROR_RATES = (0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
KINDS: tuple[Evidence, ...] = ("samples", "reference", "context")


def estimate(readings: Readings, settings: Settings) -> Estimate:
    """Without any of `KINDS`, other scorers' scores rank the response but are not calibrated."""
    language = language_of(settings)
    weights, decisive = weigh(signals_of(readings), language)
    if decisive is None:
        pushes = {name: reading.score for name, reading in readings.items()}
        return Estimate(
            sum(pushes.values()), made_by="ready-made", readings=readings, pushes=pushes
        )
    pushes = {
        name: sum(weights[signal] * reading.signals[signal] for signal in counted)
        for name, reading in readings.items()
        if (counted := [signal for signal in weights if signal in reading.signals])
    }
    return Estimate(
        sum(pushes.values()),
        made_by="ready-made",
        readings=readings,
        evidence=[kind for kind in KINDS if f"{kind}.score" in weights],
        pushes=pushes,
        band=partial(band, language, decisive),
    )


def weigh(signals: Mapping[str, float], language: str) -> tuple[dict[str, float], Evidence | None]:
    """The weight of each signal that counts, and the kind of evidence that leads.

    A response must satisfy both a source and a reference, so the worse of the two leads. Beside
    either, samples count for little: a model can be wrong the same way every time.
    """
    present = [kind for kind in KINDS if f"{kind}.score" in signals]
    strongest = [kind for kind in present if kind != "samples"] or present
    decisive = max(strongest, key=lambda kind: signals[f"{kind}.score"], default=None)
    beside = {"samples": _data()[language]["samples_weight"]}
    weights = {f"{k}.score": 1.0 if k == decisive else beside.get(k, 0.0) for k in present}
    return weights, decisive


def band(language: str, kind: Evidence, error_rate: float) -> Band:
    """The measured thresholds of the highest tabulated rate within `error_rate`."""
    rows = _data()[language]["bands"].get(kind, ())
    if not (within := [row for row in rows if row["error_rate"] <= error_rate]):
        return calibrated_band(error_rate)
    genuine, hallucinated = within[-1]["genuine"], within[-1]["hallucinated"]
    return Band(
        -math.inf if genuine is None else genuine,
        math.inf if hallucinated is None else hallucinated,
    )


def write_bands(language: str, held_out: Mapping[str, tuple[Floats, Ints]]) -> None:
    """Set the thresholds of "english" or "multilingual" for each kind of evidence given.

    `held_out` has the log-odds and the labels of responses that the scorers did not train on.
    """
    data = json.loads(DATA_FILE.read_text(encoding="utf-8"))
    for kind, (scores, labels) in held_out.items():
        bands = (measured_band(np.asarray(scores), np.asarray(labels), r) for r in ERROR_RATES)
        data[language]["bands"][kind] = [
            {"error_rate": rate}
            | {side: round(x, 4) if math.isfinite(x) else None for side, x in b._asdict().items()}
            for rate, b in zip(ERROR_RATES, bands, strict=True)
        ]
    kind = "the ready-made detector's data"
    with files.writing(DATA_FILE, kind, files.marked_with(b"samples_weight")) as file:
        file.write(f"{json.dumps(data, indent=1)}\n".encode())
    _data.cache_clear()


@cache
def _data() -> Any:
    return json.loads(DATA_FILE.read_text(encoding="utf-8"))
