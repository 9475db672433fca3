"""A model's files: all that loading reads and no others, at one commit, in Hugging Face's cache.

Libraries fill in for a missing file without a word, so they are only ever given a complete folder.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from enum import IntEnum
from fnmatch import fnmatch
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import constants

from hallu.errors import HalluError

# The commits that the documented figures were measured with.
PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7": (
        "b5113eb38ab63efdd7f280f8c144ea8b13f978ce"
    ),
}

# That library takes "all-MiniLM-L6-v2" for one of its own models.
_SHORT_FOR = "sentence-transformers/"

_TOKENIZER_SETTINGS = (
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    "chat_template.jinja",
)
_VOCABULARIES = ("vocab*", "merges.txt", "*.model", "*.spm", "*.tiktoken", "*.codes", "tekken.json")
_MODULE_SETTINGS = ("modules.json", "config_sentence_transformers.json", "sentence_*_config.json")
# The first of these that a model has is used.
_WEIGHTS = (
    *("model.safetensors", "model.safetensors.index.json"),
    *("pytorch_model.bin", "pytorch_model.bin.index.json"),
)

# A process stays with the commit that it first used, whatever others download meanwhile.
_in_use: dict[Path, str] = {}


class Need(IntEnum):
    """How much of a model is wanted. Each includes those before it."""

    CONFIG = 1
    TOKENIZER = 2
    WEIGHTS = 3
    MODULES = 4  # The pooling and other layers of sentence-transformers.


def complete(name: str, need: Need) -> Path:
    """A local folder as it is; else the model's folder in the cache, with what it lacked.

    A folder that is complete needs no network.
    """
    if Path(name).is_dir():
        return Path(name)
    name = _full_name(name)
    commit = commit_of(name)
    if commit is None or _missing(name, commit, need):
        try:
            commit, _ = _download(name, commit, need)
        except HalluError:
            if commit is None and "/" not in name:
                with suppress(HalluError):
                    return complete(_SHORT_FOR + name, need)
            raise
    _in_use[_repository(name)] = commit
    return _snapshot(name, commit)


def mend(name: str, need: Need) -> bool:
    """For a model that failed to load: ask the hub what it consists of. True if it lacked files."""
    if Path(name).is_dir():
        return False
    try:
        return _download(_full_name(name), commit_of(name), need)[1]
    except HalluError:
        return False


def commit_of(name: str) -> str | None:
    """What is cached stays in use, so that nothing changes or is downloaded again by itself."""
    name = _full_name(name)
    if known := _in_use.get(_repository(name)):
        return known
    pinned = PINNED.get(name)
    main = _repository(name) / "refs" / "main"
    if (pinned and _snapshot(name, pinned).is_dir()) or not main.is_file():
        return pinned
    return main.read_text().strip() or pinned


def files_in(folder: Path, need: Need) -> set[str]:
    """Those of a folder's files that loading reads."""
    present = _present(folder)
    return set(_needed(folder, present, need)) & present


def modules(folder: Path) -> list[dict[str, str]]:
    """The layers of a sentence-transformers model, each with its `path` and `type`."""
    listed = _json(folder / "modules.json")
    return listed if isinstance(listed, list) else []


def _full_name(name: str) -> str:
    short = "/" not in name and not _repository(name).is_dir()
    return _SHORT_FOR + name if short and _repository(_SHORT_FOR + name).is_dir() else name


def _download(name: str, commit: str | None, need: Need) -> tuple[str, bool]:
    from hallu.models import downloading

    commit = downloading.look_up(name, commit)
    fetched: set[str] = set()
    # An index names further files, once it is there.
    while missing := [file for file in _missing(name, commit, need) if file not in fetched]:
        sizes = _listing(name, commit) or {}
        downloading.download(name, commit, {file: sizes.get(file, 0) for file in missing})
        fetched.update(missing)
    return commit, bool(fetched)


def _missing(name: str, commit: str, need: Need) -> list[str]:
    """Files that are absent or cut short."""
    folder = _snapshot(name, commit)
    sizes = _listing(name, commit) or dict.fromkeys(_presumed(name, commit), 1)
    return [
        file
        for file in dict.fromkeys(_needed(folder, sizes, need))
        if not (folder / file).is_file() or (folder / file).stat().st_size < sizes.get(file, 1)
    ]


def _needed(folder: Path, listed: Collection[str], need: Need) -> Iterator[str]:
    """Of the listed files. Weights come last, so a download that broke off never looks whole."""
    places = [""]
    if need >= Need.MODULES:
        places += [f"{module['path']}/" for module in modules(folder) if module.get("path")]
    for place in places:
        patterns = ["config.json"]
        if need >= Need.TOKENIZER:
            whole = f"{place}tokenizer.json" in listed
            patterns += [*_TOKENIZER_SETTINGS, *(["tokenizer.json"] if whole else _VOCABULARIES)]
        if need >= Need.WEIGHTS:
            patterns.append("generation_config.json")
        if need >= Need.MODULES:
            patterns += _MODULE_SETTINGS
        here = [file for file in listed if file.rpartition("/")[0] == place.rstrip("/")]
        yield from (file for each in patterns for file in here if fnmatch(file, place + each))
    for place in places if need >= Need.WEIGHTS else ():
        if weights := next((place + file for file in _WEIGHTS if place + file in listed), None):
            yield weights
            if weights.endswith(".json") and isinstance(index := _json(folder / weights), dict):
                yield from sorted({place + shard for shard in index.get("weight_map", {}).values()})


def _listing(name: str, commit: str) -> dict[str, int] | None:
    """The size of every file that the hub has, if it has ever been asked."""
    try:
        return {file.path: file.size for file in hub.get_cached_repo_tree(name, revision=commit)}
    except hub.errors.CachedRepoTreeNotFoundError:
        return None


def _presumed(name: str, commit: str) -> set[str]:
    """For a cache that has no listing: what is there, and what nearly every model has."""
    folder = _snapshot(name, commit)
    present = _present(folder)
    usual = {"config.json", "tokenizer_config.json", "modules.json", "sentence_bert_config.json"}
    usual |= {f"{m['path']}/config.json" for m in modules(folder) if "Pooling" in m["type"]}
    if not present.intersection(_WEIGHTS):
        usual.add(_WEIGHTS[0])
    if not any(fnmatch(file, pattern) for file in present for pattern in _VOCABULARIES):
        usual.add("tokenizer.json")
    # Anything but None or a path is the cache's note that the hub has no such file.
    return present | {f for f in usual if not hub.try_to_load_from_cache(name, f, revision=commit)}


def _present(folder: Path) -> set[str]:
    paths = (*folder.glob("*"), *folder.glob("*/*"))
    return {path.relative_to(folder).as_posix() for path in paths if path.is_file()}


def _json(path: Path) -> object:
    """None for a file that is absent or damaged, which loading then reports."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def _repository(name: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / "--".join(["models", *name.split("/")])


def _snapshot(name: str, commit: str) -> Path:
    return _repository(name) / "snapshots" / commit
