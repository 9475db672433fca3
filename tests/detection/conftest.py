import numpy as np
import pytest

from hallu.detection.toolkit import Toolkit
from tests.overlap import noise


class Meaningless(Toolkit):
    """Model outputs that are fixed for a text and say nothing, so any skill is a leak."""

    def __init__(self):
        super().__init__()
        self.pairs = set()

    def vectors(self, texts):
        found = self.remember("v", texts, lambda new: [noise(text, 16) for text in new])
        found = np.array(found).reshape(-1, 16)
        return found / np.linalg.norm(found, axis=1, keepdims=True)

    def entailment(self, pairs):
        self.pairs.update(pairs)
        found = self.remember("e", pairs, lambda new: [noise(pair, 2) for pair in new])
        return 1 / (1 + np.exp(-np.array(found).reshape(-1, 2)))

    def states(self, pairs):
        return np.array(self.remember("s", pairs, lambda new: [noise(pair, 8) for pair in new]))


@pytest.fixture
def meaningless():
    return Meaningless()


@pytest.fixture
def tools():
    return Toolkit()
