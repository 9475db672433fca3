"""Check responses with the paper's classifier, as the last analysis trained it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from hallu import progress
from hallu.arrays import Singles
from hallu.memo import Memo
from hallu.paper import cleaning, embeddings
from hallu.paper.classifier import KdeClassifier
from hallu.paper.kde import Kde
from hallu.paper.keywords import Keywords, extract
from hallu.paper.mixture import Mixture
from hallu.store import grid as stored
from hallu.store.studies import StudyRecord
from hallu.studies import repair
from hallu.studies.analysis import grid
from hallu.studies.analysis.features import keyword_vectors, keywords_of

TEXTS_PER_BATCH = 256
CUT = "The text is longer than the keyword model's window, so its beginning chose the keywords."

# Reading a cell takes longer than the rest of a check. It is kept until the workspace is next
# written to; its training vectors, which no write can change, outlast that.
_cells: Memo[tuple[KdeClassifier, "PaperVerdict"]] = Memo(8)
_training_vectors: Memo[Singles] = Memo(8)


def _no_distances() -> Singles:
    return np.empty(0, np.float32)


@dataclass(frozen=True, kw_only=True)
class PaperVerdict:
    """What the paper's method says of one response.

    Attributes:
        margin: `score_hallucinated` less `score_genuine`. Above zero the verdict is hallucinated.
        score_hallucinated: That class's mean log-density over `distances_hallucinated`.
        keywords: The first n, best first. `stems` are what was embedded.
        distances_hallucinated: To that class's training responses.
        test_accuracy: The cell's, which says how far to trust the verdict.
        notes: Sentences on cut or unsuited text, sampled pairs, and results that are out of date.
        reason: Why the response is unscorable, if it is.
    """

    r: int
    n: int
    p: float
    verdict: Literal["hallucinated", "genuine", "unscorable"]
    margin: float | None = None
    score_hallucinated: float | None = None
    score_genuine: float | None = None
    keywords: tuple[str, ...] = ()
    stems: tuple[str, ...] = ()
    distances_hallucinated: Singles = field(
        default_factory=_no_distances, repr=False, compare=False
    )
    distances_genuine: Singles = field(default_factory=_no_distances, repr=False, compare=False)
    test_accuracy: float | None
    notes: list[str]
    reason: str | None = None


def check(
    study: StudyRecord,
    texts: Sequence[str],
    *,
    r: int | None = None,
    n: int | None = None,
    p: float | None = None,
) -> list[PaperVerdict]:
    """One verdict a text. What is not given of the cell comes from the default cell.

    The texts are not stored, so they never travel with an export of the study.
    """
    asked = (stored.file_stamp(study.db), study.id, r, n, p)
    classifier, blank = _cells.recall(asked, lambda: _load_cell(study, r, n, p))
    if len(texts) <= TEXTS_PER_BATCH:
        return _check_batch(study, classifier, blank, texts)
    return [
        verdict
        for batch in progress.in_batches("Checking responses", texts, TEXTS_PER_BATCH)
        for verdict in _check_batch(study, classifier, blank, batch)
    ]


def _load_cell(
    study: StudyRecord, r: int | None, n: int | None, p: float | None
) -> tuple[KdeClassifier, PaperVerdict]:
    """The classifier, and what all of its verdicts have in common."""
    repair.mend_grid(study)
    # The densities name their training responses, so later changes to the study cannot mix in.
    with study.db.read() as tx:
        summary = grid.required_summary(tx, study)
        key = grid.cell_key(summary, r, n, p)
        densities = grid.required_densities(tx, study, key)
        accuracy = stored.accuracy(tx, study.id, key)
        ids = np.concatenate([density.response_ids for density in densities])
        texts = stored.response_texts(tx, study.id, ids)

    def embed() -> Singles:
        strings = [keywords.string(key.n) for keywords in keywords_of(study, texts)]
        return keyword_vectors(study, strings)

    vectors = _training_vectors.recall((study.db.path, study.settings, key.n, *texts), embed)
    references = np.split(vectors, [len(densities[0].response_ids)])
    kdes = tuple(Kde(Mixture(*density[:3])) for density in densities)
    notes = [grid.SAMPLED] * summary.sampled + summary.doubts
    blank = PaperVerdict(**key._asdict(), verdict="unscorable", test_accuracy=accuracy, notes=notes)
    return KdeClassifier(key.p, kdes, tuple(references)), blank


def _check_batch(
    study: StudyRecord, classifier: KdeClassifier, blank: PaperVerdict, texts: Sequence[str]
) -> list[PaperVerdict]:
    found = extract(study.settings, texts)
    strings = sorted({keywords.string(blank.n) for keywords in found if keywords.words})
    by_string = {}
    if strings:
        vectors = embeddings.encode_keywords(study.settings, strings)
        by_string = dict(zip(strings, _scored(classifier, blank, vectors), strict=True))
    return [
        _described(study, by_string.get(keywords.string(blank.n), blank), text, keywords)
        for text, keywords in zip(texts, found, strict=True)
    ]


def _scored(classifier: KdeClassifier, blank: PaperVerdict, vectors: Singles) -> list[PaperVerdict]:
    distances = [classifier.distances_to(label, vectors) for label in (0, 1)]
    scores = [kde.mean_log_density(d) for kde, d in zip(classifier.kdes, distances, strict=True)]
    return [
        replace(
            blank,
            verdict="hallucinated" if hallucinated > genuine else "genuine",
            margin=float(hallucinated - genuine),
            score_hallucinated=float(hallucinated),
            score_genuine=float(genuine),
            distances_hallucinated=distances[1][row],
            distances_genuine=distances[0][row],
        )
        for row, (genuine, hallucinated) in enumerate(zip(*scores, strict=True))
    ]


def _described(
    study: StudyRecord, verdict: PaperVerdict, text: str, keywords: Keywords
) -> PaperVerdict:
    reason = None
    if not text.strip():
        reason = "The text is empty. Give a response to check."
    elif not keywords.words:
        reason = (
            "The text has no keywords: only stop words, single characters or punctuation. "
            "The combined detector scores such answers."
        )
    own_notes = [cleaning.unsuited(study.settings, text), CUT if keywords.cut else None]
    return replace(
        verdict,
        keywords=keywords.words[: verdict.n],
        stems=keywords.stems[: verdict.n],
        notes=[*filter(None, own_notes), *verdict.notes],
        reason=reason,
    )
