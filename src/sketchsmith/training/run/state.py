"""What a run knows about itself apart from tensors. It is stored in the checkpoint."""

from itertools import accumulate

from sketchsmith.data.domains import Domain
from sketchsmith.data.profile import DataProfile
from sketchsmith.training.recipe import Recipe
from sketchsmith.utils.validation import Schema

FORMAT_VERSION = 2
# Without pairs, the error of a few pictures is too noisy to prefer an earlier model by less than this.
_SLACK_WITHOUT_PAIRS = 1.2


class ValidationResult(Schema):
    """The scores of one pass of the validation loop."""

    step: int
    seconds: float
    losses: dict[str, float]
    """Means since the validation before."""
    scores: dict[Domain, dict[str, float]]


class TrainState(Schema, frozen=False):
    version: int = FORMAT_VERSION
    recipe: Recipe
    config_keys: list[str] = []  # noqa: RUF012 (pydantic copies defaults)
    """What its `config` option set when it began."""
    profile: DataProfile | None = None
    """Version 1 has none."""
    data_fingerprint: str
    step: int = 0
    seconds: float = 0
    history: list[ValidationResult] = []  # noqa: RUF012
    recent_losses: dict[str, tuple[float, int]] = {}  # noqa: RUF012
    """Each term's sum and count since the last validation."""

    @property
    def paired(self) -> bool | None:
        """Whether it took its pictures as pairs, as far as that is known."""
        if self.profile:
            return self.profile.paired
        return any("ssim" in one for one in self.history[0].scores.values()) if self.history else None

    def add_loss(self, name: str, value: float) -> None:
        total, count = self.recent_losses.get(name, (0, 0))
        self.recent_losses[name] = (total + value, count + 1)

    def add_validation(self, scores: dict[Domain, dict[str, float]]) -> None:
        losses = {name: total / count for name, (total, count) in self.recent_losses.items()}
        self.history.append(
            ValidationResult(step=self.step, seconds=self.seconds, losses=losses, scores=scores)
        )
        self.recent_losses = {}

    def best(self, domain: Domain, held_out: bool) -> ValidationResult:
        """The validation whose weights are kept: the last, if no pictures are held out to choose by."""
        if not held_out:
            return self.history[-1]
        # An earlier version may have begun the run, and made its error from other scores.
        alike = [
            one for one in self.history if one.scores[domain].keys() == self.history[-1].scores[domain].keys()
        ]
        errors = [one.scores[domain]["error"] for one in alike]
        slack = _SLACK_WITHOUT_PAIRS if "drift" in alike[-1].scores[domain] else 1
        records = zip(alike, errors, accumulate(errors, min), strict=True)
        return [one for one, error, lowest in records if error <= max(lowest, slack * lowest)][-1]
