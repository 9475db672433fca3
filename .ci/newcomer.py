"""A new user's first commands, from an empty model cache and workspace, against known scores.

    python .ci/newcomer.py [--renew] [HALLU]

HALLU is the command to try, by default the one beside this Python. After a deliberate change to
the scores, `--renew` rewrites known-scores.json from this machine's own model cache.
"""

import argparse
import csv
import json
import math
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

Scores = dict[str, float | None]

CHECKOUT = Path(__file__).resolve().parents[1]
KNOWN = Path(__file__).with_name("known-scores.json")
# In log-odds. Some processors run the claim model in bfloat16; an empty tokenizer costs about 3.
TOLERANCE = 0.3
NEVER_ENDING = ("app", "serve")
# The paper's encoder, and a model that only --multilingual uses.
NOT_FOR_A_FIRST_CHECK = ("bert-base-uncased", "multilingual")

SOURCE = '--context "The canal opened in 1869."'
NIGERIA = '--question "What is the capital of Nigeria?"'
CONTRADICTED = f'hallu check none "It opened in 1956." {SOURCE}'
SUPPORTED = f'hallu check none "It opened in 1869." {SOURCE}'
CHECKS = (
    CONTRADICTED,
    SUPPORTED,
    f'hallu check facts "The capital of Nigeria is Kano." {NIGERIA}',
    'hallu check cutoff "The bank failed after a run on its deposits." --detector paper',
)
OPENINGS = {
    "Suez Canal": 1869,
    "Panama Canal": 1914,
    "Kiel Canal": 1895,
    "Erie Canal": 1825,
    "Corinth Canal": 1893,
    "Channel Tunnel": 1994,
    "Brooklyn Bridge": 1883,
    "Eiffel Tower": 1889,
}


class Newcomer:
    """Runs commands in a folder of its own, with its own workspace."""

    def __init__(self, hallu: str, folder: Path, *, empty_cache: bool) -> None:
        self._hallu, self._folder, self.cache = hallu, folder, folder / "cache"
        self.environment = os.environ | {"HALLU_HOME": str(folder / "home")}
        if empty_cache:
            self.environment["HF_HUB_CACHE"] = str(self.cache)
        write_answers(folder / "answers.csv")

    def run(self, command: str) -> subprocess.CompletedProcess[str]:
        print("$", command, flush=True)
        _, *arguments = shlex.split(command, comments=True)
        done = subprocess.run(
            [self._hallu, *arguments],
            cwd=self._folder,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        # A gate that fails its answers exits with 1.
        allowed = (0, 1) if arguments[0] == "gate" else (0,)
        require(done.returncode in allowed and "Traceback" not in done.stderr, done.stderr)
        return done

    def scores(self) -> Scores:
        """Run every command, and return the score of each check of one response."""
        found = {}
        for command in dict.fromkeys([*CHECKS, *readme_commands()]):
            if command.startswith("hallu check") and "--file" not in command:
                found[command] = json.loads(self.run(f"{command} --format jsonl").stdout)["score"]
            else:
                self.run(command)
        require(found[CONTRADICTED] > 0 > found[SUPPORTED], f"The scores make no sense: {found}")
        return {command: score and round(score, 3) for command, score in found.items()}


def readme_commands() -> list[str]:
    blocks = re.findall(r"```sh\n(.*?)```", (CHECKOUT / "README.md").read_text("utf-8"), re.DOTALL)
    lines = re.sub(r"\s*\\\n\s*", " ", "".join(blocks)).splitlines()
    commands = [re.sub(r"\s+[#>] .*", "", line) for line in lines if line.startswith("hallu ")]
    require(bool(commands), "The README has no commands.")
    return [command for command in commands if command.split()[1] not in NEVER_ENDING]


def write_answers(path: Path) -> None:
    """The README's answers.csv."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["question", "context", "response", "label", "model"])
        for work, year in OPENINGS.items():
            asked = [
                f"When did the {work} open?",
                f"After years of work, the {work} opened in {year}.",
            ]
            for model, wording in (
                ("old", "It opened in {}."),
                ("new", f"The {work} opened in {{}}."),
            ):
                table.writerow([*asked, wording.format(year), "genuine", model])
                table.writerow([*asked, wording.format(year - 31), "hallucinated", model])


def without_fetch(user: Newcomer) -> Scores:
    first = user.run(CONTRADICTED)
    require("Downloading" in first.stderr, "The first check showed no download progress.")
    models = " ".join(path.name for path in user.cache.glob("models--*"))
    require(not any(name in models for name in NOT_FOR_A_FIRST_CHECK), f"It fetched {models}.")
    return user.scores()


def with_fetch(user: Newcomer) -> Scores:
    user.run("hallu fetch")
    user.environment["HF_HUB_OFFLINE"] = "1"
    return user.scores()


def require_known(found: Scores) -> None:
    known = json.loads(KNOWN.read_text("utf-8"))
    for command, score in found.items():
        expected = known.get(command, math.nan)
        same = score == expected or (
            None not in (score, expected) and abs(score - expected) < TOLERANCE
        )
        require(
            same,
            f"{command}\ngave {score}, and {KNOWN.name} has {expected}. If so meant, renew it.",
        )


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(otherwise or "The command failed.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hallu", nargs="?", default=str(Path(sys.executable).with_name("hallu")))
    parser.add_argument("--renew", action="store_true")
    options = parser.parse_args()
    if options.renew:
        with TemporaryDirectory() as folder:
            found = Newcomer(options.hallu, Path(folder), empty_cache=False).scores()
        KNOWN.write_text(json.dumps(found, indent=2) + "\n", "utf-8")
        return
    runs = []
    for path in (without_fetch, with_fetch):
        with TemporaryDirectory() as folder:
            runs.append(path(Newcomer(options.hallu, Path(folder), empty_cache=True)))
        require_known(runs[-1])
    require(runs[0] == runs[1], f"`hallu fetch` changes the scores: {runs}")
    print("A newcomer gets the known scores.")


if __name__ == "__main__":
    main()
