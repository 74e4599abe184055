"""Options that several ring commands share."""

from typing import Annotated

from cyclopts import Parameter

Force = Annotated[
    bool, Parameter(negative=(), help="Replace an edited or unknown file, or one of another design.")
]
Turn = Annotated[float, Parameter(help="Degrees that the ring is turned about its axis.")]
Tilt = Annotated[float, Parameter(help="Degrees that the camera stands above the table, 0 to 90.")]
Pixels = Annotated[int, Parameter(help="Width and height of the picture, 32 to 2048.")]
