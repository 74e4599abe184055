"""Finding and reading other people's pretrained weights."""

import zipfile
from pathlib import Path

import torch
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from safetensors.torch import load_file

from sketchsmith.errors import SketchsmithError
from sketchsmith.networks.legacy_weights import read_legacy_weights

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)

# The default models' commits, so that a change on the hub cannot change results.
REVISIONS = {
    "microsoft/resnet-18": "65a5785d9156231087c481e0c7dd33a5ff6f7e3e",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
}


def fetch_from_hub(name: str, file: str) -> Path:
    """One file of a model on the Hugging Face hub. A cached copy is used without asking the network."""
    revision = REVISIONS.get(name)
    try:
        if isinstance(cached := try_to_load_from_cache(name, file, revision=revision), str):
            return Path(cached)
        # The download retries for a long time, so first see whether the hub answers at all.
        get_hf_file_metadata(hf_hub_url(name, file, revision=revision), timeout=20)
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # The hub client, its HTTP library and the system each have their own errors.
        raise SketchsmithError(
            f"{name} is not in the cache and cannot be downloaded from huggingface.co "
            f"({type(error).__name__})."
        ) from error


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    """A safetensors file or a torch state dictionary. No code in the file is run."""
    if not path.is_file():
        raise SketchsmithError(f"There is no file {path}.")
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        if zipfile.is_zipfile(path):
            return dict(torch.load(path, map_location="cpu", weights_only=True))
        with path.open("rb") as file:
            return read_legacy_weights(file)
    except Exception as error:  # Unpickling a damaged file can raise anything.
        raise SketchsmithError(f"{path} is not a file of weights, or is damaged.") from error
