"""What the user says about a file, where hallu should not work it out for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Meaning = Literal["hallucinated", "genuine"]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """
    Attributes:
        columns: Role to header, such as `{"response": "Model output"}`. "" leaves a role unfilled.
        header_row: Its number, as a spreadsheet shows it. 0 for a file without a header.
        sheet: The sheet of a workbook.
        label_means: The class that 1, true and yes stand for.
        label_values: Label to "hallucinated", "genuine" or "unlabelled".
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    header_row: int | None = None
    sheet: str | None = None
    label_means: Meaning | None = None
    label_values: Mapping[str, str] = field(default_factory=dict)

    @property
    def headers(self) -> list[str]:
        return [header for header in self.columns.values() if header]


AUTOMATIC = Layout()
