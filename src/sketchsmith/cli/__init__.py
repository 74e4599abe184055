"""The `sketchsmith` command. Each command is a thin call that imports what it needs only when it runs."""

import io
import os
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from sketchsmith.cli import (
    compare,
    data,
    doctor,
    evaluate,
    export,
    import_model,
    info,
    reproduce,
    serve,
    studio,
    train,
    translate,
)
from sketchsmith.errors import SketchsmithError

app = App(
    name="sketchsmith",
    help="Learn to turn one kind of picture into another, and design rings to cast.",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
)
app.command(train.train)
app.command(translate.translate)
app.command(evaluate.evaluate)
app.command(compare.compare)
app.command(reproduce.reproduce)
app.command(import_model.import_model, name="import")
app.command(export.export)
app.command(info.info)
app.command(data.app)
app.command(doctor.doctor)
app.command(serve.serve)
app.command(studio.studio)
app.command("sketchsmith.cli.ring:app", name="ring", help="Design, check, draw and export rings.")
app.command("sketchsmith.cli.orders:app", name="orders", help="Read the orders placed in the studio.")


def main(arguments: Sequence[str] | None = None) -> int:
    return run_app(app, arguments)


def run_app(commands: App, arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A command returns its own status, or None for success."""
    # Commands give each core its own work, and NumPy's threads would spin beside that.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows, or an ASCII locale, cannot hold every name and ring size.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return commands(arguments, result_action="return_value") or 0
    except (SketchsmithError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
