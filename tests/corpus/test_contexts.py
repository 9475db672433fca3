from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from hallu.corpus.contexts import joined, passages_of

TWO = ("The dam is 40 m high.", "It's lit at night.")


@pytest.mark.parametrize(
    "given",
    [
        list(TWO),
        np.array(TWO),
        str(list(TWO)),
        str(np.array(TWO, dtype=object)),
        """["The dam is 40 m high.", " ", null, "It's lit at night."]""",
        [{"id": 1, "score": 0.9, "text": text} for text in TWO],
        [{"document.id": "d", "document.content": text} for text in TWO],
        [{"node": {"id_": "n", "text": text}, "score": 1} for text in TWO],
        {"ids": [["a", "b"]], "documents": [list(TWO)], "distances": [[0.1, 0.2]]},
        f"[Document(metadata={{}}, page_content={TWO[0]!r}), Document(page_content={TWO[1]!r})]",
        [SimpleNamespace(page_content=text) for text in TWO],
    ],
)
def test_every_spelling_of_a_list_gives_its_passages(given):
    assert passages_of(given) == TWO
    assert passages_of(passages_of(given)) == TWO
    assert joined(TWO) == "The dam is 40 m high.\n\nIt's lit at night."


@pytest.mark.parametrize("given", [None, "", "  ", "[]", "{}", [], [""], float("nan"), pd.NA])
def test_blanks_are_no_context(given):
    assert passages_of(given) == ()


@pytest.mark.parametrize(
    "text",
    [
        "[1] The dam is 40 m high. [2]",
        "One.\n\nTwo.",
        "{not a record}",
        '{"price": 3.10}',
        '{"price": 3, "text": "A day pass."}',
        '[["day pass", 3], ["week pass", 12]]',
    ],
)
def test_prose_and_records_of_facts_stay_whole(text):
    assert passages_of(text) == (text,)


def test_each_record_of_a_list_is_a_passage_of_json():
    assert passages_of("[{'town': 'Århus', 'open': True}, {'town': None}]") == (
        '{"town": "Århus", "open": true}',
        '{"town": null}',
    )
