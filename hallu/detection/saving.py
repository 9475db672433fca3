"""A detector as data: JSON, with its arrays as safetensors. Neither can run code."""

import json
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from hallu import files, progress
from hallu.detection.calibration import CLAIM_MODEL, uses_claim_checker
from hallu.detection.combined import Combined
from hallu.detection.fitting import Fit
from hallu.detection.novelty import TrainingRange
from hallu.detection.protocol import Scorer, State
from hallu.detection.quality import Quality
from hallu.detection.scorers import OPTIONAL, with_defaults
from hallu.errors import HalluError
from hallu.models.revisions import known_revision
from hallu.phrases import listed
from hallu.settings import Settings

KIND = "hallu detector"
FORMAT = 1
DOCUMENT, ARRAYS = "detector.json", "arrays.safetensors"
MAX_UNPACKED_BYTES = 256_000_000

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, SafetensorError, EOFError, RuntimeError),
    *(KeyError, TypeError, ValueError, AttributeError),
)
is_saved_detector = files.marked_with(DOCUMENT.encode(), 64)


def require_writable(path: Path) -> None:
    files.require_writable(path, "a saved detector", is_saved_detector)


def write(path: Path, settings: Settings, combined: Combined, fit: Fit | None) -> None:
    state = combined.state
    document = {
        "kind": KIND,
        "format": FORMAT,
        "includes_labelled_texts": "fisher" in state,
        "scorers": combined.versions,
        "settings": asdict(settings),
        "revisions": model_revisions(settings),
        "fit": fit and described(fit) | {"range": vars(fit.training_range())},
        "model": state,
    }
    text, arrays = packed(document)
    with (
        files.writing(path, "a saved detector", is_saved_detector) as file,
        zipfile.ZipFile(file, "w") as bundle,
    ):
        for name, content in ((DOCUMENT, text), (ARRAYS, arrays)):
            # ZipInfo's fixed date gives the same bytes for the same detector.
            bundle.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read(path: Path, own: Sequence[Scorer]) -> tuple[Settings, Combined, Fit | None]:
    """What a scorer of another version was fitted into is left out, with a notice."""
    try:
        document = _document(path)
        settings = Settings(**document["settings"])
        combined = _restored(path, document, own)
        if not same_revisions(document["revisions"], settings):
            progress.warn(
                f"{path} was saved with other revisions of its models, so its scores may differ."
            )
        if not combined.stacks:
            return settings, combined, None
        training_range = TrainingRange(**document["fit"]["range"])
        return settings, combined, fit_from(document["fit"], combined, lambda: training_range)
    except OSError as error:
        raise HalluError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except _DAMAGE as error:
        raise HalluError(
            f"{path} is not a saved detector, or is damaged. Save one with `hallu fit STUDY --save "
            "FILE` or `Detector.save`."
        ) from error


def described(fit: Fit) -> dict[str, Any]:
    return {
        "quality": [asdict(quality) for quality in fit.qualities],
        "identity": fit.identity,
        "other_language": fit.other_language,
        "usual_samples": fit.usual_samples,
    }


def fit_from(
    description: Mapping[str, Any], combined: Combined, training_range: Callable[[], TrainingRange]
) -> Fit:
    qualities = [Quality(**quality) for quality in description["quality"]]
    identity, other_language = (bool(description[key]) for key in ("identity", "other_language"))
    usual_samples = int(description["usual_samples"])
    return Fit(combined, qualities, identity, other_language, usual_samples, training_range)


def model_revisions(settings: Settings) -> dict[str, str | None]:
    """Of the models that the built-in scorers use."""
    names = [settings.keyword_model, settings.entailment_model]
    names += [CLAIM_MODEL] * uses_claim_checker(settings)
    return {name: known_revision(name) for name in names}


def same_revisions(recorded: Mapping[str, str | None], settings: Settings) -> bool:
    """As far as is known: a model that is not downloaded yet may have none."""
    now = model_revisions(settings)
    return all(not (now[n] and recorded.get(n)) or now[n] == recorded[n] for n in now)


def packed(state: State) -> tuple[str, bytes]:
    """JSON in which each array is a reference, and the arrays."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
            raise HalluError(
                f"A scorer's state holds a {type(value).__name__}, which cannot be saved. "
                "Keep only numeric NumPy arrays, numbers, texts, lists and dicts in it."
            )
        arrays[name := str(len(arrays))] = value.copy(order="C")
        return {"__array__": name}

    return json.dumps(state, default=set_aside), safetensors.numpy.save(arrays)


def unpacked(text: str | bytes, arrays: bytes) -> State:
    found = safetensors.numpy.load(arrays)
    state: State = json.loads(
        text, object_hook=lambda each: found[each["__array__"]] if "__array__" in each else each
    )
    return state


def _document(path: Path) -> State:
    with zipfile.ZipFile(path) as bundle:
        # A member is never unpacked past the size that it declares.
        if (size := sum(each.file_size for each in bundle.infolist())) > MAX_UNPACKED_BYTES:
            raise HalluError(
                f"{path} unpacks to {size:,} bytes, and a detector's limit is "
                f"{MAX_UNPACKED_BYTES:,}. Save it without its labelled texts."
            )
        document = unpacked(bundle.read(DOCUMENT), bundle.read(ARRAYS))
    if document["kind"] != KIND:
        raise ValueError(document["kind"])
    if document["format"] > FORMAT:
        raise HalluError(f"{path} was saved by a newer hallu. Upgrade hallu to load it.")
    return document


def _restored(path: Path, document: State, own: Sequence[Scorer]) -> Combined:
    saved: dict[str, int] = document["scorers"]
    optional = [kind() for name, kind in OPTIONAL.items() if name in saved]
    combined = Combined(list({s.name: s for s in (*optional, *with_defaults(own))}.values()))
    current = combined.versions
    if missing := [repr(name) for name in saved if name not in current]:
        raise HalluError(
            f"{path} needs the scorer {listed(missing)}. Install the package that has it, or pass "
            "it to `Detector.load` as `scorers`."
        )
    changed = [name for name, version in saved.items() if current[name] != version]
    state = {name: part for name, part in document["model"].items() if name not in changed}
    if Combined.name in changed:
        state = {"stacks": []}
    kept = [each for each in state["stacks"] if not set(changed) & set(each["scorers"])]
    combined.state = state | {"stacks": kept}
    if len(kept) < len(document["model"]["stacks"]):
        progress.warn(
            f"{path} was fitted with another version of {listed([repr(n) for n in changed])}. The "
            "ready-made detector stands in for what depended on that. Fit and save it again."
        )
    return combined
