"""From what the user asked for and what the data is, to a whole recipe and the reasons for it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sketchsmith.data.domains import DOMAINS, TARGET_OF
from sketchsmith.data.layout import Layout
from sketchsmith.data.profile import METHOD_FOR, DataProfile, profile_as_version_1, profile_dataset
from sketchsmith.data.scan import DatasetScan, scan_dataset
from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.encoding import Encoding
from sketchsmith.networks import GENERATORS
from sketchsmith.networks.config import NO_BACKBONE
from sketchsmith.recipes.schema import Budget
from sketchsmith.recipes.tables import Config, flatten, merge
from sketchsmith.training.fine_tuning import inherited_config, inherited_encodings
from sketchsmith.training.losses import TERMS
from sketchsmith.training.recipe import DEFAULT_PRESET, Recipe, resolve, resolve_loosely
from sketchsmith.training.run.state import TrainState

# With the smallest networks of `fast`, at two pictures a step.
STEPS_IN_A_CORE_MINUTE = 800


class Plan(NamedTuple):
    recipe: Recipe
    scan: DatasetScan
    profile: DataProfile
    explanation: list[str]


def plan(
    layout: Layout,
    asked: dict[str, Any],
    source: str,
    begun: TrainState | None = None,
    cores: float = 1,
    workers: int = 1,
) -> Plan:
    """`asked` holds the user's own config, from `source`. `cores` is the hardware's worth in cores, and
    `workers` is how many crops it can take side by side.

    A run that has `begun` keeps its recipe and its profile of the data, even if the defaults have changed.
    """
    # Resolved before the data is opened too, so that a mistyped setting is refused at once.
    recipe = resolve_loosely(asked, source, begun.recipe if begun else None)
    config = asked if begun else merge(inherited_config(recipe.init), asked)
    pairing = recipe.data.pairing
    if begun and pairing == "auto" and begun.paired is not None:
        pairing = "paired" if begun.paired else "unpaired"
    scan = scan_dataset(layout, pairing, Path(recipe.data.pairs) if recipe.data.pairs else None)
    if pairing != recipe.data.pairing:
        scan = replace(scan, reason="as this run began")

    if begun:
        profile, why = begun.profile or profile_as_version_1(scan), "as this run began"
        notes = []
    else:
        profile = profile_dataset(scan, TARGET_OF[config.get("direction") or recipe.direction])
        method, why = _choose_method(config, scan, profile)
        work = _core_minutes(recipe.budget, max(map(len, scan.sources.values())), cores)
        recipe = resolve(config, default_method=method, work=work, job=profile.job, source=source)
        found, profile = profile, _for_networks(profile, recipe)
        recipe = _fitted_to_data(recipe, profile, flatten(config), work)
        if recipe.budget.minutes and recipe.cropwise and "data.batch_size" not in flatten(config):
            recipe = recipe.changed({"data": {"batch_size": max(recipe.data.batch_size, workers)}})
        notes = _explain(recipe, found, flatten(config))

    if recipe.data.set_aside_every:
        scan = scan.set_aside(recipe.data.set_aside_every)[0]
    if not recipe.step.unpaired_every:
        scan = replace(scan, singles={"a": [], "b": []})
    if not scan.paired and (terms := recipe.losses.needing_pairs):
        raise SketchsmithError(
            f"{recipe.method} needs true pairs for {', '.join(terms)}, which compare partners. "
            f"This data is unpaired: {scan.reason}. Leave out --method, or use cut or cyclegan."
        )
    lines = [f"Data: {_count(scan)} {scan.reason}.", f"Method: {recipe.method}, {why}."]
    return Plan(recipe, scan, profile, lines + notes)


def _choose_method(config: Config, scan: DatasetScan, profile: DataProfile) -> tuple[str, str]:
    if "method" in config:
        return profile.method, "as asked"
    if not scan.paired:
        networks = config.get("networks", {})
        if (
            str(config.get("preset", DEFAULT_PRESET)).lower() != DEFAULT_PRESET
            or networks.get("generator", "lean") != "lean"
        ):
            return "cyclegan", "the default without pairs for these networks"
        if networks.get("backbone") == NO_BACKBONE:
            return "cyclegan", "the default with no pairs and no backbone"
        if "cycle" in config.get("losses", {}) or "identity" in config.get("losses", {}):
            return "cyclegan", "whose terms the settings change"
        return profile.method, profile.reason
    # The config may be about one of the two methods for pairs.
    restoring, inventing = (resolve({"method": METHOD_FOR[job]}) for job in ("restore", "invent"))
    generator = config.get("networks", {}).get("generator")
    if generator == restoring.networks.generator:
        return restoring.method, "whose generator was asked for"
    if generator or str(config.get("preset", DEFAULT_PRESET)).lower() != DEFAULT_PRESET:
        return inventing.method, "the default for pairs with these networks"
    if (inventing.losses.weights.keys() - restoring.losses.weights.keys()) & config.get("losses", {}).keys():
        return inventing.method, "whose terms the settings change"
    if any(scan.singles.values()) and config.get("data", {}).get("pairing", "auto") == "auto":
        return inventing.method, "the default for partly paired data"
    return profile.method, profile.reason


def _for_networks(profile: DataProfile, recipe: Recipe) -> DataProfile:
    own_channels = GENERATORS[recipe.networks.generator].own_channels

    def adapted(encoding: Encoding) -> Encoding:
        # A margin keeps the ends of a range from being taken for black and white, where outputs clip.
        margins = [(high - low) / 100 for low, high in zip(encoding.low, encoding.high, strict=True)]
        changes = {
            "low": tuple(low - margin for low, margin in zip(encoding.low, margins, strict=True)),
            "high": tuple(high + margin for high, margin in zip(encoding.high, margins, strict=True)),
            "one_hot": own_channels,
            "grey_as_rgb": not own_channels,
        }
        return encoding.model_copy(update=changes)

    encodings = {domain: adapted(profile.encodings[domain]) for domain in DOMAINS}
    encodings = inherited_encodings(recipe.init, TARGET_OF[recipe.direction], encodings)
    return profile.model_copy(update={"encodings": encodings})


def _fitted_to_data(recipe: Recipe, profile: DataProfile, asked: Config, work: float) -> Recipe:
    """Settle each key that was left to the data."""
    data, changes = recipe.data, {}
    if data.size is None:
        largest = 2048 if data.fit == "none" else largest_size(work)
        changes["size"] = min(largest, max(32, profile.size))
    if data.flip == "auto":
        changes["flip"] = not profile.against_mirroring
    networks = {}
    if getattr(recipe.networks, "whole_picture", False) is None:
        networks["whole_picture"] = profile.needs_whole_picture
    losses = {}
    if profile.encodings["a"].width != profile.encodings["b"].width:
        losses = {name: 0 for name in recipe.losses.weights if TERMS[name].needs_same_channels}
        if impossible := [name for name in losses if f"losses.{name}" in asked or TERMS[name].ties_to_input]:
            raise SketchsmithError(f"losses.{impossible[0]} needs A and B to have the same channels.")
    return recipe.changed({"data": changes, "networks": networks, "losses": losses})


def largest_size(work: float) -> int:
    """For a model that invents. Larger pictures take it longer to learn."""
    return min(1024, max(256, 64 * int(4 * (work / 16) ** (1 / 3))))


def _count(scan: DatasetScan) -> str:
    count_a, count_b = map(len, scan.sources.values())
    if any(scan.singles.values()):
        singles_a, singles_b = map(len, scan.singles.values())
        return f"{count_a} pairs, with {singles_a} A and {singles_b} B pictures that have no partner,"
    return f"{count_a} pairs, paired" if scan.paired else f"{count_a} A and {count_b} B pictures, unpaired:"


def _explain(recipe: Recipe, profile: DataProfile, asked: Config) -> list[str]:
    lines, size = [f"Pixels: {profile.describe_pixels()}"], recipe.data.size or 0
    if recipe.data.fit != "none" and size < 0.9 * profile.size:
        larger = "" if "data.size" in asked else " A longer budget, or --size, raises that."
        lines.append(f"Size: it works at {size} px, which is below the data's {profile.size}.{larger}")
    if getattr(recipe.networks, "whole_picture", False) and "networks.whole_picture" not in asked:
        lines.append("Exposure and colour: they differ between pairs, so the whole picture sets them.")
    if "data.flip" not in asked and recipe.data.flip != bool(profile.against_mirroring):
        lines.append(f"Mirroring: {profile.describe_mirroring()}")
    return lines


def _core_minutes(budget: Budget, pictures: int, cores: float) -> float:
    """Steps and epochs ignore the hardware, so that they mean the same run on every machine."""
    if budget.minutes:
        return budget.minutes * cores
    return (budget.steps or (budget.epochs or 0) * pictures / 2) / STEPS_IN_A_CORE_MINUTE
