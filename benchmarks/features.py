"""Keywords and ten embeddings for each bundled response, and a warm check by the paper's method.

The peer is KeyBERT and transformers in plain batches. Both sides' models are loaded beforehand.
`run` takes the responses to two questions. `python -m benchmarks.features --all` takes all of
them, once; more strings repeat there, which only hallu gains by.
"""

import statistics
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from keybert import KeyBERT
from nltk.stem import PorterStemmer
from sentence_transformers import SentenceTransformer
from transformers import AutoModel, AutoTokenizer

from benchmarks.measuring import Row, median_seconds, row, show
from hallu import Settings, Workspace
from hallu.models import encoders, loading
from hallu.paper import cleaning
from hallu.store import grid as stored_grid
from hallu.store import responses, studies
from hallu.store.database import Database
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import features, paper
from hallu.studies.analysis.analysis_inputs import N_VALUES
from hallu.studies.analysis.analyze import analyze

PLAIN_BATCH = 64
CHECKS = 21


def run(questions: int | None = 2, repeats: int = 3) -> list[Row]:
    with TemporaryDirectory() as name:
        table = Workspace(Path(name, "bundled")).study("cutoff").responses()
        return compare(Path(name), table, questions, repeats)


def compare(folder: Path, table: pd.DataFrame, questions: int | None, repeats: int) -> list[Row]:
    sample = table[table["question"].isin(table["question"].unique()[:questions])]
    texts = sample["response"].tolist()
    work = f"Keywords and ten embeddings, {len(sample):,} of the {len(table):,} bundled responses"
    plain = median_seconds(partial(PlainBatches().features, texts), repeats)
    rows = [row(work, f"KeyBERT and transformers, batches of {PLAIN_BATCH}", plain)]

    exact, seconds = _time_hallu(folder, sample, Settings(), repeats)
    note = f"{plain / seconds:.2f}× plain batches, storing included"
    native = encoders.number_format("bfloat16", loading.best_device()) == torch.bfloat16
    missing = "" if native else "; this machine has no native bfloat16 to measure"
    rows.append(row(work, "hallu, float32", seconds, note + missing))
    if native:
        reduced, seconds = _time_hallu(folder, sample, Settings(precision="bfloat16"), repeats)
        note = f"{plain / seconds:.2f}× plain batches; changes {_changed(exact, reduced)}"
        rows.append(row(work, "hallu, bfloat16", seconds, note))

    others = table["response"].sample(CHECKS, random_state=0).tolist()
    paper.check(exact, texts[:1], n=max(N_VALUES))
    checks = [
        median_seconds(partial(paper.check, exact, [text], n=max(N_VALUES)), 1) for text in others
    ]
    words = statistics.median(len(text.split()) for text in others)
    note = f"n = 10, a new response of about {words:.0f} words each time, on that study"
    return [*rows, row("A warm check", "hallu, paper detector", statistics.median(checks), note)]


class PlainBatches:
    """The method as the libraries' documentation would have it written."""

    def __init__(self) -> None:
        self.settings, self.device = Settings(), loading.best_device()
        self.keybert = KeyBERT(loading.load(self.settings.keyword_model, SentenceTransformer))
        self.tokenizer = loading.load(self.settings.embedding_model, AutoTokenizer.from_pretrained)
        self.bert = loading.load(self.settings.embedding_model, AutoModel.from_pretrained)
        self.bert.to(self.device)

    def features(self, texts: Sequence[str]) -> list[object]:
        cleaned = [cleaning.clean(self.settings, text) for text in texts]
        scored, stem = self.keybert.extract_keywords(cleaned, top_n=10), PorterStemmer().stem
        stems = [[stem(word) for word, _ in pairs] for pairs in scored if pairs]
        vectors = []
        for n in N_VALUES:
            strings = [" ".join(own[:n]) for own in stems]
            for start in range(0, len(strings), PLAIN_BATCH):
                batch = strings[start : start + PLAIN_BATCH]
                inputs = self.tokenizer(batch, padding=True, return_tensors="pt").to(self.device)
                with torch.inference_mode():
                    states = self.bert(**inputs).last_hidden_state
                mask = inputs["attention_mask"].unsqueeze(-1)
                vectors.append(((states * mask).sum(1) / mask.sum(1)).cpu())
        return vectors


def _time_hallu(
    folder: Path, sample: pd.DataFrame, settings: Settings, repeats: int
) -> tuple[StudyRecord, float]:
    """Each repeat has an empty workspace of its own. The last one's study is then analysed."""
    encoders.sentence_encoder(settings)
    encoders.token_encoder(settings)
    rows = sample[["question", "response", "label", "split"]].assign(split_given=True)
    durations = []
    for repeat in range(repeats):
        db = Database(folder / f"{settings.precision}-{repeat}")
        with db.write() as tx:
            study = studies.create(db, tx, "sample", settings)
            responses.append(tx, study.id, rows, source="sample", label_origin="imported")
        durations.append(median_seconds(partial(_features, study, rows["response"].tolist()), 1))
    analyze(study)
    return study, statistics.median(durations)


def _features(study: StudyRecord, texts: Sequence[str]) -> None:
    found = [own for own in features.keywords_of(study, texts) if own.words]
    features.store_keyword_vectors(study, (own.string(n) for own in found for n in N_VALUES))


def _changed(first: StudyRecord, second: StudyRecord) -> str:
    verdicts = []
    for study in (first, second):
        with study.db.read() as tx:
            predictions = stored_grid.predictions(tx, study.id)
        verdicts.append(predictions.set_index(["r", "n", "p", "response_id"])["margin"] > 0)
    before, after = verdicts[0].align(verdicts[1], join="inner")
    return f"{np.sum(before != after):,} of the grid's {len(before):,} verdicts"


if __name__ == "__main__":
    show(run(None, 1) if "--all" in sys.argv else run())
