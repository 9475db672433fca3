"""Numbers with their scale and unit, so that "$4.2M" can be matched with "4,200,000 dollars"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hallu.detection.claims.traced import Traced

# What each unit measures, its size in the first unit of that kind, and its spellings.
_UNITS: list[tuple[str, float, str]] = [
    ("length", 1, "m|meters?|metres?"),
    ("length", 1e3, "km|kilomet(?:er|re)s?"),
    ("length", 1e-2, "cm|centimet(?:er|re)s?"),
    ("length", 1e-3, "mm|millimet(?:er|re)s?"),
    ("length", 1609.344, "mi|miles?"),
    ("length", 0.3048, "ft|feet|foot"),
    ("length", 0.0254, "inch(?:es)?"),
    ("mass", 1, "g|grams?"),
    ("mass", 1e3, "kg|kilo(?:gram)?s?"),
    ("mass", 1e-3, "mg|milligrams?"),
    ("mass", 1e-6, "mcg|[µμ]g|micrograms?"),
    ("mass", 1e6, "tonnes?"),
    ("mass", 453.59237, "lbs?|pounds?"),
    ("mass", 28.349523, "oz|ounces?"),
    ("volume", 1, "l|lit(?:er|re)s?"),
    ("volume", 1e-3, "ml|millilit(?:er|re)s?"),
    ("time", 1, "secs?|seconds?"),
    ("time", 1e-3, "ms|milliseconds?"),
    ("time", 60, "mins?|minutes?"),
    ("time", 3600, "h|hrs?|hours?"),
    ("time", 86_400, "days?"),
    ("time", 604_800, "weeks?"),
    ("months", 1, "months?"),
    ("months", 12, "yrs?|years?"),
    ("months", 120, "decades?"),
    ("speed", 1, "km/h|kph|kilomet(?:er|re)s (?:per|an) hour"),
    ("speed", 1.609344, "mph|miles (?:per|an) hour"),
    ("data", 1, "mb|megabytes?"),
    ("data", 1e3, "gb|gigabytes?"),
    ("data", 1e6, "tb|terabytes?"),
    ("share", 1, "%|per ?cent"),
    ("celsius", 1, "° ?c|(?:degrees |° ?)?(?:celsius|centigrade)|degrees c"),
    ("fahrenheit", 1, "° ?f|(?:degrees |° ?)?fahrenheit|degrees f"),
    ("$", 1, r"(?:us)?\$|usd|(?:us )?dollars?"),
    ("€", 1, "€|eur|euros?"),
    ("£", 1, "£|gbp|pounds sterling"),
]
_SCALES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "tn": 1e12}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)
}

_NUMBER_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_SCALE = "|".join(_SCALES)
# Longest first, so that "km/h" is not read as "km".
_UNIT = "|".join(spellings for kind, _, spellings in sorted(_UNITS, key=lambda u: u[0] != "speed"))
_AMOUNT = re.compile(
    r"(?i)(?<![\w.,:/])(?P<sign>(?<![%)])[-−]|minus )?"
    r"(?P<currency>(?:us)?[$€£]|(?:usd|eur|gbp) ?)?"
    r"(?:(?P<digits>\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,9})?|\d{1,18}(?:\.\d{1,9})?)(?![.,:/]?\d)"
    r"(?P<short>(?-i:[kKMB]|bn|mn|tn)\b|(?(currency)[mb]\b|(?!)))?"
    rf"|(?P<words>(?:{_NUMBER_WORD}|half an?|an?)\b"
    rf"(?:(?:[ -]|(?<=hundred) and )(?:{_NUMBER_WORD}|{_SCALE})\b){{0,8}}))"
    rf"(?: (?P<scale>{_SCALE}))?(?:[ -]?(?P<unit>{_UNIT})(?![a-z]))?(?(unit)|(?!\w))"
)
_UNIT_PATTERNS = [(kind, size, re.compile(f"(?i){names}")) for kind, size, names in _UNITS]
# How far a figure that was converted from another unit may be from the exact one.
MAX_CONVERSION_ERROR = 0.02
# How far a figure that is given as rough may be from the exact one.
MAX_ROUNDING_ERROR = 0.1
_HEDGE = re.compile(
    r"(?i)(?P<denied>(?:\bnot?|\bnever|n['’]t) (?:\w+ ){0,2}?)?"
    r"(?:\b(?:(?P<below>nearly|almost|(?:just |slightly )?(?:under|less than|fewer than))"
    r"|(?P<above>(?:just |slightly )?(?:over|more than))"
    r"|about|around|roughly|approximately|close to) |[~≈] ?)$"
)
_YEAR = re.compile(r"(?:1\d|20)\d\d")


@dataclass(frozen=True)
class Amount:
    """`value` is in the first unit of its `kind`; a plain number's kind is empty."""

    text: str
    start: int
    end: int
    kind: str
    value: float
    unit_size: float
    last_digit: float

    def equals(self, other: "Amount") -> bool:
        if self.kind != other.kind:
            return False
        slack = 1e-9 * abs(self.value)
        if self.unit_size != other.unit_size and self.kind not in ("time", "months"):
            slack = max(slack, min(self.last_digit / 2, MAX_CONVERSION_ERROR * abs(self.value)))
        return abs(self.value - other.value) <= slack

    def is_rounded_from(self, exact: "Amount", hedge: re.Match[str]) -> bool:
        """By at most its last digit that is not zero, and on the side that the hedge says."""
        if self.kind != exact.kind or hedge["denied"] or _YEAR.fullmatch(exact.text):
            return False
        digits = str(round(self.value / self.last_digit))
        step = self.last_digit * 10 ** (len(digits) - len(digits.rstrip("0")))
        lowest = -step if hedge["below"] else 0 if hedge["above"] else -step / 2
        gap = exact.value - self.value
        return lowest < gap < lowest + step and abs(gap) <= MAX_ROUNDING_ERROR * abs(self.value)


