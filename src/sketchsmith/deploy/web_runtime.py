"""onnxruntime-web, which npm fetches once. A page carries its own copy, so it calls on no other site."""

import base64
import hashlib
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.files import write_atomically
from sketchsmith.utils.outputs import cache_folder

PACKAGE = "onnxruntime-web@1.31.1"
_SHA512 = "5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7VsPdSQeS7NmuZPXrQ73k82URw=="
# The script is renamed, since some hosts do not serve .mjs as JavaScript.
_FILES = {"ort.js": "ort.wasm.bundle.min.mjs", "ort.wasm": "ort-wasm-simd-threaded.wasm"}
_PATIENCE_SECONDS = 600


def runtime_files() -> dict[str, bytes]:
    folder = cache_folder() / PACKAGE
    if not all((folder / name).is_file() for name in _FILES):
        with tempfile.TemporaryDirectory() as scratch, tarfile.open(_fetch(Path(scratch)), "r|gz") as archive:
            names = {f"package/dist/{inside}": name for name, inside in _FILES.items()}
            for member in archive:
                if member.name in names and (file := archive.extractfile(member)):
                    write_atomically(folder / names[member.name], file.read())
    return {name: (folder / name).read_bytes() for name in _FILES}


def _fetch(folder: Path) -> Path:
    npm = shutil.which("npm")
    if npm is None:
        raise SketchsmithError(
            "--web needs npm, to fetch onnxruntime-web once. Install Node.js, which has it."
        )
    command = [npm, "pack", PACKAGE, "--prefer-offline", "--ignore-scripts", "--loglevel=error"]
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=_PATIENCE_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise SketchsmithError(f"npm did not fetch {PACKAGE} in {_PATIENCE_SECONDS} seconds.") from error
    archive = next(folder.glob("*.tgz"), None)
    if done.returncode or archive is None:
        reason = done.stderr.strip().partition("\n")[0]
        raise SketchsmithError(f"npm could not fetch {PACKAGE}. Is there a network? It said: {reason}")
    with archive.open("rb") as file:
        if base64.b64encode(hashlib.file_digest(file, "sha512").digest()).decode() != _SHA512:
            raise SketchsmithError(f"What npm fetched is not the published {PACKAGE}, so it was not used.")
    return archive
