"""LPIPS v0.1 (Zhang et al., 2018): a learned distance between two pictures."""

import os
from importlib.metadata import distribution
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture
from sketchsmith.inference.canvas import to_nchw
from sketchsmith.networks.pretrained import fetch_from_hub, read_weights
from sketchsmith.utils.files import PathLike

ALEXNET_VARIABLE = "SKETCHSMITH_ALEXNET"
ALEXNET_URL = "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth"

# For each level: whether a max pool comes first, and its convolutions' places in torchvision's `features`.
_LEVELS = {
    "alex": [(False, [0]), (True, [3]), (True, [6]), (False, [8]), (False, [10])],
    "vgg": [
        (False, [0, 2]),
        (True, [5, 7]),
        (True, [10, 12, 14]),
        (True, [17, 19, 21]),
        (True, [24, 26, 28]),
    ],
}
_SHIFT = torch.tensor([-0.030, -0.088, -0.188]).view(3, 1, 1)
_SCALE = torch.tensor([0.458, 0.448, 0.450]).view(3, 1, 1)


class Lpips:
    """Call it with two uint8 pictures of one size, 32 px or more a side."""

    def __init__(self, network: Literal["alex", "vgg"] = "alex", weights: PathLike | None = None) -> None:
        self._network = network
        found = read_weights(Path(weights)) if weights else _default_weights(network)
        places = [place for _, level in _LEVELS[network] for place in level]
        try:
            self._layers = {
                at: (found[f"features.{at}.weight"], found[f"features.{at}.bias"]) for at in places
            }
        except KeyError as error:
            raise SketchsmithError(
                f"The LPIPS weights lack torchvision's {error} for '{network}'."
            ) from error
        # Only the learned heads are taken from torchmetrics: its LPIPS class needs torchvision.
        heads = distribution("torchmetrics").locate_file(
            f"torchmetrics/functional/image/lpips_models/{network}.pth"
        )
        self._heads = list(read_weights(Path(str(heads))).values())

    @torch.inference_mode()
    def __call__(self, output: Picture, target: Picture) -> float:
        features = (
            torch.cat([torch.from_numpy(to_nchw(one[None])) for one in (output, target)]) - _SHIFT
        ) / _SCALE
        distance = 0.0
        for (pooled, places), head in zip(_LEVELS[self._network], self._heads, strict=True):
            if pooled:
                features = functional.max_pool2d(features, 3 if self._network == "alex" else 2, 2)
            for place in places:
                features = self._convolve(features, *self._layers[place])
            unit = features / (features.square().sum(1, keepdim=True).sqrt() + 1e-10)
            distance += float(((unit[0] - unit[1]).square() * head[0]).sum(0).mean())
        return distance

    @staticmethod
    def _convolve(features: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
        stride, padding = (4, 2) if kernel.shape[2] == 11 else (1, kernel.shape[2] // 2)
        return functional.conv2d(features, kernel, bias, stride, padding).relu_()


def _default_weights(network: str) -> dict[str, Tensor]:
    try:
        if network == "vgg":
            return read_weights(fetch_from_hub("timm/vgg16.tv_in1k", "model.safetensors"))
        if named := os.environ.get(ALEXNET_VARIABLE):
            return read_weights(Path(named))
        path = Path(torch.hub.get_dir(), "checkpoints", ALEXNET_URL.rpartition("/")[2])
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(ALEXNET_URL, str(path), hash_prefix=path.stem.rpartition("-")[2])
        return read_weights(path)
    except (SketchsmithError, OSError, RuntimeError) as error:
        cause = error if isinstance(error, SketchsmithError) else f"Cannot download {ALEXNET_URL}."
        variable = f", or in {ALEXNET_VARIABLE}" if network == "alex" else ""
        raise SketchsmithError(
            f"{cause} Name a copy of torchvision's weights with --lpips-weights{variable}."
        ) from error
