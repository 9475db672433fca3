"""When each response was written, if one of the user's columns says so."""

import re

import pandas as pd

from hallu.corpus import columns
from hallu.errors import HalluError

_NAMES = (
    *("timestamp", "datetime", "createdat", "created", "starttime", "startedat", "date", "time"),
    *("ts", "loggedat", "eventtime", "requesttime", "day", "datum", "zeitstempel"),
)
_SUFFIX = re.compile("(?:timestamp|datetime|date|createdat)(?:utc|ms)?$")
_DAY_AND_MONTH = r"^(\d{1,2})([-/.])(\d{1,2})[-/.]\d{2,4}\b"
_HAS_A_DATE = (
    r"\d{4}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2}|[^\W\d]{3}.*\d{4}|\d-[^\W\d]{3}-\d|^\d{8}"
)


def time_column(frame: pd.DataFrame) -> str | None:
    """The column that is best named for a time, among those whose values look like dates."""
    names = {header: columns.plain(str(header)) for header in frame.columns}
    named = [header for wanted in _NAMES for header, name in names.items() if name == wanted]
    for header in [*named, *(header for header, name in names.items() if _SUFFIX.search(name))]:
        sample = frame[header].dropna().head(50).astype(str).str.strip()
        if sample[sample != ""].str.contains(_HAS_A_DATE).mean() > 0.5:
            return header
    return None


def parsed(values: pd.Series) -> pd.Series:
    """Times in UTC, which one without a zone is taken to be in. Blanks have none.

    Takes ISO 8601, seconds down to nanoseconds since 1970, and dates as people write them.
    """
    texts = values.astype("str").str.strip().replace("", None).reset_index(drop=True)
    is_epoch = texts.str.fullmatch(r"\d{9,19}(?:\.\d*)?|\d\.\d+[eE]\+?\d+").fillna(False)
    seconds = pd.to_numeric(texts[is_epoch]).astype(float)
    for _ in ("milliseconds", "microseconds", "nanoseconds"):
        seconds = seconds.where(seconds < 1e11, seconds / 1000)
    written = texts[~is_epoch].dropna()
    iso = pd.to_datetime(written, format="ISO8601", utc=True, errors="coerce").dropna()
    others = written.drop(iso.index)
    day_first = _is_day_first(values.name, others)
    dated = others[others.str.contains(_HAS_A_DATE)]
    rest = pd.to_datetime(dated, format="mixed", dayfirst=day_first, utc=True, errors="coerce")
    parts = (pd.to_datetime(seconds, unit="s", utc=True, errors="coerce"), iso, rest)
    times = pd.concat([part.dt.as_unit("us") for part in parts]).reindex(texts.index)
    if len(unread := texts[times.isna()].dropna()):
        raise HalluError(
            f"In the column {values.name!r}, {unread.iloc[0][:60]!r} is not a date. "
            "Write dates as 2026-03-31, with a time if there is one."
        )
    return pd.Series(times.array, values.index, name=values.name)


def _is_day_first(header: object, texts: pd.Series) -> bool:
    parts = texts.str.extract(_DAY_AND_MONTH).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    day_first, month_first = (first > 12).any() or (parts[1] == ".").any(), (second > 12).any()
    if day_first == month_first and (first != second).any():
        raise HalluError(
            f"In the column {header!r}, it is unclear whether {texts[parts.index[0]][:60]!r} has "
            "its day or its month first. Write dates as 2026-03-31."
        )
    return bool(day_first)
