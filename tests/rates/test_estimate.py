from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from benchmarks import rates as simulation
from benchmarks.rates import USUAL, World
from hallu.rates.estimate import difference, estimate, wilson
from hallu.rates.sample import Sample

NAN = np.nan


def sample(labels, probabilities=None, questions=None, *, drawn="random", refusals=()):
    labels = np.array(labels, float)
    count, labelled = len(labels), ~np.isnan(labels)
    return Sample(
        labels,
        np.full(count, NAN) if probabilities is None else np.array(probabilities, float),
        np.arange(count) if questions is None else np.array(questions),
        np.isin(np.arange(count), refusals),
        labelled & (np.array(drawn) == "given"),
        labelled & (np.array(drawn) == "random"),
    )


def width(rate):
    return rate.high - rate.low


def test_wilson_agrees_with_scipy():
    assert wilson(7 / 30, 30) == pytest.approx(binomtest(7, 30).proportion_ci(method="wilson"))


@pytest.mark.parametrize("drawn", ["given", "random", "picked"])
def test_with_every_label_the_rate_is_exact(drawn):
    rate = estimate(sample([1] * 7 + [0] * 23, np.linspace(0, 1, 30), drawn=drawn))
    assert (rate.method, rate.rate) == ("exact", 7 / 30)
    assert (rate.low, rate.high) == pytest.approx(wilson(7 / 30, 30))


def test_the_estimate_is_that_of_ppi_plus_plus():
    drawn = USUAL.draw(np.random.default_rng(1))
    drawn = replace(drawn, probabilities=drawn.probabilities.round())
    y, f = drawn.labels[drawn.random], drawn.probabilities[drawn.random]
    rest = drawn.probabilities[~drawn.random]
    weight = np.cov(y, f)[0, 1] / ((1 + len(f) / len(rest)) * f.var(ddof=1))
    assert estimate(drawn).rate == pytest.approx(weight * rest.mean() + (y - weight * f).mean())


def test_without_labels_it_is_the_mean_probability_and_a_refusal_is_no_error():
    rate = estimate(sample([NAN] * 5, [0.9, 0.1, 0.2, NAN, NAN], refusals=[3]))
    assert (rate.method, rate.refusals, rate.unchecked) == ("detector", 1, 1)
    assert rate.rate == pytest.approx((0.9 + 0.1 + 0.2 + 0 + 0.4) / 5)


def test_refusals_alone_do_not_make_a_rate_for_unchecked_answers():
    rate = estimate(sample([NAN] * 5, refusals=[0]))
    assert (rate.method, rate.rate, rate.low, rate.high) == ("none", None, 0, 1)


def test_imported_labels_speak_only_for_their_own_responses():
    labels = [1] * 10 + [1, 0, 0, 0, 0] * 2 + [NAN] * 80
    rate = estimate(sample(labels, drawn=["given"] * 10 + ["random"] * 90))
    assert (rate.method, rate.rate) == ("labels", pytest.approx((10 + 0.2 * 90) / 100))


def test_picked_labels_bound_the_rate_but_do_not_estimate_it():
    labels, drawn = [1] * 7 + [0] * 4 + [NAN] * 19, ["picked"] * 7 + ["random"] * 23
    assert estimate(sample(labels, drawn=drawn)).rate == 7 / 30


def test_repeating_each_answer_does_not_narrow_the_interval():
    labels = [1] * 10 + [0] * 30
    repeated = estimate(sample(np.repeat(labels, 20), questions=np.repeat(range(40), 20)))
    assert width(repeated) == pytest.approx(width(estimate(sample(labels))))


def test_pairing_by_question_finds_a_rise_that_unrelated_questions_hide():
    old, new = [1] * 40 + [0] * 60, [1] * 50 + [0] * 50
    paired = difference(estimate(sample(new)), estimate(sample(old)))
    apart = difference(estimate(sample(new, questions=range(100, 200))), estimate(sample(old)))
    assert (paired.shared, apart.shared) == (100, 0)
    assert paired.difference == apart.difference == pytest.approx(0.1)
    assert apart.low < 0 < paired.low


def test_the_detector_tells_a_few_wrong_answers_from_a_drift_in_its_probabilities():
    old, drifted, wrong = (
        estimate(sample([NAN] * 20, probabilities))
        for probabilities in ([0.05] * 20, [0.08] * 20, [0.05] * 15 + [0.95] * 5)
    )
    assert difference(drifted, old).low < 0 < difference(wrong, old).low


def test_labels_that_bunch_are_not_taken_for_random():
    drawn = USUAL.draw(np.random.default_rng(0))
    riskiest = drawn.probabilities > np.quantile(drawn.probabilities, 0.9)
    assert drawn.drawn_evenly(drawn.probabilities)
    assert not replace(drawn, random=riskiest).drawn_evenly(drawn.probabilities)


RESPONSES = st.lists(
    st.tuples(
        st.sampled_from([0, 1, NAN]),
        st.sampled_from([0, 1, NAN]) | st.floats(0, 1),
        st.integers(0, 4),
        st.sampled_from(["given", "random", "picked"]),
    ),
    min_size=1,
    max_size=12,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(RESPONSES, RESPONSES)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_no_figure_is_impossible(these, those):
    rates = []
    for responses in (these, those):
        *columns, drawn = zip(*responses, strict=True)
        rates.append(rate := estimate(sample(*columns, drawn=drawn)))
        errors, genuine = (columns[0].count(label) / len(responses) for label in (1, 0))
        assert 0 <= rate.low < rate.high <= 1
        assert rate.low > 0 or not errors
        assert rate.high < 1 or not genuine
        if rate.rate is not None:
            assert rate.low <= rate.rate <= rate.high
            assert errors <= rate.rate <= 1 - genuine + 1e-12
        assert (rate.labels_to_halve or 0) <= rate.responses - rate.labelled
    if gap := difference(*rates):
        assert -1 <= gap.low <= gap.difference <= gap.high <= 1
        assert gap.low < gap.high


@pytest.mark.parametrize(
    ("world", "widest"),
    [(USUAL, 0.87), (World(auroc=0.5), 1.02), (World(bias=2), 0.92)],
    ids=["good", "useless", "biased"],
)
def test_the_interval_holds_95_times_in_100_whatever_the_detector(world, widest):
    held, ratio = simulation.coverage(world)
    assert 0.93 <= held <= 0.97
    assert ratio <= widest


@pytest.mark.parametrize(
    "world", [World(labels=20), World(rate=0.02, auroc=0.99), World(questions=10, labels=10)]
)
def test_the_interval_holds_on_little_evidence(world):
    assert simulation.coverage(world, runs=300)[0] >= 0.93


def test_a_difference_holds_its_level_and_the_gate_tells_a_change_from_none():
    assert simulation.difference_coverage(World(100, 2, labels=200), 0.05, runs=300) >= 0.93
    unlabelled = World(200, 1, rate=0.15, labels=0)
    assert simulation.gate_failures(unlabelled, 0, runs=300) <= 0.05
    assert simulation.gate_failures(unlabelled, 0.25, runs=100) >= 0.8


def test_the_advised_labels_halve_the_interval():
    assert simulation.halving(World(labels=50), runs=60) == pytest.approx(0.5, abs=0.06)
