"""Training: from folders of pictures to a run folder with ONNX models."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sketchsmith import recipes
from sketchsmith.errors import require_extra
from sketchsmith.inference.model_file import Direction
from sketchsmith.recipes.schema import Pairing
from sketchsmith.utils.files import PathLike, as_paths
from sketchsmith.utils.validation import read_toml

if TYPE_CHECKING:
    from sketchsmith.training.runner import Run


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
    from sketchsmith.training.distributed import join
    from sketchsmith.training.hardware import choose_device, worth_in_cores
    from sketchsmith.training.plan import plan
    from sketchsmith.training.run.checkpoint import read_state
    from sketchsmith.training.run.display import Display
    from sketchsmith.training.run.folder import RunFolder
    from sketchsmith.training.runner import run_training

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
    distributed = join(chosen)
    with distributed.view_of(RunFolder(Path(out))) as folder:
        folder.refuse_place_among_pictures(layout)
        folder.refuse_foreign_files()
        begun = read_state(folder.checkpoint).recipe if folder.checkpoint.is_file() else None
        cores = distributed.size * worth_in_cores(chosen)
        planned = plan(layout, recipes.merge(tables, keywords), source, begun, cores)
        planned = planned._replace(recipe=distributed.broadcast(planned.recipe))
        return run_training(
            planned, folder, chosen, distributed, compile, Display(quiet or not distributed.is_main)
        )
