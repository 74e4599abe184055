"""The `sketchsmith` command. Each command is a thin call that imports what it needs only when it runs."""

import sys
from collections.abc import Sequence

from cyclopts import App

from sketchsmith.errors import SketchsmithError

app = App(name="sketchsmith", help="Learn to turn one kind of picture into another, and design rings to cast.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A command returns its own status, or None for success."""
    try:
        return app(arguments, result_action="return_value") or 0
    except (SketchsmithError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
