"""Between formats: torch generators to ONNX, and pytorch-CycleGAN-and-pix2pix's files to ours."""

from pathlib import Path

from sketchsmith.errors import require_extra
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.memory import collection_paused


def import_model(checkpoint: PathLike, out: PathLike, *, size: int | None = None) -> Path:
    """Write a ResNet or U-Net generator of pytorch-CycleGAN-and-pix2pix as the model file `out`."""
    require_extra("train", "Importing a model")
    with collection_paused():
        from sketchsmith.convert.importing import convert

    return convert(Path(checkpoint), Path(out), size)
