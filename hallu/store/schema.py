"""The storage format's version, and the way from every older one to it."""

from pathlib import Path

from hallu.errors import HalluError

# MIGRATIONS[i] takes format i to format i + 1: the scripts in migrations/<i + 1>/, by name.
# A released folder never changes: add another.
MIGRATIONS = tuple(
    "\n".join(script.read_text(encoding="utf-8") for script in sorted(folder.glob("*.sql")))
    for folder in sorted(
        Path(__file__).with_name("migrations").iterdir(), key=lambda f: int(f.name)
    )
)
FORMAT = len(MIGRATIONS)


def refuse_newer(found: int, what: object) -> None:
    if found > FORMAT:
        raise HalluError(
            f"{what} has storage format {found}, and this hallu reads formats up to {FORMAT}. "
            "It was left untouched. Upgrade hallu to open it."
        )
