"""Keyword options that are declared once, in a TypedDict, for a function and for its command."""

import functools
import inspect
from annotationlib import Format, get_annotations
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict, get_args, get_type_hints


@dataclass(frozen=True)
class Option:
    """The second half of an option's `Annotated[type, Option(...)]`."""

    help: str
    config_key: str = ""
    """The dotted key of a recipe that it sets, if any."""
    default: Any = None
    command_type: Any = None
    """The type that the command parses, where Python takes more forms than one can type."""


class QuietOption(TypedDict, total=False):
    quiet: Annotated[bool, Option("Show no progress.", default=False)]


class ForceOption(TypedDict, total=False):
    force: Annotated[
        bool, Option("Replace files that sketchsmith did not write, or that were edited.", default=False)
    ]


def declared(options: type) -> dict[str, tuple[Any, Option]]:
    """Each option's type and declaration."""
    return {name: get_args(hint) for name, hint in get_type_hints(options, include_extras=True).items()}


def with_keywords[**Parameters, Result](
    annotations: dict[str, Any], defaults: dict[str, Any]
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Spell a function's `**options` out in its signature. It is then given all of them, and no other."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        # Some annotations name types that are too slow to import here.
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        *own, _ = signature.parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=defaults[name], annotation=hint)
            for name, hint in annotations.items()
        ]
        signature = signature.replace(parameters=[*own, *added])

        @functools.wraps(function)
        def spelled_out(*arguments: Any, **keywords: Any) -> Result:
            signature.bind(*arguments, **keywords)
            return function(*arguments, **defaults | keywords)

        spelled_out.__signature__ = signature  # type: ignore[attr-defined]
        spelled_out.__annotations__ = get_annotations(function, format=Format.FORWARDREF) | annotations
        return spelled_out

    return decorate


def takes[**Parameters, Result](
    options: type,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """For a function that ends in `**options: Unpack[options]`."""
    found = declared(options)
    return with_keywords(
        {name: hint for name, (hint, _) in found.items()},
        {name: option.default for name, (_, option) in found.items()},
    )
