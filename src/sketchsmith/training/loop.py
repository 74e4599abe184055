"""The training loop: steps until the budget is spent, with pauses to validate and to save."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import torch

from sketchsmith.data.domains import DIRECTION_TO, Domain
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Picture, grid, write_image
from sketchsmith.training.batch import Batch
from sketchsmith.training.gradients import Logged
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.run import checkpoint
from sketchsmith.training.run.display import Display
from sketchsmith.training.run.folder import RunFolder
from sketchsmith.training.run.state import TrainState
from sketchsmith.training.run.tensorboard_log import write_events
from sketchsmith.training.trainer import Trainer
from sketchsmith.training.validator import Validator

SAVE_EVERY_SECONDS = 10.0
# Large checkpoints are saved less often, so that saving takes at most this share of the time.
_SAVING_SHARE = 0.01
# Reading a loss makes the host wait for a GPU, so there it is done only this often.
_STEPS_UNREAD = 64
_FIRST_SAMPLES_SECONDS = 2
# Of the processor time of its threads. One busy program beside two of them leaves less than this.
_ENOUGH_TIME = 0.7


@dataclass(frozen=True)
class Progress:
    """What a callback is given after each step."""

    step: int
    fraction: float
    """The share of the budget that is spent."""
    seconds: float
    losses: dict[str, float]
    """Each term's latest value, unweighted. On a GPU they are read every 64 steps."""
    scores: dict[str, float]
    """Of the latest validation, in the main direction. Empty before the first."""
    validated: bool
    """Whether those scores are of this step."""


