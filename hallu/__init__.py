"""Find hallucinated LLM responses, and learn how far to trust the finding.

The names in `__all__` are the whole public API. Everything else may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hallu.detection.result import Check
from hallu.errors import HalluError
from hallu.settings import Settings

if TYPE_CHECKING:
    from hallu.detection.detector import Detector
    from hallu.detection.protocol import Case, Reading, Scorer, Span
    from hallu.detection.scorers.judge import Judge
    from hallu.studies.study import Study
    from hallu.studies.workspace import Workspace

__all__ = [
    "Case",
    "Check",
    "Detector",
    "HalluError",
    "Judge",
    "Reading",
    "Scorer",
    "Settings",
    "Span",
    "Study",
    "Workspace",
]

# Imported on first use, so that `hallu --help` stays quick and a Detector needs no workspace.
_MODULES = {
    "Detector": "hallu.detection.detector",
    "Judge": "hallu.detection.scorers.judge",
    "Study": "hallu.studies.study",
    "Workspace": "hallu.studies.workspace",
} | dict.fromkeys(("Case", "Reading", "Scorer", "Span"), "hallu.detection.protocol")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'hallu' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
