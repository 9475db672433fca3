"""What every local model shares: the device, loading with clear errors, and batches that shrink.

Importing this module loads torch, so import it where a model is first needed.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import torch
import transformers
from transformers.pytorch_utils import Conv1D

from hallu import progress
from hallu.errors import CancelledError, HalluError
from hallu.models import snapshots, validation
from hallu.models.snapshots import Need

T = TypeVar("T")
R = TypeVar("R")

MAX_PACKED_PARAMETERS = 1_000_000_000

_loading = threading.RLock()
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
    """Call a `from_pretrained` or `SentenceTransformer` on a complete folder, and check the result.

    What the cache lacks of the files that this loader reads is downloaded first.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    need = _need_of(loader)
    folder = snapshots.complete(name, need)
    with explaining_failure(name):
        try:
            return _checked_load(folder, loader, need, options)
        except Exception as error:
            if is_out_of_memory(error) or not snapshots.mend(name, need):
                raise
        return _checked_load(snapshots.complete(name, need), loader, need, options)


def _need_of(loader: Callable[..., object]) -> Need:
    kind = getattr(loader, "__self__", loader).__name__
    endings = {"Config": Need.CONFIG, "Tokenizer": Need.TOKENIZER, "Transformer": Need.MODULES}
    return next((need for ending, need in endings.items() if kind.endswith(ending)), Need.WEIGHTS)


def _checked_load(
    folder: Path, loader: Callable[..., R], need: Need, options: Mapping[str, object]
) -> R:
    call: Any = partial(
        loader, str(folder), local_files_only=True, trust_remote_code=False, **options
    )
    if need is Need.WEIGHTS:
        with_outcome: tuple[R, Any] = call(output_loading_info=True)
        model, outcome = with_outcome
        validation.require_trained(model, outcome["missing_keys"])
        return model
    loaded: R = call()
    if need is Need.TOKENIZER:
        validation.require_vocabulary(loaded, folder)
    elif need is Need.MODULES:
        validation.require_whole_embedder(loaded, folder)
    return loaded


def has_native_bfloat16(device: str) -> bool:
    """Older processors and GPUs, such as the T4, only emulate it, far more slowly than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    # Apple's GPUs gained it in the same chips as their processors.
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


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
    for layer in model.modules() if _packing_works() else ():
        if type(layer) in (torch.nn.Linear, Conv1D):
            weight = layer.weight.detach()
            weight = weight.T.contiguous() if isinstance(layer, Conv1D) else weight
            layer.forward = partial(_packed_linear, _packed(weight), layer.bias)


@cache
def _packing_works() -> bool:
    """The operators are private to torch. Where they are gone or differ, layers stay plain."""
    weight, bias, inputs = torch.arange(6.0).reshape(2, 3), torch.ones(2), torch.ones(1, 4, 3)
    try:
        found = _packed_linear(_packed(weight), bias, inputs)
    except (AttributeError, RuntimeError, TypeError):
        return False
    return bool(torch.equal(found, torch.nn.functional.linear(inputs, weight, bias)))


def _packed(weight: Any) -> Any:
    return torch.ops.mkldnn._reorder_linear_weight(weight, 128)


def _packed_linear(weight: Any, bias: Any, inputs: Any) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


@contextmanager
def explaining_failure(name: str) -> Iterator[None]:
    try:
        yield
    except (CancelledError, HalluError):
        raise
    # A damaged file gives any kind of error, and in tokenizers a bare Exception.
    except Exception as error:
        if is_out_of_memory(error):
            raise HalluError(
                f"The model {name!r} does not fit in memory. Free some, choose a smaller model, "
                "or run it behind a server."
            ) from error
        detail = str(error).strip().partition("\n")[0].rstrip(".")
        again = (
            "copy all of its files into the folder again"
            if Path(name).is_dir()
            else f"remove it with `hf cache rm model/{name}` and try again"
        )
        raise HalluError(
            f"The model {name!r} cannot be loaded: {detail}. Use a transformers model made for "
            f"this task, with safetensors weights and no code of its own. If it is one, {again}."
        ) from error


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has a class for it: MPS and the CPU raise a plain RuntimeError."""
    signs = ("out of memory", "can't allocate memory", "Invalid buffer size")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def halving(run: Callable[[Sequence[T]], list[R]], batch: Sequence[T]) -> list[R]:
    """Run a batch; out of memory, run its halves instead."""
    try:
        return run(batch)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        if len(batch) == 1:
            raise HalluError(
                "The model ran out of memory on a single text. Free some, or use a smaller "
                "model or shorter texts."
            ) from error
    # Outside the handler, whose traceback would keep the failed batch's tensors alive.
    (torch.mps if best_device() == "mps" else torch.cuda).empty_cache()
    progress.warn("The model ran out of memory, so a batch was halved.")
    middle = len(batch) // 2
    return halving(run, batch[:middle]) + halving(run, batch[middle:])
