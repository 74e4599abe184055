"""The GAN loss, for the generator and for the discriminator."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field
from torch import Tensor
from torch.nn import functional

from sketchsmith.data.domains import OTHER, Domain
from sketchsmith.networks.discriminator import View
from sketchsmith.training.losses.term import TERMS, CropwiseTerm
from sketchsmith.training.translations import Translations
from sketchsmith.utils.validation import Schema

_LEAST_ATTENTION = 0.15
# With more, the parts of the subject that the map misses teach that the subject is real.
_COMMON = 0.1


@TERMS.register("adversarial")
class Adversarial(CropwiseTerm):
    class Options(Schema):
        adversarial_kind: Literal["least-squares", "cross-entropy"] = "least-squares"
        coarsest_weight: float = Field(1, gt=0)
        """Of the discriminator's last map of scores, against 1 for each of the others."""

    default_weight = 1
    images = ("syn",)
    needs_pairs = ties_to_input = False
    needs_discriminator = True

    def forward(self, step: Translations) -> Tensor:
        return self._loss(step, step.view("syn", self.domain), True, _attention(step, OTHER[self.domain]))

    def discriminator_loss(self, step: Translations, fake: View) -> Tensor:
        origin = OTHER[self.domain]
        loss = self._loss(step, step.view("real", self.domain), True, _attention(step, self.domain))
        loss = loss + self._loss(step, fake, False, _attention(step, origin))
        if (difference := step.batch[origin].difference) is None:
            return loss
        # What both sets show is real in the inputs too. Otherwise a sky is fake if few targets have one.
        common = 1 - functional.max_pool2d(functional.avg_pool2d(difference, 8, ceil_mode=True), 3, 1, 1)
        return loss + _COMMON * self._loss(step, step.view("real", origin).in_context_of(fake), True, common)

    def _loss(self, step: Translations, view: View, real: bool, weights: Tensor | None) -> Tensor:
        scores = step.discriminators[self.domain](view)
        return gan_loss(scores, real, self.options.adversarial_kind, weights, self.options.coarsest_weight)


def _attention(step: Translations, domain: Domain) -> Tensor | None:
    difference = step.batch[domain].difference
    return None if difference is None else _LEAST_ATTENTION + (1 - _LEAST_ATTENTION) * difference


def gan_loss(
    scores: Sequence[Tensor], real: bool, kind: str, weights: Tensor | None = None, coarsest_weight: float = 1
) -> Tensor:
    """How far score maps are from calling a picture real, or fake. CSGAN equations 8 and 9."""
    if kind == "least-squares":
        maps = [(score.float() - float(real)).square() for score in scores]
    else:
        maps = [functional.softplus(-score.float() if real else score.float()) for score in scores]
    if weights is not None:
        maps = [one * functional.interpolate(weights, one.shape[2:], mode="bilinear") for one in maps]
    *finer, coarsest = (one.mean() for one in maps)
    return sum(finer, coarsest_weight * coarsest) / (len(finer) + coarsest_weight)
