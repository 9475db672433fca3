"""A request's body as cases, and checks as a reply's."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from hallu import progress
from hallu.corpus import columns
from hallu.corpus.checking import beside_names
from hallu.detection.cases import typed_case
from hallu.detection.protocol import Case
from hallu.detection.result import Check
from hallu.errors import HalluError

_RESULT_KEYS = [field.name for field in fields(Check)]


class Item(BaseModel):
    """One response to check. Other keys, such as an id, come back beside the result."""

    model_config = ConfigDict(extra="allow")

    response: str
    question: str | None = None
    reference: str | list[str] | None = Field(None, description="A right answer, or several.")
    context: str | list[Any] | dict[str, Any] | None = Field(
        None, description="The source: a text, a list of passages or a record."
    )
    samples: list[str] | None = Field(None, description="Other responses to the same question.")


@dataclass(frozen=True)
class Asked:
    case: Case
    own: dict[str, Any]
    warnings: list[str]

    @classmethod
    def of(cls, given: object) -> Self:
        if not isinstance(given, dict):
            raise HalluError('Send an object such as {"response": "…", "context": "…"}.')
        try:
            item = Item.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            raise HalluError(f"{first['loc'][0]!r} is wrong: {first['msg'].lower()}.") from error
        own = item.model_extra or {}
        warnings = [
            f"{key!r} is not used, but looks like a {role}. Send it as {role!r}."
            for role in ("question", "reference", "context")
            if not getattr(item, role)
            for key in columns.candidates(own, role)
        ]
        reference = (
            "; ".join(item.reference) if isinstance(item.reference, list) else item.reference
        )
        with progress.listen(on_warning=warnings.append):
            case = typed_case(
                item.response, item.question, reference, item.context, item.samples or ()
            )
        return cls(case, own, warnings)

    def reply(self, check: Check) -> dict[str, Any]:
        reason = " ".join([check.reason, *self.warnings])
        result = asdict(replace(check, reason=reason, warnings=check.warnings + self.warnings))
        return result | dict(
            zip(beside_names(self.own, _RESULT_KEYS), self.own.values(), strict=True)
        )


def decoded(body: bytes) -> Any:
    try:
        return from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise HalluError(f"The body is not JSON in UTF-8: {error}.") from error


def asked_in(items: list[object]) -> list[Asked]:
    asked = []
    for place, item in enumerate(items):
        try:
            asked.append(Asked.of(item))
        except HalluError as error:
            raise HalluError(f"Item {place}, counted from 0: {error}") from error
    return asked
