"""A formatted text as the lines that a reader sees: no Markdown, no reasoning, no citation marks.

A table's row and a record's fields come with their keys, so that each line can be read alone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from hallu.corpus.literals import parsed
from hallu.detection.claims.records import record_lines
from hallu.detection.claims.traced import Traced
from hallu.reasoning import THOUGHTS

Kind = Literal["prose", "heading", "item", "row", "code"]

_SOURCES = r"(?:sources?|passages?|doc(?:ument)?s?|refs?|references?|context|chunks?|citations?)"
_NUMBERS = r"\d{1,3}(?:\s?(?:[,;&–-]|and|, and)\s?\d{1,3}){0,9}"
_CITATION = re.compile(
    r"(?i) ?\(\s?\[[^\]\n]{1,200}\]\([^)\s]{1,500}\)\s?\)"
    rf"| ?(?<![a-z_]{{2}}(?=\[\d+\]\s?[=.]\s?[a-z]))\[\[?\^?{_NUMBERS}\^?\]\]?"
    r"(?:\([^)\s]{1,500}\))?"
    r"| ?【[^】\n]{0,60}†[^】\n]{0,100}】"
    rf"| ?[(\[](?:see |from |per |according to |as \w+ in )?{_SOURCES}"
    r"(?: ?:[^)\]\n]{1,200}|[ _#-]{0,2}\d[^)\]\n]{0,40})[)\]]"
    r"| ?[(\[](?:see )?(?:pp?\. ?\d[\d, –-]{0,20}|[\w -]{1,60}\.(?:pdf|docx?|md|txt|html?)\b"
    r"[^)\]\n]{0,40})[)\]]"
    r"|<sup>[^<]{0,20}</sup>"
)
_MARKUP = re.compile(
    r"!?\[(?=[^\]\n]{0,200}\]\()|\]\([^)\s]{0,500}(?: \"[^\"]{0,200}\")?\)"
    r"|\*{2,3}|(?<!\w)__|__(?!\w)|~~|`+|(?<![\w*])[*_](?=\w)|(?<=[\w.,!?)])[*_](?![\w*])"
    r"|\\(?=[^\w\s])|[\u200b\ufeff\ufe0f]"
    r"|(?i:</?(?:b|i|u|em|strong|code|span|a|mark|answer|response|output)(?: [^<>]{0,300})?>)"
)
_BOLD_OR_CODE = re.compile(r"(?<!\w)\*\*(?=\S)|(?<=\S)\*\*(?!\w)|`")
_BREAK = re.compile(r"(?i)</?(?:br|p|li|ul|ol|div|h\d)(?: [^<>]{0,300}| ?/)?>")
# The parser would drop what lies deeper than its limit.
_DEEP_NESTING = re.compile(r"(?m)^(?:[ \t]*+(?:>|[-*+] |\d\d?[.)] )){12,}")
_NUMBERED = re.compile(r"(?m)^[ \t>]*+(?:[-*+] )?([0-9]{1,9})([.)])(?=\s|$)(.*)")
_FOOTNOTE = re.compile(r"(?m)^\[\^?\d+\]: .*")
_BULLET = re.compile(r"(?i)^(?:[•◦▪‣·–—✅✔✓➡→👉]\ufe0f?\s*|(?:step \d\d?[:.]|\(?\d\d?\))\s+)")
_BOLD_LINE = re.compile(r"(\*\*|__)(?:(?!\1).)+(?<![.!])\1:?")
# The header of a table whose first column holds the keys.
_ANY_VALUE = re.compile(r"(?i)values?|details?|description|answer|info(?:rmation)?|data|")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")


@dataclass(frozen=True)
class Line:
    """`under` names the record or field that a row belongs to."""

    kind: Kind
    text: Traced
    under: str = ""


def without_reasoning(text: Traced) -> Traced:
    return text.sub(THOUGHTS, "\n")


def without_markup(text: str) -> str:
    """For quoting a stretch of a response, which may begin or end inside its bold or code."""
    return _BOLD_OR_CODE.sub("", text)


def visible_lines(text: Traced) -> list[Line]:
    return list(_record(text) or _markdown(text))


@cache
def _parser() -> MarkdownIt:
    # Indented text is far more often an indented list or passage than it is code.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 200}).enable("table")
    return parser.disable(["code", "reference", "lheading", "inline"])


def _record(text: Traced) -> list[Line]:
    """JSON as rows. Each value is traced to its next occurrence in the text."""
    value = parsed(text.text)
    if not isinstance(value, dict | list):
        return []
    position = 0

    def traced(shown: str, spelled: str) -> Traced:
        nonlocal position
        found = re.compile(rf"(?i)(?<!\w){re.escape(spelled)}(?!\w|[\"']\s?:)").search(
            text.text, position
        )
        if not found:
            return Traced.standing_for(shown, text[position : position + len(spelled)].place)
        position = found.end()
        original = text[found.start() : found.end()]
        return original if shown == original.text else Traced.standing_for(shown, original.place)

    return [Line("row", row, under) for under, row in record_lines(value, traced)]


def _markdown(text: Traced) -> Iterator[Line]:
    text = _without_false_lists(text.sub(_BREAK, "\n").sub(_DEEP_NESTING, "").sub(_FOOTNOTE, ""))
    lines = [text[match.start() : match.end()] for match in _LINE.finditer(text.text)]
    tokens = iter(_parser().parse(text.text))
    kind: Kind = "prose"
    depth = 0
    for token in tokens:
        own = lines[slice(*token.map)] if token.map else []
        if token.type == "table_open":
            yield from _table(tokens, lines)
        elif token.type == "fence":
            yield from _code(own[1 : 1 + len(token.content.splitlines())])
        elif token.type == "inline":
            yield from _paragraph(kind, own, token.content)
        elif token.type.startswith("list_item"):
            depth += token.nesting
        kind = "heading" if token.type == "heading_open" else "item" if depth else "prose"


def _without_false_lists(text: Traced) -> Traced:
    """To Markdown, "1901." begins a list. Here a number does so only if it counts on from 1."""
    counted, edits = {0}, []
    for match in _NUMBERED.finditer(text.text):
        if int(match[1]) - 1 in counted and match[3].strip():
            counted.add(int(match[1]))
        elif int(match[1]) not in counted or not match[3].strip():
            edits.append((*match.span(2), f"\\{match[2]}"))
    return text.replaced(edits)


def _paragraph(kind: Kind, lines: list[Traced], content: str) -> Iterator[Line]:
    """Each line stands alone, unless it carries on a sentence that was wrapped."""
    groups: list[list[Traced]] = []
    for line, part in zip(lines, content.split("\n"), strict=False):
        found = _located(line, part.strip())
        before = groups[-1][-1].text if groups else ""
        wrapped = found.text[:1].islower() and ":" not in found.text[:30]
        if len(before) > 40 and before[-1] not in ".!?:" and (wrapped or before[-1] == ","):
            groups[-1].append(found)
        else:
            groups.append([found])
    for whole in (Traced.joined(" ", group) for group in groups):
        own_kind: Kind = "item" if _BULLET.match(whole.text) else kind
        if own_kind == "prose" and _BOLD_LINE.fullmatch(whole.text):
            own_kind = "heading"
        if record := _record(whole) if whole.text.startswith("{") else []:
            yield from record
        elif (plain := _plain(whole).sub(_BULLET, "")).has_words:
            yield Line(own_kind, plain)


def _table(tokens: Iterator[Token], lines: list[Traced]) -> Iterator[Line]:
    rows: list[list[Traced]] = []
    rest = Traced()
    for token in tokens:
        if token.type == "table_close":
            break
        if token.type == "tr_open" and token.map:
            rows.append([])
            rest = lines[token.map[0]]
        elif token.type == "inline":
            rows[-1].append(_plain(_located(rest, token.content)))
            rest = rest[max(rest.text.find(token.content), 0) + len(token.content) :]
    header, *body = rows
    if len(header) == 2 and _ANY_VALUE.fullmatch(header[1].text):
        yield from (Line("row", Traced.joined(": ", row)) for row in body)
        return
    for row in body or [header]:
        cells = [
            Traced.joined(": ", [Traced.standing_for(key.text), cell] if key.text else [cell])
            for key, cell in zip(header, row, strict=True)
            if cell.text
        ]
        if (joined := Traced.joined("; ", cells)).has_words:
            yield Line("row", joined)


def _code(lines: list[Traced]) -> list[Line]:
    code = [Line("code", line.strip()) for line in lines if line.has_words]
    return _record(Traced.joined("", lines)) or code


def _located(line: Traced, part: str) -> Traced:
    start = line.text.find(part)
    # The parser changes a few characters, such as an escaped bar in a table's cell.
    return line[start : start + len(part)] if start >= 0 else Traced.standing_for(part, line.place)


def _plain(text: Traced) -> Traced:
    return text.sub(_CITATION, "").sub(_MARKUP, "").strip()
