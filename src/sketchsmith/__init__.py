"""Learn to turn one kind of picture into another, and design rings to cast.

Each name is imported when first used, so that translating never pays for importing torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sketchsmith.errors import SketchsmithError

if TYPE_CHECKING:
    from sketchsmith.comparison import compare
    from sketchsmith.comparison.reproduction import reproduce
    from sketchsmith.convert import import_model
    from sketchsmith.data import check_data
    from sketchsmith.deploy import export
    from sketchsmith.evaluation import evaluate
    from sketchsmith.inference.folders import translate
    from sketchsmith.inference.model_card import info
    from sketchsmith.inference.translator import load
    from sketchsmith.server import serve
    from sketchsmith.studio import orders, serve_studio
    from sketchsmith.training import train
    from sketchsmith.training.doctor import doctor

__all__ = [
    "SketchsmithError",
    "check_data",
    "compare",
    "doctor",
    "evaluate",
    "export",
    "import_model",
    "info",
    "load",
    "orders",
    "reproduce",
    "serve",
    "serve_studio",
    "train",
    "translate",
]

_PACKAGES = {"orders": "studio.orders", "rings": "rings"}
_HOMES = {
    "check_data": "data",
    "compare": "comparison",
    "doctor": "training.doctor",
    "evaluate": "evaluation",
    "export": "deploy",
    "import_model": "convert",
    "info": "inference.model_card",
    "load": "inference.translator",
    "reproduce": "comparison.reproduction",
    "serve": "server",
    "serve_studio": "studio",
    "train": "training",
    "translate": "inference.folders",
}


def __dir__() -> list[str]:
    return sorted({*__all__, *_PACKAGES})


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"{__name__}.{_PACKAGES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
