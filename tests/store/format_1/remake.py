"""Write the export and the workspace in this folder, with the real models.

They stand for what users of format 1 have on disk, so this runs only while 1 is the format.
"""

import lzma
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from hallu.store import responses, schema, studies
from hallu.store.database import Database
from hallu.studies import upkeep
from hallu.studies.analysis.analyze import analyze
from hallu.studies.fitting.audit import audit
from hallu.studies.fitting.fit import fit
from hallu.studies.intake import ingest, transfer

FOLDER = Path(__file__).parent
WORDINGS = (
    "The capital is {}.",
    "{} is the seat of government.",
    "Parliament meets in {}, the capital city.",
    "Most maps mark {} with a star.",
    "Travellers visiting the capital fly to {}.",
)
CITIES = {
    "Norway": ("Oslo", ("Bergen", "Stockholm", "Tromsø", "Malmö", "Stavanger")),
    "Peru": ("Lima", ("Cusco", "Quito", "Arequipa", "Bogotá", "Trujillo")),
}


def table():
    return pd.DataFrame(
        {
            "question": f"What is the capital of {country}?",
            "response": wording.format(city),
            "label": label,
            "reference": capital,
            "country": country,
        }
        for country, (capital, others) in CITIES.items()
        for wording, other in zip(WORDINGS, others, strict=True)
        for label, city in enumerate((capital, other))
    )


def main():
    assert schema.FORMAT == 1, "Leave these files as they are, and add a folder for the new format."
    with TemporaryDirectory() as home:
        db = Database(Path(home))
        ingest.import_frame(db, "capitals", table())
        study = studies.get(db, "capitals")
        for label in (None, 0):
            with db.write() as tx:
                responses.relabel(tx, study.id, {0: label}, "dashboard")
        analyze(study)
        fit(study, then_score=True)
        audit(study)
        with db.write() as tx:
            # A few show the format as well as all of them, and keep the files small.
            tx.run("DELETE FROM embeddings WHERE text NOT IN ('oslo', 'lima')")
            tx.run("DELETE FROM entailments WHERE text NOT LIKE '%is Oslo%is Bergen%'")
        transfer.export(study, FOLDER / "capitals.hallu", vectors=True)
        upkeep.compact(db)
        (FOLDER / "workspace.xz").write_bytes(lzma.compress(db.path.read_bytes()))


if __name__ == "__main__":
    main()
