"""Conditions: named values, such as a metal or a light's angle, that steer a generator."""

import math
import unicodedata
from collections.abc import Mapping, Sequence

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.validation import Schema, suggest

Value = str | float
ConditionValues = Mapping[str, Value]


def tidy(value: Value) -> str:
    """A category's text without stray spaces, and with its accents composed."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(value: Value) -> str:
    """The same for every spelling of one category."""
    return unicodedata.normalize("NFKC", tidy(value)).casefold()


class Condition(Schema):
    """A category if it has `choices`, otherwise a number from `low` to `high`."""

    name: str
    default: Value
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = 0

    @property
    def width(self) -> int:
        return len(self.choices) or 1

    def describe(self) -> str:
        allowed = ", ".join(self.choices) or f"{self.low:g} to {self.high:g}"
        return f"{self.name} ({allowed})"

    def choose(self, value: Value) -> str:
        """The category that `value` names, as the model spells it."""
        if str(value) in self.choices:  # A stored model may tell "Winter" from "winter".
            return str(value)
        matches = [known for known in self.choices if fold(known) == fold(value)]
        if len(matches) != 1:
            advice = f"Choose from: {matches}." if matches else suggest(tidy(value), self.choices)
            raise SketchsmithError(f"'{value}' is not a known {self.name}. {advice}")
        return matches[0]

    def encode(self, value: Value) -> list[float]:
        """One-hot for a category, and -1 to 1 for a number."""
        if self.choices:
            choice = self.choose(value)
            return [float(choice == known) for known in self.choices]
        try:
            number = float(value)
        except TypeError, ValueError:
            number = math.nan
        # A little slack, because the ends of a range are seldom drawn exactly in a data set.
        slack = 0.05 * (self.high - self.low)
        if not self.low - slack <= number <= self.high + slack:
            raise SketchsmithError(
                f"{self.name} must be a number from {self.low:g} to {self.high:g}, not '{value}'."
            )
        return [2 * (number - self.low) / (self.high - self.low) - 1]


def encode_conditions(conditions: Sequence[Condition], values: ConditionValues) -> list[float]:
    """The vector that a generator takes. A condition that is not set has its default."""
    names = [condition.name for condition in conditions]
    for name in values:
        if name not in names:
            advice = suggest(name, names) if names else "It was trained without any."
            raise SketchsmithError(f"The model has no condition '{name}'. {advice}")
    return [
        number
        for condition in conditions
        for number in condition.encode(values.get(condition.name, condition.default))
    ]
