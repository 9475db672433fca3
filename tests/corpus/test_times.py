import pandas as pd
import pytest

from hallu.corpus import times
from hallu.errors import HalluError


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-31 08:00:00.000000",
        "2026-03-31T10:00:00+02:00",
        "1774944000",
        "1774944000000",
        "1774944000000000000",
        "31/03/2026 08:00",
        "3/31/2026 8:00 AM",
        "31 March 2026, 08:00",
    ],
)
def test_every_spelling_is_the_same_moment(text):
    found = times.parsed(pd.Series([text, "", None], index=[5, 5, 6]))
    assert found.iloc[0] == pd.Timestamp("2026-03-31T08:00Z")
    assert list(found.isna()) == [False, True, True]


def test_one_clear_date_settles_the_order_of_day_and_month():
    assert list(times.parsed(pd.Series(["01/02/2026", "13/02/2026"])).dt.month) == [2, 2]
    with pytest.raises(HalluError, match="'01/02/2026' has its day or its month first"):
        times.parsed(pd.Series(["01/02/2026"], name="day"))
    with pytest.raises(HalluError, match="'soon' is not a date"):
        times.parsed(pd.Series(["2026-01-01", "soon"]))


def test_a_duration_is_not_the_time_column():
    frame = pd.DataFrame({"time": ["0.42"], "Sent date": ["2026-03-31"], "timestamp": [None]})
    assert times.time_column(frame) == "Sent date"
    assert times.time_column(frame[["time"]]) is None
