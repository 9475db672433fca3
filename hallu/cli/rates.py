"""Commands that say how often an assistant hallucinates, and whether a release may pass."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from hallu.cli.options import (
    DETECTOR_HELP,
    FormatOption,
    Multilingual,
    NoSamples,
    RandomLabels,
    StudyName,
    record,
    with_layout,
)
from hallu.cli.output import harmless, print_frame, print_rows, say
from hallu.corpus.layout import Layout
from hallu.errors import HalluError
from hallu.phrases import counted, listed

if TYPE_CHECKING:
    from hallu.rates.breakdown import Breakdown
    from hallu.rates.gate import Gate
    from hallu.studies.rates import StudyRates

commands = typer.Typer()

SHOWN_COMPARISONS = 10


@commands.command()
def rate(
    name: StudyName,
    by: Annotated[str | None, Option(metavar="COLUMN", help="A rate for each value.")] = None,
    against: Annotated[
        str | None, Option(metavar="VALUE", help="Compare the other groups with this one.")
    ] = None,
    per: Annotated[
        Literal["hour", "day", "week", "month"] | None,
        Option(help="A rate for each period of the timestamp, or of the --by column."),
    ] = None,
    random_labels: RandomLabels = False,
    worse: Annotated[
        bool, Option("--worse", help="With --against: list the answers that got worse instead.")
    ] = False,
    as_is: Annotated[bool, Option("--as-is", help="Do not fit or score first.")] = False,
    output_format: FormatOption = "table",
) -> None:
    """How often a study's responses are hallucinated, with a 95% interval."""
    from hallu.rates.wording import NO_RATE_OF_MODELS
    from hallu.studies.rates import StudyRates
    from hallu.studies.status import status

    if worse and against is None:
        raise HalluError("--worse compares with an earlier version. Name it with --against.")
    study = record(name)
    data = StudyRates.load(study)
    # Before any scoring, so that a wrong name is refused at once.
    found = data.breakdown(by, against, per)
    if random_labels and not data.sample.imported.any():
        say("Note: --random-labels changes nothing, as the study has no imported label.")
    if found.whole.method != "exact" and not as_is:
        from hallu.studies.fitting.scoring import bring_up_to_date

        bring_up_to_date(study)
        data = StudyRates.load(study)
    data = data.with_random_labels() if random_labels else data
    found = data.breakdown(by, against, per)
    if found.whole.rate is None:
        raise HalluError(_why_no_rate(data, as_is=as_is))
    print_frame(data.worse(found, *found.compared) if worse else found.table(), output_format)
    if status(study).counts.labels_name_the_model:
        say(f"\n{NO_RATE_OF_MODELS}")
    else:
        say("\n".join(["", found.headline(), *_explanation(found, listing_worse=worse)]))


def _explanation(found: Breakdown, *, listing_worse: bool) -> Iterator[str]:
    yield from (*found.notes(), *found.group_notes())
    if found.whole.method != "exact":
        if found.sample.imported.any():
            yield "If the imported labels are a random sample, add --random-labels."
        yield "To label at random, open Rates in `hallu app`, which leads to Review."
    for group in found.compared[:SHOWN_COMPARISONS]:
        yield from ("", found.comparison(group), *found.comparison_notes(group))
        if not listing_worse and (count := len(found.worse(group))):
            yield f"{counted(count, 'answer')} got worse; --worse gives the list."


def _why_no_rate(data: StudyRates, *, as_is: bool) -> str:
    remedies = [
        "run it without --as-is" if as_is else "import them with a context, a reference or samples",
        "label some at random in Review",
    ]
    if data.sample.imported.any():
        remedies.append("add --random-labels if the imported labels are a random sample")
    return f"The unlabelled responses have no probabilities. For a rate, {listed(remedies, 'or')}."


@commands.command()
@with_layout(labels=False)
def gate(
    file: Annotated[Path, Argument(metavar="FILE", help="The answers: a table or a log.")],
    layout: Layout,
    study: Annotated[str, Option(metavar="STUDY", help=DETECTOR_HELP)] = "none",
    max_rate: Annotated[float | None, Option(metavar="X", help="Fail over this share.")] = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Fail if significantly worse than its answers.")
    ] = None,
    max_refusals: Annotated[
        float | None, Option(metavar="X", help="Fail if refusals are over this share.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    worst: Annotated[int, Option(min=0, metavar="N", help="How many answers to show.")] = 5,
    no_samples: NoSamples = False,
    multilingual: Multilingual = False,
    output_format: FormatOption = "table",
) -> None:
    """For CI: exit 1 if the answers hallucinate too often, or more than a baseline's."""
    from hallu.corpus.checking import read_for_checking
    from hallu.rates import junit as junit_file
    from hallu.rates.gate import Answers, Gate, Limits
    from hallu.studies.checker import checker_for

    limits = Limits(max_rate, max_refusals)
    if junit:
        junit_file.require_writable(junit)
    checker = checker_for(study, multilingual=multilingual)
    check = partial(checker.check_cases, paper=False)
    tables = [(path, read_for_checking(path, layout)) for path in (file, baseline) if path]
    new, *old = (
        Answers.of(str(path), rows, check, samples=not no_samples) for path, rows in tables
    )
    result = Gate.of(new, old[0] if old else None, limits)
    if junit:
        junit_file.write(junit, result, worst)
    if output_format == "table":
        print(harmless("\n".join([result.line(), *result.worst(worst)])))
    else:
        print_rows([_gate_row(result, worst)], output_format)
    say("\n".join(result.notes()))
    raise typer.Exit(int(result.failed))


def _gate_row(result: Gate, worst: int) -> dict[str, object]:
    rate, gap = result.rate, result.gap
    return {
        "passed": not result.failed,
        "responses": rate.responses,
        "rate": rate.rate,
        "rate_low": rate.low,
        "rate_high": rate.high,
        "refusals": rate.refusals,
        "unchecked": rate.unchecked,
        "baseline_rate": result.baseline and result.baseline.rate,
        "difference": gap and gap.difference,
        "difference_low": gap and gap.low,
        "difference_high": gap and gap.high,
        "reason": result.line(),
        "worst": [asdict(answer) for answer in result.doubted[:worst]],
    }
