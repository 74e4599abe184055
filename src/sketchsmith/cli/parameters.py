"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sketchsmith.errors import SketchsmithError

ShopFile = Annotated[
    Path | None,
    Parameter(env_var="SKETCHSMITH_SHOP", help="TOML file of the shop's metals, rates and limits."),
]
Force = Annotated[
    bool, Parameter(help="Replace a file that sketchsmith did not write, or that was edited since.")
]
Port = Annotated[int, Parameter(help="The port to listen on, or 0 for any free one.")]
Host = Annotated[str, Parameter(help="The address to listen on. 0.0.0.0 lets in others, with no login.")]
AllowHost = Annotated[
    list[str] | None,
    Parameter(help="A further name to answer to, as behind a proxy. Repeat it for each one."),
]
Conditions = Annotated[
    list[str] | None, Parameter(name="--set", help="A condition, as NAME=VALUE. Repeat it for each one.")
]


def parse_conditions(settings: list[str] | None) -> dict[str, str]:
    values = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise SketchsmithError(f"--set takes NAME=VALUE, not '{setting}'.")
        values[name.strip()] = value.strip()
    return values
