"""What training shows on standard error: a live bar in a terminal, and plain lines in a log."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}" if minutes >= 60 else f"{minutes}:{rest:02d}"


def summarise(scores: dict[str, float]) -> str:
    forms = {"ssim": "SSIM {:.3f}", "psnr": "PSNR {:.1f}", "iou": "IoU {:.3f}", "error": "error {:.4f}"}
    return ", ".join(form.format(scores[name]) for name, form in forms.items() if name in scores)


class Display:
    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        columns = (BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
        self._bar = Progress(*columns, console=self._console, refresh_per_second=2, transient=True)
        self._task = self._bar.add_task("", total=1)
        self._status = self._scores = ""

    def say(self, line: str) -> None:
        self._console.print(line)

    @contextmanager
    def live(self) -> Iterator[None]:
        if self._console.is_terminal and not self.quiet:
            with self._bar:
                yield
        else:
            yield

    def advance(self, step: int, progress: float, seconds_left: float) -> None:
        self._status = f"{progress:4.0%}  step {step}  {clock(seconds_left)} left"
        description = f"{clock(seconds_left)} left  step {step}  {self._scores}"
        self._bar.update(self._task, completed=progress, description=description)

    def show_scores(self, scores: dict[str, float], held_out: bool, scaled_to: int | None) -> None:
        self._scores = f"{'held out' if held_out else 'on training pictures'}: {summarise(scores)}"
        self._scores += f" (scaled to {scaled_to} px)" if scaled_to else ""
        if not self._console.is_terminal:
            self.say(f"{self._status}  {self._scores}")
