"""Real small models and real processes."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist, pdist

from hallu import Settings, Workspace
from hallu.jobs import launching, tracking
from hallu.paper import embeddings, keywords
from hallu.studies.status import status
from tests.tiny_models import WORDS, save_encoder, save_writer


def test_from_generation_to_a_verdict_with_real_models(empty):
    study = empty.generate(
        "real",
        hallucinated_model="distilbert/distilgpt2",
        genuine_model="HuggingFaceTB/SmolLM2-135M-Instruct",
        questions=["Why is the sky blue?", "What do bees eat?"],
        samples=5,
        max_new_tokens=16,
        analyze=True,
    )
    rows = study.responses()
    assert list(rows["label"]) == [1] * 10 + [0] * 10
    assert rows["revision"].str.fullmatch("[0-9a-f]{40}").all()
    assert list(rows.groupby("label")["chat_template"].all()) == [True, False]
    assert len(study.grid()) == 30
    found = study.check("Bees eat nectar and pollen from flowers.", r=4, n=3, p=2)
    assert found.verdict == ("hallucinated" if found.score > 0 else "genuine")
    assert "bees" in found.keywords
    assert "resembles that model's responses" in found.reason


def test_a_bundled_cell_equals_a_literal_recomputation_from_its_responses():
    study = Workspace().study("cutoff")
    rows = study.responses()
    rows = rows[rows["sample"].isin([0, 1, 2, 3, 16])]
    strings = [
        found.string(1) for found in keywords.extract(study.settings, list(rows["response"]))
    ]
    rows = rows.assign(string=strings).query("string != ''")
    vectors = embeddings.encode_keywords(study.settings, list(rows["string"])).astype(float)
    train, labels = (rows["split"] == "train").to_numpy(), rows["label"].to_numpy(int)
    classes = [vectors[train & (labels == label)] for label in (0, 1)]
    within = [pdist(members) for members in classes]
    scores = []
    for members, distances in zip(classes, within, strict=True):
        across = cdist(vectors[~train], members)
        # Many responses share their first keyword, so most of these distances repeat.
        distinct, index = np.unique(across.round(5), return_inverse=True)
        scores.append(stats.gaussian_kde(distances).logpdf(distinct)[index].mean(axis=1))

    cell = study.grid().set_index(["r", "n", "p"]).loc[4, 1, 2]
    assert cell["median_genuine"] == pytest.approx(np.median(within[0]), rel=1e-3)
    assert cell["median_hallucinated"] == pytest.approx(np.median(within[1]), rel=1e-3)
    assert cell["accuracy"] == pytest.approx(
        np.mean((scores[1] > scores[0]) == labels[~train]), abs=0.01
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_killed_and_cancelled_work_resumes_to_the_undisturbed_study(empty, tmp_path):
    encoder = save_encoder(tmp_path / "encoder")
    (tmp_path / "questions.txt").write_text("\n".join(WORDS[:8]))
    plan = {
        "hallucinated_model": save_writer(tmp_path / "old", 1),
        "genuine_model": save_writer(tmp_path / "new", 2),
        "questions": tmp_path / "questions.txt",
        "samples": 10,
        "max_new_tokens": 30,
        "batch_size": 6,
    }
    settings = {"keyword_model": encoder, "embedding_model": encoder}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (plan | settings).items()]

    def rows_in(table):
        with empty._db.read() as tx:
            return tx.value(f"SELECT count(*) FROM {table}")

    def kill_once_rows_reach(table):
        command = [sys.executable, "-m", "hallu", "generate", "rough", "--analyze", *flags]
        with subprocess.Popen(command) as process:
            wait_until(lambda: rows_in(table) or process.poll() is not None)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        assert status(empty.study("rough")._record).job.state == "interrupted"

    kill_once_rows_reach("responses")
    assert 0 < rows_in("responses") < 160
    assert rows_in("responses") % 6 == 0
    record = empty.study("rough")._record

    launching.launch(record, "generate", "--analyze")
    tracking.cancel(record)
    wait_until(lambda: not status(record).job.active)
    assert status(record).job.state == "cancelled"

    kill_once_rows_reach("cells")
    assert rows_in("responses") == 160
    resumed = empty.generate("rough", analyze=True)

    elsewhere = Workspace(tmp_path / "elsewhere")
    smooth = elsewhere.generate("smooth", **plan, settings=Settings(**settings), analyze=True)
    assert resumed.responses().equals(smooth.responses())
    assert resumed.grid().equals(smooth.grid())


def test_help_and_the_list_of_studies_load_no_heavy_library(empty):
    script = (
        "import atexit, json, sys; from hallu.cli import main; "
        "atexit.register(lambda: print(json.dumps(list(sys.modules)), file=sys.stderr)); main()"
    )
    for argument in ("--help", "studies"):
        ran = subprocess.run(
            [sys.executable, "-c", script, argument], capture_output=True, check=True
        )
        assert not {"torch", "pandas", "scipy", "streamlit"} & set(json.loads(ran.stderr))
