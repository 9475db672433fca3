"""Claims about invented tables and records, where a wrong value is usually another row's."""

import json
import random
from collections.abc import Iterator

from training.everyday import Piece, answer_of
from training.examples import Answer
from training.values import MAKERS, coined, other_value

# What names a row, then each field's key, its kind of value, and ways to say it of the row `@`.
# A yes-or-no field has what is said when it holds and when it does not.
_SCHEMAS: list[tuple[str, list[tuple[str, ...]]]] = [
    ("product", [
        ("price", "money", "@ costs #.", "You can buy @ for #."),
        ("stock", "n", "There are # units of @ left.", "@ has # in stock."),
        ("weight_kg", "few", "@ weighs # kg."),
        ("on_sale", "flag", "@ is on sale.", "@ is not discounted."),
    ]),
    ("branch", [
        ("manager", "person", "# runs the @ branch.", "@ is managed by #."),
        ("staff", "n", "@ employs # people.", "The @ branch has a team of #."),
        ("opened", "year", "@ opened in #.", "The @ branch dates from #."),
        ("hasParking", "flag", "You can park at @.", "@ has no parking."),
    ]),
    ("team", [
        ("points", "m", "@ have # points.", "@ finished on # points."),
        ("wins", "n", "@ won # games."),
        ("city", "city", "@ play in #.", "@ are based in #."),
        ("qualified", "flag", "@ qualified.", "@ failed to qualify."),
    ]),
    ("station", [
        ("rain_mm", "n", "@ got # mm of rain.", "Rainfall at @ was # mm."),
        ("humidity", "pct", "Humidity in @ is #."),
        ("high_f", "m", "@ will reach # °F.", "The high at @ is # degrees."),
        ("is_windy", "flag", "It is windy in @.", "It isn't windy in @."),
    ]),
    ("customer", [
        ("balance", "money", "@ owes #.", "The balance for @ is #."),
        ("due_date", "date", "@ must pay by #.", "Payment from @ is due on #."),
        ("orders", "n", "@ has placed # orders."),
        ("active", "flag", "The account of @ is active.", "The account of @ is inactive."),
    ]),
    ("route", [
        ("departs", "early", "The @ service leaves at #.", "@ sets off at #."),
        ("duration_min", "m", "The @ trip takes # minutes."),
        ("fare", "money", "A ticket on @ is #."),
        ("wifi", "flag", "@ offers Wi-Fi.", "There is no Wi-Fi on @."),
    ]),
]  # fmt: skip


def answers(count: int, rng: random.Random) -> Iterator[Answer]:
    for _ in range(count):
        name, every = rng.choice(_SCHEMAS)
        fields = rng.sample(every, rng.randint(2, 3))
        rows = [
            {name: coined(rng)} | {key: _value(rng, kind) for key, kind, *_ in fields}
            for _ in range(rng.choice([1, 2, 2, 3, 4]))
        ]
        row = rng.choice(rows)
        said = rng.sample(fields, rng.choice([1, 1, 2]))
        wrong = rng.choice(said) if rng.random() < 0.5 else None
        values = [_claimed(rng, field, row, rows, wrong=field is wrong) for field in said]
        as_row = rng.random() < 0.2
        pieces: list[Piece] = [(f"{name}: {row[name]}", "supported")] if as_row else []
        for (key, kind, *ways), (value, status) in zip(said, values, strict=True):
            if as_row:
                pieces += [(f"; {key.replace('_', ' ')}: ", "supported"), (value, status)]
                continue
            way = ways[value == "no"] if kind == "flag" else rng.choice(ways)
            before, _, after = way[:-1].replace("@", row[name]).partition("#")
            pieces += [(", and ", "supported")] * bool(pieces)
            own: list[Piece] = [(before, "supported"), (value, status), (after, "supported")]
            pieces += [(before, status)] if kind == "flag" else own
        yield answer_of("tables", None, [*pieces, (".", "supported")], _written(rng, rows))


def _value(rng: random.Random, kind: str) -> str:
    return rng.choice(["yes", "no"]) if kind == "flag" else MAKERS[kind](rng)


def _claimed(
    rng: random.Random,
    field: tuple[str, ...],
    row: dict[str, str],
    rows: list[dict[str, str]],
    *,
    wrong: bool,
) -> Piece:
    key, kind, *_ = field
    if not wrong:
        return row[key], "supported"
    if kind == "flag":
        return "no" if row[key] == "yes" else "yes", "contradicted"
    rivals = [other[key] for other in rows if other[key] != row[key]]
    if rivals and rng.random() < 0.7:
        return rng.choice(rivals), "contradicted"
    figures = [("n", value) for value in row.values() if value.isdigit()]
    return other_value(rng, kind, row[key], figures), "contradicted"


def _written(rng: random.Random, rows: list[dict[str, str]]) -> str:
    if rng.random() < 0.6:
        return json.dumps(rows, ensure_ascii=False)
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
