"""Compiled Minkowski kernels. Each fills in the distances from rows `start:stop` of `a` to `b`.

Results go to a flat array: a full matrix by rows or, with `triangle`, only the pairs j < i.
"""

import numpy as np

from hallu.arrays import Singles
from hallu.paper.compiling import compiled

f32 = np.float32


@compiled(fastmath=True)
def _place(i: int, j: int, columns: int, triangle: bool) -> int:
    return (i * (i - 1) // 2 if triangle else i * columns) + j


@compiled(fastmath=True)
def three_norms(
    a: Singles, b: Singles, start: int, stop: int, triangle: bool, out: Singles
) -> None:
    """p = 0.5, 1 and 2, into the three rows of `out`, from one pass over the differences."""
    half = a.shape[1] // 2
    for j in range(stop if triangle else len(b)):
        b_front, b_back = b[j, :half], b[j, half:]
        for i in range(max(start, j + 1) if triangle else start, stop):
            a_front, a_back = a[i, :half], a[i, half:]
            # An odd width leaves one difference out of the halves.
            sizes = abs(a[i, -1] - b[j, -1]) if a.shape[1] % 2 else f32(0)
            roots, squares = np.sqrt(sizes), sizes * sizes
            back_roots = back_sizes = back_squares = f32(0)
            # Square roots set the pace, so two parts of the core share them: the front's compile
            # to a reciprocal estimate and a Newton step, the back's to the root instruction.
            for k in range(half):
                gap = abs(a_front[k] - b_front[k])
                roots += gap / np.sqrt(gap + f32(1e-30))
                sizes += gap
                squares += gap * gap
                gap = abs(a_back[k] - b_back[k])
                back_roots += np.sqrt(gap)
                back_sizes += gap
                back_squares += gap * gap
            place = _place(i, j, len(b), triangle)
            out[0, place] = (roots + back_roots) * (roots + back_roots)
            out[1, place] = sizes + back_sizes
            out[2, place] = np.sqrt(squares + back_squares)


@compiled(fastmath=True)
def _power(x: np.float32, p: np.float32) -> np.float32:
    """x ** p for x in (0, 1], in plain arithmetic: a call to the C library would not vectorise."""
    bits = f32(x).view(np.int32)
    # x = m * 2**exponent, with m between the roots of 1/2 and 2.
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)
    m = np.int32(bits - np.int32(exponent << 23)).view(np.float32)
    s = (m - f32(1)) / (m + f32(1))
    s2 = s * s
    # The series of 2 atanh(s) / ln 2.
    series = f32(2.88539008) + s2 * (f32(0.96179669) + s2 * (f32(0.5770780) + s2 * f32(0.4198)))
    y = max(p * (f32(exponent) + s * series), f32(-100))
    whole = np.floor(y + f32(0.5))
    z = (y - whole) * f32(0.69314718)
    tail = f32(1 / 24) + z * (f32(1 / 120) + z * f32(1 / 720))
    fraction = f32(1) + z * (f32(1) + z * (f32(1 / 2) + z * (f32(1 / 6) + z * tail)))
    power: np.float32 = fraction * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return power


@compiled(fastmath=True)
def any_norm(
    a: Singles, b: Singles, start: int, stop: int, triangle: bool, p: float, out: Singles
) -> None:
    """One p. Differences are divided by their largest, so that no power overflows."""
    exponent = f32(min(p, 1e30))
    for j in range(stop if triangle else len(b)):
        for i in range(max(start, j + 1) if triangle else start, stop):
            # Positive floats order as their bits do, and an integer maximum vectorises.
            top = np.int32(0)
            for k in range(a.shape[1]):
                top = max(top, f32(abs(a[i, k] - b[j, k])).view(np.int32))
            largest = np.int32(top).view(np.float32)
            scale = f32(1) / max(largest, f32(1e-30))
            total = f32(0)
            for k in range(a.shape[1]):
                gap = abs(a[i, k] - b[j, k])
                power = _power(gap * scale, exponent) if gap < largest else f32(1)
                total += power if gap > 0 else f32(0)
            out[_place(i, j, len(b), triangle)] = largest * np.float64(total) ** (1 / p)


@compiled()
def power_mean(
    a: Singles, b: Singles, start: int, stop: int, triangle: bool, p: float, out: Singles
) -> None:
    """The distance divided by width ** (1 / p), in double precision, for the smallest p."""
    for j in range(stop if triangle else len(b)):
        for i in range(max(start, j + 1) if triangle else start, stop):
            total = 0.0
            for k in range(a.shape[1]):
                total += np.expm1(p * np.log(np.float64(abs(a[i, k] - b[j, k]))))
            out[_place(i, j, len(b), triangle)] = np.exp(np.log1p(total / a.shape[1]) / p)
