"""The Fréchet distance between two sets of pictures' features, as in FID."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional


class FeatureStatistics:
    """The mean and covariance of each level's feature vectors, over every pixel of a set of pictures."""

    def __init__(self, pictures: Iterable[list[Tensor]]) -> None:
        self._sums: dict[int, Tensor] = {}
        for features in pictures:
            self.add(features)

    @classmethod
    def pooled(cls, parts: Sequence[FeatureStatistics]) -> FeatureStatistics:
        whole = cls([])
        whole._sums = {
            index: torch.stack([part._sums[index] for part in parts]).sum(0) for index in parts[0]._sums
        }
        return whole

    def add(self, features: list[Tensor]) -> None:
        for index, level in enumerate(features):
            # With a constant 1 appended, one product holds the count, the sums and the sums of products.
            vectors = functional.pad(level[0].flatten(1), (0, 0, 0, 1), value=1)
            self._sums[index] = (vectors @ vectors.T).cpu().double() + self._sums.get(index, 0)

    def _gaussian(self, index: int) -> tuple[Tensor, Tensor]:
        means = self._sums[index] / self._sums[index][-1, -1]
        return means[-1, :-1], means[:-1, :-1] - means[-1, :-1].outer(means[-1, :-1])

    def distance(self, other: FeatureStatistics) -> float:
        """The Fréchet distance, averaged over levels."""
        distances = []
        for index in self._sums:
            (mean, covariance), (other_mean, other_covariance) = self._gaussian(index), other._gaussian(index)
            values, vectors = torch.linalg.eigh(covariance)
            root = vectors * values.clamp(min=0).sqrt()
            shared = torch.linalg.eigvalsh(root.T @ other_covariance @ root).clamp(min=0).sqrt().sum()
            distances.append(
                (mean - other_mean).square().sum() + (covariance + other_covariance).trace() - 2 * shared
            )
        return float(torch.stack(distances).mean())
