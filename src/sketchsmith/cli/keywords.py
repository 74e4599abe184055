"""Giving a command the options that its Python function declares."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sketchsmith.utils.keywords import declared, with_keywords


def with_options[**Parameters, Result](
    options: type,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    found = declared(options)
    return with_keywords(
        {
            name: Annotated[one.command_type or hint, Parameter(help=one.help)]
            for name, (hint, one) in found.items()
        },
        {name: one.default for name, (_, one) in found.items()},
    )


def data_folders(data: Path, data_b: Path | None) -> list[Path]:
    return [data, data_b] if data_b else [data]
