"""The claims of one pass of training, drawn from the labelled data and the invented facts."""

import random
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from hallu.detection.toolkit import Toolkit
from training import everyday, labelled, tables
from training.edits import edited
from training.examples import Answer, Example, examples_of

# The last topics of facts.txt calibrate, and never train.
CALIBRATION_TOPICS = 3
EVERYDAY_ANSWERS = 3000
TABLE_ANSWERS = 600
RAGTRUTH_FAITHFUL_CLAIMS = 2700
EDITED_CLAIMS = 550
SUMMEDITS_CLAIMS_PER_CLASS = 600


def training_claims(folder: Path | None, tools: Toolkit, seed: int) -> list[Example]:
    rng = random.Random(seed)
    invented = [
        *everyday.answers(everyday.topics()[:-CALIBRATION_TOPICS], EVERYDAY_ANSWERS, rng),
        *tables.answers(TABLE_ANSWERS, rng),
    ]
    claims = [claim for own in examples_of(invented, tools) for claim in own]
    claims += _ragtruth(labelled.ragtruth(folder, "train"), tools, rng)
    claims += _summedits(labelled.summedits(folder, "train"), tools, rng)
    # A label of the whole response says nothing of any one of several claims.
    dialogue = examples_of(list(labelled.begin(folder)), tools)
    claims += [own[0] for own in dialogue if len(own) == 1]
    rng.shuffle(claims)
    return claims


def _ragtruth(answers: Iterable[Answer], tools: Toolkit, rng: random.Random) -> list[Example]:
    """Every wrong claim twice, a sample of the others that favours the freely worded, and edits."""
    faithful, wrong = _by_class(answers, tools)

    def lot(claim: Example) -> float:
        terms = tools.wording(claim.claim).terms
        new = len(terms - tools.wording(claim.excerpt).terms) / max(len(terms), 1)
        return float(rng.random() ** (1 / (0.25 + new)))

    prose = [claim for claim in faithful if claim.kind != "data2txt"]
    edits = filter(None, (edited(claim, prose, rng) for claim in rng.sample(prose, len(prose))))
    sample = sorted(faithful, key=lot)[-RAGTRUTH_FAITHFUL_CLAIMS:]
    return [*wrong, *wrong, *sample, *islice(edits, EDITED_CLAIMS)]


def _summedits(answers: Iterable[Answer], tools: Toolkit, rng: random.Random) -> list[Example]:
    chosen: list[Example] = []
    for claims in _by_class(answers, tools):
        chosen += rng.sample(claims, min(len(claims), SUMMEDITS_CLAIMS_PER_CLASS))
    return chosen


def _by_class(answers: Iterable[Answer], tools: Toolkit) -> tuple[list[Example], list[Example]]:
    found = examples_of(list(answers), tools)
    claims = {(each.excerpt, each.claim): each for own in found for each in own}.values()
    return (
        [claim for claim in claims if claim.status == "supported"],
        [claim for claim in claims if claim.status != "supported"],
    )
