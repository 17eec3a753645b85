"""Checked values, and plain words for what is wrong with one that came from outside."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from covfuse.errors import InputError

V = TypeVar("V", bound="Value")

_FIELDS = {
    "name": "The name",
    "readers": "A reader's name",
    "mode": "The mode",
    "corads": "CO-RADS",
    "score": "The likelihood",
    "rsna": "The RSNA category",
    "lobes": "A lobe's grade",
    "map_usefulness": "A map's rating",
    "mark": "The mark",
    "note": "The note",
    "diagnosis": "The diagnosis",
    "correction": "The reason",
    "flag": "The reason",
    "box": "The box",
    "positive_from": "The cut-off",
}
_PROBLEMS = {
    "missing": "is missing",
    "string_too_short": "is empty",
    "string_too_long": "is too long. Keep it to {max_length:,} characters",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:g}",
    "value_error": "{error}",
}
_GARBLED = "The request is not one that this version of covfuse takes. Reload the page."


class Invalid(InputError):
    def __init__(self, problem: Mapping[str, Any]) -> None:
        field = next((_FIELDS[part] for part in problem["loc"] if part in _FIELDS), None)
        what = _PROBLEMS.get(problem["type"], "is not valid").format(**problem.get("ctx", {}))
        super().__init__(f"{field} {what}." if field else _GARBLED)
        self.location = ".".join(map(str, problem["loc"]))[:100] or "JSON"
        """For files, where no person typed the value."""


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls: type[V], text: str | bytes) -> V:
        """Read JSON from outside, or raise `Invalid` for the first bad field."""
        try:
            return cls.model_validate_json(text, strict=True)
        except ValidationError as error:
            raise Invalid(error.errors()[0]) from error
