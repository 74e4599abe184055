"""The GAN loss, for the generator and for the discriminator."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.networks.discriminator import View
from sketchsmith.training.losses.term import TERMS, LossTerm
from sketchsmith.training.translations import Translations
from sketchsmith.utils.validation import Schema


@TERMS.register("adversarial")
class Adversarial(LossTerm):
    class Options(Schema):
        adversarial_kind: Literal["least-squares", "cross-entropy"] = "least-squares"

    default_weight = 1
    images = ("syn",)
    needs_pairs = ties_to_input = False
    needs_discriminator = True

    def forward(self, step: Translations) -> Tensor:
        return self._loss(step, step.view("syn", self.domain), real=True)

    def discriminator_loss(self, step: Translations, fake: View) -> Tensor:
        return self._loss(step, step.view("real", self.domain), True) + self._loss(step, fake, False)

    def _loss(self, step: Translations, view: View, real: bool) -> Tensor:
        return gan_loss(step.discriminators[self.domain](view), real, self.options.adversarial_kind)


def gan_loss(scores: Sequence[Tensor], real: bool, kind: str) -> Tensor:
    """How far score maps are from calling a picture real, or fake. CSGAN equations 8 and 9."""
    if kind == "least-squares":
        distances = [(score.float() - float(real)).square().mean() for score in scores]
    else:
        distances = [
            functional.softplus(-score.float() if real else score.float()).mean() for score in scores
        ]
    return torch.stack(distances).mean()
