"""`export --out`: one ONNX file."""

import re
from pathlib import Path

from sketchsmith.deploy.options import ExportOptions
from sketchsmith.deploy.standalone import Standalone
from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.model_file import SETTINGS_NAME, find_model, path_in_run
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.outputs import write_output

# The whole picture is run at once while exporting, with no tiles.
MAX_FIXED_PIXELS = 4096**2


def write_file(model: PathLike, out: Path, options: ExportOptions) -> Path:
    if out.suffix.lower() != ".onnx" or out.is_dir():
        raise SketchsmithError(f"--out is a file whose name ends in .onnx, unlike {out}.")
    shape = None if options["shape"] is None else _parse_shape(options["shape"])
    file = find_model(model, options["reverse"])
    in_run = (out.parent / SETTINGS_NAME).is_file() and out in (
        path_in_run(out.parent, "AtoB"),
        path_in_run(out.parent, "BtoA"),
    )
    if in_run or (out.exists() and out.samefile(file)):
        raise SketchsmithError(f"Writing {out} would replace a trained model. Choose another --out.")
    standalone = Standalone.of(file, options)
    content = standalone.of_fixed_size(*shape) if shape else standalone.of_any_size()
    return write_output(out, content, force=options["force"])


def _parse_shape(shape: object) -> tuple[int, int]:
    text = "x".join(map(str, shape)) if isinstance(shape, tuple | list) else str(shape)
    found = re.fullmatch(r"\s*([1-9]\d{0,8})\s*[xX\N{MULTIPLICATION SIGN}]\s*([1-9]\d{0,8})\s*", text)
    if found is None:
        raise SketchsmithError(f"--shape is WIDTHxHEIGHT, such as 640x480, not '{text}'.")
    if int(found[1]) * int(found[2]) > MAX_FIXED_PIXELS:
        raise SketchsmithError(
            f"--shape is limited to {MAX_FIXED_PIXELS:,} pixels. Without it, any size runs."
        )
    return int(found[1]), int(found[2])
