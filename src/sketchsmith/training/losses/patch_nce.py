"""CUT's PatchNCE (Park et al., 2020, equation 3): each patch of an output must pick out its own input."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.data.domains import OTHER, Domain
from sketchsmith.errors import SketchsmithError
from sketchsmith.networks.generator import Generator
from sketchsmith.training.losses.term import TERMS, Kind, LossTerm
from sketchsmith.training.translations import Translations
from sketchsmith.utils.validation import Count, Schema


@TERMS.register("patch_nce")
class PatchNce(LossTerm):
    """The mean over the translation and the identity mapping, as in the authors' code."""

    class Options(Schema):
        nce_patches: Count = 256
        """From each layer of the encoder. The rest of them are each one's negatives."""
        nce_width: Count = 256
        nce_temperature: float = Field(0.07, gt=0)

    images = ("syn", "idt")
    needs_pairs = False
    needs_same_channels = True

    def attach(self, generator: Generator) -> None:
        if not generator.encoder_widths:
            raise SketchsmithError("losses.patch_nce needs the lean or the resnet generator.")
        width = self.options.nce_width
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Linear(width, width))
            for channels in generator.encoder_widths
        )

    def forward(self, step: Translations) -> Tensor:
        return (self._loss(step, "syn", OTHER[self.domain]) + self._loss(step, "idt", self.domain)) / 2

    def _loss(self, step: Translations, kind: Kind, origin: Domain) -> Tensor:
        outputs, losses = step.encode(step.view(kind, self.domain), origin, self.domain), []
        with torch.no_grad():
            inputs = step.encode(step.view("real", origin), origin, self.domain)
        for head, output, given in zip(self.heads, outputs, inputs, strict=True):
            cells = given.shape[2] * given.shape[3]
            places = torch.rand(cells, device=given.device).topk(min(cells, self.options.nce_patches)).indices
            queries, keys = (
                functional.normalize(head(one.flatten(2)[..., places].mT), dim=2) for one in (output, given)
            )
            losses.append(info_nce(queries, keys.detach(), self.options.nce_temperature))
        return torch.stack(losses).mean()


def info_nce(queries: Tensor, keys: Tensor, temperature: float) -> Tensor:
    """Both are (N, patches, channels). A query's positive is the key at its own place."""
    return -((queries @ keys.mT).float() / temperature).log_softmax(2).diagonal(dim1=1, dim2=2).mean()
