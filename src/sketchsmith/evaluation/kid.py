"""The kernel distance between two sets of pictures, on DINOv2 features. It needs no pairs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture, resize
from sketchsmith.kernels.matmul import fastest_library
from sketchsmith.networks.pretrained import IMAGENET_DEVIATION, IMAGENET_MEAN, fetch_from_hub
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.memory import collection_paused

MODEL = "facebook/dinov2-small"


class Embedder:
    def __init__(self, weights: PathLike | None = None) -> None:
        files = ("config.json", "model.safetensors")
        advice = f"Name a folder that holds its {' and '.join(files)} with --kid-weights."
        try:
            folder = Path(weights) if weights else [fetch_from_hub(MODEL, file) for file in files][-1].parent
        except SketchsmithError as error:
            raise SketchsmithError(f"{error} {advice}") from error
        if not all((folder / file).is_file() for file in files):
            raise SketchsmithError(f"{folder} is not a copy of {MODEL}. {advice}")
        # Imported late: it takes seconds, and is no use without the weights.
        with collection_paused():
            from transformers import Dinov2Model, logging

        logging.disable_progress_bar()
        self._model = Dinov2Model.from_pretrained(folder).eval()

    @torch.inference_mode()
    def __call__(self, pictures: Sequence[Picture]) -> NDArray[np.float64]:
        batch = torch.from_numpy(np.stack([resize(picture, 224, 224) for picture in pictures])) / 255
        batch = (batch - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_DEVIATION)
        with fastest_library():
            return self._model(pixel_values=batch.permute(0, 3, 1, 2)).pooler_output.double().numpy()


def kernel_distance(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """The unbiased squared MMD of two sets of feature rows, under the kernel (x.y / d + 1)^3."""

    def total(rows: np.ndarray, columns: np.ndarray) -> float:
        blocks = np.array_split(rows, 1 + len(rows) // 512)  # Large sets never hold the whole matrix.
        return sum(float(((block @ columns.T / rows.shape[1] + 1) ** 3).sum()) for block in blocks)

    def within(rows: np.ndarray) -> float:
        with_itself = ((np.square(rows).mean(1) + 1) ** 3).sum()
        return float(total(rows, rows) - with_itself) / (len(rows) * (len(rows) - 1))

    return within(first) + within(second) - 2 * total(first, second) / (len(first) * len(second))
