"""The loss terms. A new one is one new module here. Pictures are NCHW in [-1, 1]."""

from sketchsmith.training.losses.term import TERMS, LossConfig, LossTerm
from sketchsmith.utils.registry import import_modules

import_modules(__name__)

__all__ = ["TERMS", "LossConfig", "LossTerm"]
