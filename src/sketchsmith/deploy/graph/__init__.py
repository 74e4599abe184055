"""All that `inference` does around a generator, as ONNX operators. Pictures are float32 (C, H, W).

Each function here mirrors one there, and the tests hold the two to the same picture.
"""
