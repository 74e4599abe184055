"""`export --web`: the drawing page of `serve` as static files, with the model run by the browser."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sketchsmith.deploy.options import ExportOptions
from sketchsmith.deploy.standalone import Standalone, page_channels
from sketchsmith.deploy.web_runtime import runtime_files
from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.conditions import Condition, ConditionValues
from sketchsmith.inference.model_file import ModelInfo, find_model, find_models, local_path
from sketchsmith.inference.training_record import TrainingRecord
from sketchsmith.server.page_files import render_page, static_files, title_of
from sketchsmith.server.translate_routes import Direction, Limits
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.outputs import Outputs, WouldOverwrite, digest

ANSWERS = 8
"""How many seeds a page offers. Each costs its tile of noise."""

# WebAssembly has 4 GB of memory, and the picture is run whole.
_LIMITS = Limits(upload_bytes=100_000_000, pixels=16_000_000, native_pixels=4_000_000)
_POLICY = (
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob:; base-uri 'none'; form-action 'none'"
)
_MODEL_NAME = "{}-web.onnx"
_MENTION = re.compile(rb"[\w-]+\.(?:js|css|svg)\b")


def write_site(model: PathLike, folder: Path, options: ExportOptions) -> Path:
    if options["shape"] is not None:
        raise SketchsmithError("--shape is for --out. A page takes any size.")
    if folder.is_file():
        raise SketchsmithError(f"{folder} is a file, and --web takes a folder.")
    path = local_path(model)
    main = find_model(path, options["reverse"])
    models = [Standalone.of(main, options)]
    _require_pictures(models[0].translator.info)
    # The conditions and the reference picture were chosen for the first direction.
    plain: Any = {**options, "settings": None, "like": None}
    others = (Standalone.of(file, plain) for file in find_models(path) if file != main)
    models += [one for one in others if not _objection(one.translator.info)]

    files, directions = {}, []
    for one in models:
        name = _MODEL_NAME.format(one.translator.info.direction)
        files[name] = one.for_a_page(ANSWERS)
        # Or a browser would keep the model of an earlier export.
        directions.append(
            _describe(one, one is not models[0]) | {"file": f"{name}?{digest(files[name])[:8]}"}
        )
    files["model.json"] = json.dumps({"directions": directions, "limits": _LIMITS.model_dump()}).encode()
    page = render_page(__package__, "web", title_of(path), _POLICY).encode()
    static = _used_by(page, static_files(__package__)) | runtime_files()
    files |= {f"static/{name}": content for name, content in static.items()} | {"index.html": page}

    outputs = Outputs(options["force"])
    for name, content in files.items():  # Nothing is written unless all can be.
        if (folder / name).is_file() and (folder / name).read_bytes() != content:
            outputs.require_replaceable(folder / name)
    for name, content in files.items():
        outputs.write(folder / name, content)
    # An earlier export's other direction would still be published.
    for stale in folder.glob(_MODEL_NAME.format("?to?")):
        if stale.name not in files and outputs.wrote(stale):
            with suppress(WouldOverwrite):
                outputs.require_replaceable(stale)
                stale.unlink()
    return folder / "index.html"


def _require_pictures(info: ModelInfo) -> None:
    if objection := _objection(info):
        raise SketchsmithError(f"A browser holds only 8-bit pictures, and {objection}. Use --out, or serve.")


def _objection(info: ModelInfo) -> str | None:
    source, target = (
        one.dtype == "uint8" and one.layout in ("picture", "alpha") for one in (info.input, info.output)
    )
    if not source or info.input.has_class_numbers:
        return f"this model takes {info.input.describe()}"
    return None if target or info.output.classes else f"this model gives {info.output.describe()}"


def _describe(model: Standalone, reverse: bool) -> dict[str, Any]:
    translator = model.translator
    record = TrainingRecord.from_metadata(translator.session.metadata, "The model")
    conditions = tuple(_starting_at(one, model.conditions) for one in translator.conditions)
    direction = replace(Direction.of(translator, record), conditions=conditions, pixel_for_pixel=False)
    scale = model.scale or (1 if translator.info.fit == "none" else None)
    return direction.describe(reverse).model_dump() | {
        "format": "png",
        "channels": page_channels(translator.info.input),
        "answers": ANSWERS,
        "max_pixels": direction.max_pixels(_LIMITS, scale),
    }


def _starting_at(condition: Condition, chosen: ConditionValues) -> Condition:
    value = chosen.get(condition.name, condition.default)
    return condition.model_copy(
        update={"default": condition.choose(value) if condition.choices else float(value)}
    )


def _used_by(page: bytes, files: dict[str, bytes]) -> dict[str, bytes]:
    """The files that the page names, and those that they name."""
    used: dict[str, bytes] = {}
    unread = [page]
    while unread:
        for name in map(bytes.decode, _MENTION.findall(unread.pop())):
            if name in files and name not in used:
                used[name] = files[name]
                unread.append(files[name])
    return used
