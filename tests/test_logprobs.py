import pandas as pd
import pytest

from hallu import Workspace
from hallu.logprobs import UNREPORTED_LOGPROB, TokenLogprobs, align, from_openai
from hallu.settings import Settings
from hallu.store import logprobs, responses, studies


def test_tokens_are_cut_to_the_response():
    tokens = [("<think>", -1), ("Rome", -2), ("</think>", -3), ("\n", -4), (" Ro", -5), ("me ", -6)]
    found = align("Rome", [*tokens, ("\n", -7), ("", -8)], "m", "local")
    assert found == TokenLogprobs((2, 2), (-5, -6), "m", "local")
    assert found.offsets == [(0, 2), (2, 4)]


@pytest.mark.parametrize(
    "given",
    [
        {"content": [{"token": "Hi", "logprob": -0.5}, {"token": "!", "logprob": -9999.0}]},
        [{"token": "Hi", "logprob": -0.5, "bytes": None}, {"token": "!", "logprob": None}],
        {"tokens": [" Hi", "!"], "token_logprobs": [-0.5, -9999.0]},
    ],
)
def test_each_of_openais_shapes_is_read(given):
    expected = TokenLogprobs((2, 1), (-0.5, UNREPORTED_LOGPROB), None, "log")
    assert from_openai("Hi!", given, None, "log") == expected


def test_a_character_split_over_tokens_keeps_every_probability():
    parts = [[0xE7, 0xBD], [0x97], [0x21]]
    entries = [{"token": "?", "bytes": part, "logprob": -1} for part in parts]
    assert from_openai("罗!", entries, None, "log").offsets == [(0, 0), (0, 1), (1, 2)]


@pytest.mark.parametrize(
    "given", [None, {}, {"content": None}, "Hi", [1], [{"token": "Bye", "logprob": -1}]]
)
def test_what_does_not_spell_the_response_is_not_kept(given):
    assert from_openai("Hi", given, None, "log") is None


def test_they_survive_cloning_export_and_import(empty, db, tmp_path):
    kept = TokenLogprobs((2, 1), (-0.5, -2.0), "m", "server")
    rows = pd.DataFrame({"response": ["No", "Hi!"], "logprobs": [None, kept]})
    rows = rows.assign(label=1, split="train", split_given=False)
    with db.write() as tx:
        study = studies.create(db, tx, "first", Settings())
        for _ in range(2):
            responses.append(tx, study.id, rows, source="imported", label_origin="imported")
    Workspace().study("first").clone("copy", Settings()).export(tmp_path / "copy.hallu")
    Workspace().import_table("back", tmp_path / "copy.hallu")
    back = studies.get(db, "back")
    with db.read() as tx:
        assert logprobs.load(tx, back.id) == {1: kept, 3: kept}
        assert logprobs.load(tx, back.id, [0, 3]) == {3: kept}
