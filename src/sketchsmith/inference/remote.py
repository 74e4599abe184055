"""Models named by an address: hf://owner/name, or a URL. Each is mirrored in the cache folder."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.model_file import SETTINGS_NAME, main_direction, opposite, path_in_run
from sketchsmith.utils.downloads import NotFound, download, without_secrets
from sketchsmith.utils.files import write_atomically
from sketchsmith.utils.outputs import cache_folder, digest

MAX_MODEL_BYTES = 2**31  # Protocol Buffers can hold no more.
_MAX_SETTINGS_BYTES = 2**20
_ON_HUB = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>[\w.-]+))?(?:/(?P<inside>.*))?")
_HUB_FORMS = "hf://OWNER/NAME, hf://OWNER/NAME@REVISION or hf://OWNER/NAME/FILE.onnx"

Fetch = Callable[[str, int], Path]
"""Mirrors the file of that name, within that many bytes."""


def mirror(scheme: str, rest: str, both_directions: bool) -> Path:
    """The local file or run folder for the address `scheme://rest`."""
    on_hub = scheme == "hf"
    url = _hub_url(rest) if on_hub else f"{scheme}://{rest}"
    path = without_secrets(url).rstrip("/")
    label = rest.partition("@")[0].rstrip("/") if on_hub and url.endswith("/") else unquote(path)
    # The name is only a title. It comes from outside, so it may not climb out of the cache.
    name = re.sub(r"[^\w. -]", "_", label.rpartition("/")[2]).strip(". ")[:100] or "model"
    local = cache_folder() / "models" / digest(url) / name

    def fetch(inside: str, max_bytes: int) -> Path:
        if on_hub and os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
            if not (local / inside).is_file():
                raise NotFound(f"hf://{rest} has not been downloaded, and HF_HUB_OFFLINE is set.")
            return local / inside
        return download(url + inside, local / inside, max_bytes, _hub_token() if on_hub else None)

    if not url.endswith("/"):
        return fetch("", MAX_MODEL_BYTES)
    try:
        return _mirror_run(fetch, local, both_directions)
    except NotFound as error:
        address = f"hf://{rest}" if on_hub else without_secrets(url)
        raise SketchsmithError(
            f"There is no model at {address}: no AtoB.onnx, BtoA.onnx or model.onnx. {error}"
        ) from error


def _mirror_run(fetch: Fetch, local: Path, both_directions: bool) -> Path:
    """Without the run's settings, the main model is the first that is there."""
    try:
        candidates = [main_direction(fetch(SETTINGS_NAME, _MAX_SETTINGS_BYTES).parent)]
    except NotFound:
        candidates = ["AtoB", "BtoA"]
    for direction in candidates:
        try:
            fetch(path_in_run(local, direction).name, MAX_MODEL_BYTES)
        except NotFound:
            continue
        if len(candidates) > 1:
            write_atomically(local / SETTINGS_NAME, f'direction = "{direction}"\n')
        if both_directions:
            with suppress(NotFound):
                fetch(path_in_run(local, opposite(direction)).name, MAX_MODEL_BYTES)
        return local
    return fetch("model.onnx", MAX_MODEL_BYTES)


def _hub_url(rest: str) -> str:
    """It ends in a slash if it is of a folder."""
    found = _ON_HUB.fullmatch(rest)
    if found is None or ".." in rest.split("/"):
        raise SketchsmithError(f"hf://{rest} is not of the form {_HUB_FORMS}.")
    inside = (found["inside"] or "").strip("/")
    endpoint = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    url = f"{endpoint}/{found['repository']}/resolve/{found['revision'] or 'main'}/{quote(inside)}"
    return url if inside.lower().endswith(".onnx") else url.rstrip("/") + "/"


def _hub_token() -> str | None:
    """From where the hub's own client keeps it."""
    file = Path(os.environ.get("HF_HOME", "~/.cache/huggingface")).expanduser() / "token"
    return os.environ.get("HF_TOKEN") or (file.read_text().strip() if file.is_file() else None)
