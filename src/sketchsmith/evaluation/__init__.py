"""Scoring outputs against targets: each picture apart, then the mean."""

from functools import partial
from pathlib import Path
from typing import Any, Unpack

from sketchsmith.data.scan import Source
from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.evaluation.evaluator import Candidate, Evaluator, ruled_out
from sketchsmith.evaluation.pictures import Pictures, gather, match, why_no_pairs
from sketchsmith.evaluation.protocol import Protocol
from sketchsmith.evaluation.scores import Scores, parse_metrics
from sketchsmith.images import Raster
from sketchsmith.recipes.options import EvaluateOptions
from sketchsmith.utils.keywords import takes


@takes(EvaluateOptions)
def evaluate(outputs: Any, targets: Any, **options: Unpack[EvaluateOptions]) -> Scores:
    """Score outputs against targets: two folders, paired by name, or two pictures, batches or lists.

    A picture in memory is anything that a model takes. `inputs` and `mean_photo` take the same forms.
    """
    parse_metrics(options["metrics"])
    made, wanted = (
        gather(outputs, "outputs"),
        gather(targets, "targets").as_their_files().halved(options["half"]),
    )
    matches, sources = match(made, wanted), list(wanted.sources.values())
    no_pairs = None if matches.pairs else why_no_pairs(made, wanted)
    first_output = next(iter(made.sources.values())).read()
    protocol = Protocol(sources, options["size"], keep_alpha=first_output.samples.shape[2] in (2, 4))
    evaluator = Evaluator(
        sources, protocol, options, ruled_out(min(len(made.sources), len(sources)), no_pairs)
    )
    if no_pairs and len(evaluator.missing) == len(evaluator.metrics):
        raise SketchsmithError(" ".join(dict.fromkeys(evaluator.missing.values())))

    partners = {output: wanted.sources[target] for output, target in matches.pairs}
    candidates = [
        Candidate(path, one.read, partners.get(path))
        for path, one in made.in_units_of(protocol.masks).sources.items()
    ]
    untouched = []
    if options["inputs"] is not None:
        given = gather(options["inputs"], "inputs").in_units_of(protocol.masks)
        untouched = _untouched(given, wanted, list(partners.values()), protocol)
    means, each = evaluator.score(candidates, partial(_require_same_size, any_size=bool(options["size"])))
    floor = None
    if options["mean_photo"] is not None:
        training = (
            gather(options["mean_photo"], "mean_photo").in_units_of(protocol.masks).halved(options["half"])
        )
        floor = evaluator.score_constant(
            protocol.mean_picture([*training.sources.values()], options["quiet"]), [*partners.values()]
        )
    scored = [one for one in candidates if one.target]
    names = [made.name_of(Path(str(one.name))) for one in scored]
    scores = Scores(
        means,
        evaluator.missing,
        len(partners),
        [str(file) for file in matches.unmatched] if evaluator.pair_metrics else [],
        floor,
        evaluator.score(untouched).means if untouched else None,
        dict(zip(names, each, strict=False)),
    )
    if options["report"]:
        from sketchsmith.evaluation.report import write_report  # It needs Jinja, which is slow to load.

        inputs = {one.target: one for one in untouched}
        pictures = {name: (one, inputs.get(one.target)) for name, one in zip(names, scored, strict=True)}
        write_report(Path(options["report"]), scores, evaluator, pictures, options["force"])
    return scores


def _untouched(
    inputs: Pictures, targets: Pictures, scored: list[Source], protocol: Protocol
) -> list[Candidate]:
    """The input of each target that is scored or, without pairs, every input."""
    by_target = {target: inputs.sources[path] for path, target in match(inputs, targets).pairs}
    if lacking := [one.path for one in scored if one.path not in by_target]:
        raise SketchsmithError(f"{inputs.root} has no input for {name_some(lacking)}.")

    def read(source: Source, target: Source | None) -> Raster:
        raster = source.read()
        are_files = not (inputs.in_memory or targets.in_memory)
        if target and target.half and are_files and source.path.samefile(target.path):
            raster = raster.half("left" if target.half == "right" else "right")
        return protocol.as_untouched(raster)

    pairs: list[tuple[Source, Source | None]] = [(by_target[one.path], one) for one in scored]
    return [
        Candidate(source.path, partial(read, source, one), one)
        for source, one in pairs or [(source, None) for source in inputs.sources.values()]
    ]


def _require_same_size(candidate: Candidate, output: Raster, target: Raster, any_size: bool) -> None:
    assert candidate.target
    (width, height), file = output.size, candidate.target.path
    widening = target.size[0] / target.size[1] / (width / height)
    if candidate.target.half is None and abs(widening - 2) < 0.02:
        raise SketchsmithError(
            f"{file} is twice as wide as its output, like a side-by-side pair. "
            "Say which half is the target, with --half left or --half right."
        )
    if candidate.target.half is not None and abs(widening - 0.5) < 0.005:
        raise SketchsmithError(
            f"{candidate.name} is twice as wide as its target. Translate the other half alone, with --half."
        )
    if output.size != target.size and not any_size:
        raise SketchsmithError(
            f"{candidate.name} is {width}x{height}, and its target {file} is "
            f"{target.size[0]}x{target.size[1]}. To scale both to one size, as the papers do, add --size 256."
        )
