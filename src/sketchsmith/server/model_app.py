"""The app that `serve` runs."""

from pathlib import Path

from fastapi import FastAPI

from sketchsmith.inference.model_file import find_models, local_path
from sketchsmith.inference.training_record import TrainingRecord
from sketchsmith.inference.translator import load
from sketchsmith.server.page_files import title_of
from sketchsmith.server.translate_routes import LIMITS, Direction, Limits, Uploads, translate_routes
from sketchsmith.server.web_app import web_app
from sketchsmith.utils.files import PathLike


def model_app(model: PathLike, limits: Limits = LIMITS) -> FastAPI:
    path = local_path(model)
    directions = [load_direction(file) for file in find_models(path)]
    title = title_of(path)
    app = web_app(__package__, "model", lambda: title, "Send a picture, and get it back translated.")
    app.include_router(translate_routes(Uploads(limits), *directions))
    return app


def load_direction(file: Path) -> Direction:
    translator = load(file)
    return Direction.of(translator, TrainingRecord.from_metadata(translator.session.metadata, file))
