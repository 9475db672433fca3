"""Groups of responses: by a column's values, or by periods of time. Each is its rows' places."""

from typing import Literal

import numpy as np
import pandas as pd

from hallu.arrays import Ints
from hallu.errors import HalluError
from hallu.phrases import listed

Period = Literal["hour", "day", "week", "month"]

MISSING = "(none)"
SHOWN_NAMES = 12
# Each period's frequency in pandas, and how its start is written.
PERIODS: dict[Period, tuple[str, str]] = {
    "hour": ("h", "%Y-%m-%d %H:00"),
    "day": ("D", "%Y-%m-%d"),
    "week": ("W", "%Y-%m-%d"),
    "month": ("M", "%Y-%m"),
}


def by_value(values: pd.Series) -> dict[str, Ints]:
    """In the order of their names, or of their sizes if they are numbers. Blanks come last."""
    names = values.astype(object).where(values.notna(), "").map(str).str.strip()
    rows = {str(name): np.asarray(at) for name, at in names.groupby(names).indices.items()}
    blank = rows.pop("", None)
    numbers = pd.to_numeric(pd.Series(list(rows), list(rows)), errors="coerce")
    order = numbers.sort_values().index if numbers.notna().all() else sorted(rows, key=str.casefold)
    return {name: rows[name] for name in order} | ({} if blank is None else {MISSING: blank})


def by_period(times: pd.Series, period: Period) -> dict[str, Ints]:
    """Each is named for its start. Weeks start on Monday."""
    frequency, spelling = PERIODS[period]
    starts = times.dt.tz_localize(None).dt.to_period(frequency).dt.start_time
    return by_value(starts.dt.strftime(spelling))


def fitting_period(times: pd.Series) -> Period:
    """The shortest that gives a readable number of groups. Dates without a time stay days."""
    if times.dropna().eq(times.dropna().dt.normalize()).all():
        return "day"
    days = (times.max() - times.min()) / pd.Timedelta(days=1)
    return "hour" if days <= 1 else "day" if days <= 31 else "week" if days <= 183 else "month"


def named(wanted: str, names: list[str], kind: str) -> str:
    """The one of `names` that is meant, whatever its letter case."""
    alike = [name for name in names if name.casefold() == wanted.strip().casefold()]
    if wanted in names or len(alike) == 1:
        return wanted if wanted in names else alike[0]
    shown = [repr(name) for name in names[:SHOWN_NAMES]]
    if len(names) > SHOWN_NAMES:
        shown.append(f"one of {len(names) - SHOWN_NAMES:,} more")
    raise HalluError(f"There is no {kind} {wanted!r}. Choose {listed(shown, 'or')}.")
