"""Model files whose output is known exactly."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from sketchsmith.inference.model_file import METADATA_KEY, SETTINGS_NAME, ModelInfo


def write_model(path, gain, *, direction="AtoB", conditions=(), tints=(), **depth):
    """Pixels, from -1 to 1, are multiplied by `gain`. Each number of a condition adds a row of `tints`."""
    inputs = [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, "height", "width"])]
    constants = {"gain": np.float32(gain)}
    nodes = [helper.make_node("Mul", ["image", "gain"], ["scaled"])]
    if conditions:
        inputs.append(helper.make_tensor_value_info("conditions", TensorProto.FLOAT, [1, len(tints)]))
        constants |= {"tints": np.float32(tints), "shape": np.int64([1, 3, 1, 1])}
        nodes += [
            helper.make_node("MatMul", ["conditions", "tints"], ["tint"]),
            helper.make_node("Reshape", ["tint", "shape"], ["planes"]),
            helper.make_node("Add", ["scaled", "planes"], ["tinted"]),
        ]
    output = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
    weights = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "tiny", inputs, [output], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    info = ModelInfo(
        method="csgan",
        direction=direction,
        size=64,
        fit="area",
        multiple=4,
        reach=0,
        conditions=conditions,
        **depth,
    )
    helper.set_model_props(model, {METADATA_KEY: info.model_dump_json()})
    onnx.save(model, path)
    return path


def write_run(folder, conditions, tints):
    """Forwards it paints grey with the conditions' tints. Backwards it makes a negative."""
    folder.mkdir()
    (folder / SETTINGS_NAME).write_text('direction = "AtoB"\n')
    write_model(folder / "AtoB.onnx", 0.25, conditions=conditions, tints=tints)
    write_model(folder / "BtoA.onnx", -1, direction="BtoA")
    return folder
