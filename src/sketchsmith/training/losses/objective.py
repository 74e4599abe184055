"""The objective on one batch. Methods are data here: only the pictures that the weights need are computed."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.data.domains import OTHER, Domain
from sketchsmith.networks.backbone import Backbone
from sketchsmith.networks.discriminators import View
from sketchsmith.networks.generator import as_planes
from sketchsmith.recipes.schema import Losses
from sketchsmith.training.batch import GENERATOR_OF, Batch
from sketchsmith.training.distributed import SINGLE_PROCESS, Distributed
from sketchsmith.training.losses import functional as losses

# Each pixel term is L1 between two named pictures of one domain. CSGAN equations 5, 6, 10 and 11.
L1_TERMS = {
    "cycle": ("real", "cyc"),
    "identity": ("real", "idt"),
    "synthesized": ("real", "syn"),
    "cyclic_synthesized": ("syn", "cyc"),
}
# These take passes of their own, so they wait for the steps that draw both domains.
_OCCASIONAL = ("cycle", "identity", "cyclic_synthesized")
ON_FEATURES = {"perceptual": losses.perceptual, "texture": losses.texture}


class Term(NamedTuple):
    name: str
    domain: Domain
    weight: float


class Objective:
    def __init__(
        self,
        settings: Losses,
        networks: nn.ModuleDict,
        backbone: Backbone | None,
        batch: Batch,
        distributed: Distributed = SINGLE_PROCESS,
        with_identity: Collection[Domain] = (),
    ) -> None:
        """On the domains `with_identity`, one pass draws `syn` and `idt`, and prepares the kernels once."""
        self.settings, self.networks, self.backbone, self.batch = settings, networks, backbone, batch
        self.distributed, self._with_identity = distributed, with_identity
        self._views: dict[tuple[str, Domain], View] = {}

    def view(self, kind: str, domain: Domain) -> View:
        """The picture that the paper calls, say, `syn_b`: kind "syn" on domain "b"."""
        if (kind, domain) not in self._views:
            together = kind in ("syn", "idt") and domain in self._with_identity
            drawn = self._draw_with_identity(domain) if together else {kind: self._draw(kind, domain)}
            for name, image in drawn.items():
                self._views[name, domain] = View(image, self._context(domain), self.backbone)
        return self._views[kind, domain]

    def _draw_with_identity(self, domain: Domain) -> dict[str, Tensor]:
        source, own = self.batch[OTHER[domain]], self.batch[domain]
        conditions = None if own.conditions is None else own.conditions.repeat(2, 1)
        drawn = self.networks[GENERATOR_OF[domain]](
            torch.cat([source.image, own.image]), torch.cat([source.window, own.window]), conditions
        )
        return dict(zip(("syn", "idt"), drawn.chunk(2), strict=True))

    def _draw(self, kind: str, domain: Domain) -> Tensor:
        """CSGAN equations 1 to 4."""
        if kind == "real":
            return self.batch[domain].image
        source_kind, source_domain, origin = {
            "syn": ("real", OTHER[domain], OTHER[domain]),
            "cyc": ("syn", OTHER[domain], domain),
            "idt": ("real", domain, domain),
        }[kind]
        source = self.view(source_kind, source_domain).image
        return self.networks[GENERATOR_OF[domain]](
            source, self.batch[origin].window, self.batch[domain].conditions
        )

    def _context(self, domain: Domain) -> Tensor | None:
        planes = [self.batch[OTHER[domain]].image] if self.settings.discriminator_sees_input else []
        if (conditions := self.batch[domain].conditions) is not None:
            planes.append(as_planes(conditions, self.batch[domain].image))
        return torch.cat(planes, 1) if planes else None

    def term(self, name: str, domain: Domain) -> Tensor:
        """One of the generators' terms, unweighted."""
        if name in L1_TERMS:
            first, second = (self.view(kind, domain).image for kind in L1_TERMS[name])
            stopped = name == "cyclic_synthesized" and self.settings.stop_gradient_at_cycled
            return functional.l1_loss(first, second.detach() if stopped else second)
        syn, real = self.view("syn", domain), self.view("real", domain)
        if name == "ssim":
            # Windows of sigma 1.5 at every second pixel still cover the picture evenly.
            return 1 - losses.ssim(syn.image, real.image, stride=2)
        if name == "colour":
            return losses.colour(syn.image, real.image)
        if name == "contrast":
            return losses.contrast(syn.image, real.image, self.distributed.pooled)
        if name in ON_FEATURES:
            return ON_FEATURES[name](syn.features, real.features)
        return losses.adversarial(self.networks[f"d_{domain}"](syn), True, self.settings.adversarial_kind)

    def discriminator_term(self, domain: Domain, fake: View) -> Tensor:
        judge, kind = self.networks[f"d_{domain}"], self.settings.adversarial_kind
        on_real = losses.adversarial(judge(self.view("real", domain)), True, kind)
        return on_real + losses.adversarial(judge(fake), False, kind)


def terms_for(
    settings: Losses, domains: Sequence[Domain], adversarial: bool, paired: bool = True
) -> tuple[Term, ...]:
    """The weighted terms of a step that generates `domains`, with or without discriminators and pairs."""
    weights = {
        name: weight
        for name, weight in settings.weights.items()
        if (adversarial or name != "adversarial") and (paired or name not in settings.needing_pairs)
    }
    if len(domains) == 2 or not settings.both_directions:
        return tuple(Term(name, domain, weight) for name, weight in weights.items() for domain in domains)
    (domain,) = domains
    terms = [Term(name, domain, weight) for name, weight in weights.items() if name not in _OCCASIONAL]
    if "cycle" in weights and not any(term.name in settings.needing_pairs for term in terms):
        # Nothing else would tie the output to the input.
        terms.append(Term("cycle", OTHER[domain], weights["cycle"]))
    return tuple(terms)


def independent_parts(terms: Sequence[Term]) -> list[list[Term]]:
    """Terms by the `syn` that they start from. Taken in turn, only one part's activations are in memory."""
    if any(term.name == "cyclic_synthesized" for term in terms):
        return [list(terms)]
    parts: dict[Domain, list[Term]] = {}
    for term in terms:
        parts.setdefault(OTHER[term.domain] if term.name == "cycle" else term.domain, []).append(term)
    return list(parts.values())
