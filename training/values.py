"""Random names, figures and dates for invented facts."""

import random
from collections.abc import Callable

from hallu.detection.claims.dates import MONTHS

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_GIVEN = "Ada Boris Chen Dara Elif Femi Greta Hugo Imani Jonas Keiko Luis Mira Noor Omar Priya Rosa"
_SYLLABLES = (
    "al bel cor dan el fen gar hol is jor kel lum mar nor os pel quin ros sel tor ul ver wen"
)
_CITIES = "Lisbon Osaka Denver Leeds Nairobi Lyon Perth Quito Turin Halifax Pune Gdansk Cork Austin"
_WORDS = "billing relay vault ledger nimbus orbit parcel quill beacon harbor tally"


def coined(rng: random.Random) -> str:
    return "".join(rng.sample(_SYLLABLES.split(), 2)).title()


def _person(rng: random.Random) -> str:
    return f"{rng.choice(_GIVEN.split())} {coined(rng)}"


def _money(rng: random.Random) -> str:
    amount = rng.choice(
        [f"{rng.randint(3, 99)}", f"{rng.randint(4, 80)}.99", f"{rng.randint(2, 90) * 25:,}"]
    )
    return rng.choice("$$$€£") + amount


def _time(rng: random.Random, first: int, last: int, half: str) -> str:
    return f"{rng.randint(first, last)}{rng.choice(['', '', ':30', ':15'])} {half}"


MAKERS: dict[str, Callable[[random.Random], str]] = {
    "few": lambda rng: str(rng.randint(2, 8)),
    "n": lambda rng: str(rng.randint(10, 48)),
    "m": lambda rng: str(rng.randint(50, 95)),
    "big": lambda rng: f"{rng.randint(110, 990) * rng.choice([1, 10, 100]):,}",
    "money": _money,
    "millions": lambda rng: (
        f"{rng.choice('$$€£')}{rng.randint(11, 990) / 10:g} {rng.choice(['million', 'billion'])}"
    ),
    "pct": lambda rng: f"{rng.choice([rng.randint(2, 80), rng.randint(11, 199) / 10]):g}%",
    "year": lambda rng: str(rng.randint(1840, 2025)),
    "date": lambda rng: f"{rng.choice(MONTHS)} {rng.randint(1, 28)}, {rng.randint(1950, 2027)}",
    "month": lambda rng: rng.choice(MONTHS),
    "day": lambda rng: rng.choice(DAYS),
    "early": lambda rng: _time(rng, 6, 11, "am"),
    "late": lambda rng: _time(rng, 1, 10, "pm"),
    "person": _person,
    "name": _person,
    "city": lambda rng: rng.choice(_CITIES.split()),
    "word": lambda rng: rng.choice(_WORDS.split()),
    "town": coined,
    "product": coined,
    "org": lambda rng: coined(rng) + rng.choice(["", " Ltd", " Group", " Systems"]),
}
_ALIKE = ({"few", "n", "m"}, {"early", "late"}, {"person", "name"})


def kind_of(slot: str) -> str:
    return slot.lower().rstrip("2")


def other_value(rng: random.Random, slot: str, value: str, nearby: list[tuple[str, str]]) -> str:
    """A wrong value: one from elsewhere in the source, a near miss, or a new one."""
    kind = kind_of(slot)
    alike = next((kinds for kinds in _ALIKE if kind in kinds), {kind})
    borrowed = [other for name, other in nearby if kind_of(name) in alike and other != value]
    if borrowed and rng.random() < 0.55:
        return rng.choice(borrowed)
    while (wrong := _near_miss(rng, kind, value) or MAKERS[kind](rng)) == value:
        pass
    return wrong


def rounded(rng: random.Random, value: str, *, faithful: bool) -> str:
    """A large figure as people round it, or with a bound on its wrong side."""
    number = int(value.replace(",", ""))
    step = 10 ** (len(str(number)) - 1)
    below, above = (number - 1) // step * step, (number // step + 1) * step
    true = [f"more than {below:,}", f"over {below:,}", f"fewer than {above:,}"]
    if above - number < 0.07 * above:
        true += [f"nearly {above:,}", f"about {above:,}", f"almost {above:,}"] * 2
    if number - below < 0.07 * number:
        true += [f"around {below:,}", f"roughly {below:,}", f"just over {below:,}"] * 2
    false = [f"more than {above:,}", f"fewer than {below:,}", f"about {3 * above:,}"]
    return rng.choice(true if faithful else false)


def _near_miss(rng: random.Random, kind: str, value: str) -> str | None:
    if rng.random() < 0.55:
        return None
    if kind in ("money", "millions") and rng.random() < 0.5:
        return rng.choice("$€£") + value[1:]
    if kind == "millions":
        return f"{value.split()[0]} {'billion' if 'million' in value else 'million'}"
    if kind == "pct":
        return f"{float(value[:-1]) * rng.choice([0.1, 10]):g}%"
    if kind == "date":
        parts = value.split()
        place = rng.randrange(3)
        parts[place] = MAKERS["date"](rng).split()[place]
        return " ".join(parts)
    if kind == "year":
        return str(int(value) + rng.randint(-9, 9))
    return f"{value[:-2]}{'am' if kind == 'late' else 'pm'}" if kind in ("early", "late") else None
