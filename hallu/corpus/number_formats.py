"""A workbook's numbers as their cells show them: 45%, 00501, $1,200.00."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

# Quoted text, an escaped character, a currency, and padding, colours or conditions.
_PIECE = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]|(.)', re.DOTALL)
_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])*')
_DIGITS = "0#?"
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(number: float, number_format: str | None) -> str:
    """Formats that are not understood, such as fractions, give the plain number."""
    # Excel keeps 15 digits, which hides the noise of sums such as 0.1 + 0.2.
    plain = f"{number:.15g}" if isinstance(number, float) else str(number)
    if number_format in (None, "General", "@") or not (value := Decimal(plain)).is_finite():
        return plain
    sections = [section for section in _SECTION.findall(number_format or "") if section] or [""]
    own_sign = number < 0 and len(sections) > 1
    pieces = list(_PIECE.finditer(sections[own_sign]))
    code = "".join(piece[4] or "\0" for piece in pieces)
    places = [place for place, character in enumerate(code) if character in _DIGITS]
    if not places or re.search(r"[Ee][-+]|/|[0#],+(?![0#?])", code):
        return plain
    texts = [piece[1] or piece[2] or piece[3] or piece[4] or "" for piece in pieces]
    start, end = places[0] - code[: places[0]].endswith("."), places[-1] + 1
    digits = _digits(abs(value) * 100 ** code.count("%"), code[start:end], texts[start:end])
    text = "".join([*texts[:start], digits, *texts[end:]]).strip()
    # A negative that only its colour would show keeps its sign.
    return f"-{text}" if number < 0 and not re.search("[-(−]", text if own_sign else "") else text


def _digits(value: Decimal, code: str, texts: list[str]) -> str:
    before, _, after = code.partition(".")
    decimals = sum(map(after.count, _DIGITS))
    rounded = value.quantize(Decimal(1).scaleb(-decimals), context=_ROUNDING)
    whole, _, fraction = f"{rounded:{',' * (',' in before)}f}".partition(".")
    whole = whole.zfill(before.count("0"))
    if before.strip(f"{_DIGITS},"):
        # Marks between the digits, as in a telephone number.
        left, spread = list(whole), []
        for mark, text in zip(reversed(before), reversed(texts[: len(before)]), strict=True):
            spread.append(text if mark not in _DIGITS else left.pop() if left else "")
        whole = "".join([*left, *reversed(spread)])
    fraction = fraction.rstrip("0").ljust(after.count("0"), "0")
    return f"{whole}.{fraction}" if fraction else whole
