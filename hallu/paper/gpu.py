"""Distances through torch, for NVIDIA GPUs."""

import ctypes
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from hallu.arrays import Singles

# Each temporary array then takes 128 MB, which leaves room beside a model.
DIFFERENCES_PER_STEP = 2**25


@cache
def available() -> bool:
    """Asks the driver first, because importing torch takes longer than a whole grid."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    if driver.cuInit(0) != 0:
        return False
    import torch

    return bool(torch.cuda.is_available())


def distances(
    a: Singles,
    b: Singles,
    ps: Sequence[float],
    rescaled: Sequence[bool],
    *,
    triangle: bool,
    device: str = "cuda",
) -> Singles:
    """What the kernels in `norms` give, shape (ps, pairs)."""
    import torch

    left, right = torch.tensor(a, device=device), torch.tensor(b, device=device)
    step = max(1, DIFFERENCES_PER_STEP // b.size)
    parts = []
    for start in range(0, len(a), step):
        stop = min(start + step, len(a))
        gaps = (left[start:stop, None] - right[None, : stop if triangle else len(b)]).abs_()
        norms = [_norm(gaps, p, mean) for p, mean in zip(ps, rescaled, strict=True)]
        block = torch.stack(norms).cpu().numpy()
        if triangle:
            block = block[:, np.arange(stop) < np.arange(start, stop)[:, None]]
        parts.append(block.reshape(len(ps), -1))
    return np.ascontiguousarray(np.concatenate(parts, axis=1))


def _norm(gaps: Any, p: float, rescaled: bool) -> Any:
    if rescaled:
        return ((gaps.double().log() * p).expm1().mean(-1).log1p() / p).exp().float()
    if p <= 2:
        return (gaps.pow(p).sum(-1).double() ** (1 / p)).float()
    largest = gaps.amax(-1, keepdim=True).clamp_min(1e-30)
    total = (gaps / largest).pow_(min(p, 1e30)).sum(-1)
    return largest[..., 0] * total ** (1 / p) * (total > 0)
