"""Reading state dictionaries in the format that torch wrote before version 1.6.

LPIPS's heads and the released pix2pix and CycleGAN models are such files. torch now opens them only by
running whatever code they hold.
"""

import pickle
from collections import OrderedDict
from typing import Any, BinaryIO, NamedTuple

import torch
from torch import Tensor

_DTYPES = {
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "LongStorage": torch.int64,
}


class _View(NamedTuple):
    storage: str
    offset: int
    shape: tuple[int, ...]
    stride: tuple[int, ...]


class _Unpickler(pickle.Unpickler):
    """It builds dictionaries and descriptions of tensors, and nothing else."""

    def __init__(self, file: BinaryIO, dtypes: dict[str, torch.dtype]) -> None:
        super().__init__(file)
        self._dtypes = dtypes

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *parts: _View(*parts[:4])
            case "torch._utils", "_rebuild_parameter":
                return lambda view, *_: view
        return _DTYPES[name]

    def persistent_load(self, identity: Any) -> str:
        _, dtype, key, _, _, view = identity
        if view is not None:
            raise pickle.UnpicklingError("a storage is a part of another")
        self._dtypes[key] = dtype
        return key


def read_legacy_weights(file: BinaryIO) -> dict[str, Tensor]:
    """Five pickles come first. Each storage then has its length, and its values."""
    dtypes: dict[str, torch.dtype] = {}
    _magic, _version, _system, views, keys = (_Unpickler(file, dtypes).load() for _ in range(5))
    storages = {}
    for key in keys:
        length = int.from_bytes(file.read(8), "little") * dtypes[key].itemsize
        storages[key] = torch.frombuffer(bytearray(file.read(length)), dtype=dtypes[key])
    return {
        name: storages[view.storage].as_strided(view.shape, view.stride, view.offset)
        for name, view in views.items()
        if isinstance(view, _View)
    }
