"""One call of `train`, from a plan to a finished run folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from sketchsmith.data.domains import DIRECTION_TO, OTHER
from sketchsmith.data.layout import Layout
from sketchsmith.errors import SketchsmithError
from sketchsmith.kernels import layers
from sketchsmith.networks.backbone import load_backbone
from sketchsmith.recipes.options import TrainHooks, as_config
from sketchsmith.recipes.tables import Config, flatten, read_config
from sketchsmith.training.calibration import calibrate, init_colour_maps
from sketchsmith.training.device_check import check_device
from sketchsmith.training.distributed import Distributed, init_distributed
from sketchsmith.training.fine_tuning import start_from_models
from sketchsmith.training.hardware import (
    choose_device,
    idle_gpu_advice,
    prepared,
    workers_for,
    working_dtype,
    worth_in_cores,
)
from sketchsmith.training.loader.dataset import Dataset, load_dataset
from sketchsmith.training.loader.differences import DifferenceCache
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.loop import Loop
from sketchsmith.training.losses.custom import with_custom_weight
from sketchsmith.training.plan import Plan, plan
from sketchsmith.training.publishing import publish
from sketchsmith.training.recipe import Recipe, lay_over
from sketchsmith.training.run import checkpoint
from sketchsmith.training.run.display import Display, clock
from sketchsmith.training.run.folder import RunFolder
from sketchsmith.training.run.result import Run
from sketchsmith.training.run.state import TrainState
from sketchsmith.training.trainer import Trainer
from sketchsmith.training.validator import Validator
from sketchsmith.training.workers import start_workers


def run_training(layout: Layout, out: Path, options: TrainHooks) -> Run:
    config, source = read_config(options["config"])
    asked = lay_over(config, as_config(options), source)
    asked = with_custom_weight(asked, options["loss"])
    device = choose_device(options["device"], options["compile"])
    distributed = init_distributed(device)
    display = Display(options["quiet"] or not distributed.is_main)
    with _own_view(RunFolder(out), distributed) as folder:
        folder.refuse_place_among_pictures(layout)
        folder.require_available()
        stored = checkpoint.read_state(folder.checkpoint) if folder.begun else None
        if stored and options["config"] is not None:
            folder.refuse_dropped_keys(stored, asked)
        cores = distributed.size * worth_in_cores(device)
        planned = plan(layout, asked, source, stored, cores, workers_for(device))
        planned = planned._replace(
            recipe=distributed.broadcast(planned.recipe), profile=distributed.broadcast(planned.profile)
        )
        for line in planned.explanation:
            display.say(line)
        if not options["device"] and device.type == "cpu" and (advice := idle_gpu_advice()):
            display.say(f"Training on the CPU. {advice}")
        with prepared(device):
            backbone = (
                load_backbone(planned.recipe.networks.backbone) if planned.recipe.uses_backbone else None
            )
            most = min(planned.recipe.data.batch_size, workers_for(device)) if planned.recipe.cropwise else 1
            with folder.claimed(), start_workers(most) as workers:
                state = _open_state(planned, config, folder, distributed)
                learned = distributed.broadcast(folder.learned_conditions())
                dataset = load_dataset(planned, device, display.say, display.quiet, learned)
                dtype = _choose_arithmetic(state, dataset, device, distributed)
                if device.type != "cpu":
                    check_device(_without_custom_term(state.recipe), dataset.channels, backbone, device)
                trainer = Trainer(
                    state.recipe,
                    dataset.channels,
                    backbone,
                    device,
                    dtype,
                    distributed,
                    options["compile"],
                    workers,
                )
                multiple = trainer.generators[trainer.domains[0]].multiple
                sampler = Sampler(dataset, state.recipe, multiple, device, distributed)
                loop = Loop(
                    trainer,
                    sampler,
                    Validator(trainer, sampler),
                    state,
                    folder,
                    display,
                    layout.names,
                    options["callback"],
                )
                return _run_to_end(loop, planned.explanation)


@contextmanager
def _own_view(folder: RunFolder, distributed: Distributed) -> Iterator[RunFolder]:
    """Processes but the main one get a scratch copy of the checkpoint, so machines need share no disk."""
    resuming = distributed.size > 1 and distributed.is_main and folder.begun
    content = distributed.broadcast(folder.checkpoint.read_bytes() if resuming else None)
    with tempfile.TemporaryDirectory() as scratch:
        copy = RunFolder(Path(scratch))
        if content and not distributed.is_main:
            copy.checkpoint.write_bytes(content)
        del content
        yield folder if distributed.is_main else copy


def _open_state(planned: Plan, config: Config, folder: RunFolder, distributed: Distributed) -> TrainState:
    fingerprint = planned.scan.fingerprint
    if distributed.broadcast(fingerprint) != fingerprint:
        raise SketchsmithError(
            "This machine's pictures differ from the first machine's. Each needs them all."
        )
    if not folder.begun:
        keys = [key for key in flatten(config) if not key.startswith("budget.")]
        return TrainState(
            recipe=planned.recipe, config_keys=keys, profile=planned.profile, data_fingerprint=fingerprint
        )
    state = checkpoint.read_state(folder.checkpoint)
    folder.refuse_another_run(state, planned.recipe, planned.scan)
    state.recipe, state.profile, state.data_fingerprint = planned.recipe, planned.profile, fingerprint
    return state


def _without_custom_term(recipe: Recipe) -> Recipe:
    """The trial step also runs on the CPU, and a user's function may hold tensors on the GPU."""
    if "custom" not in recipe.losses.weights:
        return recipe
    return recipe.changed({"losses": {"custom": 0, "synthesized": 1}})


