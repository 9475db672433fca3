"""Kernels are compiled once per machine, and release the GIL so that threads can share them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def compiled(*, fastmath: bool | set[str] = False) -> Callable[[F], F]:
    decorator = njit(cache=True, nogil=True, fastmath=fastmath, error_model="numpy")
    return cast("Callable[[F], F]", decorator)
