"""Each claim of a response, with the excerpt of the source that it is to be tested against."""

from collections.abc import Sequence
from dataclasses import dataclass

from hallu.detection.claims import Claim, find_claims
from hallu.detection.claims.source import Source, Statement
from hallu.detection.claims.traced import Traced
from hallu.detection.protocol import Case
from hallu.detection.toolkit import Toolkit

Passages = tuple[str, ...]


@dataclass(frozen=True)
class Probe:
    """`text` is the claim in the source's spelling. `statements` are the excerpt's, best first."""

    claim: Claim
    lead: str
    text: Traced
    source: Source
    statements: tuple[Statement, ...]
    excerpt: str

    @property
    def texts(self) -> tuple[str, str, str]:
        """What the model reads. A no is tested as a yes, and its result turned round."""
        return self.excerpt, self.lead, self.text.text if self.claim.affirms is None else "Yes."

    @property
    def hypothesis(self) -> str:
        """The claim for a plain entailment model, which would judge a long lead along with it."""
        if self.claim.affirms is not None:
            return self.lead.rstrip("?？؟")
        return f"{self.lead} {self.text.text}".strip() if self.claim.needs_lead else self.text.text

    @property
    def evidence(self) -> str:
        """The source's own words that come nearest to the claim."""
        return self.statements[0].original


def probes_for(work: Sequence[tuple[Case, Passages]], tools: Toolkit) -> list[list[Probe]]:
    """The probes of each case against the passages given for it."""
    sources = {
        passages: Source(passages, lambda text: tools.wording(text).terms)
        for passages in dict.fromkeys(passages for _, passages in work)
    }
    claims = [find_claims(case.response, case.question) for case, _ in work]
    # Asked for at once, so that the model sees large batches.
    long = {passages: source for passages, source in sources.items() if not source.is_short}
    texts = [statement.gist for source in long.values() for statement in source.statements]
    for own, (_, passages) in zip(claims, work, strict=True):
        texts += [_query(claim) for claim in own if passages in long]
    vectors = dict(zip(texts, tools.vectors(texts) if texts else (), strict=True))

    def probe(claim: Claim, source: Source) -> Probe:
        lead = source.in_own_spelling(Traced.standing_for(claim.lead)).text
        text = source.in_own_spelling(claim.text)
        similarities = None
        if not source.is_short:
            query = vectors[_query(claim)]
            similarities = [float(vectors[each.gist] @ query) for each in source.statements]
        sought = (text.text, lead) if claim.affirms is None else (lead, "")
        rows = source.nearest(*sought, similarities)
        statements = tuple(source.statements[row] for row in rows)
        return Probe(claim, lead, text, source, statements, source.excerpt(rows))

    return [
        [probe(claim, sources[passages]) for claim in own]
        for own, (_, passages) in zip(claims, work, strict=True)
    ]


def _query(claim: Claim) -> str:
    return f"{claim.lead} {claim.text.text}".strip() if claim.is_fragment else claim.text.text
