"""What every local model shares: the device, loading with clear errors, and batches that shrink.

Importing this module loads torch, so import it where a model is first needed.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch
import transformers
from huggingface_hub import errors as hub_errors
from transformers.pytorch_utils import Conv1D

from hallu import progress
from hallu.errors import HalluError

T = TypeVar("T")
R = TypeVar("R")

MAX_PACKED_PARAMETERS = 1_000_000_000

_loading = threading.Lock()
_loaded: dict[tuple[object, ...], Any] = {}


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def once(kind: Callable[..., R], name: str, *options: object) -> R:
    """`kind(name, *options)`, made once per process however many threads ask."""
    key = (kind, name, *options)
    with _loading:
        if key not in _loaded:
            progress.report(f"Loading {name}")
            _loaded[key] = kind(name, *options)
        model: R = _loaded[key]
    return model


def load(name: str, loader: Callable[..., R], **options: object) -> R:
    """Call a `from_pretrained`-like loader. A model that is already downloaded needs no network."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with explaining_failure(name):
        try:
            return loader(name, local_files_only=True, **options)
        except (OSError, ValueError):
            progress.report(f"Downloading {name}")
            return loader(name, **options)


def pack_for_cpu(model: Any) -> None:
    """Run float32 linear layers through oneDNN on weights laid out for it once.

    Torch's default lays them out again for every call, which dominates small batches. The packed
    weights are a second copy, so large models are left as they are.
    """
    weights = list(model.parameters())
    plain_cpu = all(w.device.type == "cpu" and w.dtype == torch.float32 for w in weights)
    small = sum(w.numel() for w in weights) < MAX_PACKED_PARAMETERS
    if not (plain_cpu and small and torch.backends.cpu.get_cpu_capability().startswith("AVX")):
        return
    for layer in model.modules():
        if type(layer) in (torch.nn.Linear, Conv1D):
            weight = layer.weight.detach()
            weight = weight.T.contiguous() if isinstance(layer, Conv1D) else weight
            packed = torch.ops.mkldnn._reorder_linear_weight(weight, 128)
            layer.forward = partial(_packed_linear, packed, layer.bias)


def _packed_linear(weight: Any, bias: Any, inputs: Any) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


@contextmanager
def explaining_failure(name: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise HalluError(
            f"The model {name!r} does not fit the GPU's memory. Free the GPU, choose a smaller "
            "model, or run it behind a server."
        ) from error
    except (OSError, ValueError, ImportError) as error:
        raise HalluError(_explain(name, error)) from error


def halving(run: Callable[[Sequence[T]], list[R]], batch: Sequence[T]) -> list[R]:
    """Run a batch; out of GPU memory, run its halves instead."""
    try:
        return run(batch)
    except torch.OutOfMemoryError as error:
        if len(batch) == 1:
            raise HalluError(
                "The GPU ran out of memory on a single text. Free the GPU, or use a smaller "
                "model or shorter texts."
            ) from error
    # Outside the handler, whose traceback would keep the failed batch's tensors alive.
    torch.cuda.empty_cache()
    progress.warn("The GPU ran out of memory, so a batch was halved.")
    middle = len(batch) // 2
    return halving(run, batch[:middle]) + halving(run, batch[middle:])


def _explain(name: str, error: BaseException) -> str:
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    if any(isinstance(cause, hub_errors.GatedRepoError) for cause in causes):
        return (
            f"The model {name!r} is gated. Accept its licence at https://huggingface.co/{name}, "
            "then set HF_TOKEN or run `hf auth login`."
        )
    unknown = (hub_errors.RepositoryNotFoundError, hub_errors.HFValidationError)
    if any(isinstance(cause, unknown) for cause in causes):
        return (
            f"{name!r} is neither a folder nor a model on Hugging Face. Check the spelling; "
            "a private model needs HF_TOKEN."
        )
    detail = str(error).strip().partition("\n")[0]
    if Path(name).is_dir() or not isinstance(error, OSError):
        return (
            f"The model {name!r} cannot be loaded: {detail} Use a transformers model that has "
            "safetensors weights and needs no code of its own."
        )
    return (
        f"The model {name!r} cannot be downloaded: {detail} Check the name, your access to it and "
        "the network, or give a local folder. `hallu fetch` downloads models for offline use."
    )
