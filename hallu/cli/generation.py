"""The command that samples responses."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from hallu.cli.options import StudyName, settings_from, with_settings
from hallu.cli.output import say
from hallu.studies.workspace import Workspace

commands = typer.Typer()


@commands.command()
@with_settings
def generate(
    name: StudyName,
    changes: dict[str, Any],
    preset: Annotated[str | None, Option(help="small, paper or facts.")] = None,
    hallucinated_model: Annotated[str | None, Option(help="Writes class 1.")] = None,
    genuine_model: Annotated[str | None, Option(help="Writes class 0.")] = None,
    model: Annotated[str | None, Option(help="One model, judged by reference answers.")] = None,
    server: Annotated[str | None, Option(help="An OpenAI-compatible base URL.")] = None,
    genuine_server: Annotated[str | None, Option(help="Another, for the genuine model.")] = None,
    api: Annotated[
        Literal["chat", "completions"] | None, Option(help="The server's API. Default: chat.")
    ] = None,
    questions: Annotated[
        Path | None, Option(help="One a line, or a table with references.")
    ] = None,
    instruction: Annotated[str | None, Option(help="Added after each question.")] = None,
    samples: Annotated[int | None, Option(help="Per question and model. Default: 20")] = None,
    max_new_tokens: Annotated[int | None, Option(help="Default: the preset's, or 256")] = None,
    temperature: Annotated[float | None, Option(help="Default: 1")] = None,
    top_p: Annotated[float | None, Option(help="Default: 0.95")] = None,
    top_k: Annotated[int | None, Option(help="0 for no limit. Default: 50")] = None,
    seed: Annotated[int | None, Option(help="Default: 0")] = None,
    quantization: Annotated[
        Literal["auto", "nf4", "none"] | None, Option(help="Default: auto, NF4 on a CUDA GPU only")
    ] = None,
    chat_template: Annotated[
        bool | None, Option(help="For a local model. Default: used if it was tuned for chat")
    ] = None,
    batch_size: Annotated[int | None, Option(help="Responses per commit. Default: 80")] = None,
    concurrency: Annotated[int | None, Option(help="Requests in flight. Default: 4")] = None,
    timeout: Annotated[float | None, Option(help="Seconds per request. Default: 120")] = None,
    analyze: Annotated[bool, Option("--analyze", help="Analyse the study afterwards.")] = False,
) -> None:
    """Sample responses from local models or a server. Run again, it resumes."""
    from hallu.studies.intake.generate import tally

    chosen_api: dict[str, Any] = {"api": api} if api else {}
    study = Workspace().generate(
        name,
        preset=preset,
        hallucinated_model=hallucinated_model,
        genuine_model=genuine_model,
        model=model,
        server=server,
        genuine_server=genuine_server,
        **chosen_api,
        questions=questions,
        instruction=instruction,
        samples=samples,
        max_new_tokens=max_new_tokens,
        temperature=temperature,
        top_p=top_p,
        top_k=top_k,
        seed=seed,
        quantization=quantization,
        chat_template=chat_template,
        batch_size=batch_size,
        concurrency=concurrency,
        timeout_seconds=timeout,
        settings=settings_from(changes),
        analyze=analyze,
    )
    say(f"The study {study.name!r} {tally(study._record)}.")
