"""The style code: what a target looks like, beyond what its input says.

Training gives the generator each target's own code, so no term punishes a plausible colour. Translating
takes a reference picture's, or draws one from those that such an input's targets have.
"""

import torch
from torch import Tensor, nn

from sketchsmith.inference.variation import LOOK_WIDTH, OVERVIEW_CELLS, PHASES
from sketchsmith.networks.ridge import fit_ridge

WAVES = 4
LONGEST_CODE = PHASES // WAVES
# In standard deviations. Without it, the generator would know each picture by its code.
_JITTER = 0.3
# Of the real spread. A Gaussian's tails reach looks that no target has, such as burnt-out faces.
_TRUNCATION = 0.7
# How far a wave's phase differs between training inputs, in radians.
_PHASE_SPREAD = 2
# A look that varies by less than this is not enlarged to a full deviation: it is rounding and grain.
_LEAST_DEVIATION = 0.02


class StyleCode(nn.Module):
    look_mean: Tensor
    projection: Tensor
    given_mean: Tensor
    prediction: Tensor
    spread: Tensor
    frequencies: Tensor

    def __init__(self, length: int, inputs: int, conditions: int) -> None:
        super().__init__()
        given = OVERVIEW_CELLS**2 * inputs + conditions
        shapes = {
            "look_mean": (LOOK_WIDTH,),
            "projection": (LOOK_WIDTH, length),
            "given_mean": (given,),
            "prediction": (given, length),
            "spread": (length, length),
            "frequencies": (given - conditions, WAVES * length),
        }
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape))

    def fit(self, look: Tensor, overview: Tensor, conditions: Tensor | None) -> None:
        """The code is the looks' principal components. Given an input, it is taken to be Gaussian."""
        self.look_mean.copy_(look.mean(0))
        variances, axes = torch.linalg.eigh(_covariance(look - self.look_mean))
        whitened = axes / (variances.clamp(min=0) + _LEAST_DEVIATION**2).sqrt()
        length = min(LOOK_WIDTH, len(self.spread))
        self.projection[:, :length] = whitened.flip(1)[:, :length]

        given = _joined(overview, conditions)
        self.given_mean.copy_(given.mean(0))
        weights, errors = fit_ridge(given - self.given_mean, (look - self.look_mean) @ self.projection, 4)
        self.prediction.copy_(weights)
        variances, axes = torch.linalg.eigh(_covariance(errors))
        self.spread.copy_(_TRUNCATION * (axes * variances.clamp(0, 1).sqrt()).T)
        distance = overview.var(0, correction=0).sum().sqrt() + _LEAST_DEVIATION
        random = torch.Generator().manual_seed(0)
        self.frequencies.copy_(
            torch.randn(self.frequencies.shape, generator=random) * _PHASE_SPREAD / distance
        )

    def forward(
        self,
        noise: Tensor,
        overview: Tensor,
        phases: Tensor | None,
        look: Tensor,
        likeness: Tensor | None,
        conditions: Tensor | None,
    ) -> Tensor:
        """Training gives no phases. Otherwise `likeness` is 1 to follow `look`, and 0 to draw a code."""
        with torch.autocast(look.device.type, enabled=False):
            code = (look - self.look_mean) @ self.projection
            if phases is None:
                code = (code + _JITTER * noise.flatten(1)[:, : code.shape[1]]) / (1 + _JITTER**2) ** 0.5
            else:
                drawn = self._draw(overview, phases, conditions)
                code = drawn if likeness is None else drawn + likeness * (code - drawn)
            return code.clamp(-3, 3)

    def _draw(self, overview: Tensor, phases: Tensor, conditions: Tensor | None) -> Tensor:
        """Sums of waves are about normal, across inputs as across seeds.

        Unlike a hash, they barely move when the input gains a stroke or is saved as JPEG.
        """
        waves = (overview @ self.frequencies + phases[:, : self.frequencies.shape[1]]).cos()
        normal = waves.unflatten(1, (-1, WAVES)).sum(2) * (2 / WAVES) ** 0.5
        return (_joined(overview, conditions) - self.given_mean) @ self.prediction + normal @ self.spread


def _joined(overview: Tensor, conditions: Tensor | None) -> Tensor:
    return overview if conditions is None else torch.cat([overview, conditions], 1)


def _covariance(centred: Tensor) -> Tensor:
    return centred.double().T @ centred.double() / len(centred)
