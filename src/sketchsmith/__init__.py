"""Learn to turn one kind of picture into another, and design rings to cast.

Each name is imported when first used, so that translating never pays for importing torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sketchsmith.errors import SketchsmithError

if TYPE_CHECKING:
    from sketchsmith.comparison import compare
    from sketchsmith.comparison.reproduction import reproduce
    from sketchsmith.data import check_data
    from sketchsmith.evaluation import evaluate
    from sketchsmith.studio import serve, serve_studio
    from sketchsmith.training import import_model, train
    from sketchsmith.translation import translate
    from sketchsmith.translator import load

__all__ = [
    "SketchsmithError",
    "check_data",
    "compare",
    "evaluate",
    "import_model",
    "load",
    "reproduce",
    "serve",
    "serve_studio",
    "train",
    "translate",
]

_HOMES = {
    "check_data": "data",
    "compare": "comparison",
    "evaluate": "evaluation",
    "import_model": "training",
    "load": "translator",
    "reproduce": "comparison.reproduction",
    "serve": "studio",
    "serve_studio": "studio",
    "train": "training",
    "translate": "translation",
}


def __getattr__(name: str) -> Any:
    if name == "rings":
        return import_module(f"{__name__}.rings")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
