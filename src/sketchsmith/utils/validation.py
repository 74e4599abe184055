"""Checking what users type against a schema, with messages that name the key and suggest the fix."""

import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.files import PathLike, read_text

Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]


def suggest(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them all."""
    choices = list(known)
    nearest = get_close_matches(typed.lower(), choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(choices)}."


class Schema(BaseModel):
    """An immutable record that refuses unknown keys and non-finite numbers."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r:.60}. {suggest(str(key), cls.model_fields)}")
        return values


def validate[Model: BaseModel](schema: type[Model], values: Any, source: str) -> Model:
    """Build `schema` from `values`. `source` names where they came from, for the message."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:5]:
            key = ".".join(str(part) for part in problem["loc"])
            reason = problem["msg"].removeprefix("Value error, ")
            if problem["type"] not in ("value_error", "missing"):
                reason += f", not {problem['input']!r:.60}"
            problems.append(f"{key}: {reason}" if key else reason)
        raise SketchsmithError(f"{source}: {'; '.join(problems)}") from error


def read_toml(path: PathLike) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise SketchsmithError(f"{path} is not valid TOML: {error}") from error


def require_known_version(found: object, newest: int, source: str) -> None:
    """Refuse a stored file that a later sketchsmith wrote."""
    if not isinstance(found, int) or found < 1:
        raise SketchsmithError(f"{source} has no valid format version.")
    if found > newest:
        raise SketchsmithError(
            f"{source} has format version {found}, and this sketchsmith reads up to {newest}. "
            "Upgrade sketchsmith."
        )
