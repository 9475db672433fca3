import gzip
import json
import tracemalloc

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hallu import progress
from hallu.corpus import checking, inputs, jsonstream, limits, reading
from hallu.corpus.checking import open_for_checking, read_for_checking
from hallu.corpus.inputs import InputFile
from hallu.errors import HalluError

WRITERS = {
    "f.csv": lambda frame, path: frame.to_csv(path, index=False),
    "f.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "f.json": lambda frame, path: path.write_text(f'{{"rows": {frame.to_json(orient="records")}}}'),
    "f.parquet": lambda frame, path: frame.to_parquet(path),
}


def test_every_row_is_kept_with_the_users_columns_and_labels_are_not_read(tmp_path):
    lines = [
        {"id": 7, "answer": "a", "label": "maybe", "score": 0.5, "meta": {"tags": ["x"]}},
        {"id": 8, "answer": "", "split": "later", "samples": ["b", "c"], "input_score": 1},
    ]
    (tmp_path / "f.jsonl").write_text("\n".join(map(json.dumps, lines)))
    batch = read_for_checking(tmp_path / "f.jsonl")
    assert list(batch.rows["response"]) == ["a", ""]
    assert list(batch.rows["samples"]) == [(), ("b", "c")]
    assert batch.rows[["label", "split"]].isna().all(axis=None)
    first = batch.beside(pd.DataFrame({"score": [2.0, 3.0]})).iloc[0].dropna().to_dict()
    assert first == {
        "score": 2.0,
        "id": 7,
        "label": "maybe",
        "input_input_score": 0.5,
        "meta": {"tags": ["x"]},
    }


def test_an_evaluation_set_keeps_its_empty_rows_and_prints_its_context_as_text(tmp_path):
    rows = [{"user_input": "q", "response": r, "retrieved_contexts": ["a", "b"]} for r in ("", "r")]
    (tmp_path / "f.json").write_text(json.dumps(rows))
    batch = read_for_checking(tmp_path / "f.json")
    assert list(batch.rows["response"]) == ["", "r"]
    assert batch.own.to_dict("list") == {"context": ["a\n\nb"] * 2}


def test_a_frame_keeps_its_index_and_types():
    frame = pd.DataFrame({"response": ["a", "b"], 3: [1.5, 2.5]}, index=[500, 500])
    found = read_for_checking(frame).beside(pd.DataFrame({"verdict": ["x", "y"]}))
    assert (list(found.index), list(found.columns)) == ([500, 500], ["verdict", 3])
    assert found[3].dtype == float


@pytest.mark.parametrize("name", WRITERS)
def test_batches_are_the_whole_file_and_say_each_thing_once(tmp_path, monkeypatch, name):
    monkeypatch.setattr(jsonstream, "CHUNK", 7)
    contexts = [None] * 8 + ["The dam is 40 m high, é."] * 2
    frame = pd.DataFrame({"n": range(10), "response": list("abcdefghij"), "context": contexts})
    WRITERS[name](frame, tmp_path / name)
    whole, said = read_for_checking(tmp_path / name), []
    with progress.listen(None, said.append, said.append):
        file = open_for_checking(tmp_path / name)
        batches = list(file.batches(4, start=1))
    assert (file.total, file.own_columns, len(said)) == (10, ["n", "context"], 1)
    assert [len(batch.rows) for batch in batches] == [4, 4, 1]
    assert pd.concat(batch.own for batch in batches).equals(whole.own[1:])
    assert pd.concat(b.rows for b in batches).set_axis(range(1, 10)).equals(whole.rows[1:])


def test_a_fault_in_the_last_row_is_found_before_the_first_batch(tmp_path):
    (tmp_path / "f.csv").write_text("response\n" + "a\n" * 1500 + "x" * 100_001)
    with pytest.raises(HalluError, match="row 1502"):
        open_for_checking(tmp_path / "f.csv")


@pytest.mark.parametrize("name", WRITERS)
def test_reading_in_batches_takes_a_part_of_the_files_size(tmp_path, monkeypatch, name):
    monkeypatch.setattr(checking, "_ROWS_SURVEYED_AT_ONCE", 20)
    for module in (inputs, jsonstream):
        monkeypatch.setattr(module, "CHUNK", 10_000)
    responses = [f"{row:010}" * 2000 for row in range(500)]
    WRITERS[name](pd.DataFrame({"response": responses}), tmp_path / name)
    read_for_checking(tmp_path / name)
    tracemalloc.start()
    count = sum(len(batch.rows) for batch in open_for_checking(tmp_path / name).batches(20))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 500
    assert peak < sum(map(len, responses)) / 2


def parquet(column):
    sink = pa.BufferOutputStream()
    table = pa.table({"response": ["a"] * len(column), "context": column})
    pq.write_table(table, sink, store_schema=False)
    return sink.getvalue().to_pybytes()


def repeated(count):
    return pa.DictionaryArray.from_arrays(pa.array([0] * count, pa.int32()), ["x" * 500_000])


@pytest.mark.parametrize(
    "data",
    [
        lambda: parquet(repeated(2100)),
        lambda: parquet(pa.ListArray.from_arrays([0, 100_000], repeated(100_000))),
        lambda: gzip.compress(b"response\n" + b"a\n" * 11_000_000, 1),
    ],
    ids=["rows that share a text", "a list that repeats one", "gzip"],
)
def test_a_small_file_that_unpacks_past_the_limit_is_refused(monkeypatch, data):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 20_000_000)
    with pytest.raises(HalluError, match="too much data"):
        reading.read_table(InputFile("f", data()))
