"""One call of `train`, from a plan to a finished run folder."""

from dataclasses import dataclass
from pathlib import Path

import torch

from sketchsmith.data.layout import SIDES
from sketchsmith.errors import SketchsmithError
from sketchsmith.model_file import Direction, path_in_run
from sketchsmith.training import checkpoint
from sketchsmith.training.data.dataset import Dataset, load_dataset
from sketchsmith.training.data.sampler import Sampler
from sketchsmith.training.display import Display, clock, summarise
from sketchsmith.training.export import describe_model, export
from sketchsmith.training.fine_tuning import start_from_models
from sketchsmith.training.hardware import prepared
from sketchsmith.training.loop import Loop
from sketchsmith.training.networks.backbone import load_backbone
from sketchsmith.training.planning import Plan
from sketchsmith.training.record import Record
from sketchsmith.training.report import write_report
from sketchsmith.training.run_folder import RunFolder
from sketchsmith.training.scoring import Scorer
from sketchsmith.training.sides import DIRECTION_TO, OTHER
from sketchsmith.training.start import start_from_colours
from sketchsmith.training.team import Team
from sketchsmith.training.trainer import Trainer


@dataclass(frozen=True)
class Run:
    """A finished run. It can be given to `load` and `translate` in place of its folder."""

    folder: Path
    report: Path
    models: dict[Direction, Path]
    steps: int
    scores: dict[str, float]
    """The held-out scores of the model for the main direction."""

    def __fspath__(self) -> str:
        return str(self.folder)


def conduct(
    plan: Plan, folder: RunFolder, device: torch.device, team: Team, compiled: bool, display: Display
) -> Run:
    recipe = plan.recipe
    for line in plan.explanation:
        display.say(line)
    with prepared(device):
        backbone = load_backbone(recipe.networks.backbone) if recipe.uses_backbone else None
        with folder.claimed():
            record = _open_record(plan, folder, team)
            dataset = load_dataset(plan.survey, recipe, device, display.say, display.quiet)
            widths = {side: sum(condition.width for condition in dataset.conditions[side]) for side in SIDES}
            bits = max(dataset.depth(side)["bits"] for side in SIDES)
            trainer = Trainer(recipe, widths, backbone, device, bits, team, compiled)
            sampler = Sampler(dataset, recipe, trainer.generators[trainer.sides[0]].multiple, device, team)
            loop = Loop(trainer, sampler, Scorer(trainer, sampler), record, folder, display)
            about = _describe(loop, dataset)
            for line in about:
                display.say(line)
            _begin(loop)
            folder.write_settings(recipe)
            loop.run()
            if not loop.finished:
                display.say(f"Stopped and saved at step {record.step}. Run the same command to go on.")
                if record.history and team.leads:
                    display.say("Writing the best model so far. Press Ctrl-C again to skip that.")
                    _publish(loop, [*plan.explanation, *about])
                raise KeyboardInterrupt
            run = team.from_leader(_publish(loop, [*plan.explanation, *about]) if team.leads else None)
            assert run is not None
            return run


def _open_record(plan: Plan, folder: RunFolder, team: Team) -> Record:
    fingerprint = plan.survey.fingerprint()
    if team.from_leader(fingerprint) != fingerprint:
        raise SketchsmithError(
            "This machine's pictures differ from the first machine's. Each needs them all."
        )
    if not folder.checkpoint.is_file():
        return Record(recipe=plan.recipe, data_fingerprint=fingerprint)
    record = checkpoint.read_record(folder.checkpoint)
    folder.refuse_another_run(record, plan.recipe, fingerprint)
    record.recipe = plan.recipe
    return record


def _describe(loop: Loop, dataset: Dataset) -> list[str]:
    trainer, recipe = loop.trainer, loop.record.recipe
    held_out = len(dataset.held_out[OTHER[trainer.sides[0]]]) if loop.scorer.truly_held_out else "none"
    precision = str(trainer.dtype).removeprefix("torch.")
    processes = f" in {trainer.team.size} processes" if trainer.team.size > 1 else ""
    parameters = sum(weights.numel() for weights in trainer.generators[trainer.sides[0]].parameters())
    lines = [
        f"Training {recipe.direction} with the {recipe.preset} preset ({parameters / 1e6:.2g} M parameters) "
        f"at {recipe.data.size} px for "
        f"{recipe.budget.describe()}, on {trainer.device.type} in {precision}{processes}, "
        f"with {held_out} held out."
    ]
    for side in trainer.sides:
        if conditions := dataset.conditions[side]:
            lines.append(
                f"Conditions of {DIRECTION_TO[side]}: {'; '.join(one.describe() for one in conditions)}."
            )
    return lines


def _begin(loop: Loop) -> None:
    if loop.folder.checkpoint.is_file():
        checkpoint.restore(loop.folder.checkpoint, loop.trainer)
        reached = f"step {loop.record.step}, after {clock(loop.record.seconds)}"
        done = f"This run already ended at {reached}. Give a larger budget to train it further."
        loop.display.say(done if loop.finished else f"Resuming from {reached}.")
        return
    start_from_colours(loop.trainer, loop.sampler)
    for line in start_from_models(loop.trainer):
        loop.display.say(line)
    # Machines of different kinds may draw slightly different first weights.
    for group in (loop.trainer.networks, *loop.trainer.averages.values()):
        loop.trainer.team.average(list(group.state_dict().values()))
    loop.save()


def _publish(loop: Loop, about: list[str]) -> Run:
    """Write the best models and the report."""
    record, trainer, folder, held_out = loop.record, loop.trainer, loop.folder, loop.scorer.truly_held_out
    recipe, models, samples = record.recipe, {}, {}
    assert recipe.data.size is not None
    for side, generator in trainer.best.items():
        samples[side] = loop.scorer.assess(side, trainer.best).samples
        info = describe_model(
            generator,
            recipe.networks,
            method=recipe.method,
            direction=DIRECTION_TO[side],
            size=recipe.data.size,
            fit=recipe.data.fit,
            conditions=loop.sampler.dataset.conditions[side],
            **loop.sampler.dataset.depth(side),
        )
        models[info.direction] = path_in_run(folder.path, info.direction)
        export(generator, info, samples[side][0][0], models[info.direction])
    write_report(folder.report, record, samples, about, held_out)
    best = record.best(trainer.sides[0], held_out)
    scores = best.scores[trainer.sides[0]]
    loop.display.say(f"Model: {models[recipe.direction]}, from step {best.step} ({summarise(scores)}).")
    return Run(folder.path, folder.report, models, record.step, scores)
