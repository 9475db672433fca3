"""Whether a stored fit, audit or set of scores was made by today's scorers."""

from collections.abc import Collection, Mapping

from hallu.detection.combined import Combined
from hallu.detection.scorers import OPTIONAL, installed, with_defaults


def to_record(combined: Combined, used: Collection[str]) -> dict[str, int]:
    """A built-in scorer that had no evidence to read is left out, since it cannot matter."""
    names = {combined.name, *used, *(scorer.name for scorer in installed())}
    return {name: version for name, version in combined.versions.items() if name in names}


def changed(recorded: Mapping[str, int] | None) -> list[str]:
    """The scorers that have another version since, or were removed or installed."""
    if not recorded:
        return [Combined.name]
    current = Combined([*(kind() for kind in OPTIONAL.values()), *with_defaults()]).versions
    return [
        *(name for name, version in recorded.items() if current.get(name) != version),
        *(scorer.name for scorer in installed() if scorer.name not in recorded),
    ]
