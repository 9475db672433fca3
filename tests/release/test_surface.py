"""A program written against the release keeps working. `record.py` made the files compared with."""

import json
from pathlib import Path

import pytest

import hallu
from tests.release import surface

FOLDER = Path(__file__).with_name("format_1")


def released(part):
    return json.loads((FOLDER / f"{part}.json").read_text())


def test_the_public_names_are_still_exported():
    assert {"Check", "HalluError", "Settings", "Study", "Workspace"} <= set(hallu.__all__)
    assert issubclass(hallu.HalluError, Exception)


@pytest.mark.parametrize(("name", "before"), released("signatures").items())
def test_a_call_takes_the_same_arguments_with_the_same_defaults(name, before):
    now = surface.signatures()[name]
    if before is None:
        assert now is None
        return
    for parameter, (place, default) in before.items():
        assert place in (None, now[parameter][0]), parameter
        assert default in ("required", now[parameter][1]), parameter
    assert [new for new in now.keys() - before.keys() if now[new][1] == "required"] == []


@pytest.mark.parametrize(("name", "before"), released("commands").items())
def test_a_command_takes_the_same_arguments_and_flags(name, before):
    now = surface.commands()[name]
    for flag, was in before.items():
        assert now[flag]["takes_value"] == was["takes_value"], flag
        assert now[flag]["repeats"] or not was["repeats"], flag
        assert not now[flag]["choices"] or set(was["choices"]) <= set(now[flag]["choices"]), flag
    required = {flag for flag in now if now[flag]["required"]}
    assert required <= {flag for flag in before if before[flag]["required"]}


def test_every_result_still_has_its_keys(released_workspace, tmp_path):
    now = surface.output_keys(tmp_path)
    lost = {name: set(keys) - set(now[name]) for name, keys in released("keys").items()}
    assert {name: keys for name, keys in lost.items() if keys} == {}


def test_the_version_is_printed():
    assert surface.run("--version").startswith("hallu 0.")
