"""Training: from folders of pictures to a run folder with ONNX models."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sketchsmith import recipes
from sketchsmith.errors import require_extra
from sketchsmith.files import PathLike, as_paths
from sketchsmith.model_file import Direction
from sketchsmith.recipes.schema import Pairing
from sketchsmith.validation import read_toml

if TYPE_CHECKING:
    from sketchsmith.training.running import Run


def train(
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    method: str | None = None,
    preset: str | None = None,
    direction: Direction | None = None,
    size: int | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    seed: int | None = None,
    config: PathLike | Mapping[str, Any] | None = None,
    init: PathLike | Sequence[PathLike] | None = None,
    pairing: Pairing | None = None,
    pairs: PathLike | None = None,
    backbone: PathLike | None = None,
    device: str | None = None,
    compile: bool = False,
    quiet: bool = False,
) -> "Run":
    """Train on `data`, a data set's folder or the folders of A and B, into the run folder `out`.

    Called again with the same `out`, it resumes. Keywords override `config`, a TOML file or its tables,
    which overrides the method and the preset. Ctrl-C saves the run and then raises KeyboardInterrupt.
    """
    require_extra("train", "Training")
    from sketchsmith.data.layout import find_layout
    from sketchsmith.training.checkpoint import read_record
    from sketchsmith.training.display import Display
    from sketchsmith.training.hardware import choose_device, worth_in_cores
    from sketchsmith.training.planning import plan
    from sketchsmith.training.run_folder import RunFolder
    from sketchsmith.training.running import conduct
    from sketchsmith.training.team import join

    keywords = {
        "method": method,
        "preset": preset,
        "direction": direction,
        "seed": seed,
        "init": init and [str(path) for path in as_paths(init)],
        "budget": {"minutes": minutes, "epochs": epochs, "steps": steps},
        "data": {"size": size, "batch_size": batch_size, "pairing": pairing, "pairs": pairs and str(pairs)},
        "networks": {"backbone": backbone and str(backbone)},
    }
    tables = config if isinstance(config, Mapping) else read_toml(config) if config else {}
    source = "Settings" if tables is config or not config else f"Settings ({config})"
    layout, chosen = find_layout(data), choose_device(device, compile)
    team = join(chosen)
    with team.view_of(RunFolder(Path(out))) as folder:
        folder.refuse_place_among_pictures(layout)
        folder.refuse_foreign_files()
        begun = read_record(folder.checkpoint).recipe if folder.checkpoint.is_file() else None
        cores = team.size * worth_in_cores(chosen)
        planned = plan(layout, recipes.merge(tables, keywords), source, begun, cores)
        planned = planned._replace(recipe=team.from_leader(planned.recipe))
        return conduct(planned, folder, chosen, team, compile, Display(quiet or not team.leads))


def import_model(checkpoint: PathLike, out: PathLike, *, size: int | None = None) -> Path:
    """Write a ResNet or U-Net generator of pytorch-CycleGAN-and-pix2pix as the model file `out`."""
    require_extra("train", "Importing a model")
    from sketchsmith.training.importing import convert

    return convert(Path(checkpoint), Path(out), size)
