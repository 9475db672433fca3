"""What each column of a table is used as, judged by its header and a sample of its values."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from statistics import median
from typing import Any

from hallu import progress
from hallu.corpus import columns, contexts, labels
from hallu.corpus.columns import PAIR
from hallu.corpus.layout import Layout
from hallu.corpus.literals import unquoted
from hallu.corpus.references import matches_reference
from hallu.corpus.table import Table, as_text, is_blank
from hallu.errors import HalluError
from hallu.phrases import listed

SAMPLE_SIZE = 50
_SAMPLED_CHARACTERS = 5_000
_TEXT_ROLES = ("response", "question", "reference", "context", *PAIR)

# Headers that are worth pointing out if they go unused.
_HINTS = {
    "context": re.compile(
        "context|passage|doc|chunk|snippet|source|article|evidence|knowledge|retriev|background"
        "|excerpt|transcript|facts|citation"
    ),
    "reference": re.compile("truth|gold|expected|reference|target|ideal|solution|answers?$|^gt$"),
}
_REMARK = re.compile("comment|note|reason|explan|rationale|prompt|summary")
_ABOUT_A_VALUE = re.compile(r"(?:ids?|score|count|url|type|precision|recall|tools|tokens|model)$")


@dataclass(frozen=True)
class Roles:
    """
    Attributes:
        headers: Role to header.
        quoted: Headers whose texts were saved as JSON strings, quotes and escapes included.
    """

    headers: dict[str, str]
    quoted: frozenset[str]


class Survey:
    """Every header of a table, with the first of its values that are not blank."""

    def __init__(self, name: str, layout: Layout, parts: Iterable[Table]) -> None:
        self.name, self.layout, self.rows = name, layout, 0
        self.log: str | None = None
        self.top_headers: dict[str, None] = {}
        self.samples: dict[str, list[Any]] = {}
        for part in parts:
            self.log = part.log
            self.rows += len(part.row_numbers)
            self.top_headers |= dict.fromkeys(part.columns)
            for header, cells in opened(part, layout).columns.items():
                sample = self.samples.setdefault(header, [])
                filled = (cell for cell in cells if not is_blank(cell))
                sample.extend(islice(filled, SAMPLE_SIZE - len(sample)))

    def proposal(self) -> dict[str, str]:
        """The roles that are not in doubt, for the user to correct."""
        settled = self._settled_by_log()
        return self._completed(columns.propose(self.samples, settled), settled)

    def has_candidates(self, role: str) -> bool:
        return bool(columns.candidates(self.samples, role))

    def roles(self, unread: Iterable[str] = ()) -> Roles:
        """Settle each column's role, and tell the user. The `unread` roles are left unfilled."""
        if not self.rows:
            raise HalluError(
                f"{self.name} has no rows of data. It needs a header, and a row for each response."
            )
        chosen = {**self._settled_by_log(), **self.layout.columns}
        unread = list(unread)
        chosen |= {role: "" for role in unread if role not in self.layout.columns}
        found = self._completed(columns.resolve(self.name, self.samples, chosen), chosen)
        headers = {role: header for role, header in found.items() if role not in unread}
        self._tell(headers)
        self._point_out_unused(found)
        return Roles(headers, self._quoted(headers))

    def _settled_by_log(self) -> dict[str, str]:
        """A log's other fields are whatever its tool wrote, so their names prove little."""
        if not self.log:
            return {}
        settled = {role: role for role in columns.ROLES if role in self.samples}
        settled = {"model": "", "split": ""} | settled
        if "label" not in settled:
            sample = Table(self.name, self.samples, ())
            fitting = columns.candidates(self.samples, "label")
            if len(fitting) != 1 or labels.unknown_values(sample, fitting[0]):
                settled["label"] = ""
        return {role: h for role, h in settled.items() if h not in self.layout.headers}

    def _completed(self, found: dict[str, str], chosen: Mapping[str, str]) -> dict[str, str]:
        found = dict(found)
        for role in ("question", "reference", "context"):
            if role in chosen or self.samples.get(found.get(role, "")):
                continue
            fitting = [
                header
                for header in self._unused(found)
                if columns.is_likely(header, role)
                and (role != "context" or self._words(header) >= 4)
            ]
            if len(fitting) == 1:
                found[role] = fitting[0]
        if "reference" not in chosen and self._gives_away_labels(found):
            del found["reference"]
        return found

    def _gives_away_labels(self, found: Mapping[str, str]) -> bool:
        """Whether the reference holds the very answer that is stored as genuine."""
        if not (PAIR[0] in found and "reference" in found):
            return False
        references = "\n".join(self._texts(found["reference"]))
        answers = self._texts(found[PAIR[0]])
        held = sum(
            answer in references or matches_reference(references, answer) for answer in answers
        )
        return 2 * held >= len(answers) > 0

    def _tell(self, headers: Mapping[str, str]) -> None:
        uses = [
            f"{header!r} as the {role.replace('_', ' ')}" + " (empty)" * (not self.samples[header])
            for role in columns.ROLES
            if (header := headers.get(role)) and not (self.log and header == role)
        ]
        if uses:
            progress.note(f"Using {listed(uses)}.")

    def _point_out_unused(self, found: Mapping[str, str]) -> None:
        if self._gives_away_labels(found):
            progress.warn(
                f"The reference, {found['reference']!r}, holds the genuine answers word for word. "
                "A detector that reads it will seem better than it is."
            )
        for header in self._unused(found):
            role = self._looks_like(header, found)
            # A role that the user chose or left out is not in doubt.
            if role is None or role in self.layout.columns:
                continue
            if role == "reference" and PAIR[0] in found:
                if self._gives_away_labels({**found, role: header}):
                    progress.warn(
                        f"{header!r} is not used as the reference, because it holds the genuine "
                        "answers word for word and would give their labels away."
                    )
            elif role != "reference" or role not in found:
                instead = f" in place of {found[role]!r}" if role in found else ""
                progress.warn(
                    f"{header!r} is not used, but looks like a {role}. You can choose it as the "
                    f"{role}{instead} ({columns.flag(role)} {header!r})."
                )

    def _looks_like(self, header: str, found: Mapping[str, str]) -> str | None:
        name = columns.plain(header.rpartition(".")[2])
        texts = self._texts(header)
        if _ABOUT_A_VALUE.search(name) or labels.could_be_labels(
            Table("", self.samples, ()), header
        ):
            return None
        if _HINTS["context"].search(columns.plain(header)) and self._words(header) >= 4:
            return "context"
        if _HINTS["reference"].search(name) and not re.search("incorrect|wrong|false", name):
            return "reference"
        if _REMARK.search(name):
            return None
        asked = self._texts(found.get("question", ""))
        if _are_questions(texts) and len(set(asked)) <= 1 and not _are_questions(asked):
            return "question"
        if "context" not in found and not self.log and self._words(header) >= 20:
            return "context"
        return None

    def _quoted(self, headers: Mapping[str, str]) -> frozenset[str]:
        texts = {h: self._texts(h) for role, h in headers.items() if role in _TEXT_ROLES}
        quoted = [h for h in texts if texts[h] and all(t != unquoted(t) for t in self.samples[h])]
        # A response may really be a quotation. Escapes or many of a kind show that it is not.
        values = [text for header in quoted for text in texts[header]]
        if len(quoted) < 2 and len(values) < 5 and not any("\\" in text for text in values):
            return frozenset()
        progress.note(
            f"The texts in {listed([repr(h) for h in quoted])} were saved as JSON strings. "
            "They are read without their outer quotes and escapes."
        )
        return frozenset(quoted)

    def _unused(self, found: Mapping[str, str]) -> list[str]:
        return [h for h, sample in self.samples.items() if sample and h not in found.values()]

    def _texts(self, header: str) -> list[str]:
        return [
            as_text(cell)[:_SAMPLED_CHARACTERS].strip() for cell in self.samples.get(header, ())
        ]

    def _words(self, header: str) -> float:
        """Of a typical passage. Addresses, file names and tags have few."""
        passages = [p[:500] for cell in self.samples[header] for p in contexts.passages_of(cell)]
        # Chinese and Japanese put no spaces between words.
        counts = [len(re.findall(r"[\u3040-\u9fff]{2}|[^\s\u3040-\u9fff]+", p)) for p in passages]
        return median(counts or [0])


def opened(table: Table, layout: Layout) -> Table:
    """Nested objects spread into columns, except those that may be a context."""
    parents = {header.partition(".")[0] for header in layout.headers if "." in header}
    whole = [
        header
        for header in table.columns
        if header not in parents and (columns.ranked((header,), "context") or header == "logprobs")
    ]
    return table.flattened({*whole, layout.columns.get("context", "")})


def _are_questions(texts: list[str]) -> bool:
    return 2 * sum(text.endswith(("?", "？")) for text in texts) > len(texts)
