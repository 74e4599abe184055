"""Rewrites of a model's ONNX graph as it is loaded. The file itself stays plain."""
