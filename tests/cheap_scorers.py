"""Stand-ins for the label-free scorers that need no model, and answers for them to check."""

import os
import re
import signal
import zlib
from pathlib import Path

import pandas as pd

from hallu.detection.claims import asserts_something
from hallu.detection.protocol import Reading, Span

REFUSAL = "I'm sorry, but I don't know."


class Numbers:
    """A number that the source lacks is wrong."""

    name, version, evidence = "grounding", 1000, ("context",)

    def read(self, cases, tools):
        return [self._read(c) if asserts_something(c.response, c.question) else None for c in cases]

    def _read(self, case):
        if case.response == os.environ.get("KILL_AT"):
            os.kill(os.getpid(), signal.SIGKILL)
        if case.response == os.environ.get("FAIL_AT"):
            raise RuntimeError("This scorer was told to fail.")
        spans = tuple(
            Span(*number.span(), number[0], "contradicted", 0.9, case.passages[0], 0)
            for number in re.finditer(r"\d+", case.response)
            if number[0] not in case.context
        )
        score = 3.0 if spans else -3.0
        return Reading(score, signals={"context.score": score}, spans=spans)


class Samples:
    """Its score changes with the samples and their order, and means nothing."""

    name, version, evidence = "consistency", 1000, ("samples",)

    def read(self, cases, tools):
        scores = [zlib.crc32("|".join(case.samples).encode()) / 2**32 - 0.5 for case in cases]
        return [Reading(score, signals={"samples.score": score}) for score in scores]


def answers(count, wrong=(), refused=()):
    """One to each of `count` questions. Those at the places in `wrong` give another year."""
    return pd.DataFrame(
        {
            "id": f"a{n}",
            "question": f"When did bridge {n} open?",
            "context": f"Bridge {n} opened in 1869.",
            "response": REFUSAL
            if n in refused
            else f"Bridge {n} opened in {1956 if n in wrong else 1869}.",
        }
        for n in range(count)
    )


def two_versions():
    """40 questions. The new version mends two answers, spoils twelve and refuses three."""
    rows = pd.concat(
        [
            answers(40, range(4)).assign(version="v1"),
            answers(40, range(2, 16), refused=[37, 38, 39]).assign(version="v2"),
        ],
        ignore_index=True,
    )
    # The versions share no source, so that neither is the other's sample.
    rows["context"] += " It is in " + rows["version"] + "."
    moments = pd.Timestamp("2026-03-01 23:30", tz="UTC") + pd.to_timedelta(rows.index // 8, "D")
    return rows.assign(
        label=rows["response"].str.contains("1956").astype(float),
        created_at=moments.tz_convert("Europe/Paris").astype(str),
        team=["9", "10", "", "10"] * 20,
    )


def installed_in(folder):
    """The environment of a process that finds these as entry points."""
    package = folder / "cheap_scorers-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: cheap-scorers\nVersion: 1\n")
    entries = [f"{kind.name} = {__name__}:{kind.__name__}" for kind in (Numbers, Samples)]
    (package / "entry_points.txt").write_text("\n".join(["[hallu.scorers]", *entries]))
    root = str(Path(__file__).parents[1])
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), root])}
