"""Find hallucinated LLM responses, and learn how far to trust the finding.

The names in `__all__` are the whole public API. Everything else may change between releases.
"""

from hallu.detection.result import Check
from hallu.errors import HalluError
from hallu.settings import Settings
from hallu.studies.study import Study
from hallu.studies.workspace import Workspace

__all__ = ["Check", "HalluError", "Settings", "Study", "Workspace"]
