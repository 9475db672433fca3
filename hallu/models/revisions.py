"""Which commit of a model is on this machine. Answered without loading torch."""

from pathlib import Path

from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import HFValidationError

from hallu.settings import Settings


def revision(name: str) -> str | None:
    """None for a local folder, and for a model that has not been downloaded."""
    try:
        config = None if Path(name).is_dir() else try_to_load_from_cache(name, "config.json")
    except HFValidationError:
        return None
    return Path(config).parent.name if isinstance(config, str) else None


def feature_revisions(settings: Settings) -> dict[str, str | None]:
    names = (settings.keyword_model, settings.embedding_model, settings.entailment_model)
    return {name: revision(name) for name in names}
