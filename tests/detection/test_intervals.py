import numpy as np
import pytest

from hallu.detection.intervals import METRICS, Bootstrap
from hallu.phrases import percent, ranged


def test_a_perfect_score_on_few_responses_has_a_wide_interval():
    labels = np.arange(10) % 2
    found = Bootstrap.over_questions(labels, np.arange(10), 0).summary(labels - 0.5)
    assert (found["auroc"], found["auroc_high"]) == (1, 1)
    assert 0.6 < found["auroc_low"] < 0.75


def test_a_share_without_a_miss_gets_wilsons_interval():
    bootstrap = Bootstrap.over_questions(np.arange(20) % 2, np.arange(20), 0)
    assert bootstrap.share(np.ones(20, bool)) == pytest.approx(
        (1, 20 / (20 + 1.96**2), 1), abs=1e-4
    )


@pytest.mark.parametrize("seed", range(40))
def test_an_interval_holds_its_figure_and_has_a_width(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(4, 40)
    labels = np.concatenate([[0, 0, 1, 1], rng.random(size - 4) < rng.random()]).astype(int)
    scores = rng.choice([-9, 0, 1, 9]) * (labels - 0.5) + rng.choice([0, 1]) * rng.normal(size=size)
    groups = rng.integers(rng.integers(1, size), size=size)
    found = Bootstrap.over_questions(labels, groups, 0).summary(scores)
    for name in METRICS:
        value, low, high = (found[name + end] for end in ("", "_low", "_high"))
        assert 0 <= low <= value <= high <= 1
        assert low < high


@pytest.mark.parametrize(
    ("figures", "share", "text"),
    [
        ((0.812, 0.78, 0.84), False, "0.81 (0.78 to 0.84)"),
        ((1, 0.998, 1), False, "1.000 (0.998 to 1.000)"),
        ((0.997, 0.95, 1), False, "0.997 (0.950 to 1.000)"),
        ((0.002, 0.001, 0.02), True, "0.2% (0.1% to 2.0%)"),
        ((0.25, 0.25, 0.25), True, "25%"),
    ],
)
def test_rounding_never_hides_an_interval_or_an_error(figures, share, text):
    assert ranged(*figures, share=share) == text


def test_a_probability_never_reads_as_certain():
    assert [percent(p, certain=False) for p in (0, 0.5, 1)] == ["under 1%", "50%", "over 99%"]
    assert [percent(share) for share in (0, 0.004, 1)] == ["0%", "under 1%", "100%"]
