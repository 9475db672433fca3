import csv
import io
import json
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hallu import progress
from hallu.corpus import limits, reading, records
from hallu.corpus.inputs import InputFile
from hallu.corpus.layout import Layout
from hallu.corpus.spreadsheet import to_csv
from hallu.errors import HalluError

HEADER = ["question", "response", "label"]
ROWS = [
    ["Où est le café, Zoë?", "Past the “Café”, left;\nthen right", 0],
    ["Anything missing?", "NA", 1],
    ["Anything missing?", "None", None],
    ["Which agent?", "007", 1],
    ["What is pi?", "3.14", 0],
    ["What did he say?", '"No," he said', 1],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)


def text(header=HEADER, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows([header, *ROWS])
    return out.getvalue()


def workbook(*sheets, merge=None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def read(data, name="f.csv", chosen=None, means=None, sheet=None, **more):
    data = data.encode() if isinstance(data, str) else data
    layout = Layout(columns=chosen or {}, label_means=means, sheet=sheet, **more)
    return records.for_import(reading.read_table(InputFile(name, data), layout), layout)


def cells(frame, *names):
    return frame[list(names)].astype(object).where(frame.notna(), None).to_numpy().tolist()


FORMS = {
    "clean.csv": text(),
    "bom.csv": text().encode("utf-8-sig"),
    "windows.csv": text(delimiter=";").replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": text().replace("\n", "\r"),
    "excel-unicode.txt": text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "declared.csv": "sep=;\n" + text(delimiter=";"),
    "titled.csv": "Results, March\nResponses\n\n" + text() + "\n,,\nChecked on Friday\n",
    "synonyms.csv": text([" Prompt", "MODEL_OUTPUT ", "Is hallucinated?"]),
    "padded.csv": text(lineterminator=",,\n"),
    "joined.csv": text().replace("Which agent?", "question,response,label\nWhich agent?"),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "rows": RECORDS}),
    "lists.json": json.dumps({name: [r[name] for r in RECORDS] for name in HEADER}),
    "by-id.json": json.dumps({f"id{i}": record for i, record in enumerate(RECORDS)}),
    "pandas.json": FRAME.to_json(),
    "pandas-split.json": FRAME.to_json(orient="split"),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.txt": "\r\n".join(map(json.dumps, RECORDS)).encode("utf-16"),
    "indexed.parquet": FRAME.set_axis([9, 7, 5, 4, 2, 1]).to_parquet(),
    "book.xlsx": workbook([["Read me"]], [["Title"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_responses(name):
    frame = read(FORMS[name], name)
    assert cells(frame, *HEADER) == ROWS
    assert frame["extra"].isna().all()


@pytest.mark.parametrize("response", ["→ is →", "™ $$$", "it â€™s Ã©", "a\0b"])
def test_odd_utf8_is_not_taken_for_windows_1252(response):
    assert cells(read(f"question,response\nq,{response}\n"), "response") == [[response]]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("response\nYes, it is; or not\nNo, never\n", ["Yes, it is; or not", "No, never"]),
        ('Answer\n"a, b"\n"c\nd"\n', ["a, b", "c\nd"]),
        ('response\n"Dune" is a novel\n', ['"Dune" is a novel']),
        ('question\tresponse\nq\t"Dune" is\nq\t"open\n', ['"Dune" is', '"open']),
        ('question, response\nq, "a, b"\n', ["a, b"]),
        ("question,response\nq, leading space\n", [" leading space"]),
        ("id,text\n1,answer\n2,other\n", ["answer", "other"]),
    ],
)
def test_commas_quotes_and_spaces_stay_in_the_text(data, expected):
    assert list(read(data)["response"]) == expected


def test_spreadsheet_numbers_dates_and_merged_cells_read_as_shown():
    day = datetime.fromisoformat("2024-03-01")
    rows = [HEADER, ["q", 1969, 1.0], [None, 0.1 + 0.2, 0], [None, day, 0], ["r", True, 1]]
    assert cells(read(workbook(rows, merge="A2:A4"), "b.xlsx"), *HEADER) == [
        ["q", "1969", 1],
        ["q", "0.3", 0],
        ["q", "2024-03-01", 0],
        ["r", "true", 1],
    ]


def test_another_sheet_is_mentioned_and_can_be_chosen():
    data = workbook([["response"], ["first"]], [["response"], ["second"]])
    notes = []
    with progress.listen(on_warning=notes.append):
        assert list(read(data, "b.xlsx")["response"]) == ["first"]
    assert "'Sheet2'" in notes[0]
    assert list(read(data, "b.xlsx", sheet="Sheet2")["response"]) == ["second"]


def test_json_values_of_every_kind_become_text():
    line = (
        r'{"question": "half \ud83d", "response": 3.10, "references": ["a", 2], '
        '"contexts": ["x", "y"], "meta": {"t": 0.5, "tags": ["é"]}}'
    )
    [[*texts, extra]] = cells(read(line, "f.jsonl"), *HEADER[:2], "reference", "context", "extra")
    assert texts == ["half \ufffd", "3.10", "a; 2", "x\n\ny"]
    assert json.loads(extra) == {"meta.t": "0.5", "meta.tags": '["é"]'}


@pytest.mark.parametrize(
    ("header", "values", "means", "expected"),
    [
        ("label", ["1.0", "0", "n/a", "Genuine", "HALLUCINATED"], None, [1, 0, None, 0, 1]),
        ("correct", ["TRUE", "no", "1", "hallucinated"], None, [0, 1, 0, 1]),
        ("is_hallucination", ["Yes", "false"], None, [1, 0]),
        ("label", ["yes", "0", "genuine"], "genuine", [0, 1, 0]),
    ],
)
def test_labels_follow_their_header_or_the_user(header, values, means, expected):
    data = f"response,{header}\n" + "".join(f"r,{value}\n" for value in values)
    assert cells(read(data, means=means), "label") == [[label] for label in expected]


def test_a_row_with_two_answers_gives_both_and_no_reference():
    frame = read("knowledge,question,right_answer,hallucinated_answer\nk,q,a,b\nk,r,,c\n")
    assert cells(frame, *HEADER, "context", "reference") == [
        ["q", "a", 0, "k", None],
        ["q", "b", 1, "k", None],
        ["r", "c", 1, "k", None],
    ]


def test_the_mapping_can_be_corrected():
    data = "Export\nT,answer,output,label\nq,right,said,junk\n"
    chosen = {"question": "t", "response": "output", "reference": "answer", "label": ""}
    assert cells(read(data, chosen=chosen), *HEADER, "reference", "extra") == [
        ["q", "said", None, "right", '{"label (file)": "junk"}']
    ]


@pytest.mark.parametrize(
    ("given_splits", "expected"),
    [("Train validation", ["train", "test"]), ("train dev test", ["train", "train", "test"])],
)
def test_validation_rows_are_the_test_only_when_there_is_no_other(given_splits, expected):
    data = "response,split\n" + "".join(f"r,{split}\n" for split in given_splits.split())
    assert list(read(data)["split"]) == expected


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("f.csv", "T\n\nresponse,label\na,1\nb,maybe\n", "row 5, column 'label': 'maybe'"),
        ("f.csv", "response,label\na,1\nb,true\n", "row 3, column 'label'.*--label-means"),
        ("f.csv", "response,verdict\na,1\n", "row 2, column 'verdict'.*--label-means"),
        ("f.csv", "response,split\na,later\n", "row 2, column 'split'"),
        ("f.csv", "question,response\nq,a\nq,b, c\n", "row 3, column 3"),
        ("f.csv", 'question,response\n"q\nq",a\nq,"open\nq,b\n', "row 3, column 2.*quote"),
        ("f.csv", 'question,response\nq,"open\nq,"b"\n', "row 2, column 2.*quote"),
        ("f.csv", "response,Response\na,b\n", "several columns.*--response-column"),
        ("f.csv", "answer,output\na,b\n", "'answer', 'output'.*--response-column"),
        ("f.csv", "answer,hallucinated_answer\na,b\n", "--genuine-column"),
        ("f.csv", "a,b\n1,2\n", "no column of responses.*'a', 'b'"),
        ("f.csv", "question,response\nq,\n", "every response is empty"),
        ("f.csv", "response\n" + "x" * 100_001, "row 2, column 'response'.*100,000"),
        ("f.csv", "response\n", "no rows"),
        ("f.csv", "", "empty"),
        ("f.csv", b"\x89PNG\r\n\x1a\n\0\0\0\r", "not text"),
        ("f.jsonl", '{"response": "a"}\n{"response": b}\n', "line 2, column 14"),
        ("f.jsonl", '{"response": "a"}\n\n{"response": ["a", "b"]}', "row 3, column 'response'"),
        ("f.json", '[{"response": "a"}, 7]', "row 2"),
        ("f.json", "[" * 100_000, "nested too deeply"),
        ("f.parquet", FORMS["indexed.parquet"][:200], "damaged"),
        ("f.xlsx", FORMS["book.xlsx"][:500], "damaged"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_fault_says_where_it_is(name, data, message):
    with pytest.raises(HalluError, match=message):
        read(data, name)


@pytest.mark.parametrize(
    ("data", "note"),
    [
        ("question,response,label\nq,a,1\nq,cut sh", "row 3: the row ends before"),
        ("response,ok\na,yes\nb,no\n", "If 'ok' holds labels"),
        ("response,label\na,1\n,0\n", "row 3, column 'response'"),
        ("response\ncafé\n".encode("cp1252"), "Windows-1252"),
    ],
)
def test_what_may_be_a_mistake_is_noted(data, note):
    notes = []
    with progress.listen(on_warning=notes.append):
        read(data)
    assert any(note in heard for heard in notes)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(HalluError, match="limit is 1 GB"):
        reading.read_table(tmp_path / "huge.csv")


@pytest.mark.parametrize("name", ["clean.csv", "lines.jsonl", "indexed.parquet", "book.xlsx"])
def test_too_many_rows_are_refused(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", len(ROWS) - 1)
    with pytest.raises(HalluError, match="limit of 5 rows"):
        read(FORMS[name], name)


def test_downloads_guard_formulas_and_leave_numbers():
    frame = pd.DataFrame({"=h": ["=1+1", " @x", "-2+3", "-5", None], "n": [-1.5, 2, 3, 4, 5]})
    assert to_csv(frame) == "'=h,n\n'=1+1,-1.5\n' @x,2.0\n'-2+3,3.0\n-5,4.0\n,5.0\n"


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.text("'=+-@\t\r\n\",; 1aé", max_size=6), max_size=5))
def test_a_download_imports_back_as_the_original_text(responses):
    frame = pd.DataFrame({"response": ["first", *responses], "label": 1})
    assert list(read(to_csv(frame))["response"]) == ["first", *responses]
