"""What `train` returns, and the record of a run that goes into each of its model files."""

from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from sketchsmith.data.domains import OTHER, Domain
from sketchsmith.evaluation.scores import Means, Scores
from sketchsmith.inference.model_file import Direction
from sketchsmith.inference.training_record import TrainingRecord
from sketchsmith.training.loop import Loop
from sketchsmith.training.run.display import summarise
from sketchsmith.utils import notebooks


@dataclass(frozen=True)
class Run:
    """A finished run. It can be given to `load` and `translate` in place of its folder."""

    folder: Path
    report: Path
    models: dict[Direction, Path]
    steps: int
    scores: dict[str, float]
    """The held-out scores of the model for the main direction."""
    samples: Path | None = field(default=None, repr=False)
    """A grid of what that model makes of the held-out pictures."""

    def __fspath__(self) -> str:
        return str(self.folder)

    def _repr_html_(self) -> str:
        rows = [
            ("Steps", f"{self.steps:,}"),
            ("Scores", summarise(self.scores)),
            ("Models", ", ".join(map(str, self.models.values()))),
            ("Report", str(self.report)),
        ]
        caption = "From the top: inputs, outputs and, for pairs, targets."
        return notebooks.table(rows, header=False) + notebooks.figure(self.samples, caption)


def known(means: Means) -> dict[str, float]:
    return {metric: mean for metric, mean in means.items() if mean is not None}


def record_of(loop: Loop, domain: Domain, delivered: Scores | None) -> TrainingRecord:
    """Of the model that generates `domain`."""
    recipe, held_out = loop.state.recipe, loop.validator.truly_held_out
    best = loop.state.best(domain, held_out)
    style = loop.validator.doing_nothing(domain)
    doing_nothing = known(delivered.inputs or {} if delivered else {"style": style})
    return TrainingRecord(
        sketchsmith=version("sketchsmith"),
        preset=recipe.preset,
        budget=recipe.budget.describe(),
        steps=loop.state.step,
        best_step=best.step,
        seed=recipe.seed,
        losses=recipe.losses.weights,
        fine_tuned=bool(recipe.init),
        paired=loop.sampler.dataset.paired,
        examples=loop.sampler.dataset.count,
        names=(loop.names[OTHER[domain]], loop.names[domain]) if loop.names else None,
        held_out=held_out,
        scored=delivered.pairs if delivered else len(loop.validator.examples[OTHER[domain]]),
        delivered=delivered is not None,
        scores=known(delivered.means) if delivered else best.scores[domain],
        doing_nothing=doing_nothing or None,
    )
