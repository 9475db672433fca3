"""Make the ready-made detector's weights, and write them into the package.

    OMP_NUM_THREADS=1 python -m training --work DIR [--from DIR]

Run it again with the same work folder, and it goes on where it stopped.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from hallu import files, progress
from hallu.cli.output import showing_progress
from hallu.detection import calibration
from hallu.detection.toolkit import Toolkit
from hallu.settings import Settings
from training import adapter, calibrating, mixture
from training.examples import Example
from training.store import FileCache


def kept_claims(work: Path, folder: Path | None, tools: Toolkit, seed: int) -> list[Example]:
    """Kept with the checkpoint, which is of these claims in this order."""
    path = work / "claims.jsonl"
    if not path.exists():
        claims = mixture.training_claims(folder, tools, seed)
        with files.writing(path, "training claims", files.marked_with(b"excerpt")) as file:
            file.writelines(f"{json.dumps(asdict(claim))}\n".encode() for claim in claims)
    return [Example(**json.loads(line)) for line in path.read_bytes().splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="Keep checkpoints here.")
    parser.add_argument("--from", dest="folder", type=Path, help="Read the data sets here.")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    work, folder, seed = given.work / f"seed-{given.seed}", given.folder, given.seed
    work.mkdir(parents=True, exist_ok=True)
    cache = FileCache(given.work / "outputs.sqlite")
    with showing_progress():
        claims = kept_claims(work, folder, Toolkit(cache=cache), seed)
        weights = adapter.train(calibration.CLAIM_MODEL, claims, work / "checkpoint", seed)
        adapter.write_tensors(calibration.ADAPTER_FILE, weights)
        for settings in (Settings(), Settings().with_multilingual_models()):
            progress.report(f"Calibrating: {calibration.language_of(settings)}")
            calibrating.calibrate_context(folder, Toolkit(settings, cache), seed)
            for kind in ("reference", "samples"):
                calibrating.calibrate_short_answers(kind, folder, Toolkit(settings, cache), seed)


if __name__ == "__main__":
    main()
