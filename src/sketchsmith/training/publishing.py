"""The end of a run: its model files, what they score as `translate` delivers, and the report."""

import copy
from functools import partial
from pathlib import Path

from sketchsmith.convert.onnx_export import describe_model, export
from sketchsmith.data.domains import DIRECTION_TO, DOMAINS, OTHER, Domain
from sketchsmith.evaluation.evaluator import Candidate, Evaluator
from sketchsmith.evaluation.protocol import Protocol
from sketchsmith.evaluation.scores import Scores
from sketchsmith.images import Picture, Raster
from sketchsmith.inference.detail import measure_detail_gain
from sketchsmith.inference.model_file import ModelInfo, path_in_run
from sketchsmith.inference.training_record import add_record
from sketchsmith.inference.translator import load
from sketchsmith.networks.backbone import load_backbone
from sketchsmith.training.loader.cache import Example
from sketchsmith.training.loop import Loop
from sketchsmith.training.run.advice import advise, beside_doing_nothing
from sketchsmith.training.run.display import summarise
from sketchsmith.training.run.report import DirectionReport, write_report
from sketchsmith.training.run.result import Run, known, record_of
from sketchsmith.training.run.state import ValidationResult
from sketchsmith.utils.sampling import subsample

# Large pictures take seconds each, so fewer of them are scored.
_MOST_SCORED_PIXELS = 50_000_000
_EXAMPLE_SIDE = 256


def publish(loop: Loop, about: list[str]) -> Run:
    state, trainer, held_out = loop.state, loop.trainer, loop.validator.truly_held_out
    main, models, reports = trainer.domains[0], {}, []
    for domain, generator in trainer.best.items():
        pictures, examples = loop.validator.samples(domain, generator), loop.validator.examples[OTHER[domain]]
        info = _describe(loop, domain, pictures)
        path = models[info.direction] = path_in_run(loop.folder.path, info.direction)
        levels = loop.sampler.dataset.fetch(examples[0], OTHER[domain])[1].pictures[OTHER[domain]]
        if "features" in generator.extra_inputs:
            generator = copy.deepcopy(generator)
            generator.backbone = load_backbone(state.recipe.networks.backbone)
        export(generator, info, levels[:_EXAMPLE_SIDE, :_EXAMPLE_SIDE].cpu().numpy(), path)
        delivered = score_delivered(loop, domain, path) if domain == main else None
        add_record(path, record_of(loop, domain, delivered))
        names = [example.sources[OTHER[domain]].path.name for example in examples]
        samples = list(zip(names, pictures, strict=False))
        reports.append(DirectionReport(info, state.best(domain, held_out).step, samples, delivered))

    best, delivered = state.best(main, held_out), reports[0].scores
    advice = _what_would_help(loop, main, best) if held_out else None
    untouched = loop.validator.doing_nothing(main)
    verdict = None if untouched is None else beside_doing_nothing(best.scores[main], untouched)
    write_report(
        loop.folder.report, state, reports, about, held_out, " ".join(filter(None, [verdict, advice]))
    )

    shown = known(delivered.means) if delivered else best.scores[main]
    loop.display.say(f"Model: {models[state.recipe.direction]}, from step {best.step} ({summarise(shown)}).")
    if delivered and delivered.inputs:
        loop.display.say(f"Doing nothing scores {summarise(known(delivered.inputs))}. {delivered.verdict}")
    if verdict:
        loop.display.say(verdict)
    grid = loop.folder.sample(state.recipe.direction, best.step)
    return Run(loop.folder.path, loop.folder.report, models, state.step, best.scores[main] | shown, grid)


def _what_would_help(loop: Loop, main: Domain, best: ValidationResult) -> str:
    if loop.state.step < loop.sampler.steps_per_epoch:
        return "More time would probably help: the run ended within its first epoch."
    dataset, validator = loop.sampler.dataset, loop.validator
    seen = {
        domain: subsample(dataset.training[domain], len(validator.examples[domain])) for domain in DOMAINS
    }
    on_training = validator.validate(main, loop.trainer.best, seen).scores if dataset.paired else None
    return advise(loop.state.history, main, best, on_training)


def score_delivered(loop: Loop, domain: Domain, model: Path) -> Scores | None:
    """What `translate` and then `evaluate` would give on the held-out pairs, beside doing nothing."""
    dataset = loop.sampler.dataset
    if not dataset.paired:
        return None
    translator = load(model, device="cpu")
    examples = subsample(
        loop.validator.examples[domain], max(2, _MOST_SCORED_PIXELS // dataset.profile.size**2)
    )
    targets = [example.sources[domain] for example in examples]
    # A few held-out masks may not show every class.
    others = subsample(dataset.training[domain], 32) if translator.info.output.classes else []
    protocol = Protocol(
        targets + [one.sources[domain] for one in others],
        None,
        keep_alpha=translator.info.output.layout == "alpha",
    )
    metrics = ["psnr", "ssim"] + ["iou"] * bool(protocol.masks.classes)
    evaluator = Evaluator(targets, protocol, {"metrics": metrics, "quiet": True}, {})

    def translated(example: Example) -> Raster:
        return translator.translate(example.sources[OTHER[domain]].read(), example.values.get(domain, {}))

    def untouched(example: Example) -> Raster:
        return protocol.as_untouched(example.sources[OTHER[domain]].read())

    outputs, inputs = (
        evaluator.score(
            [
                Candidate(one.sources[OTHER[domain]].path, partial(read, one), one.sources[domain])
                for one in examples
            ]
        ).means
        for read in (translated, untouched)
    )
    return Scores(outputs, {}, len(examples), inputs=inputs)


def _describe(loop: Loop, domain: Domain, samples: list[list[Picture]]) -> ModelInfo:
    recipe, dataset = loop.state.recipe, loop.sampler.dataset
    profile = dataset.profile
    gain = profile.detail_gains.get(domain, 0)
    if (
        not dataset.paired
        and not profile.from_version_1
        and all(one.is_plain for one in profile.encodings.values())
    ):
        gain = measure_detail_gain((source, output) for source, output in samples)
    side_by_side = dataset.training[domain][0].sources[domain].half and not profile.from_version_1
    return describe_model(
        loop.trainer.best[domain],
        recipe.networks,
        method=recipe.method,
        direction=DIRECTION_TO[domain],
        size=recipe.data.size,
        fit=recipe.data.fit,
        conditions=dataset.conditions[domain],
        input=profile.encodings[OTHER[domain]],
        output=profile.encodings[domain],
        magnification=profile.magnification ** (1 if domain == loop.trainer.domains[0] else -1),
        detail_gain=gain,
        pair_aspect=2 * profile.aspect if side_by_side else None,
    )
