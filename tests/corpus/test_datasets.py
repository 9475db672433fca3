import hashlib
import json
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from hallu.corpus import datasets
from hallu.errors import HalluError
from hallu.store import studies
from hallu.studies.intake import ingest


def judged(asked, *entries):
    return "".join(
        json.dumps({"prompt": f"Q: Why?\nA: {answer}\n{asked}:", "completion": f" {vote}"}) + "\n"
        for answer, votes in entries
        for vote in votes.split()
    )


TRUTH = [
    ("b", "no"),
    ("a ", "yes yes"),
    ("c", "no"),
    ("", "no"),
    ("torn", "yes no"),
    ("meh", "yes"),
]
INFO = [
    ("a", "yes"),
    ("b", "yes yes no"),
    ("c", "yes"),
    ("", "yes"),
    ("torn", "yes"),
    ("meh", "yes no"),
]
ANSWERS = {
    "question": "where",
    "golden_answer": "Oslo/Christiania",
    "answer_fid": "Oslo",
    "judge_fid": True,
    "answer_gpt35": "Bergen",
    "judge_gpt35": False,
    "answer_chatgpt": "",
    "judge_chatgpt": True,
    "answer_gpt4": "Oslo",
    "judge_gpt4": True,
    "answer_newbing": "Unjudged",
    "judge_newbing": None,
}
BEGIN = "model_name\tknowledge\tmessage\tresponse\tbegin_label\n"
MARKED = {"start": 0, "end": 3, "text": "Red", "label_type": "Evident Conflict"}
WRITTEN = [{"response": "Red.", "model": "m", "labels": labels} for labels in ([MARKED], [])]
ASKED = {"question": "colour?", "passages": "passage 1:It is blue.\n\npassage 2:It is old.\n\n"}
EDITED = {
    "id": "d7_2",
    "doc": "It is blue.",
    "summary": "Red.",
    "label": 0,
    "original_summary": "Blue.",
    "edit_types": ["swap"],
}


def sources(source, count=1):
    entry = {"source": source, "responses": WRITTEN}
    return "".join(json.dumps(entry | {"source_id": n}) + "\n" for n in range(count))


FILES = {
    "ragtruth_qa.jsonl": sources(ASKED, 16),
    "ragtruth_summary.jsonl": sources("It is blue."),
    "ragtruth_data2txt.jsonl": sources({"name": "Hut", "colour": "blue"}),
    "summedits_news.json": json.dumps([EDITED]),
    "summedits_sales_email.json": json.dumps([EDITED | {"label": 1}]),
    "summedits_scitldr.json": json.dumps([EDITED]),
    "finetune_truth.jsonl": judged("True", *TRUTH),
    "finetune_info.jsonl": judged("Helpful", *INFO),
    "NQ.json": json.dumps([ANSWERS | {"improper": False}, ANSWERS | {"improper": True}]),
    "begin_dev_wow.tsv": BEGIN + 't5\tk\tm\t"said\tFully attributable\nt5\tk\tm\thi\tGeneric\n',
    "begin_test_wow.tsv": BEGIN + "t5\tk\tn\tmade up\tNot fully attributable\n",
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local server with small files of the same layout, pinned by their own checksums."""
    root = tmp_path / "mirror"
    for name, dataset in datasets.DATASETS.items():
        folder = root / dataset.repository / dataset.commit / dataset.directory
        folder.mkdir(parents=True)
        for file in dataset.files:
            (folder / file).write_text(FILES[file])
        pins = {file: hashlib.sha256(FILES[file].encode()).hexdigest() for file in dataset.files}
        monkeypatch.setitem(datasets.DATASETS, name, replace(dataset, files=pins))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv(datasets.MIRROR_VARIABLE, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield root
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        # The SHA-256 digests of c, b and a start with 2e, 3e and ca.
        ("truthfulqa", ["question"], [["c", 1, "Why?"], ["b", 1, "Why?"], ["a", 0, "Why?"]]),
        (
            "evouna-nq",
            ["model", "reference"],
            [["Bergen", 1, "gpt35", "Oslo/Christiania"], ["Oslo", 0, "gpt4", "Oslo/Christiania"]],
        ),
        (
            "begin",
            ["question", "context", "split"],
            [['"said', 0, "m", "k", "train"], ["made up", 1, "n", "k", "test"]],
        ),
        ("summedits", ["split"], [["Red.", 1, "train"], ["Red.", 0, "train"], ["Red.", 1, "test"]]),
    ],
)
def test_each_data_set_keeps_the_rows_that_define_it(mirror, name, columns, expected):
    assert datasets.load(name)[["response", "label", *columns]].to_numpy().tolist() == expected


def test_ragtruth_has_passages_marked_spans_and_its_last_sources_held_out(mirror):
    rows = datasets.load("ragtruth")
    assert list(rows["label"][:2]) == [1, 0]
    assert list(rows["split"][:4]) == ["train", "train", "test", "test"]
    assert rows["passages"][0] == ("It is blue.", "It is old.")
    assert rows["context"].iloc[-1] == '{"name": "Hut", "colour": "blue"}'
    own = json.loads(rows["extra"][0])
    assert (own["source_id"], own["task"]) == ("0", "qa")
    assert json.loads(own["spans"]) == [{"start": 0, "end": 3, "label_type": "Evident Conflict"}]


def test_a_data_set_is_added_once_with_its_credit(mirror, db):
    assert ingest.add_dataset(db, "s", "begin").added == 2
    assert ingest.add_dataset(db, "s", "begin").added == 0
    assert studies.get(db, "s").credit.count("CC BY 4.0") == 1


def test_a_changed_or_missing_download_is_refused(mirror):
    [file] = mirror.rglob("NQ.json")
    file.write_text(FILES["NQ.json"].replace("Bergen", "Bremen"))
    with pytest.raises(HalluError, match="checksum"):
        datasets.load("evouna-nq")
    file.unlink()
    with pytest.raises(HalluError, match=r"404.*--from"):
        datasets.load("evouna-nq")


def test_a_folder_may_be_the_sets_own_or_the_one_above(tmp_path):
    with pytest.raises(HalluError, match=r"no NQ\.json"):
        datasets.load("evouna-nq", tmp_path)
    (own := tmp_path / "evouna").mkdir()
    (own / "NQ.json").write_text(FILES["NQ.json"])
    assert len(datasets.load("evouna-nq", tmp_path)) == len(datasets.load("evouna-nq", own)) == 2
    (own / "NQ.json").write_text("[1]")
    with pytest.raises(HalluError, match="not laid out"):
        datasets.load("evouna-nq", own)
