"""The command that checks responses over HTTP."""

from functools import partial
from typing import Annotated, Any

import typer
from typer import Argument, Option

from hallu.cli.options import DETECTOR_HELP, ErrorRate, Multilingual, NoPaper, with_judge
from hallu.detection.result import DEFAULT_ERROR_RATE
from hallu.studies.checker import checker_for

commands = typer.Typer()


@commands.command()
@with_judge
def serve(
    second_opinion: Any,
    name: Annotated[str, Argument(metavar="[STUDY]", help=DETECTOR_HELP)] = "none",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8500,
    host: Annotated[
        str, Option(help="An address that others can reach needs a token in HALLU_TOKEN.")
    ] = "127.0.0.1",
    max_body: Annotated[float, Option(min=0.001, metavar="MB", help="Larger gets 413.")] = 4,
    max_queue: Annotated[
        int, Option(min=1, help="Responses that may wait to be checked. More get 429.")
    ] = 1000,
    error_rate: ErrorRate = DEFAULT_ERROR_RATE,
    multilingual: Multilingual = False,
    no_paper: NoPaper = False,
) -> None:
    """Check responses over HTTP: POST /v1/check."""
    from hallu.service import running

    checker = checker_for(name, multilingual=multilingual)
    check = partial(
        checker.check_cases, error_rate=error_rate, paper=not no_paper, judge=second_opinion
    )
    running.serve(check, host, port, max_body_bytes=int(max_body * 1e6), max_waiting=max_queue)
