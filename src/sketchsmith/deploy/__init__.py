"""A model for other programs: one ONNX file from pixels to pixels, or a page that runs it. No torch."""

from pathlib import Path
from typing import Unpack

from sketchsmith.deploy.options import ExportOptions
from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.keywords import takes


@takes(ExportOptions)
def export(model: PathLike, out: PathLike | None = None, **options: Unpack[ExportOptions]) -> Path:
    """Write the ONNX file `out`, or the page `web`, that gives what `translate` gives with these options.

    Returns the file, or the page's index.html. Nothing is written unless it passes that comparison.
    """
    if (out is None) == (options["web"] is None):
        raise SketchsmithError("Give either --out FILE.onnx or --web FOLDER.")
    if out is not None:
        from sketchsmith.deploy.onnx_file import write_file

        return write_file(model, Path(out), options)
    from sketchsmith.deploy.site import write_site

    return write_site(model, Path(options["web"] or ""), options)
