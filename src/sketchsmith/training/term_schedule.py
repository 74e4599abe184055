"""Which loss terms a step takes, and which of them can go backwards apart."""

from collections.abc import Sequence
from typing import NamedTuple

from sketchsmith.data.domains import OTHER, Domain
from sketchsmith.training.losses import TERMS, LossConfig


class Scheduled(NamedTuple):
    name: str
    domain: Domain
    weight: float

    @property
    def key(self) -> str:
        return f"{self.name}_{self.domain}"

    @property
    def translations(self) -> set[Domain]:
        """The domains of the first generator passes that it builds on."""
        kinds = TERMS[self.name].images
        return {OTHER[self.domain] if kind == "cyc" else self.domain for kind in kinds if kind != "real"}


def terms_for(
    config: LossConfig, domains: Sequence[Domain], adversarial: bool, paired: bool = True
) -> tuple[Scheduled, ...]:
    """The terms of a step that generates `domains`, with or without discriminators and true pairs."""
    weights = {
        name: weight
        for name, weight in config.weights.items()
        if (adversarial or not TERMS[name].needs_discriminator) and (paired or not TERMS[name].needs_pairs)
    }
    if len(domains) == 2 or not config.both_directions:
        return tuple(Scheduled(name, domain, weights[name]) for name in weights for domain in domains)
    # Terms that need a second generator pass wait for the steps that generate both domains.
    (main,) = domains
    terms = [Scheduled(name, main, weights[name]) for name in weights if not _takes_second_pass(name)]
    if not any(TERMS[term.name].ties_to_input for term in terms):
        round_trips = (Scheduled(name, OTHER[main], weights[name]) for name in weights)
        terms += [one for one in round_trips if TERMS[one.name].ties_to_input and one.translations == {main}]
    return tuple(terms)


def independent_parts(terms: Sequence[Scheduled]) -> list[list[Scheduled]]:
    """Groups that share no generator pass. Taken in turn, only one group's activations are in memory."""
    if any(len(term.translations) > 1 for term in terms):
        return [list(terms)]
    parts: dict[frozenset[Domain], list[Scheduled]] = {}
    for term in terms:
        parts.setdefault(frozenset(term.translations), []).append(term)
    return list(parts.values())


def _takes_second_pass(name: str) -> bool:
    return not {"cyc", "idt"}.isdisjoint(TERMS[name].images)
