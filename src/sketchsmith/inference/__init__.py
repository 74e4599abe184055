"""Running a model file on ONNX Runtime. None of it needs torch."""
