"""The `sketchsmith ring` commands."""

from collections.abc import Callable

from cyclopts import App

from sketchsmith.cli.ring import casting, check, dataset, design, fit, render, sketch

app = App(name="ring", help="Design a ring, see it, check it and send it to be cast.")

_COMMANDS: tuple[Callable[..., object], ...] = (
    design.new,
    fit.fit,
    design.edit,
    design.vary,
    check.check,
    casting.export,
    sketch.sketch,
    render.render,
    casting.pack,
    dataset.dataset,
)
for position, command in enumerate(_COMMANDS):
    app.command(command, sort_key=position)
