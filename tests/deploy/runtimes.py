"""Running exported files as other programs do, and holding them to `translate`."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime

import sketchsmith

# One environment holds one cv2, so `make setup` puts the older one in a folder of its own.
OPENCV_4 = Path(sys.prefix) / "opencv4"

_IN_OPENCV_4 = """
import sys, cv2, numpy as np
assert cv2.__version__.startswith("4.")
network = cv2.dnn.readNetFromONNX(sys.argv[1])
network.setInput(np.load(sys.argv[2]))
np.save(sys.argv[2], network.forward())
"""


def in_onnx_runtime(file):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    assert len(session.get_inputs()) == len(session.get_outputs()) == 1
    return lambda image: session.run(None, {"image": image})[0]


def in_opencv_5(file):
    import cv2

    assert cv2.__version__.startswith("5.")
    network = cv2.dnn.readNetFromONNX(str(file))

    def run(image):
        network.setInput(image)
        return network.forward()

    return run


def in_opencv_4(file):
    def run(image):
        np.save(passed := file.with_suffix(".npy"), image)
        command = [sys.executable, "-c", _IN_OPENCV_4, file, passed]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(OPENCV_4)}, check=True)
        return np.load(passed)

    return run


def assert_alike(actual, expected, kind, runtime):
    """Within 1/255 of the range. A pixel on the very edge between two classes may get either."""
    assert actual.shape == expected.shape
    if kind.classes:
        assert (actual != expected).any(2).mean() < 0.002
        return
    span = np.subtract(kind.high, kind.low) if kind.low else np.iinfo(kind.dtype).max
    level = np.maximum(span / 255, expected.dtype.kind != "f")
    errors = np.abs(actual.astype(float) - expected) / level
    # OpenCV's convolutions round more coarsely, and scaling back up can add two such slips together.
    assert errors.max() <= (1 if runtime is in_onnx_runtime else 2) and (errors > 1).mean() < 0.001


def assert_exports_alike(model, pictures, folder, **options):
    """The file of any size on each picture, and one of the first picture's size, in every runtime."""
    loaded = sketchsmith.load(model)
    source, target = loaded.info.input, loaded.info.output
    keywords = {name: value for name, value in options.items() if name != "settings"}
    expected = [np.atleast_3d(loaded(one, **keywords, **options.get("settings", {}))) for one in pictures]

    file = sketchsmith.export(model, folder / "any.onnx", **options)
    for runtime in (in_onnx_runtime, in_opencv_5):
        run = runtime(file)
        for picture, wanted in zip(pictures, expected, strict=True):
            actual = run(np.ascontiguousarray(picture))
            assert actual.dtype == wanted.dtype
            assert_alike(actual, wanted, target, runtime)

    file = sketchsmith.export(model, folder / "fixed.onnx", shape=pictures[0].shape[1::-1], **options)
    image = np.ascontiguousarray(pictures[0].transpose(2, 0, 1)[None] / (source.white or 1), np.float32)
    for runtime in (in_onnx_runtime, in_opencv_5, *[in_opencv_4] * OPENCV_4.is_dir()):
        actual = runtime(file)(image)[0].transpose(1, 2, 0)
        assert_alike(
            (actual * target.white).round() if target.white else actual, expected[0], target, runtime
        )
