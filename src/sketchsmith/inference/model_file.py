"""The model file: an ONNX generator whose metadata says all that is needed to run it."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, computed_field, model_validator

from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.canvas import Fit
from sketchsmith.inference.conditions import Condition
from sketchsmith.inference.encoding import Encoding
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.validation import Schema, read_toml, require_known_version, validate

FORMAT_VERSION = 2
METADATA_KEY = "sketchsmith"
EXPORT_KEY = "sketchsmith.export"
SETTINGS_NAME = "settings.toml"

# With one slash too, since pathlib makes that of two.
_ADDRESS = re.compile(r"(hf|https?):[/\\]{1,2}(.*)", re.IGNORECASE | re.DOTALL)

Direction = Literal["AtoB", "BtoA"]
Rewrite = Literal["resnet"]


class ModelInfo(Schema):
    version: int = FORMAT_VERSION
    method: str
    direction: Direction
    size: int
    fit: Fit
    multiple: int
    """Each side of the input must be a multiple of this."""
    reach: int
    """How many pixels away the input can change the output, norms apart."""
    tile: int = 1408
    """The side of the largest piece to run at once."""
    rewrite: Rewrite | None = None
    """How to make the graph faster on a CPU."""
    normalises: bool = False
    """Whether it has norms over the whole picture, which tiles and video frames must then share."""
    input: Encoding = Encoding()
    output: Encoding = Encoding()
    magnification: Annotated[float, Field(ge=1 / 64, le=64)] = 1
    """The output's width over the input's."""
    detail_gain: float = 0
    """If not 0, the input's fine detail is carried into an output that was made at a smaller size."""
    pair_aspect: float | None = None
    """The width over the height of the side-by-side files that it was trained on, if it was."""
    networks: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The generator's options, to fine-tune it."""
    conditions: tuple[Condition, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _read_depth(cls, values: dict[str, Any]) -> dict[str, Any]:
        """`channels` and `bits` are all that version 1 says of the output."""
        rest = {key: value for key, value in values.items() if key not in ("channels", "bits")}
        return {
            "output": {"channels": values.get("channels", 3), "dtype": f"uint{values.get('bits', 8)}"}
        } | rest

    @computed_field  # type: ignore[prop-decorator]
    @property
    def channels(self) -> int:
        return self.output.channels

    @computed_field  # type: ignore[prop-decorator]
    @property
    def bits(self) -> int:
        return self.output.bits

    @property
    def varies(self) -> bool:
        """Whether another seed gives another picture."""
        return self.has_style or bool(self.networks.get("noise"))

    @property
    def has_style(self) -> bool:
        """Whether it can take its colours from a reference picture."""
        return bool(self.networks.get("style"))

    @property
    def least_side(self) -> int:
        """Of a canvas. A norm over one cell, or a reflection of one, is undefined."""
        return 8 if self.normalises else 1

    @property
    def untiled_pixels(self) -> int:
        """The largest canvas that is run whole."""
        return max(self.tile, self.size * (self.fit != "none"), 1024 * self.normalises) ** 2

    @classmethod
    def from_metadata(cls, metadata: dict[str, str], path: Path) -> ModelInfo:
        if EXPORT_KEY in metadata:
            raise SketchsmithError(
                f"{path} was exported for other programs. Name the run or the model that it was made from."
            )
        try:
            values = json.loads(metadata[METADATA_KEY])
            version = values["version"]
        except (KeyError, TypeError, ValueError) as error:
            raise SketchsmithError(f"{path} is an ONNX file, but not a sketchsmith model.") from error
        require_known_version(version, FORMAT_VERSION, str(path))
        return validate(cls, _from_version_1(values) if version == 1 else values, str(path))


def _from_version_1(values: dict[str, Any]) -> dict[str, Any]:
    """It named the generator, and left the reader to know these."""
    generator = values.get("networks", {}).get("generator")
    implied: dict[str, Any] = {"resnet": {"tile": 576, "rewrite": "resnet"}, "unet": {"tile": 576}}
    return values | implied.get(generator, {})


def opposite(direction: Direction) -> Direction:
    return "BtoA" if direction == "AtoB" else "AtoB"


def path_in_run(run: Path, direction: Direction) -> Path:
    return run / f"{direction}.onnx"


def main_direction(run: Path) -> Direction:
    return "BtoA" if read_toml(run / SETTINGS_NAME).get("direction") == "BtoA" else "AtoB"


def local_path(model: PathLike, both_directions: bool = True) -> Path:
    """`model` itself or, if it is hf://owner/name or a URL, its copy in the cache."""
    if not isinstance(model, str | os.PathLike):
        raise SketchsmithError(f"A model is a path, hf://owner/name or a URL, not {type(model).__name__}.")
    if address := _ADDRESS.fullmatch(os.fspath(model)):
        from sketchsmith.inference.remote import mirror  # Imported late: urllib is slow to load.

        return mirror(address[1].lower(), address[2].replace("\\", "/"), both_directions)
    return Path(model)


def find_models(model: PathLike) -> list[Path]:
    """The ONNX file of each direction, the main one first."""
    path = local_path(model)
    main = find_model(path, reverse=False)
    other = [path_in_run(path, opposite(main_direction(path)))] if path.is_dir() else []
    return [main, *filter(Path.is_file, other)]


def find_model(model: PathLike, reverse: bool) -> Path:
    """The ONNX file that `model` stands for: a run folder, a file, or the address of either."""
    path = local_path(model, reverse)
    if not path.exists():
        raise SketchsmithError(f"There is no model at {path}.")
    if path.is_file():
        if reverse:
            raise SketchsmithError(
                f"{path} holds one direction. To reverse, name the run folder or the other direction's file."
            )
        return path
    if not (path / SETTINGS_NAME).is_file():
        raise SketchsmithError(f"{path} is not a run folder: it has no {SETTINGS_NAME}.")
    trained = main_direction(path)
    if not path_in_run(path, trained).is_file():
        raise SketchsmithError(f"{path} has no model yet. Run its train command again to finish it.")
    file = path_in_run(path, opposite(trained) if reverse else trained)
    if not file.is_file():
        raise SketchsmithError(f"{path} cannot be reversed: its method trains {trained} only.")
    return file
