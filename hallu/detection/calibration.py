"""The learned weights that turn the label-free scorers' signals into log-odds.

`python -m training` writes them, and docs/model-card.md says what they were learned from.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from hallu.settings import Settings

FOLDER = Path(__file__).with_name("weights")
WEIGHTS_FILE = FOLDER / "calibration.json"
ADAPTER_FILE = FOLDER / "claim-checker.safetensors"
CLAIM_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


def uses_claim_checker(settings: Settings) -> bool:
    """An entailment model that the user chose reads the claims itself, without an adapter."""
    return settings.entailment_model == Settings().entailment_model


def weights_of(settings: Settings, part: str) -> dict[str, float]:
    found: dict[str, float] = stored()[language_of(settings)][part]
    return found


def language_of(settings: Settings) -> str:
    return "english" if uses_claim_checker(settings) else "multilingual"


def calibrated(settings: Settings, part: str, signals: Mapping[str, Any]) -> float:
    """Log-odds of hallucination."""
    given = {"intercept": 1.0, **signals}
    return float(sum(weight * given[name] for name, weight in weights_of(settings, part).items()))


@cache
def stored() -> Any:
    return json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
