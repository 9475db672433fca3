"""One file a scorer, and the list of those that a detector has.

Pages import this to compare versions, so a scorer imports SciPy, scikit-learn or torch inside the
function that needs it.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import entry_points

from hallu.detection.protocol import Scorer
from hallu.detection.scorers.consistency import Consistency
from hallu.detection.scorers.fisher import Fisher
from hallu.detection.scorers.grounding import Grounding
from hallu.detection.scorers.probe import Probe
from hallu.detection.scorers.text import Text
from hallu.detection.scorers.uncertainty import Uncertainty
from hallu.errors import HalluError

ENTRY_POINTS = "hallu.scorers"
BUILT_IN: tuple[Callable[[], Scorer], ...] = (Text, Fisher, Consistency, Grounding, Uncertainty)
# Scorers that a fit has only when asked. Their `state` brings back how they were set up.
OPTIONAL: dict[str, Callable[[], Scorer]] = {Probe.name: Probe}
CONTROLS = ("majority", "length", "tfidf", "question_only", "shuffled_labels")

_RESERVED = ("combined", "evidence", "paper", "stacks", "refusals", "text", "fisher", *CONTROLS)
_CAN_NEED = ("question", "samples", "reference", "context", "tokens")


def with_defaults(own: Sequence[Scorer] = ()) -> list[Scorer]:
    """The built-in scorers, the installed ones, then `own`. Of two with one name the last stays."""
    names = [_validated(scorer).name for scorer in own]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise HalluError(f"Two scorers are named {repeated[0]!r}. Give each a name of its own.")
    every = (*(kind() for kind in BUILT_IN), *installed(), *own)
    return list({scorer.name: scorer for scorer in every}.values())


@cache
def installed() -> tuple[Scorer, ...]:
    """Those that other packages declare as entry points."""
    found = []
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        try:
            scorer = entry.load()()
        except Exception as error:
            raise HalluError(
                f"The installed scorer {entry.name!r} ({entry.value}) cannot be loaded: {error!r}. "
                "Mend or uninstall its package."
            ) from error
        found.append(_validated(scorer))
    return tuple(found)


def _validated(scorer: Scorer) -> Scorer:
    name, evidence = getattr(scorer, "name", None), getattr(scorer, "evidence", None)
    if isinstance(scorer, type):
        problem = f"is a class. Pass an instance: {scorer.__name__}()"
    elif not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        problem = "needs a `name` of lower-case letters, digits, - and _"
    elif name in _RESERVED:
        problem = f"cannot be named {name!r}, which hallu uses. Choose another name"
    elif not isinstance(getattr(scorer, "version", None), int):
        problem = "needs a `version` that is a whole number"
    elif not isinstance(evidence, tuple | list) or not set(evidence) <= set(_CAN_NEED):
        problem = f"needs `evidence`: a tuple of any of {', '.join(_CAN_NEED)}, or an empty one"
    elif not callable(getattr(scorer, "read", None)):
        problem = "needs a method `read(cases, tools)`"
    else:
        return scorer
    raise HalluError(f"The scorer {getattr(scorer, '__name__', type(scorer).__name__)} {problem}.")
