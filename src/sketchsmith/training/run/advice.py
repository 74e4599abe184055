"""Whether more time or more data would help, from how the held-out error went."""

from collections.abc import Mapping, Sequence

from sketchsmith.data.domains import Domain
from sketchsmith.training.run.state import ValidationResult

_STILL_FALLING = 0.03
# Pictures differ in how hard they are, so a smaller gap says nothing.
_OVERFITTING = 1.3


def beside_doing_nothing(scores: Mapping[str, float], untouched: float) -> str:
    """Without pairs. `untouched` is the style distance of the inputs themselves."""
    facts = (
        f"The outputs' distance from the targets is {scores['style']:.3f}, and that of doing nothing "
        f"{untouched:.3f}. Their median pixel is {scores['change']:.1f} levels of 255 from the input's."
    )
    if scores["error"] < untouched:
        return facts
    return f"{facts} The model does not beat doing nothing: it gains too little for how much it changes."


def advise(
    history: Sequence[ValidationResult],
    domain: Domain,
    best: ValidationResult,
    on_training: Mapping[str, float] | None,
) -> str:
    """`on_training` are the best model's scores on pairs that it trained on, if there are pairs."""
    halfway = min(history, key=lambda result: abs(result.step - history[-1].step / 2))
    fall = 1 - best.scores[domain]["error"] / (halfway.scores[domain]["error"] + 1e-12)
    falling = fall > _STILL_FALLING and best.step > 0.75 * history[-1].step
    time = (
        f"More time would probably help: the held-out error fell by {fall:.0%} in the second half of the run."
        if falling
        else "More time is unlikely to help: the held-out error had all but stopped falling."
    )
    if on_training is None:
        return f"{time} Without pairs, these scores cannot say whether more data would."
    # The style distance is measured against the held-out targets, so it would favour them unfairly.
    measure = "distance" if "distance" in on_training else "error"
    gap = best.scores[domain][measure] / (on_training[measure] + 1e-12)
    if gap > _OVERFITTING:
        return (
            f"{time} More data would probably help: its error on new pictures is {gap:.1f}x that on its own."
        )
    return f"{time} More data would add little for now: it does about as well on new pictures as on its own."
