"""Recipes: a method picks the objective, and a preset picks networks, optimiser and augmentation."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sketchsmith.errors import SketchsmithError
from sketchsmith.recipes.schema import NO_BACKBONE, Losses, Recipe
from sketchsmith.utils.validation import read_toml, suggest, validate

Settings = Mapping[str, Any]

UNPAIRED_EVERY = 4

_FOLDER = Path(__file__).parent
METHODS = tuple(sorted(file.stem for file in (_FOLDER / "methods").glob("*.toml")))
PRESETS = tuple(sorted(file.stem for file in (_FOLDER / "presets").glob("*.toml")))


def merge(base: Settings, changes: Settings) -> dict[str, Any]:
    """`base` with `changes` laid over it, key by key. None changes nothing."""
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, Mapping):
            # A budget replaces another whole: minutes over epochs must not leave both.
            under = merged.get(key) if key != "budget" else None
            if table := merge(under if isinstance(under, Mapping) else {}, value):
                merged[key] = table
        elif value is not None:
            merged[key] = value
    return merged


def resolve(
    settings: Settings,
    *,
    paired: bool = True,
    work: float = 0,
    source: str = "Settings",
    begun: Recipe | None = None,
) -> Recipe:
    """Lay the user's settings over the method's and the preset's, or over those of a run that has begun.

    `work` is what the budget buys, in core-minutes. A preset may grow with it.
    """
    method = str(
        settings.get("method", begun.method if begun else "csgan-plus" if paired else "cyclegan")
    ).lower()
    preset = str(settings.get("preset", begun.preset if begun else "fast")).lower()
    base = begun.model_dump() if begun else _shipped(method, preset, work)
    recipe = validate(Recipe, merge(base, {**settings, "method": method, "preset": preset}), source)
    return validate(Recipe, merge(recipe.model_dump(), _consequences(recipe)), source)


def _shipped(method: str, preset: str, work: float) -> Settings:
    for kind, name, known in (("method", method, METHODS), ("preset", preset, PRESETS)):
        if name not in known:
            raise SketchsmithError(f"There is no {kind} '{name}'. {suggest(name, known)}")
    method_file = read_toml(_FOLDER / "methods" / f"{method}.toml")
    base = read_toml(_FOLDER / "presets" / f"{preset}.toml") | {"losses": method_file["losses"]}
    without_pairs = base.pop("without_pairs", {})
    if not Losses(**base["losses"]).needing_pairs:
        base = merge(base, without_pairs)
    for stage in base.pop("growth", []):
        if work >= stage.pop("from_core_minutes"):
            base = merge(base, stage)
    return merge(base, method_file.get(preset, {}))


def _consequences(recipe: Recipe) -> Settings:
    return merge(_of_a_pair_list(recipe), _of_no_backbone(recipe))


def _of_a_pair_list(recipe: Recipe) -> Settings:
    """Only a cycle can tie down the pictures that the list leaves out."""
    usable = recipe.losses.cycle and not recipe.losses.discriminator_sees_input
    if recipe.data.pairs and recipe.data.pairing == "auto" and usable:
        return {"step": {"unpaired_every": recipe.step.unpaired_every or UNPAIRED_EVERY}}
    return {}


def _of_no_backbone(recipe: Recipe) -> Settings:
    """Without a backbone there are no features to compare, or to discriminate on."""
    if recipe.networks.backbone != NO_BACKBONE:
        return {}
    discriminator = "lean" if recipe.networks.discriminator in ("features", "both") else None
    # The perceptual term is what holds hues right, so its weight goes to the colour term.
    losses = {"perceptual": 0, "texture": 0, "colour": max(recipe.losses.colour, recipe.losses.perceptual)}
    return {"losses": losses, "networks": {"discriminator": discriminator}}
