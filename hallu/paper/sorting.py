"""Sort distances by their bits, which for floats that are not negative is by size.

The grid sorts a hundred million, and NumPy's AVX-512 sort is slow on AMD's Zen 4.
"""

import numpy as np
from numpy.typing import NDArray

from hallu.arrays import Singles
from hallu.paper.compiling import compiled

DIGIT_BITS = 11
DIGITS = 3
DIGIT_MASK = (1 << DIGIT_BITS) - 1


def ascending(distances: Singles) -> Singles:
    """The argument is used as working space."""
    return _radix_sort(distances.view(np.uint32)).view(np.float32)


@compiled()
def _radix_sort(keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
    counts = np.zeros((DIGITS, DIGIT_MASK + 1), np.uint32)
    for key in keys:
        for digit in range(DIGITS):
            counts[digit, (key >> (digit * DIGIT_BITS)) & DIGIT_MASK] += 1
    spare = np.empty_like(keys)
    for digit in range(DIGITS):
        places = (np.cumsum(counts[digit]) - counts[digit]).astype(np.uint32)
        for key in keys:
            bucket = (key >> (digit * DIGIT_BITS)) & DIGIT_MASK
            spare[places[bucket]] = key
            places[bucket] += 1
        keys, spare = spare, keys
    return keys
