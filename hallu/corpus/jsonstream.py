"""JSON read piece by piece, so that a file is never in memory whole."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, TextIO

from hallu.corpus import limits
from hallu.corpus.inputs import CHUNK, InputFile
from hallu.corpus.table import Spelt
from hallu.errors import HalluError

_NOT_SPACE = re.compile(r"\S")
# An error this near the end of the text in hand may only mean that more is to come.
_LONGEST_TOKEN = 40


def _number(text: str) -> float:
    if text[-1] != "0":
        return float(text)
    number = Spelt(text)
    number.text = text
    return number


_DECODER = json.JSONDecoder(parse_float=_number, strict=False)


class Cursor:
    """A place in a JSON text that only moves forward."""

    def __init__(self, name: str, stream: TextIO) -> None:
        self._name, self._stream = name, stream
        self._text, self._at, self._dropped = "", 0, 0
        self._line, self._counted, self._line_start = 1, 0, 0

    @classmethod
    @contextmanager
    def over(cls, file: InputFile, offset: int = 0) -> Iterator[Self]:
        with file.text() as stream:
            cursor = cls(file.name, stream)
            while cursor._dropped + len(cursor._text) < offset and cursor._read_on():
                cursor._at = min(len(cursor._text), offset - cursor._dropped)
            yield cursor

    @property
    def offset(self) -> int:
        return self._dropped + self._at

    @property
    def line(self) -> int:
        if breaks := self._text.count("\n", self._counted, self._at):
            self._line += breaks
            self._line_start = self._dropped + self._text.rindex("\n", 0, self._at) + 1
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """Move to the next character that is not a space, and give it. "" at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or self._near_end(error.pos)
                if not (cut and self._read_on()):
                    raise self._fault(error.pos, error.msg) from error
            except (RecursionError, ValueError, ArithmeticError) as error:
                raise HalluError(
                    f"{self._name}, line {self.line}: the value is nested too deeply, or a number "
                    "is too long. Give each row as a flat object of texts."
                ) from error
            else:
                if not (self._near_end(end) and self._read_on()):
                    self._at = end
                    return value

    def entries(self) -> Iterator[None]:
        """Step into an array or object, and stop before each entry for the caller to read it."""
        closing = "]" if self.peek() == "[" else "}"
        self._at += 1
        first = True
        while self.peek() != closing:
            if not first:
                self._pass(",")
            first = False
            yield
        self._at += 1

    def key(self) -> str:
        if self.peek() != '"':
            raise self._fault(self._at, "Expecting a name in double quotes")
        key: str = self.value()
        self._pass(":")
        return key

    def _pass(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._fault(self._at, f"Expecting {mark!r}")
        self._at += 1

    def _near_end(self, position: int) -> bool:
        return len(self._text) - position < _LONGEST_TOKEN

    def _read_on(self) -> bool:
        waiting = len(self._text) - self._at
        limits.require_row_size(self._name, self.line, waiting)
        if more := self._stream.read(max(CHUNK, waiting)):
            self._dropped += self._at
            self._text, self._at, self._counted = self._text[self._at :] + more, 0, 0
        return bool(more)

    def _fault(self, position: int, problem: str) -> HalluError:
        first = self.line
        self._at = position
        # A line that was cut short is only noticed on a later one.
        begun = f" in the value that starts on line {first}" if self.line != first else ""
        return HalluError(
            f"{self._name}, line {self.line}, column {self.offset - self._line_start + 1}: not "
            f"valid JSON{begun} ({problem}). Correct it, or save the file again."
        )
