"""A span's attributes as one tree, however they were flattened."""

from typing import Any

from hallu.corpus.logs.answers import Fields, is_null
from hallu.corpus.logs.messages import decoded
from hallu.corpus.table import as_text

PREFIX = "attributes."


def tree_of(span: Fields) -> dict[str, Any]:
    """`{"llm.input_messages.0.message.role": …}` becomes `{"llm": {"input_messages": [{…}]}}`."""
    tree: dict[str, Any] = {}
    _grow(tree, given(span))
    _grow(tree, {n.removeprefix(PREFIX): v for n, v in span.items() if n.startswith(PREFIX)})
    return {name: _with_lists(branch) for name, branch in tree.items()}


def given(span: Fields) -> Fields:
    """The field `attributes`. OTLP lists them as `{"key": …, "value": {"stringValue": …}}`."""
    attributes = decoded(span.get("attributes"))
    if not isinstance(attributes, list):
        return attributes if isinstance(attributes, dict) else {}
    return {
        as_text(pair.get("key")): next((v for v in pair["value"].values() if v is not None), None)
        for pair in attributes
        if isinstance(pair, dict) and isinstance(pair.get("value"), dict)
    }


def at(tree: Any, *path: str) -> Any:
    for name in path:
        tree = tree.get(name) if isinstance(tree, dict) else None
    return tree


def items(branch: Any, wrapper: str) -> list[dict[str, Any]]:
    """The objects of a list such as `[{"document": {…}}]`."""
    wrapped = branch if isinstance(branch, list) else ()
    return [item for each in wrapped if isinstance(item := at(each, wrapper) or each, dict)]


def _grow(tree: dict[str, Any], fields: Fields) -> None:
    for path, value in fields.items():
        if value is None or is_null(value):
            continue
        *parents, last = str(path).split(".")
        # CSV spells lists as Python prints them. What a model or tool said stays text.
        if last.endswith(("messages", "documents", "prompts", "metadata")):
            value = decoded(value)
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = dict(enumerate(value))
        branch = tree
        for name in [*parents, last] if isinstance(value, dict) else parents:
            if not isinstance(branch.get(name), dict):
                branch[name] = {}
            branch = branch[name]
        if isinstance(value, dict):
            _grow(branch, value)
        else:
            branch.setdefault(last, value)


def _with_lists(value: Any) -> Any:
    """Objects keyed "0", "1"… are lists."""
    if not isinstance(value, dict):
        return value
    if value and all(map(str.isdecimal, value)):
        return [_with_lists(value[key]) for key in sorted(value, key=int)]
    return {key: _with_lists(inner) for key, inner in value.items()}
