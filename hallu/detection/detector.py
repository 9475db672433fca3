"""The detector: responses and their evidence in, verdicts out. It needs no workspace.

Methods import what only they need, so that `import hallu` stays quick.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from hallu import progress
from hallu.detection import second_opinion, verdicts
from hallu.detection.cases import typed_case
from hallu.detection.combined import Combined
from hallu.detection.protocol import Case, Scorer, learns, read_all
from hallu.detection.reader import NO_READER, Reader
from hallu.detection.result import DEFAULT_ERROR_RATE, Check, require_error_rate
from hallu.detection.scorers import with_defaults
from hallu.detection.scorers.judge import Judge
from hallu.detection.scorers.probe import Probe
from hallu.detection.surprise import least_sure
from hallu.detection.toolkit import Toolkit
from hallu.detection.verdicts import Explanation
from hallu.errors import HalluError
from hallu.models.cache import Cache, MemoryCache
from hallu.paper.keywords import SHOWN_KEYWORDS, extract
from hallu.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from hallu.corpus.layout import Layout
    from hallu.detection.fitting import Fit

CASES_PER_BATCH = 128


class Detector:
    """Checks responses against a source, a reference or other samples. It is ready without labels.

    >>> check = Detector().check("It opened in 1956.", context="The canal opened in 1869.")
    >>> check.verdict
    'hallucinated'

    Args:
        scorers: Your own, beside the built-in ones and those installed as entry points. A `Judge`
            among them is a second opinion, and is neither fitted nor saved.
        multilingual: Use models that read other languages than English.
        settings: Other models, or another seed.
        reader: A language model that gives token probabilities to responses that have none. A
            fit also learns from its hidden states.
    """

    def __init__(
        self,
        *,
        scorers: Sequence[Scorer] = (),
        multilingual: bool = False,
        settings: Settings | None = None,
        reader: str | None = None,
    ) -> None:
        settings = settings or Settings()
        self.settings = settings.with_multilingual_models() if multilingual else settings
        probes = [Probe(Reader(reader))] if reader else []
        every = with_defaults([*probes, *scorers])
        self._judge = next((each for each in every if isinstance(each, Judge)), None)
        self._combined = Combined([each for each in every if each is not self._judge])
        self._fit: Fit | None = None
        self._named_reader: Reader | None = None
        self._cache: Cache = MemoryCache()

    def __repr__(self) -> str:
        names = ", ".join(scorer.name for scorer in self._combined.ready)
        return f"<Detector {'fitted' if self._fit else 'ready-made'}: {names}>"

    def check(
        self,
        text: str,
        *,
        question: str | None = None,
        reference: str | None = None,
        context: object = None,
        samples: Sequence[str] = (),
        error_rate: float = DEFAULT_ERROR_RATE,
        keywords: bool = True,
    ) -> Check:
        """Check one response.

        Args:
            reference: A known right answer. It may list alternatives, separated by / or ;.
            context: The source that it should follow: a text, a list of passages or a record.
            samples: Other responses to the same question.
            error_rate: The share of verdicts that may be wrong. Lower means more "unsure".
            keywords: False leaves them out, which saves a model and its time.
        """
        case = typed_case(text, question, reference, context, samples)
        return self.check_cases([case], error_rate=error_rate, keywords=keywords)[0]

    def check_cases(
        self,
        cases: Sequence[Case],
        *,
        error_rate: float = DEFAULT_ERROR_RATE,
        keywords: bool = True,
    ) -> list[Check]:
        """Check many at once, which is faster than one by one. Threads can share a detector."""
        return [each.result() for each in self._explain(cases, error_rate, keywords=keywords)]

    def check_table(
        self,
        table: str | Path | pd.DataFrame,
        *,
        samples: bool = True,
        columns: Mapping[str, str] | Layout | None = None,
        error_rate: float = DEFAULT_ERROR_RATE,
        keywords: bool = True,
    ) -> pd.DataFrame:
        """A row for each row of a file or frame: `Check`'s fields, then the table's own columns.

        A frame's index is kept. Labels are never read.

        Args:
            samples: Rows that share a question and a context are each other's samples.
            columns: Corrections to the proposed mapping, such as `{"response": "Model output"}`.
        """
        from hallu.detection.tables import check_rows

        require_error_rate(error_rate)
        return check_rows(
            lambda cases: self.check_cases(cases, error_rate=error_rate, keywords=keywords),
            table,
            columns,
            samples=samples,
        )

    def fit(
        self,
        table: str | Path | pd.DataFrame,
        *,
        columns: Mapping[str, str] | None = None,
        label_means: Literal["hallucinated", "genuine"] | None = None,
    ) -> Self:
        """A new detector that has learned from the table's labels. This one is left as it is.

        Args:
            label_means: What 1, yes and true mean, where the label's header does not say.
        """
        from hallu.detection.fitting import fit
        from hallu.detection.tables import labels_name_the_model, read_labelled

        data = read_labelled(table, columns, label_means, self.settings.seed)
        identity = labels_name_the_model(data.rows)
        return self._with(fit(data, self._combined.scorers, self._tools(), identity=identity))

    @property
    def holds_labelled_texts(self) -> bool:
        """Whether `save` would write labelled responses, to compare new ones to their questions."""
        return any("labelled" in stack.evidence for stack in self._combined.stacks)

    def save(self, path: str | Path, *, labelled_texts: bool = True) -> None:
        """Write one file, of JSON and arrays, that cannot run code.

        Args:
            labelled_texts: False leaves them out. Every question is then checked as a new one.
        """
        from hallu.detection import saving

        texts = labelled_texts and self.holds_labelled_texts
        combined = self._combined if texts else self._combined.without("fisher")
        saving.write(Path(path), self.settings, combined, self._fit)

    @classmethod
    def load(cls, path: str | Path, *, scorers: Sequence[Scorer] = ()) -> Self:
        """Read a saved detector. Pass again any `scorers` of your own that are not installed."""
        from hallu.detection import saving

        own = [each for each in scorers if not isinstance(each, Judge)]
        settings, combined, fit = saving.read(Path(path), own)
        detector = cls(settings=settings, scorers=scorers)
        detector._combined = combined
        return detector._with(fit)

    def _explain(
        self, cases: Sequence[Case], error_rate: float, *, keywords: bool, only: str | None = None
    ) -> list[Explanation]:
        """The path of every check. With `only`, by the scorer of that name alone."""
        require_error_rate(error_rate)
        found: list[Explanation] = []
        batches = progress.in_batches("Checking responses", cases, CASES_PER_BATCH)
        for given in batches if len(cases) > CASES_PER_BATCH else [cases]:
            tools = self._tools()
            batch = reader.filling_in(given, tools) if (reader := self._reader) else given
            if only:
                scorer = self._scorer(only)
                readings = read_all([scorer], batch, tools)
                new = [
                    verdicts.explain_alone(scorer, *p) for p in zip(batch, readings, strict=True)
                ]
            else:
                estimates = self._combined.read(batch, tools)
                if self._fit:
                    # In one batch, rather than one by one when each is compared with the labelled.
                    tools.vectors([case.response for case in batch])
                new = [
                    verdicts.explain(case, estimate, self._fit, error_rate, tools)
                    for case, estimate in zip(batch, estimates, strict=True)
                ]
            if self._judge:
                second_opinion.consult(self._judge, batch, new)
            for explanation, case in zip(new, batch, strict=True):
                self._add_least_sure(explanation, case)
            if keywords:
                extracted = extract(self.settings, [case.response for case in batch])
                for explanation, own in zip(new, extracted, strict=True):
                    explanation.keywords = list(own.words[:SHOWN_KEYWORDS])
            found += new
        return found

    def _add_least_sure(self, found: Explanation, case: Case) -> None:
        if case.logprobs:
            found.least_sure = least_sure(case.response, case.logprobs)
        counts = {"tokens", "reader"} & set(found.evidence)
        if self._fit and self._named_reader and found.score is not None and not counts:
            found.warnings.append(
                "The reader only marks words here. For it to count, fit with it (--reader)."
            )

    @property
    def _reader(self) -> Reader | None:
        """The one that was named for a check, or else the probe's."""
        probes = (each.reader for each in self._combined.scorers if isinstance(each, Probe))
        return self._named_reader or next(probes, None)

    def _reading_with(self, model: str | None, instruction: str = "") -> Self:
        """A copy with this reader in place of any other. None changes nothing."""
        if not model or (self._reader and self._reader.model == model):
            return self
        other = copy.copy(self)
        other._combined = self._combined.without(Probe.name)
        other._named_reader = None if model == NO_READER else Reader(model, instruction)
        return other

    def _consulting(self, judge: Judge | None) -> Self:
        """A copy with this judge. None changes nothing."""
        other = copy.copy(self)
        other._judge = judge or self._judge
        return other

    def _scorer(self, name: str) -> Scorer:
        ready = {scorer.name: scorer for scorer in self._combined.ready}
        if name in ready:
            return ready[name]
        if any(scorer.name == name and learns(scorer) for scorer in self._combined.scorers):
            raise HalluError(f"The detector {name!r} needs a study that is fitted on labels.")
        known = ", ".join(["combined", "paper", *(each.name for each in self._combined.scorers)])
        raise HalluError(f"Unknown detector {name!r}. Use one of: {known}.")

    def _tools(self) -> Toolkit:
        return Toolkit(self.settings, self._cache)

    def _with(self, fit: Fit | None = None, cache: Cache | None = None) -> Self:
        """A copy with this fit, or this cache. It is how a study lends its own."""
        other = copy.copy(self)
        other._fit, other._cache = fit or self._fit, cache or self._cache
        other._combined = fit.combined if fit else self._combined
        return other
