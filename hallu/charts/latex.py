"""A table as LaTeX, in the style of the booktabs package. Users' text stays text."""

from collections.abc import Iterable, Mapping

import pandas as pd

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, the line break or rule before it would take these for its own.
        "[": "{[}",
        "*": "{*}",
    }
)


def table(rows: pd.DataFrame, caption: str, formats: Mapping[str, str]) -> str:
    """`formats` has a printf format for each column of numbers that needs one."""
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in rows.dtypes]
    columns = [
        [_cell(value, formats.get(str(name))) for value in values] for name, values in rows.items()
    ]
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}}}",
        rf"\begin{{tabular}}{{{''.join('r' if number else 'l' for number in numeric)}}}",
        r"\toprule",
        _row(map(escaped, rows.columns)),
        r"\midrule",
        *map(_row, zip(*columns, strict=True)),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def escaped(text: object) -> str:
    printable = "".join(c if c.isprintable() else " " for c in str(text))
    return " ".join(printable.split()).translate(_ESCAPES)


def _cell(value: float | str, form: str | None) -> str:
    if pd.isna(value):
        return "--"
    if isinstance(value, str | bool):
        return escaped(value)
    number = f"{value:.1%}" if form == "percent" else (form or "%g") % value
    return escaped(number).replace("-", "$-$")


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
