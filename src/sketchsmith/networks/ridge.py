"""Ridge regression that chooses its own penalty."""

import torch
from torch import Tensor


def fit_ridge(given: Tensor, wanted: Tensor, most: int = 3) -> tuple[Tensor, Tensor]:
    """The weights for centred rows, and each row's error when it is left out.

    The penalty is the one, up to 10 to the power `most`, for which those errors are least.
    """
    given, wanted, fits = given.double(), wanted.double(), []
    for penalty in torch.logspace(-1, most, 2 * most + 3):
        solver = torch.linalg.solve(given.T @ given + penalty * torch.eye(given.shape[1]), given.T)
        leverage = (given * solver.T).sum(1, keepdim=True) + 1 / len(given)
        weights = solver @ wanted
        fits.append((weights, (wanted - given @ weights) / (1 - leverage).clamp(min=1e-6)))
    return min(fits, key=lambda fit: float(fit[1].square().mean()))
