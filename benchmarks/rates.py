"""How often a rate's interval holds, and how often the gate fails, in seeded simulations."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from hallu.arrays import Floats
from hallu.rates.estimate import difference, estimate
from hallu.rates.sample import Sample

RUNS = 1000


@dataclass(frozen=True)
class World:
    """An assistant whose errors gather on hard questions, and a detector that watches it.

    Attributes:
        shared: The part of an answer's proneness to error that is its question's.
        auroc: The detector's. At 0.5 it is useless, but as sure of itself as a good one.
        bias: Added to the detector's log-odds.
    """

    questions: int = 400
    answers: int = 5
    rate: float = 0.25
    shared: float = 0.5
    auroc: float = 0.9
    bias: float = 0.0
    labels: int = 200
    whole_questions: bool = False

    def draw(self, rng: np.random.Generator, difficulty: Floats | None = None) -> Sample:
        count, normal = self.questions * self.answers, NormalDist()
        questions = np.arange(count) // self.answers
        difficulty = rng.normal(size=self.questions) if difficulty is None else difficulty
        proneness = self.shared**0.5 * difficulty[questions]
        proneness += (1 - self.shared) ** 0.5 * rng.normal(size=count)
        truth = (proneness < normal.inv_cdf(self.rate)).astype(float)
        apart = 2**0.5 * normal.inv_cdf(self.auroc)
        signal = apart * (truth - 0.5) + rng.normal(size=count)
        log_odds = (apart or 2) * signal + np.log(self.rate / (1 - self.rate)) + self.bias
        order = np.arange(count) if self.whole_questions else rng.permutation(count)
        random, none = order < self.labels, np.zeros(count, bool)
        labels = np.where(random, truth, np.nan)
        return Sample(labels, 1 / (1 + np.exp(-log_odds)), questions, none, none, random)


USUAL = World()
WORLDS = {
    "2,000 responses to 400 questions, 200 labels": USUAL,
    "A useless detector": replace(USUAL, auroc=0.5),
    "A detector that doubles the rate": replace(USUAL, bias=2),
    "Whole questions labelled": replace(USUAL, whole_questions=True),
    "20 answers to each of 100 questions": replace(USUAL, questions=100, answers=20),
    "Every response labelled": replace(USUAL, labels=2000),
    "20 labels": replace(USUAL, labels=20),
    "A rate of 2%": replace(USUAL, rate=0.02),
    "10 questions, 10 labels": replace(USUAL, questions=10, labels=10),
}
RELEASES = {
    f"{questions} questions, {answers} each": World(questions, answers, rate=0.15, labels=0)
    for questions, answers in ((20, 1), (200, 1), (1000, 1), (5, 20), (50, 10))
}


def coverage(world: World, runs: int = RUNS) -> tuple[float, float]:
    """The share of intervals that hold the true rate, and their width over the labels' own."""
    rng = np.random.default_rng(0)
    held, widths = [], []
    for _ in range(runs):
        sample = world.draw(rng)
        both = estimate(sample), estimate(sample.take(sample.random))
        held.append(both[0].low <= world.rate <= both[0].high)
        widths.append([rate.high - rate.low for rate in both])
    with_detector, alone = np.mean(widths, axis=0)
    return float(np.mean(held)), float(with_detector / alone)


def releases(world: World, rise: float, runs: int = RUNS) -> Iterator[tuple[float, float]]:
    """The interval of the difference between two versions that answer the same questions."""
    rng = np.random.default_rng(0)
    for _ in range(runs):
        difficulty = rng.normal(size=world.questions)
        old = world.draw(rng, difficulty)
        # The detector stays as it is, so it keeps its belief about the rate.
        worse = world.rate + rise
        belief = np.log(world.rate * (1 - worse) / (worse * (1 - world.rate)))
        new = replace(world, rate=worse, bias=world.bias + belief).draw(rng, difficulty)
        gap = difference(estimate(new), estimate(old))
        assert gap is not None
        yield gap.low, gap.high


def gate_failures(world: World, rise: float, runs: int = RUNS) -> float:
    return float(np.mean([low > 0 for low, _ in releases(world, rise, runs)]))


def difference_coverage(world: World, rise: float, runs: int = RUNS) -> float:
    return float(np.mean([low <= rise <= high for low, high in releases(world, rise, runs)]))


def halving(world: World, runs: int = RUNS) -> float:
    """The interval's width after as many more labels as were advised, over its width before."""
    rng = np.random.default_rng(0)
    ratios = []
    for seed in rng.integers(2**32, size=runs):
        before = estimate(world.draw(np.random.default_rng(seed)))
        if before.labels_to_halve:
            more = replace(world, labels=world.labels + before.labels_to_halve)
            after = estimate(more.draw(np.random.default_rng(seed)))
            ratios.append((after.high - after.low) / (before.high - before.low))
    return float(np.median(ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=RUNS)
    runs = parser.parse_args().runs
    for name, world in WORLDS.items():
        held, ratio = coverage(world, runs)
        print(f"{name} | holds {held:.1%} | {ratio:.2f} times as wide as the labels' own")
    for labels in (200, 2000):
        held = difference_coverage(replace(USUAL, labels=labels), 0.05, runs)
        print(f"A paired difference, {labels:,} labels a side | holds {held:.1%}")
    print(f"Width after the advised labels, from 50 | {halving(World(labels=50), runs):.2f}")
    for name, world in RELEASES.items():
        same, worse = (gate_failures(world, rise, runs) for rise in (0, 0.15))
        print(f"Gate, {name} | fails {same:.1%} unchanged | {worse:.1%} with the rate doubled")


if __name__ == "__main__":
    main()