def amounts(text: str) -> Iterator[Amount]:
    for match in _AMOUNT.finditer(text):
        words = (match["words"] or "").lower()
        # "One" alone is as often a pronoun, and "a day" a rate.
        if words in ("a", "an") and not _is_duration(match, text):
            continue
        if words in ("one", "half a", "half an") and not match["unit"]:
            continue
        digits = (match["digits"] or "").replace(",", "")
        scale = _SCALES.get((match["scale"] or "").lower(), 1)
        scale *= _SHORT_SCALES.get((match["short"] or "").lower(), 1)
        number = (float(digits) if digits else _spelled(words)) * (-1 if match["sign"] else 1)
        kind, size = _unit((match["currency"] or match["unit"] or "").strip())
        end = match.start("unit") if match["currency"] and _is_other(match, kind) else match.end()
        value, step = number * scale * size, scale * size / 10 ** len(digits.partition(".")[2])
        if kind == "fahrenheit":
            kind, value, size = "celsius", (value - 32) / 1.8, 1 / 1.8
        written = text[match.start() : end].rstrip(" -")
        yield Amount(written, match.start(), match.start() + len(written), kind, value, size, step)


def respelled(text: Traced, known: Sequence[Amount]) -> Traced:
    """Each amount that equals a known one, or fairly rounds it, written as that one is."""

    def edit(own: Amount) -> tuple[int, int, str]:
        if equal := next((each for each in known if own.equals(each)), None):
            return own.start, own.end, equal.text
        hedge = _HEDGE.search(text.text, 0, own.start)
        if hedge and (exact := [each for each in known if own.is_rounded_from(each, hedge)]):
            return hedge.start(), own.end, min(exact, key=lambda k: abs(k.value - own.value)).text
        return own.start, own.end, own.text

    spellings = {amount.text for amount in known}
    return text.replaced(edit(own) for own in amounts(text.text) if own.text not in spellings)


def _is_duration(match: re.Match[str], text: str) -> bool:
    before = text[max(match.start() - 8, 0) : match.start()].lower()
    return bool(match["unit"]) and before.endswith(("for ", "within ", "after ", "takes ", "to "))


def _is_other(match: re.Match[str], kind: str) -> bool:
    return bool(match["unit"]) and _unit(match["unit"])[0] != kind


def _unit(name: str) -> tuple[str, float]:
    return next(((k, size) for k, size, names in _UNIT_PATTERNS if names.fullmatch(name)), ("", 1))


def _spelled(words: str) -> float:
    total = group = 0.0
    for word in re.findall(r"half an?|\w+", words):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group += {"a": 1, "an": 1, "and": 0}.get(word, NUMBER_WORDS.get(word, 0.5))
    return total + group