def _choose_arithmetic(
    state: TrainState, dataset: Dataset, device: torch.device, distributed: Distributed
) -> torch.dtype:
    """Winograd's convolution rounds differently, so it is timed once and the recipe keeps the choice."""
    # bfloat16 holds about 8 bits, so it would lose the depth of deeper pictures.
    shallow = all(one.bits <= 8 or one.classes for one in dataset.profile.encodings.values())
    dtype = working_dtype(device, shallow and state.recipe.optimizer.bfloat16)
    if device.type == "cpu" and dtype == torch.float32 and state.recipe.optimizer.winograd is None:
        wins = layers.winograd_wins()
    else:
        wins = None
    state.recipe = state.recipe.changed({"optimizer": {"winograd": distributed.broadcast(wins)}})
    return dtype


def _run_to_end(loop: Loop, explanation: list[str]) -> Run:
    distributed, about = loop.trainer.distributed, _describe(loop, loop.sampler.dataset)
    for line in about:
        loop.display.say(line)
    _begin(loop)
    if loop.trainer.differences:
        loop.sampler.differences = DifferenceCache(
            lambda one, domain: loop.trainer.locate_difference(loop.sampler.whole(one, domain).image, domain)
        )
    loop.folder.write_settings(loop.state.recipe)
    loop.run()
    if shortfall := loop.shortfall():
        about.append(shortfall)
        loop.display.say(shortfall)
    if loop.ended_by_callback:
        loop.display.say(f"The callback ended the run at step {loop.state.step}.")
    elif not loop.finished:
        loop.display.say(f"Stopped and saved at step {loop.state.step}. Run the same command to go on.")
        if loop.state.history and distributed.is_main:
            loop.display.say("Writing the best model so far. Press Ctrl-C again to skip that.")
            publish(loop, explanation + about)
        raise KeyboardInterrupt
    run = distributed.broadcast(publish(loop, explanation + about) if distributed.is_main else None)
    assert run is not None
    return run


def _describe(loop: Loop, dataset: Dataset) -> list[str]:
    trainer, recipe = loop.trainer, loop.state.recipe
    held_out = len(dataset.held_out[OTHER[trainer.domains[0]]]) if loop.validator.truly_held_out else "none"
    precision = str(trainer.dtype).removeprefix("torch.")
    processes = f" in {trainer.distributed.size} processes" if trainer.distributed.size > 1 else ""
    parameters = sum(weights.numel() for weights in trainer.generators[trainer.domains[0]].parameters())
    lines = [
        f"Training {recipe.direction} with the {recipe.preset} preset ({parameters / 1e6:.2g} M parameters) "
        f"{'pixel for pixel' if recipe.data.fit == 'none' else f'at {recipe.data.size} px'} for "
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
    if loop.folder.begun:
        checkpoint.restore(loop.folder.checkpoint, loop.trainer)
        reached = f"step {loop.state.step}, after {clock(loop.state.seconds)}"
        done = f"This run already ended at {reached}. Give a larger budget to train it further."
        loop.display.say(done if loop.finished else f"Resuming from {reached}.")
        return
    calibrate(loop.trainer, loop.sampler)
    init_colour_maps(loop.trainer, loop.sampler)
    for line in start_from_models(loop.trainer):
        loop.display.say(line)
    # Machines of different kinds may get slightly different first weights.
    for group in (loop.trainer.networks, *loop.trainer.eval_generators.values()):
        loop.trainer.distributed.all_reduce_mean(list(group.state_dict().values()))
    loop.save()
