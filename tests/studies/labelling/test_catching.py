import re

import numpy as np
import pandas as pd
import pytest

from hallu.studies.labelling.catching import catch


def ranking(labels, drawn=None, probability=np.nan):
    return pd.DataFrame({"label": labels, "label_drawn": drawn, "probability": probability})


def test_with_every_label_the_share_is_exact_however_the_labels_were_drawn():
    labels = [1] * 20 + [0] * 40
    found = catch(ranking(labels, ["random", "chosen", "chosen", "chosen"] * 15))
    assert found.finding(10) == (
        "Reading the top 10% (6 responses) catches 30% of the hallucinations."
    )
    assert found.curve["low"].equals(found.curve["high"])


def test_without_labels_the_share_is_said_to_be_the_detectors_expectation():
    found = catch(ranking([np.nan] * 10, probability=[0.9] + [0.1] * 9))
    assert "expects that reading the top 10% (1 response) catches about 50%" in found.finding(10)
    assert "takes the detector's word" in found.method


def test_labels_picked_by_hand_do_not_stand_for_the_rest():
    assert (
        catch(ranking([1] * 10 + [np.nan] * 90, ["chosen"] * 10 + [None] * 90)).basis == "nothing"
    )


def test_labels_that_name_a_model_catch_no_hallucinations():
    assert "hallucinations" not in catch(ranking([1, 0])).finding(50, labels_name_the_model=True)


@pytest.mark.parametrize("seed", range(80))
def test_every_figure_is_one_that_the_unlabelled_could_give(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 80)
    chances = np.sort(rng.random(size) ** rng.choice([0.3, 1, 4]))[::-1]
    labelled = rng.random(size) < rng.choice([0, 0.3, 0.7, 0.97, 1])
    labels = np.where(labelled, rng.random(size) < chances, np.nan)
    drawn = np.where(labelled, rng.choice(["random", "random", "chosen", None], size), None)
    found = catch(ranking(labels, drawn, chances if seed % 4 else np.nan))
    said = " ".join([found.method, *map(found.finding, (1, 10, 50, 100))])
    assert not re.search(r"\bnan\b|\b1 responses|\((\S+) to \1\)", said)
    if found.basis == "nothing":
        return
    curve = found.curve
    assert curve["caught"].is_monotonic_increasing
    assert list(curve["caught"][[0, 100]]) == [0, 1]
    for row in curve.itertuples():
        read, rest = labels[: row.responses], labels[row.responses :]
        most = (read != 0).sum() / max(1, (read != 0).sum() + (rest == 1).sum())
        least = (read == 1).sum() / max(1, (read == 1).sum() + (rest != 0).sum())
        if not (rest != 0).any():
            least = most = 1
        assert least - 1e-9 <= row.low <= row.caught <= row.high <= most + 1e-9
        if found.basis == "random labels" and least < most:
            assert row.low < row.high


def test_the_interval_covers_the_true_share():
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        truth = rng.random(500) < 0.3
        truth = truth[np.argsort(-(2 * truth + rng.normal(size=500)))]
        drawn = rng.random(500) < 0.2
        rows = ranking(np.where(drawn, truth, np.nan), np.where(drawn, "random", None))
        at = catch(rows).curve.iloc[30]
        covered.append(at["low"] <= truth[:150].sum() / truth.sum() <= at["high"])
    assert np.mean(covered) >= 0.88
