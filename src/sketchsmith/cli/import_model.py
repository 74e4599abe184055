"""`sketchsmith import`."""

from pathlib import Path

import sketchsmith


def import_model(checkpoint: Path, /, *, out: Path, size: int | None = None) -> None:
    """Turn a generator from pytorch-CycleGAN-and-pix2pix into a model file.

    Args:
        checkpoint: A file such as latest_net_G_A.pth. No code in it is run.
        out: The ONNX file to write.
        size: The size in pixels that it was trained at. By default 256, or 128 for unet_128.
    """
    print(sketchsmith.import_model(checkpoint, out, size=size))
