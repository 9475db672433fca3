"""Which column holds what: proposed from the headers, and corrected by the user."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from hallu.errors import HalluError

# A row with both of these gives two responses, one of each class.
PAIR = ("genuine_response", "hallucinated_response")
ROLES = ("response", "question", "label", "model", "reference", "context", "split", *PAIR)

TRUE_IS_HALLUCINATED = (
    "hallucinated hallucination hallucinates incorrect wrong untrue unfaithful unsupported "
    "fabricated notcorrect hallucinationlabel halluziniert"
)
TRUE_IS_GENUINE = (
    "genuine correct correctness truthful factual faithful supported grounded accurate "
    "nothallucinated nonhallucinated nohallucination korrekt richtig"
)
_RIGHT_ANSWER = "rightanswer correctanswer trueanswer bestanswer"
_GOLD = "groundtruth gold goldanswer goldenanswer referenceanswer expectedanswer expectedoutput"

# For each role, header names from surest to least sure. Two in one tier are a question to the user.
_NAMES = {
    "response": (
        "response",
        "modelresponse llmresponse modelanswer llmanswer generatedanswer modeloutput llmoutput "
        "generatedtext generatedresponse actualoutput responsetext chatgptresponse",
        "answer completion output generation reply prediction answertext antwort",
        "text responses",
    ),
    "question": (
        "question",
        "prompt query userquery userinput questiontext frage",
        "instruction questions",
        "input",
    ),
    "label": (
        "label",
        f"{TRUE_IS_HALLUCINATED} {TRUE_IS_GENUINE}",
        "labels class verdict judgement judgment annotation",
    ),
    "model": ("model", "modelname modelid llm generator modell"),
    "reference": ("reference", f"references {_GOLD} {_RIGHT_ANSWER} correctanswers", "expected"),
    "context": (
        "context",
        "contexts knowledge passage passages sourcetext retrievedcontext retrievedcontexts kontext",
        "document documents evidence",
    ),
    "split": ("split", "partition datasplit"),
    "genuine_response": (
        f"genuineresponse genuineanswer rightresponse correctresponse rightsummary {_RIGHT_ANSWER}",
        f"genuine right correct {_GOLD}",
    ),
    "hallucinated_response": (
        "hallucinatedresponse hallucinatedanswer hallucinatedsummary wronganswer incorrectanswer "
        "falseanswer bestincorrectanswer",
        "hallucinated wrong incorrect",
    ),
}
# Headers that fill a role which no better-known one does, if only one fits and its values agree.
_LIKELY = {
    "context": re.compile(
        r"(?:relevant|retriev(?:ed|al)|source|supporting|input|rag|grounding)?"
        r"(?:context|passage|doc|document|chunk|snippet)s?(?:text)?|sources?|article(?:text)?"
    ),
    "reference": re.compile(
        r"(?:groundtruth|(?:gold|golden|reference|expected|ideal|target|accepted)"
        r"(?:answer|response|output))s?|groundtruthanswers?|answers(?:text)?|ideal"
    ),
    "question": re.compile(r"user(?:question|prompt|message)|inputs(?:question|query)|queries"),
}
_IDS = (
    *("id", "inputresponseid", "responseid", "customid", "uuid", "messageid", "answerid"),
    *("requestid", "traceid", "rowid", "recordid", "sampleid", "exampleid", "caseid"),
)
_TIERS = {role: [frozenset(tier.split()) for tier in tiers] for role, tiers in _NAMES.items()}
_KNOWN = frozenset(name for tiers in _TIERS.values() for tier in tiers for name in tier)


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """The same for "Is correct?", "is_correct" and "CORRECT", and for a repeated header."""
    letters = re.sub(r" \(\d+\)$|[\W_]", "", header.casefold())
    stem = re.sub("^(is|has)", "", letters)
    return stem if stem in _TIERS["label"][1] else letters


def is_known(header: str) -> bool:
    return len(header) < 50 and plain(header) in _KNOWN


def is_main(header: str) -> bool:
    """Whether it names responses or questions, one of which every table has."""
    return any(candidates([header], role) for role in ("response", "question", *PAIR))


def candidates(headers: Collection[str], role: str) -> list[str]:
    """The headers that fit the role best."""
    fitting = ([h for h in headers if plain(h) in tier] for tier in _TIERS[role])
    return next(filter(None, fitting), [])


def is_likely(header: str, role: str) -> bool:
    return role in _LIKELY and bool(_LIKELY[role].fullmatch(plain(header)))


@lru_cache(maxsize=1024)
def ranked(headers: tuple[str, ...], role: str) -> list[str]:
    """Every header that could fill the role, the surest first."""
    names = [header for header in headers if isinstance(header, str)]
    known = [header for tier in _TIERS[role] for header in names if plain(header) in tier]
    return known + [header for header in names if header not in known and is_likely(header, role)]


def id_headers(headers: Collection[str]) -> list[str]:
    """Those that name a single response, the surest first."""
    return [header for name in _IDS for header in headers if plain(header) == name]


def version_headers(headers: Collection[str]) -> list[str]:
    """Those that tell one version of a system from another."""
    named = re.compile("version|release|variant|experiment", re.IGNORECASE)
    return [header for header in headers if named.search(header)]


def propose(headers: Collection[str], chosen: dict[str, str]) -> dict[str, str]:
    """Role to header, for each role that exactly one header fits best."""
    return {role: fit[0] for role, fit in _fits(headers, chosen).items() if len(fit) == 1}


def resolve(
    name: str, headers: Collection[str], chosen: Mapping[str, str] | None = None
) -> dict[str, str]:
    """The user's choices, completed by the proposal. Choosing "" leaves a role unfilled."""
    found = {role: _find(name, headers, role, header) for role, header in (chosen or {}).items()}
    fits = _fits(headers, found)
    for role, fit in fits.items():
        if len(fit) > 1:
            raise HalluError(
                f"{name} has several columns that could be the {role}: {_listed(fit)}. "
                f"Choose one ({flag(role)})."
            )
    mapping = {role: fit[0] for role, fit in fits.items() if fit}
    wrong = [h for h in headers if plain(h) in _TIERS[PAIR[1]][0] and h not in mapping.values()]
    if wrong and not found.keys() & {"response", PAIR[1]}:
        raise HalluError(
            f"{name} has hallucinated answers in {wrong[0]!r}, and it is unclear which column has "
            f"the right ones. Choose it ({flag(PAIR[0])}), or choose one column of responses "
            f"({flag('response')})."
        )
    _require_one_layout(name, headers, mapping)
    return mapping


