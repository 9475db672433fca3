"""No column is misread in silence: it is used rightly, or the user is told."""

import io
import json

import openpyxl
import pytest

from hallu import progress
from hallu.corpus import number_formats, reading, records
from hallu.corpus.inputs import InputFile
from hallu.corpus.layout import Layout
from hallu.errors import HalluError

PASSAGE = "The Lenne dam rises 40 m above the river."


def read(data, **layout):
    """The rows, the warnings and the notes."""
    file, layout = (
        InputFile("f", data.encode() if isinstance(data, str) else data),
        Layout(**layout),
    )
    warnings, notes = [], []
    with progress.listen(None, warnings.append, notes.append):
        rows = records.for_import(reading.read_table(file, layout), layout)
    return rows, " ".join(warnings), " ".join(notes)


def test_values_that_read_like_headers_are_not_the_header():
    rows, _, notes = read(
        "kind,text,mark\nchat,One.,wrong\noutput,reply,correct\nchat,Two.,right\n"
    )
    assert list(rows["response"]) == ["One.", "reply", "Two."]
    assert notes == "Using 'text' as the response."


def test_rows_left_out_above_the_header_are_mentioned_and_the_header_can_be_chosen():
    data = "Model,wren\nRun,7\nprompt,reply\nWhy?,Because.\n"
    rows, warnings, _ = read(data)
    assert list(rows["response"]) == ["Because."]
    assert "Row 3 of f is taken for the header, which leaves out 2 rows" in warnings
    rows, _, _ = read(data, header_row=2, columns={"response": "7"})
    assert list(rows["response"]) == ["reply", "Because."]
    rows, _, _ = read("Why?;Because.\nHow?;So.\n", header_row=0, columns={"response": "column 2"})
    assert list(rows["response"]) == ["Because.", "So."]
    with pytest.raises(HalluError, match="nothing in row 9"):
        read(data, header_row=9)


@pytest.mark.parametrize("header", ["source", "Retrieved chunks", "relevant_docs", "article"])
def test_prose_under_a_likely_header_is_the_context(header):
    rows, warnings, notes = read(f"response,{header}\nTall.,{PASSAGE}\n")
    assert (rows["context"][0], warnings) == (PASSAGE, "")
    assert f"{header!r} as the context" in notes


@pytest.mark.parametrize("source", ["web", "https://example.org/a-long-page-about-dams"])
def test_the_name_of_a_source_is_no_context(source):
    rows, warnings, _ = read(f"response,source\nTall.,{source}\n")
    assert (rows["passages"][0], warnings) == ((), "")


@pytest.mark.parametrize(
    ("record", "advice"),
    [
        ({"kb_excerpt": PASSAGE}, "--context-column 'kb_excerpt'"),
        ({"blob": PASSAGE * 4}, "--context-column 'blob'"),
        ({"meta": {"passages": [PASSAGE]}}, "--context-column 'meta.passages'"),
        ({"context": PASSAGE, "context_2": PASSAGE}, "in place of 'context'"),
        ({"answer": "40 m"}, "--reference-column 'answer'"),
        ({"prompt": "Be brief.", "ask": "How tall?"}, "--question-column 'ask'"),
    ],
)
def test_an_unused_column_that_looks_like_evidence_is_pointed_out(record, advice):
    assert advice in read(json.dumps({"response": "Tall.", **record}))[1]


@pytest.mark.parametrize(
    ("cell", "reference"), [("['40 m', 'forty']", "40 m; forty"), ("[1, 2]", "[1, 2]")]
)
def test_a_list_of_texts_in_a_cell_is_a_list_of_references(cell, reference):
    assert read(f'response,gold_answers\nTall.,"{cell}"\n')[0]["reference"][0] == reference


def test_an_object_is_one_context_unless_a_part_of_it_is_chosen():
    line = json.dumps({"response": "Tall.", "context": {"height": 40, "blurb": PASSAGE}})
    assert json.loads(read(line)[0]["context"][0]) == {"height": 40, "blurb": PASSAGE}
    assert read(line, columns={"context": "context.blurb"})[0]["context"][0] == PASSAGE


def test_a_reference_that_holds_the_genuine_answer_is_not_used_unasked():
    data = "right_answer,wrong_answer,references\n40 m,90 m,40 m; forty metres\n"
    rows, warnings, _ = read(data)
    assert rows["reference"].isna().all()
    assert "would give their labels away" in warnings
    rows, warnings, _ = read(data, columns={"reference": "references"})
    assert rows["reference"].notna().all()
    assert "will seem better than it is" in warnings


def test_json_strings_are_decoded_and_a_quotation_is_not():
    rows, _, notes = read('response\n"""M\\u00fchle\\nBach"""\n')
    assert rows["response"][0] == "Mühle\nBach"
    assert "saved as JSON strings" in notes
    assert read('response\n"""To be"""\n')[0]["response"][0] == '"To be"'


def test_any_label_can_be_given_a_meaning():
    data = "response,label\na,PASS\nb,Fail\nc,Partly\nd,2.0\ne,skip\n"
    with pytest.raises(HalluError, match=r"row 4.*--label-value 'Partly=genuine'"):
        read(data)
    meanings = {"partly": "hallucinated", "2": "genuine", "Skip": "unlabelled"}
    rows, _, notes = read(data, label_values=meanings)
    assert rows["label"].fillna(-1).tolist() == [0, 1, 1, 0, -1]
    assert "'Fail' or 'Partly' is hallucinated" in notes
    with pytest.raises(HalluError, match="cannot mean 'fine'"):
        read(data, label_values={"Partly": "fine"})
    with pytest.raises(HalluError, match="no column of labels"):
        read("response,mark\na,Partly\n", label_values=meanings)


@pytest.mark.parametrize(
    ("number", "number_format", "shown"),
    [
        (0.125, "0.0%", "12.5%"),
        (0.125, "0%", "13%"),
        (42, "00000", "00042"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, "#,##0.00 [$€-407];[Red]#,##0.00 [$€-407]", "-1,234.50 €"),
        (-3, "0_);(0)", "(3)"),
        (7.5, '0.0# "kg"', "7.5 kg"),
        (5551234, "000\\-0000", "555-1234"),
        (0.5, "# ?/?", "0.5"),
        (120000, "0.00E+00", "120000"),
    ],
)
def test_a_number_is_read_as_its_cell_shows_it(number, number_format, shown):
    assert number_formats.shown(number, number_format) == shown


def test_a_workbook_has_its_formats_and_survives_a_stray_cell_in_the_far_corner():
    book = openpyxl.Workbook()
    book.active.append(["response"])
    book.active.append([0.3])
    book.active["A2"].number_format = "0%"
    book.active["XFD1048576"] = "x"
    book.save(saved := io.BytesIO())
    rows, warnings, _ = read(saved.getvalue())
    assert list(rows["response"]) == ["30%"]
    assert "row 1048576" in warnings
