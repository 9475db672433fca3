"""The only code that asks Hugging Face for a model: with progress, and with clear errors."""

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import errors as hub_errors
from huggingface_hub.utils.tqdm import tqdm

from hallu import progress
from hallu.errors import CancelledError, HalluError

PATIENCE_SECONDS = 20
SECONDS_BETWEEN_REPORTS = 0.25


def look_up(name: str, commit: str | None) -> str:
    """Cache the listing of a commit's files, and return the commit. None means the latest."""
    progress.report(f"Looking up {name}")
    with _explaining(name):
        try:
            # Unlike the calls below, this neither retries nor hides why it failed.
            hub.HfApi().model_info(name, revision=commit, timeout=PATIENCE_SECONDS)
        except hub_errors.RevisionNotFoundError:
            progress.warn(f"The hub no longer has {name} at {commit}, so its latest is used.")
            commit = None
        folder = hub.snapshot_download(
            name,
            revision=commit,
            allow_patterns=["config.json", "modules.json"],
            tqdm_class=_Counter,
        )
    return Path(folder).name


def download(name: str, commit: str, sizes: Mapping[str, int]) -> None:
    """Fetch these files in order, also where a damaged copy is cached."""
    total, done = sum(sizes.values()), 0
    with _explaining(name):
        for file, size in sizes.items():
            for received in _receive(name, commit, file):
                stage = f"Downloading {name} (MB)"
                progress.report(stage, (done + min(received, size)) // 10**6, total // 10**6 or 1)
            done += size


class _Counter(tqdm):
    """A progress bar that draws nothing."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]


def _receive(name: str, commit: str, file: str) -> Iterator[int]:
    """Yield the bytes so far. The hub counts in threads of its own, where no one listens."""
    counts: dict[int, int] = {}
    outcome: Future[object] = Future()
    abandoned = threading.Event()

    class Bar(_Counter):
        def update(self, n: float | None = 1) -> None:
            if abandoned.is_set():
                raise CancelledError
            counts[id(self)] = counts.get(id(self), 0) + int(n or 0)

    def fetch() -> None:
        damaged = isinstance(hub.try_to_load_from_cache(name, file, revision=commit), str)
        try:
            outcome.set_result(
                hub.hf_hub_download(
                    name, file, revision=commit, force_download=damaged, tqdm_class=Bar
                )
            )
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    try:
        while not outcome.done():
            wait([outcome], SECONDS_BETWEEN_REPORTS)
            yield max(counts.copy().values(), default=0)
    finally:
        abandoned.set()
    outcome.result()


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except (CancelledError, HalluError):
        raise
    except hub_errors.GatedRepoError as error:
        raise HalluError(
            f"The model {name!r} is gated. Accept its licence at https://huggingface.co/{name}, "
            "then set HF_TOKEN or run `hf auth login`."
        ) from error
    except (hub_errors.RepositoryNotFoundError, hub_errors.HFValidationError) as error:
        raise HalluError(
            f"{name!r} is neither a folder nor a model on Hugging Face. Check the spelling; "
            "a private model needs HF_TOKEN."
        ) from error
    # The hub's HTTP client and its Rust downloader have no base class in common.
    except Exception as error:
        detail = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise HalluError(
            f"The model {name!r} is not all on this machine, and cannot be downloaded: {detail}. "
            "Check the name, the network and the disk's space, or give a local folder. "
            "The next try goes on where this one broke off."
        ) from error