@dataclass
class Loop:
    trainer: Trainer
    sampler: Sampler
    validator: Validator
    state: TrainState
    folder: RunFolder
    display: Display
    names: dict[Domain, str] | None = None
    """What the two sides are called, if that is more than A and B."""
    callback: Callable[[Progress], bool | None] | None = None
    ended_by_callback: bool = False
    _latest_losses: dict[str, float] = field(default_factory=dict)
    _unread: list[Logged] = field(default_factory=list)
    _next_batch: Callable[[], Batch] | None = None
    _busy_cores: float | None = None

    @property
    def total_steps(self) -> int | None:
        budget = self.state.recipe.budget
        return budget.epochs * self.sampler.steps_per_epoch if budget.epochs else budget.steps

    def progress(self, step: int, seconds: float) -> float:
        """The share of the budget that is spent."""
        minutes = self.state.recipe.budget.minutes
        return min(1.0, seconds / (60 * minutes) if minutes else step / (self.total_steps or 1))

    @property
    def finished(self) -> bool:
        return self._validated and self.progress(self.state.step, self.state.seconds) >= 1

    @property
    def _validated(self) -> bool:
        return bool(self.state.history) and self.state.history[-1].step == self.state.step

    def run(self) -> None:
        """Train to the end of the budget or, on Ctrl-C, to the end of the step. Either way, save."""
        state = self.state
        began, first_step = time.monotonic(), state.step
        seconds_before, next_save = state.seconds, began + SAVE_EVERY_SECONDS
        processor_before, unseen = time.process_time(), not state.history
        with _deferred_stop() as stop, self.display.live():
            stopping = False
            while not self.finished and not stopping:
                progress = self.progress(state.step, state.seconds)
                if progress < 1:
                    self._step(progress)
                elapsed, stopping = self.trainer.distributed.synchronise(
                    time.monotonic() - began, stop.is_set()
                )
                state.seconds = seconds_before + elapsed
                self._show_progress(elapsed / max(1, state.step - first_step))
                if self._validation_is_due():
                    self._validate()
                elif unseen and not state.history and elapsed > _FIRST_SAMPLES_SECONDS:
                    unseen, main = False, self.trainer.domains[0]
                    self._write_samples(
                        main, self.validator.samples(main, self.trainer.eval_generators[main])
                    )
                if self._callback_ends_run():
                    self.ended_by_callback = stopping = True
                    if not self._validated:
                        self._validate()
                if (now := time.monotonic()) >= next_save:
                    self.save()
                    next_save = now + max(SAVE_EVERY_SECONDS, (time.monotonic() - now) / _SAVING_SHARE)
            self.save()
        if (seconds := time.monotonic() - began) > SAVE_EVERY_SECONDS:
            self._busy_cores = (time.process_time() - processor_before) / seconds

    def shortfall(self) -> str | None:
        """A budget in minutes buys fewer steps on a busy machine, and so a worse model."""
        planned, got = self.trainer.workers.count, self._busy_cores
        on_the_clock = self.state.recipe.budget.minutes and self.trainer.device.type == "cpu"
        if not on_the_clock or got is None or got >= _ENOUGH_TIME * planned:
            return None
        return (
            f"This run got only {got / planned:.0%} of the processor time that it planned for, probably "
            "because of other programs. Give it more --minutes to go on, or a number of --steps."
        )

    def save(self) -> None:
        self._read_losses()
        if self.trainer.distributed.is_main:
            checkpoint.save(self.folder.checkpoint, self.trainer, self.state)

    def _step(self, progress: float) -> None:
        number = self.state.step
        batch = self._next_batch() if self._next_batch else self.sampler.batch(number)
        self._next_batch = self.trainer.workers.later(partial(self.sampler.batch, number + 1))
        self._unread.append(self.trainer.step(batch, number, progress))
        self.state.step += 1
        if self.trainer.device.type == "cpu" or len(self._unread) >= _STEPS_UNREAD:
            self._read_losses()

    def _read_losses(self) -> None:
        """Nothing is scored or saved until the losses that led to it are known to be finite."""
        named = [item for logged in self._unread for item in logged.items()]
        self._unread.clear()
        values = torch.stack([value for _, value in named]).tolist() if named else []
        for (name, _), value in zip(named, values, strict=True):
            if not math.isfinite(value):
                raise SketchsmithError(
                    f"Training stopped because the loss term {name} became {value}. The last good checkpoint "
                    "is kept. A lower optimizer.learning_rate, in a new run, should prevent this."
                )
            self.state.add_loss(name, value)
            self._latest_losses[name] = value

    def _callback_ends_run(self) -> bool:
        """Every process asks the main one, which alone calls it."""
        if self.callback is None:
            return False
        ends, state = False, self.state
        if self.trainer.distributed.is_main:
            scores = state.history[-1].scores[self.trainer.domains[0]] if state.history else {}
            spent = self.progress(state.step, state.seconds)
            progress = Progress(
                state.step, spent, state.seconds, dict(self._latest_losses), dict(scores), self._validated
            )
            try:
                ends = bool(self.callback(progress))
            except Exception:
                self.save()  # A mistake in the callback costs no training.
                raise
        return self.trainer.distributed.broadcast(ends)

    def _show_progress(self, seconds_per_step: float) -> None:
        state, minutes = self.state, self.state.recipe.budget.minutes
        left = (
            60 * minutes - state.seconds
            if minutes
            else ((self.total_steps or 0) - state.step) * seconds_per_step
        )
        self.display.advance(state.step, self.progress(state.step, state.seconds), max(0, left))

    def _validation_is_due(self) -> bool:
        """Validations are evenly spaced, and fewer in a short run, where scoring would eat the budget."""
        state, minutes = self.state, self.state.recipe.budget.minutes
        steps = self.total_steps or 0
        worth = minutes - 1 if minutes else min(steps / 25, 4 + steps / 300)
        count = min(20 if worth < 200 else 50, max(2, math.ceil(worth)))
        last = state.history[-1] if state.history else None
        passed = self.progress(last.step, last.seconds) if last else 0
        progress = self.progress(state.step, state.seconds)
        return progress >= 1 or math.floor(count * progress) > math.floor(count * passed)

    def _validate(self) -> None:
        state, trainer = self.state, self.trainer
        self._read_losses()
        outcomes = {
            domain: self.validator.validate(domain, trainer.eval_generators) for domain in trainer.domains
        }
        state.add_validation({domain: outcome.scores for domain, outcome in outcomes.items()})
        for domain, outcome in outcomes.items():
            if state.best(domain, self.validator.truly_held_out) is state.history[-1]:
                trainer.best[domain].load_state_dict(trainer.eval_generators[domain].state_dict())
            self._write_samples(domain, outcome.samples)
        write_events(self.folder.logs, len(state.history), state.history[-1])
        self.display.show_scores(
            outcomes[trainer.domains[0]].scores, self.validator.truly_held_out, self._scaled_to
        )

    def _write_samples(self, domain: Domain, samples: list[list[Picture]]) -> None:
        write_image(
            self.folder.sample(DIRECTION_TO[domain], self.state.step), grid(list(zip(*samples, strict=True)))
        )

    @property
    def _scaled_to(self) -> int | None:
        """The working size, if that is smaller than the pictures'. Scores there flatter."""
        data = self.state.recipe.data
        return (
            data.size
            if data.fit != "none" and (data.size or 0) < 0.9 * self.sampler.dataset.profile.size
            else None
        )


@contextmanager
def _deferred_stop() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C or termination into a flag, because half a step is no state to save."""
    stop = threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()
    previous = {kind: signal.getsignal(kind) for kind in (signal.SIGINT, signal.SIGTERM) if on_main_thread}

    def request_stop(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    for kind in previous:
        signal.signal(kind, request_stop)
    try:
        yield stop
    finally:
        for kind, handler in previous.items():
            signal.signal(kind, handler)
