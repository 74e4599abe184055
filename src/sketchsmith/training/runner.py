"""One call of `train`, from a plan to a finished run folder."""

from dataclasses import dataclass
from pathlib import Path

import torch

from sketchsmith.convert.onnx_export import describe_model, export
from sketchsmith.data.domains import DIRECTION_TO, DOMAINS, OTHER
from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.model_file import Direction, path_in_run
from sketchsmith.networks.backbone import load_backbone
from sketchsmith.training.colour_init import start_from_colours
from sketchsmith.training.distributed import Distributed
from sketchsmith.training.fine_tuning import start_from_models
from sketchsmith.training.hardware import prepared
from sketchsmith.training.loader.dataset import Dataset, load_dataset
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.loop import Loop
from sketchsmith.training.plan import Plan
from sketchsmith.training.run import checkpoint
from sketchsmith.training.run.display import Display, clock, summarise
from sketchsmith.training.run.folder import RunFolder
from sketchsmith.training.run.report import write_report
from sketchsmith.training.run.state import TrainState
from sketchsmith.training.trainer import Trainer
from sketchsmith.training.validator import Validator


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


def run_training(
    plan: Plan,
    folder: RunFolder,
    device: torch.device,
    distributed: Distributed,
    compiled: bool,
    display: Display,
) -> Run:
    recipe = plan.recipe
    for line in plan.explanation:
        display.say(line)
    with prepared(device):
        backbone = load_backbone(recipe.networks.backbone) if recipe.uses_backbone else None
        with folder.claimed():
            record = _open_record(plan, folder, distributed)
            dataset = load_dataset(plan.scan, recipe, device, display.say, display.quiet)
            widths = {
                domain: sum(condition.width for condition in dataset.conditions[domain]) for domain in DOMAINS
            }
            bits = max(dataset.depth(domain)["bits"] for domain in DOMAINS)
            trainer = Trainer(recipe, widths, backbone, device, bits, distributed, compiled)
            sampler = Sampler(
                dataset, recipe, trainer.generators[trainer.domains[0]].multiple, device, distributed
            )
            loop = Loop(trainer, sampler, Validator(trainer, sampler), record, folder, display)
            about = _describe(loop, dataset)
            for line in about:
                display.say(line)
            _begin(loop)
            folder.write_settings(recipe)
            loop.run()
            if not loop.finished:
                display.say(f"Stopped and saved at step {record.step}. Run the same command to go on.")
                if record.history and distributed.is_main:
                    display.say("Writing the best model so far. Press Ctrl-C again to skip that.")
                    _publish(loop, [*plan.explanation, *about])
                raise KeyboardInterrupt
            run = distributed.broadcast(
                _publish(loop, [*plan.explanation, *about]) if distributed.is_main else None
            )
            assert run is not None
            return run


def _open_record(plan: Plan, folder: RunFolder, distributed: Distributed) -> TrainState:
    fingerprint = plan.scan.fingerprint()
    if distributed.broadcast(fingerprint) != fingerprint:
        raise SketchsmithError(
            "This machine's pictures differ from the first machine's. Each needs them all."
        )
    if not folder.checkpoint.is_file():
        return TrainState(recipe=plan.recipe, data_fingerprint=fingerprint)
    record = checkpoint.read_state(folder.checkpoint)
    folder.refuse_another_run(record, plan.recipe, fingerprint)
    record.recipe = plan.recipe
    return record


def _describe(loop: Loop, dataset: Dataset) -> list[str]:
    trainer, recipe = loop.trainer, loop.record.recipe
    held_out = len(dataset.held_out[OTHER[trainer.domains[0]]]) if loop.scorer.truly_held_out else "none"
    precision = str(trainer.dtype).removeprefix("torch.")
    processes = f" in {trainer.distributed.size} processes" if trainer.distributed.size > 1 else ""
    parameters = sum(weights.numel() for weights in trainer.generators[trainer.domains[0]].parameters())
    lines = [
        f"Training {recipe.direction} with the {recipe.preset} preset ({parameters / 1e6:.2g} M parameters) "
        f"at {recipe.data.size} px for "
        f"{recipe.budget.describe()}, on {trainer.device.type} in {precision}{processes}, "
        f"with {held_out} held out."
    ]
    for domain in trainer.domains:
        if conditions := dataset.conditions[domain]:
            lines.append(
                f"Conditions of {DIRECTION_TO[domain]}: {'; '.join(one.describe() for one in conditions)}."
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
        loop.trainer.distributed.average(list(group.state_dict().values()))
    loop.save()


def _publish(loop: Loop, about: list[str]) -> Run:
    """Write the best models and the report."""
    record, trainer, folder, held_out = loop.record, loop.trainer, loop.folder, loop.scorer.truly_held_out
    recipe, models, samples = record.recipe, {}, {}
    assert recipe.data.size is not None
    for domain, generator in trainer.best.items():
        samples[domain] = loop.scorer.assess(domain, trainer.best).samples
        info = describe_model(
            generator,
            recipe.networks,
            method=recipe.method,
            direction=DIRECTION_TO[domain],
            size=recipe.data.size,
            fit=recipe.data.fit,
            conditions=loop.sampler.dataset.conditions[domain],
            **loop.sampler.dataset.depth(domain),
        )
        models[info.direction] = path_in_run(folder.path, info.direction)
        export(generator, info, samples[domain][0][0], models[info.direction])
    write_report(folder.report, record, samples, about, held_out)
    best = record.best(trainer.domains[0], held_out)
    scores = best.scores[trainer.domains[0]]
    loop.display.say(f"Model: {models[recipe.direction]}, from step {best.step} ({summarise(scores)}).")
    return Run(folder.path, folder.report, models, record.step, scores)