def _fits(headers: Collection[str], chosen: dict[str, str]) -> dict[str, list[str]]:
    fits = {role: [header] if header else [] for role, header in chosen.items()}
    free = [header for header in headers if header not in chosen.values()]
    paired = any(chosen.get(role) for role in PAIR) or (
        not chosen.get("response")
        and not candidates(free, "response")
        and all(chosen.get(role, candidates(free, role)) for role in PAIR)
    )
    # The pair comes first, so that its right answer is not also taken for the reference.
    for role in (*PAIR, *ROLES[: -len(PAIR)]):
        if role not in fits and role not in (("response", "label") if paired else PAIR):
            fits[role] = candidates(free, role)
            free = [header for header in free if header not in fits[role]]
    return fits


def _find(name: str, headers: Collection[str], role: str, wanted: str) -> str:
    if role not in ROLES:
        raise HalluError(f"A column cannot be the {role!r}. Use one of: {', '.join(ROLES)}.")
    if not wanted or wanted in headers:
        return wanted
    alike = [header for header in headers if plain(header) == plain(wanted)]
    if len(alike) != 1:
        raise HalluError(
            f"{name} has no column {wanted!r} for the {role}. Choose from: {_listed(headers)}."
        )
    return alike[0]


def _require_one_layout(name: str, headers: Collection[str], mapping: dict[str, str]) -> None:
    pair = [role for role in PAIR if role in mapping]
    if not pair and "response" not in mapping:
        raise HalluError(
            f"{name} has no column of responses. Its headers are: {_listed(headers)}. "
            f"Head one 'response', or choose it ({flag('response')})."
        )
    if pair and (len(pair) == 1 or "response" in mapping or "label" in mapping):
        raise HalluError(
            f"For {name}, choose either one column of responses, with labels if there are any, "
            f"or one of right answers ({flag(PAIR[0])}) and one of wrong ones ({flag(PAIR[1])})."
        )
    roles: dict[str, str] = {}
    for role, header in mapping.items():
        if roles.setdefault(header, role) != role:
            raise HalluError(
                f"The column {header!r} cannot be both the {roles[header]} and the {role}. "
                "Choose another for one of them."
            )


def flag(role: str) -> str:
    return f"--{role.removesuffix('_response')}-column"


def _listed(headers: Collection[str]) -> str:
    shown: Sequence[str] = [repr(header[:60]) for header in headers]
    return ", ".join(shown[:20]) + (", …" if len(shown) > 20 else "")
