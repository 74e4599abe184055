"""The objective on one batch. Methods are data here: only the pictures that the weights need are computed."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.data.layout import Side
from sketchsmith.recipes.schema import Losses
from sketchsmith.training import losses
from sketchsmith.training.networks.backbone import Backbone
from sketchsmith.training.networks.discriminators import View
from sketchsmith.training.networks.generator import as_planes
from sketchsmith.training.sides import GENERATOR_OF, OTHER, Batch
from sketchsmith.training.team import ALONE, Team

# Each pixel term is L1 between two named pictures of one side. CSGAN equations 5, 6, 10 and 11.
L1_TERMS = {
    "cycle": ("real", "cyc"),
    "identity": ("real", "idt"),
    "synthesized": ("real", "syn"),
    "cyclic_synthesized": ("syn", "cyc"),
}
# These take passes of their own, so they wait for the steps that draw both sides.
_OCCASIONAL = ("cycle", "identity", "cyclic_synthesized")
ON_FEATURES = {"perceptual": losses.perceptual, "texture": losses.texture}


class Term(NamedTuple):
    name: str
    side: Side
    weight: float


class Objective:
    def __init__(
        self,
        settings: Losses,
        networks: nn.ModuleDict,
        backbone: Backbone | None,
        batch: Batch,
        team: Team = ALONE,
        with_identity: Collection[Side] = (),
    ) -> None:
        """On the sides `with_identity`, one pass draws `syn` and `idt`, and prepares the kernels once."""
        self.settings, self.networks, self.backbone, self.batch = settings, networks, backbone, batch
        self.team, self._with_identity = team, with_identity
        self._views: dict[tuple[str, Side], View] = {}

    def view(self, kind: str, side: Side) -> View:
        """The picture that the paper calls, say, `syn_b`: kind "syn" on side "b"."""
        if (kind, side) not in self._views:
            together = kind in ("syn", "idt") and side in self._with_identity
            drawn = self._draw_with_identity(side) if together else {kind: self._draw(kind, side)}
            for name, image in drawn.items():
                self._views[name, side] = View(image, self._context(side), self.backbone)
        return self._views[kind, side]

    def _draw_with_identity(self, side: Side) -> dict[str, Tensor]:
        source, own = self.batch[OTHER[side]], self.batch[side]
        conditions = None if own.conditions is None else own.conditions.repeat(2, 1)
        drawn = self.networks[GENERATOR_OF[side]](
            torch.cat([source.image, own.image]), torch.cat([source.window, own.window]), conditions
        )
        return dict(zip(("syn", "idt"), drawn.chunk(2), strict=True))

    def _draw(self, kind: str, side: Side) -> Tensor:
        """CSGAN equations 1 to 4."""
        if kind == "real":
            return self.batch[side].image
        source_kind, source_side, origin = {
            "syn": ("real", OTHER[side], OTHER[side]),
            "cyc": ("syn", OTHER[side], side),
            "idt": ("real", side, side),
        }[kind]
        source = self.view(source_kind, source_side).image
        return self.networks[GENERATOR_OF[side]](
            source, self.batch[origin].window, self.batch[side].conditions
        )

    def _context(self, side: Side) -> Tensor | None:
        planes = [self.batch[OTHER[side]].image] if self.settings.discriminator_sees_input else []
        if (conditions := self.batch[side].conditions) is not None:
            planes.append(as_planes(conditions, self.batch[side].image))
        return torch.cat(planes, 1) if planes else None

    def term(self, name: str, side: Side) -> Tensor:
        """One of the generators' terms, unweighted."""
        if name in L1_TERMS:
            first, second = (self.view(kind, side).image for kind in L1_TERMS[name])
            stopped = name == "cyclic_synthesized" and self.settings.stop_gradient_at_cycled
            return functional.l1_loss(first, second.detach() if stopped else second)
        syn, real = self.view("syn", side), self.view("real", side)
        if name == "ssim":
            # Windows of sigma 1.5 at every second pixel still cover the picture evenly.
            return 1 - losses.ssim(syn.image, real.image, stride=2)
        if name == "colour":
            return losses.colour(syn.image, real.image)
        if name == "contrast":
            return losses.contrast(syn.image, real.image, self.team.pooled)
        if name in ON_FEATURES:
            return ON_FEATURES[name](syn.features, real.features)
        return losses.adversarial(self.networks[f"d_{side}"](syn), True, self.settings.adversarial_kind)

    def discriminator_term(self, side: Side, fake: View) -> Tensor:
        judge, kind = self.networks[f"d_{side}"], self.settings.adversarial_kind
        on_real = losses.adversarial(judge(self.view("real", side)), True, kind)
        return on_real + losses.adversarial(judge(fake), False, kind)


def terms_for(
    settings: Losses, sides: Sequence[Side], adversarial: bool, paired: bool = True
) -> tuple[Term, ...]:
    """The weighted terms of a step that draws `sides`, with or without the discriminators and true pairs."""
    weights = {
        name: weight
        for name, weight in settings.weights.items()
        if (adversarial or name != "adversarial") and (paired or name not in settings.needing_pairs)
    }
    if len(sides) == 2 or not settings.both_directions:
        return tuple(Term(name, side, weight) for name, weight in weights.items() for side in sides)
    (side,) = sides
    terms = [Term(name, side, weight) for name, weight in weights.items() if name not in _OCCASIONAL]
    if "cycle" in weights and not any(term.name in settings.needing_pairs for term in terms):
        # Nothing else would tie the output to the input.
        terms.append(Term("cycle", OTHER[side], weights["cycle"]))
    return tuple(terms)


def independent_parts(terms: Sequence[Term]) -> list[list[Term]]:
    """Terms by the `syn` that they start from. Taken in turn, only one part's activations are in memory."""
    if any(term.name == "cyclic_synthesized" for term in terms):
        return [list(terms)]
    parts: dict[Side, list[Term]] = {}
    for term in terms:
        parts.setdefault(OTHER[term.side] if term.name == "cycle" else term.side, []).append(term)
    return list(parts.values())
