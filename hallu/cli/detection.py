"""Commands that fit, use and audit the detectors."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from hallu.cli.options import (
    DETECTOR_HELP,
    ErrorRate,
    FormatOption,
    Multilingual,
    NoPaper,
    NoSamples,
    StudyName,
    record,
    with_judge,
    with_layout,
)
from hallu.cli.output import print_frame, print_record, say
from hallu.corpus.layout import Layout
from hallu.detection.result import DEFAULT_ERROR_RATE, Check
from hallu.errors import HalluError
from hallu.phrases import percent
from hallu.studies.checker import checker_for
from hallu.studies.workspace import Workspace

commands = typer.Typer()

MAIN_AUDIT_COLUMNS = [
    *("detector", "protocol", "auroc", "auroc_low", "auroc_high"),
    *("average_precision", "balanced_accuracy", "f1", "beats_controls"),
]


@commands.command()
def fit(
    name: StudyName,
    score: Annotated[bool, Option("--score", help="Then score the study's responses.")] = False,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Also save it, for use without the workspace.")
    ] = None,
    no_texts: Annotated[
        bool, Option("--no-texts", help="With --save: leave the labelled responses out.")
    ] = False,
    reader: Annotated[
        str | None,
        Option(metavar="MODEL", help="Also learn from this language model's states, or none."),
    ] = None,
    output_format: FormatOption = "table",
) -> None:
    """Train the combined detector, and print what it scores with each set of evidence."""
    from hallu.detection import saving

    if no_texts and not save:
        raise HalluError("--no-texts says how to save the detector. Add --save FILE.")
    if save:
        saving.require_writable(save)
    study = Workspace().study(name)
    print_frame(study.fit(score=score, reader=reader), output_format)
    if save:
        detector = study.detector()
        detector.save(save, labelled_texts=not no_texts)
        if detector.holds_labelled_texts and not no_texts:
            say(f"Saved {save}. It includes labelled responses; --no-texts leaves them out.")
        else:
            say(f"Saved {save}. It includes none of the study's texts.")


@commands.command()
@with_judge
@with_layout(labels=False)
def check(
    layout: Layout,
    second_opinion: Any,
    name: Annotated[str, Argument(metavar="STUDY", help=DETECTOR_HELP)],
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="The response.")] = None,
    question: Annotated[str | None, Option(help="What was asked.")] = None,
    reference: Annotated[str | None, Option(help="A right answer; a / b for several.")] = None,
    context: Annotated[
        list[str] | None, Option(help="Its source, or one passage of it. Repeatable.")
    ] = None,
    sample: Annotated[list[str] | None, Option(help="Another response. Repeatable.")] = None,
    file: Annotated[Path | None, Option(help="Check a table instead.")] = None,
    no_samples: NoSamples = False,
    output: Annotated[
        Path | None,
        Option(metavar="FILE", help="With --file: write here. Run again after a kill, it resumes."),
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="With --file: check on this Ray cluster.")
    ] = None,
    detector: Annotated[
        str | None, Option(help="combined, paper, or one scorer, such as grounding.")
    ] = None,
    r: Annotated[int | None, Option("--r", help="The paper's training responses.")] = None,
    n: Annotated[int | None, Option("--n", help="The paper's keywords.")] = None,
    p: Annotated[float | None, Option("--p", help="The paper's norm.")] = None,
    error_rate: ErrorRate = DEFAULT_ERROR_RATE,
    multilingual: Multilingual = False,
    no_paper: NoPaper = False,
    reader: Annotated[
        str | None,
        Option(metavar="MODEL", help="A language model that gives token probabilities, or none."),
    ] = None,
    output_format: FormatOption = "table",
) -> None:
    """Check one response, or each row of a table."""
    checker = checker_for(name, multilingual=multilingual)
    choices: dict[str, Any] = {
        "detector": detector,
        "r": r,
        "n": n,
        "p": p,
        "error_rate": error_rate,
        "paper": not no_paper,
        "reader": reader,
        "judge": second_opinion,
    }
    if file is not None:
        if text is not None or question or reference or context or sample:
            raise HalluError("With --file, the responses and their evidence come from its columns.")
        from hallu.cli.streaming import check_file

        check_file(
            checker,
            choices,
            file,
            layout,
            samples=not no_samples,
            output=output,
            output_format=output_format,
            ray=ray,
        )
    elif output or ray:
        raise HalluError("--output and --ray are for checking a table. Add --file.")
    elif layout != Layout():
        raise HalluError("Columns can be chosen only in a table. Add --file.")
    elif text is None:
        raise HalluError("There is nothing to check. Give the response's text, or --file.")
    else:
        found = checker.check(
            text,
            question=question,
            reference=reference,
            context=context,
            samples=sample or (),
            **choices,
        )
        print_record(
            _for_reading(found) if output_format == "table" else asdict(found), output_format
        )


def _for_reading(check: Check) -> dict[str, object]:
    """The fields that a person reads, with a line for each span."""
    hidden = ("warnings", "spans", "sentences", "least_sure")
    row = {name: value for name, value in asdict(check).items() if name not in hidden}
    for number, span in enumerate(check.spans, 1):
        where = "evidence" if span["passage"] is None else f"passage {span['passage'] + 1}"
        against = f" ({where}: “{span['evidence']}”)" if span["evidence"] else ""
        row[f"span {number}"] = f"“{span['text']}” is {span['status']}{against}"
    if check.least_sure:
        words = (f"“{word['text']}” ({percent(word['probability'])})" for word in check.least_sure)
        row["least sure"] = ", ".join(words)
    return row


@commands.command()
@with_judge
def audit(
    second_opinion: Any,
    name: StudyName,
    redo: Annotated[bool, Option("--redo", help="Even if the stored audit is current.")] = False,
    output_format: FormatOption = "table",
) -> None:
    """Is the result real? Prints a row per detector or control and protocol, then the findings."""
    from hallu.audit.findings import auroc_text
    from hallu.studies.fitting.audit_results import stored_audit

    table = Workspace().study(name).audit(redo=redo, judge=second_opinion)
    print_frame(table[MAIN_AUDIT_COLUMNS] if output_format == "table" else table, output_format)
    if found := stored_audit(record(name)):
        say("\n".join(["", *(finding.text for finding in (*found.findings, *found.paper))]))
        for row in found.per_model.to_dict("records"):
            say(
                f"Within {row['model']}, on {row['protocol']} questions, {row['detector']} scores "
                f"{auroc_text(row)}."
            )
