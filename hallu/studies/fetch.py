"""Download models ahead of time."""

from collections.abc import Iterator
from typing import Any

from sentence_transformers import SentenceTransformer
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from hallu.detection.calibration import CLAIM_MODEL, uses_claim_checker
from hallu.generation.plan import Plan
from hallu.models import loading, snapshots
from hallu.settings import Settings


def fetch_models(
    settings: Settings, plan: dict[str, Any] | None = None, multilingual: bool = False
) -> Iterator[str]:
    """Yield each model's name once it is known to work without a network."""
    wanted = [settings, *[settings.with_multilingual_models()] * multilingual]
    for name in dict.fromkeys(each.keyword_model for each in wanted):
        loading.load(name, SentenceTransformer, device="cpu")
        yield name
    classifiers = [each.entailment_model for each in wanted]
    classifiers += [CLAIM_MODEL] * uses_claim_checker(settings)
    kinds = dict.fromkeys(classifiers, AutoModelForSequenceClassification)
    for name, kind in (kinds | {settings.embedding_model: AutoModel}).items():
        loading.load(name, kind.from_pretrained)
        loading.load(name, AutoTokenizer.from_pretrained)
        yield name
    writers = Plan.from_json(plan).writers if plan else ()
    for name in dict.fromkeys(writer.model for writer in writers if not writer.server):
        # Not loaded: it may fit only in 4 bits, or only on the machine that it is fetched for.
        snapshots.complete(name, snapshots.Need.WEIGHTS)
        loading.load(name, AutoTokenizer.from_pretrained)
        yield name
