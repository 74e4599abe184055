"""Where a picture shows what the other set lacks: the horse, and not the sky behind it."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchsmith.kernels.optimizers import AdamW
from sketchsmith.networks.backbone import WIDTHS, standardised

_SHALLOW = sum(WIDTHS)
_SAMPLED_CELLS = 16
_STEPS, _PICTURES_IN_A_STEP, _CELLS_IN_A_STEP, _RATE = 200, 8, 64, 3e-3
# Of each picture of the other set, so many cells that are likeliest to be mistaken must score low.
_HARDEST = 2
# For each cell that the coarse classifier gets wrong, so many are taken to be common to both sets.
_COMMON_PER_MISTAKE, _MOST_COMMON = 5, 0.7

Cells = tuple[Tensor, Tensor]


class DifferenceMap(nn.Module):
    """From the backbone's features to a map at 1/16 of the size: 1 where the sets differ, and 0 where not.

    On shallow features alone, a classifier marks whatever is commoner in one set, such as sky. On the
    deepest, it finds the true subject, but as a wide blob. So the second labels the cells for the first.
    """

    def __init__(self) -> None:
        super().__init__()
        self.classifier = _classifier(_SHALLOW).requires_grad_(False)

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        chance = self.classifier(_cells(features).movedim(1, -1)).movedim(-1, 1).sigmoid()
        return ((chance - 0.2) / 0.3).clamp(0, 1)

    def fit(self, own: Tensor, other: Tensor) -> None:
        """Each is a stack of pictures' `sample_cells`."""

        (own_shallow, own_deep), (other_shallow, other_deep) = (
            one.tensor_split([_SHALLOW], 2) for one in (own, other)
        )

        def coarse_loss(score: nn.Module, ours: Cells, theirs: Cells) -> Tensor:
            hardest = score(other_deep[theirs]).topk(_HARDEST, 1).values
            return functional.softplus(-score(own_deep[ours])).mean() + functional.softplus(hardest).mean()

        def fine_loss(score: nn.Module, ours: Cells, theirs: Cells) -> Tensor:
            found = functional.binary_cross_entropy_with_logits(score(own_shallow[ours]), labels[ours])
            return found + 0.3 * functional.softplus(score(other_shallow[theirs])).mean()

        counts = len(own), len(other)
        scores = _trained(own_deep.shape[2], coarse_loss, counts)(own_deep)
        common = min(_MOST_COMMON, _COMMON_PER_MISTAKE * float((scores < 0).float().mean()))
        labels = (scores >= scores.quantile(common)).float()
        self.classifier.load_state_dict(_trained(_SHALLOW, fine_loss, counts).state_dict())


def sample_cells(features: Sequence[Tensor]) -> Tensor:
    """(cells, channels) on the CPU, from one picture's features at all four stages."""
    return functional.interpolate(_cells(features), (_SAMPLED_CELLS,) * 2)[0].flatten(1).T.cpu()


def _cells(features: Sequence[Tensor]) -> Tensor:
    *shallow, deepest = [standardised(level).float() for level in features[: len(WIDTHS)]]
    pooled = [functional.avg_pool2d(level, 4 >> index, ceil_mode=True) for index, level in enumerate(shallow)]
    beyond = [
        functional.interpolate(standardised(level).float(), deepest.shape[2:], mode="bilinear")
        for level in features[len(WIDTHS) :]
    ]
    return torch.cat([*pooled, deepest, *beyond], 1)


def _classifier(inputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 32), nn.ReLU(), nn.Linear(32, 1))


def _trained(
    inputs: int, loss: Callable[[nn.Module, Cells, Cells], Tensor], counts: tuple[int, int]
) -> nn.Module:
    classifier = _classifier(inputs)
    optimizer = AdamW(classifier.parameters(), _RATE, weight_decay=0.1)
    for step in range(_STEPS):
        optimizer.scale_rate(min(1, 2 - 2 * step / _STEPS))
        cells = torch.randperm(_SAMPLED_CELLS**2)[:_CELLS_IN_A_STEP]
        loss(
            classifier, *((torch.randint(count, (_PICTURES_IN_A_STEP, 1)), cells) for count in counts)
        ).backward()
        optimizer.step()
    return classifier.requires_grad_(False)
