"""Lists and objects that were written into a cell: as JSON, or as Python prints them."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

_OPENING = re.compile(r"""\s*(?:\[\s*(?:[\]\[{('"\d-]|\w+\()|\{\s*['"}])""")
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""", re.DOTALL)
# NumPy prints no commas between an array's items, and Python would glue such texts together.
_BEFORE_NEXT_ITEM = re.compile(rf"""({_STRING.pattern}|\}})(\s+(?=['"{{]))?""", re.DOTALL)
_NAMES = {"nan": None, "null": None, "true": True, "false": False}


def parsed(value: Any) -> Any:
    """The list or object that a text spells. Any other value comes back as it is."""
    if not isinstance(value, str) or not _OPENING.match(value) or value.rstrip()[-1] not in "]}":
        return value
    try:
        return json.loads(value, strict=False)
    except (ValueError, RecursionError):
        pass
    source = _BEFORE_NEXT_ITEM.sub(lambda match: match[1] + ("," if match[2] else ""), value)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _value(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return value


def unquoted(cell: Any) -> Any:
    """The text that a JSON string spells. Any other cell comes back as it is."""
    if isinstance(cell, str) and cell[:1] == cell[-1:] == '"':
        with suppress(ValueError):
            return json.loads(cell, strict=False)
    return cell


def _value(node: ast.expr | None) -> Any:
    """As `ast.literal_eval`, and `Document(text='…')` is an object. Nothing is ever called."""
    match node:
        case ast.List(items) | ast.Tuple(items):
            return [_value(item) for item in items]
        case ast.Dict(keys, values):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.Name(name) if name in _NAMES:
            return _NAMES[name]
        case ast.Call(args=[], keywords=keywords):
            return {keyword.arg: _value(keyword.value) for keyword in keywords}
        case ast.Call(args=[wrapped]):
            return _value(wrapped)
        case ast.Call():
            return ast.unparse(node)
        case None:
            raise ValueError("not a literal")
    return ast.literal_eval(node)
