"""The app that `serve` runs."""

from pathlib import Path

from fastapi import FastAPI

from sketchsmith.inference.model_file import opposite, path_in_run
from sketchsmith.inference.translator import Translator, load
from sketchsmith.server.translate_routes import Direction, Uploads, translate_routes
from sketchsmith.server.web_app import web_app
from sketchsmith.server.work_queue import CORES_A_PICTURE
from sketchsmith.utils.files import PathLike


def model_app(model: PathLike) -> FastAPI:
    path = Path(model)
    forward = load(path, threads=CORES_A_PICTURE)
    reversible = path_in_run(path, opposite(forward.info.direction)).is_file()
    # A file's name need not be valid Unicode, and a page must be.
    title = path.resolve().name.encode(errors="replace").decode()
    app = web_app(__package__, "model", lambda: title, "Send a picture, and get it back translated.")
    backward = _direction(load(path, reverse=True, threads=CORES_A_PICTURE)) if reversible else None
    app.include_router(translate_routes(Uploads(), _direction(forward), backward))
    return app


def _direction(translator: Translator) -> Direction:
    return Direction(
        translator.info.direction.replace("to", " to "),
        translator.conditions,
        lambda picture, conditions, scale: translator.translate(picture, conditions, scale=scale),
        translator.info.input,
        translator.info.output,
        translator.info.magnification,
        translator.info.fit == "none",
    )
