"""How likely each claim is to be wrong, and which of its words are."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256

import numpy as np

from hallu.arrays import Floats, Singles
from hallu.detection import calibration
from hallu.detection.claims.source import Statement
from hallu.detection.protocol import Case, Finding, probability_of
from hallu.detection.scorers.support.excerpts import Passages, Probe, probes_for
from hallu.detection.scorers.support.marking import Fault, unknown_words
from hallu.detection.toolkit import Toolkit
from hallu.models.cache import Recipe

# A model's last digits mean nothing.
MAX_LOG_ODDS = 7.0
# A claim takes a fifth of a second on a CPU, so progress is told after every few.
CLAIMS_PER_BATCH = 32


@dataclass(frozen=True)
class Judged:
    """A claim's calibrated log-odds of being wrong, and what they came from.

    Attributes:
        contradiction: The share of the doubt that is for contradiction, not for lack of support.
        blame: For each word, its chance of being wrong beside that of the likeliest, which has 1.
        against: The statements that contradict it on their own, the clearest first.
    """

    probe: Probe
    score: float
    signals: dict[str, float]
    contradiction: float
    blame: Floats
    against: tuple[Statement, ...] = ()

    @property
    def probability(self) -> float:
        return probability_of(self.score)

    @property
    def fault(self) -> Fault:
        return "contradicted" if self.contradiction > 0.5 else "unsupported"

    def finding(self, response: str, *, doubted: bool) -> Finding:
        status = self.fault if doubted else "supported"
        evidence = self.against[0].original if doubted and self.against else self.probe.evidence
        return Finding(self.probe.claim.sentence(response), status, evidence)


def judge(work: Sequence[tuple[Case, Passages]], tools: Toolkit) -> list[list[Judged]]:
    """Every claim of each case, against the passages given for it.

    A yes or a no without its question cannot be judged, and is left out.
    """
    groups = [
        [probe for probe in probes if probe.claim.affirms is None or probe.lead]
        for probes in probes_for(work, tools)
    ]
    outputs = iter(_read([probe for probes in groups for probe in probes], tools))
    judged = [_judged(each, next(outputs), len(own), tools) for own in groups for each in own]
    claims = iter(_with_contradicting_statements(judged, tools))
    return [[next(claims) for _ in probes] for probes in groups]


def any_wrong(scores: Sequence[float]) -> float:
    """The log-odds that one claim or more is wrong, were their faults independent."""
    return float(np.log(np.expm1(np.minimum(np.logaddexp(0, scores).sum(), 30))))


def _with_contradicting_statements(claims: list[Judged], tools: Toolkit) -> list[Judged]:
    """What contradicts a claim may share few words with it, so each statement is read alone."""
    threshold = calibration.weights_of(tools.settings, "spans")["threshold"]
    probes = {
        row: claim.probe
        for row, claim in enumerate(claims)
        if claim.fault == "contradicted"
        and claim.probability >= threshold
        and len(claim.probe.statements) > 1
    }
    alone = [replace(p, excerpt=each.headed) for p in probes.values() for each in p.statements]
    outputs, found = iter(_read(alone, tools)), list(claims)
    for row, probe in probes.items():
        chances = np.exp([_classes(probe, next(outputs))[2] for _ in probe.statements])
        clearest = np.argsort(-chances, kind="stable")[: (chances > 0.5).sum()]
        found[row] = replace(claims[row], against=tuple(probe.statements[i] for i in clearest))
    return found


def _read(probes: list[Probe], tools: Toolkit) -> list[Singles]:
    read = _tagged if calibration.uses_claim_checker(tools.settings) else _entailed
    return read(probes, tools)


def _tagged(probes: list[Probe], tools: Toolkit) -> list[Singles]:
    def compute(keys: Sequence[str]) -> list[Singles]:
        from hallu.models import loading
        from hallu.models.tagger import Tagger

        tagger = loading.once(Tagger, calibration.CLAIM_MODEL, calibration.ADAPTER_FILE)
        return tagger.read([tuple(json.loads(key)) for key in keys])

    recipe = Recipe(calibration.CLAIM_MODEL, f"claims {_adapter_digest()}", batch=CLAIMS_PER_BATCH)
    keys = [json.dumps(probe.texts, ensure_ascii=False) for probe in probes]
    return tools.outputs(recipe, keys, compute, stage="Checking claims")


def _entailed(probes: list[Probe], tools: Toolkit) -> list[Singles]:
    """The same from a plain entailment model. A word is suspect if the excerpt lacks it."""
    pairs = [(probe.excerpt, probe.hypothesis) for probe in probes]
    outputs = []
    for probe, (entailed, contradicted) in zip(probes, tools.entailment(pairs), strict=True):
        classes = np.maximum([entailed, 1 - entailed - contradicted, contradicted], 1e-4)
        words = np.where(unknown_words(probe.texts[2], probe.excerpt), 0.0, -MAX_LOG_ODDS)
        outputs.append(np.concatenate([np.log(classes), words], dtype=np.float32))
    return outputs


def _classes(probe: Probe, output: Singles) -> list[float]:
    """The log-probabilities of supported, unsupported and contradicted. A no was read as a yes."""
    classes: list[float] = output[:3].tolist()
    return classes[::-1] if probe.claim.affirms is False else classes


def _judged(probe: Probe, output: Singles, claims: int, tools: Toolkit) -> Judged:
    supported, unsupported, contradicted = _classes(probe, output)
    words = output[3:].astype(float)
    if probe.claim.affirms is not None and claims > 1:
        # The claims after a yes or a no give its grounds, so it only must not be contradicted.
        supported, unsupported = float(np.logaddexp(supported, unsupported)), -30.0
    doubt = float(np.logaddexp(unsupported, contradicted))
    new_terms = [] if probe.claim.affirms is not None else _new_terms(probe, tools)
    signals = {
        "doubt": doubt - supported,
        "worst_word": doubt - supported if probe.claim.affirms is not None else words.max(),
        "new_terms": np.log1p(len(new_terms)),
        "new_number": any(term[0].isdigit() for term in new_terms),
        "claims": np.log(claims),
    }
    bounded = {name: float(np.clip(x, -MAX_LOG_ODDS, MAX_LOG_ODDS)) for name, x in signals.items()}
    chances = -np.logaddexp(0, -words)
    return Judged(
        probe,
        calibration.calibrated(tools.settings, "claim", bounded),
        bounded,
        float(np.exp(contradicted - doubt)),
        np.exp(chances - chances.max()),
    )


def _new_terms(probe: Probe, tools: Toolkit) -> list[str]:
    """Against the whole source, of which the model has seen only an excerpt."""
    return [term for term in tools.wording(probe.text.text).terms if not probe.source.holds(term)]


@cache
def _adapter_digest() -> str:
    return sha256(calibration.ADAPTER_FILE.read_bytes()).hexdigest()[:12]
