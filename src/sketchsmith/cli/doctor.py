"""`sketchsmith doctor`."""

import json as json_module

import sketchsmith


def doctor(*, json: bool = False) -> int:
    """Say what is installed, which hardware will be used and why, and what to install for the rest.

    Args:
        json: Print one JSON object instead of text.
    """
    diagnosis = sketchsmith.doctor()
    print(json_module.dumps(diagnosis.as_json()) if json else diagnosis.as_text())
    return 0 if diagnosis.ok else 1
