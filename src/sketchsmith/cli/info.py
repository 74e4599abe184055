"""`sketchsmith info`."""

import json as json_module

import sketchsmith


def info(model: str, /, *, reverse: bool = False, json: bool = False) -> None:
    """Say what a model takes and gives, how it was trained, and what it scored.

    Args:
        model: A run folder, an ONNX file, hf://owner/name or a URL.
        reverse: The run's other direction.
        json: Print one JSON object instead of text.
    """
    card = sketchsmith.info(model, reverse=reverse)
    print(json_module.dumps(card.as_json()) if json else card.as_text())
