"""One spelling for dates, times of day and digits, so that equal ones look equal."""

import calendar
import re
import unicodedata

from hallu.detection.claims.traced import Traced

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_SHORT_MONTHS = [month[:3].lower() for month in MONTHS]
_MONTH = (
    rf"(?P<month>(?:{'|'.join(MONTHS)})\b|(?:{'|'.join(_SHORT_MONTHS)}|sept)\b(?:\.(?=,? \d))?)"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>[12]\d{3})\b"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![\w/.-]){_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:T(?=\d\d:)|\b(?!-))",
        rf"(?<![\w.,:-]){_DAY}(?: of |[ -]){_MONTH}(?:(?:,? |-){_YEAR})?(?! \d\d?\b)",
        rf"\b{_MONTH} (?:the )?{_DAY}(?![.,:]\d)(?:,? {_YEAR})?",
    )
]
_NUMERIC_DATE = re.compile(rf"(?<![\w/.-])(\d\d?)([/.])(\d\d?)\2{_YEAR}")
_CLOCK = r"([01]?\d|2[0-4]):([0-5]?\d)(?::[0-5]\d(?:\.\d+)?Z?)?"
_NO_MERIDIEM = r"(?![\d:]| ?[ap]\.?m\b)"
_CLOCK_RANGE = re.compile(rf"(?i)(?<![\d:]){_CLOCK}(?: ?[-–] ?| to ){_CLOCK}{_NO_MERIDIEM}")
_ONE_CLOCK = re.compile(rf"(?i)(?<![\d:+-])(?=\d\d:\d\d){_CLOCK}{_NO_MERIDIEM}")
_MERIDIEM = re.compile(
    r"(?<![\d:.])(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))? ?"
    r"(?i:([ap])(?:m\b|\.m\b(?:\.(?! (?-i:[A-Z])|$))?))"
)
_NOON = re.compile(r"(?i)\b(?:12 )?(?:(noon|midday)|midnight)\b")
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")


def plainly_dated(text: Traced) -> Traced:
    """Dates as "March 5, 2024" and times as "5:30 pm", wherever they can be read one way only."""
    text = text.sub(_NOON, lambda match: "12 pm" if match[1] else "12 am")
    if not re.search(r"\d", text.text):
        return text
    text = text.sub(_OTHER_DIGIT, lambda match: str(unicodedata.digit(match[0])))
    text = text.sub(_NUMERIC_DATE, _numeric_date)
    for pattern in _DATES:
        text = text.sub(pattern, _date)
    text = text.sub(_MERIDIEM, _twelve_hour)
    return text.sub(_CLOCK_RANGE, _clock_range).sub(_ONE_CLOCK, _clock)


def ambiguous_dates(text: str) -> dict[str, list[str]]:
    """Each date such as 03/05/2024, with the plain spelling of both of its readings."""
    return {match[0]: _readings(match) for match in _NUMERIC_DATE.finditer(text)}


def _spelled(year: str | None, month: int, day: int) -> str | None:
    if not (1 <= month <= 12 and 1 <= day <= calendar.monthrange(int(year or 2000), month)[1]):
        return None
    return f"{MONTHS[month - 1]} {day}" + (f", {year}" if year else "")


def _date(match: re.Match[str]) -> str:
    name = match["month"]
    if name in ("may", "march", "mar") and not match["year"]:
        return match[0]
    month = int(name) if name.isdigit() else _SHORT_MONTHS.index(name[:3].lower()) + 1
    spelled = _spelled(match["year"], month, int(match["day"]))
    return spelled + " " * match[0].endswith("T") if spelled else match[0]


def _readings(match: re.Match[str]) -> list[str]:
    first, second = int(match[1]), int(match[3])
    both = (_spelled(match["year"], first, second), _spelled(match["year"], second, first))
    return list(dict.fromkeys(filter(None, both)))


def _numeric_date(match: re.Match[str]) -> str:
    readings = _readings(match)
    return readings[0] if len(readings) == 1 else match[0]


def _time(hour: int, minute: int) -> str:
    minutes = f":{minute:02}" if minute else ""
    return f"{hour % 12 or 12}{minutes} {'pm' if 12 <= hour < 24 else 'am'}"


def _twelve_hour(match: re.Match[str]) -> str:
    return _time(int(match[1]) % 12 + 12 * (match[3].lower() == "p"), int(match[2] or 0))


def _is_24_hour(hour: str, minute: str) -> bool:
    """A bare 5:30 may be in the afternoon."""
    return int(hour) > 12 or hour.startswith("0") or len(minute) == 1


def _clock(match: re.Match[str]) -> str:
    return _time(int(match[1]), int(match[2])) if _is_24_hour(match[1], match[2]) else match[0]


def _clock_range(match: re.Match[str]) -> str:
    ends = [(match[1], match[2]), (match[3], match[4])]
    if not any(_is_24_hour(*end) for end in ends):
        return match[0]
    return " to ".join(_time(int(hour), int(minute)) for hour, minute in ends)
