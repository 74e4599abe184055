"""The pictures of one step. Each is generated when a loss term first reads it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from sketchsmith.data.domains import OTHER, Domain
from sketchsmith.networks.backbone import Backbone
from sketchsmith.networks.discriminator import View
from sketchsmith.networks.generator import Generator, broadcast_to_image
from sketchsmith.training.batch import Batch

if TYPE_CHECKING:
    from sketchsmith.training.losses.term import Kind


@dataclass
class Translations:
    batch: Batch
    generators: Mapping[Domain, Generator]
    """By the domain that each one generates."""
    discriminators: Mapping[Domain, nn.Module]
    backbone: Backbone | None = None
    discriminator_sees_input: bool = False
    with_identity: Collection[Domain] = ()
    """In these domains, `syn` and `idt` are generated as one batch, which is faster."""
    _views: dict[tuple[str, Domain], View] = field(default_factory=dict)

    def view(self, kind: Kind, domain: Domain) -> View:
        """The picture that the paper calls, say, `syn_b`: kind "syn" in domain "b"."""
        if (kind, domain) not in self._views:
            together = kind in ("syn", "idt") and domain in self.with_identity
            made = self._generate_with_identity(domain) if together else {kind: self._generate(kind, domain)}
            for name, image in made.items():
                self._views[name, domain] = View(image, self._context(domain), self.backbone)
        return self._views[kind, domain]

    def encode(self, source: View, origin: Domain, domain: Domain) -> list[Tensor]:
        """A picture that began as a crop of `origin`, through the encoder of `domain`'s generator."""
        return self.generators[domain].encode(source.image, **self._extra_inputs(source, origin, domain))

    def _generate(self, kind: Kind, domain: Domain) -> Tensor:
        """CSGAN equations 1 to 4."""
        if kind == "real":
            return self.batch[domain].image
        origin = OTHER[domain] if kind == "syn" else domain
        source = self.view("syn", OTHER[domain]) if kind == "cyc" else self.view("real", origin)
        return self.generators[domain](source.image, **self._extra_inputs(source, origin, domain))

    def _generate_with_identity(self, domain: Domain) -> dict[str, Tensor]:
        first, second = (
            {
                "image": self.batch[origin].image,
                **self._extra_inputs(self.view("real", origin), origin, domain),
            }
            for origin in (OTHER[domain], domain)
        )
        both = self.generators[domain](**{name: torch.cat([first[name], second[name]]) for name in first})
        return dict(zip(("syn", "idt"), both.chunk(2), strict=True))

    def _extra_inputs(self, source: View, origin: Domain, domain: Domain) -> dict[str, Any]:
        return self.batch[origin].inputs_for(self.generators[domain], self.batch[domain], source)

    def _context(self, domain: Domain) -> Tensor | None:
        channels = [self.batch[OTHER[domain]].image] if self.discriminator_sees_input else []
        if (conditions := self.batch[domain].conditions) is not None:
            channels.append(broadcast_to_image(conditions, self.batch[domain].image))
        return torch.cat(channels, 1) if channels else None
