import csv
import json
import shutil
import signal
import tarfile
from unittest.mock import Mock

import numpy as np
import pytest
import tomli_w
import toy

import sketchsmith
from sketchsmith.comparison import reproduction, runner
from sketchsmith.comparison.table import Comparison, Result
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import list_images, read_image, write_image
from sketchsmith.training.recipe import resolve
from sketchsmith.training.trainer import Trainer

OPTIONS = {"steps": 6, "config": toy.small(), "metrics": "psnr,ssim", "device": "cpu", "quiet": True}


@pytest.fixture
def data(tmp_path):
    toy.write_pairs(tmp_path / "data", 12)
    return toy.write_pairs(tmp_path / "data", 3, ("testA", "testB"), first=100)


@pytest.fixture
def quick_export(monkeypatch, run):
    """Exporting takes seconds, so every run gets one finished model."""
    toy.replace_export(
        monkeypatch.setattr,
        lambda *arguments: shutil.copy(run.models["AtoB"], arguments[-1]),
    )


def test_the_table_holds_what_evaluate_says_of_each_run(data, tmp_path, command):
    out, config = tmp_path / "out", tmp_path / "small.toml"
    config.write_text(tomli_w.dumps(toy.small()))
    options = [
        "--methods",
        "gan,pix2pix",
        "--steps",
        6,
        "--config",
        config,
        "--metrics",
        "psnr,ssim",
        "--json",
    ]
    status, printed, _ = command("compare", data, "--out", out, *options)
    result = json.loads(printed)
    assert status == 0 and result == json.loads((out / "table.json").read_text())
    rows = {row["method"]: row for row in csv.DictReader((out / "table.csv").read_text().splitlines())}
    for method in ("gan", "pix2pix"):
        sketchsmith.translate(out / "runs" / f"{method}-0", data / "testA", tmp_path / method)
        scores = sketchsmith.evaluate(
            tmp_path / method, data / "testB", metrics="psnr,ssim", mean_photo=data / "trainB"
        )
        assert (
            result["methods"][method]["ssim"] == float(rows[method]["ssim"]) == pytest.approx(scores["ssim"])
        )
        assert f"{scores['ssim']:.4f}" in (out / "table.md").read_text()
    assert result["mean_photo"] == pytest.approx(scores.mean_photo) and "mean photo" in rows
    assert read_image(out / "figure.png").shape[1] == 4 * 228 - 4


def test_an_interrupted_comparison_goes_on_and_takes_more_methods(data, tmp_path, monkeypatch, quick_export):
    step, steps = Trainer.step, []

    def counted(trainer, batch, number, progress):
        steps.append((trainer.recipe.method, trainer.recipe.losses.cyclic_synthesized, number))
        if len(steps) == 8:
            signal.raise_signal(signal.SIGINT)
        return step(trainer, batch, number, progress)

    monkeypatch.setattr(Trainer, "step", counted)
    with pytest.raises(KeyboardInterrupt):
        sketchsmith.compare(data, tmp_path / "out", methods="gan,csgan", **OPTIONS)
    (tmp_path / "no-cs.toml").write_text('method = "csgan"\nlosses.cyclic_synthesized = 0')
    result = sketchsmith.compare(
        data, tmp_path / "out", methods=["gan", "csgan", tmp_path / "no-cs.toml"], **OPTIONS
    )
    assert steps == [
        (*run, number) for run in (("gan", 0), ("csgan", 30), ("csgan", 0)) for number in range(6)
    ]
    assert list(result.results) == ["gan", "csgan", "no-cs"]
    with pytest.raises(SketchsmithError, match="other settings"):
        sketchsmith.compare(data, tmp_path / "out", methods="gan", **OPTIONS | {"steps": 7})
    toy.write_pairs(data, 1, ("testA", "testB"), first=200)
    with pytest.raises(SketchsmithError, match="other pictures"):
        sketchsmith.compare(data, tmp_path / "out", methods="gan", **OPTIONS)


def test_without_a_test_folder_no_run_sees_the_pictures_set_aside(pairs, tmp_path, monkeypatch, quick_export):
    load, trained_on = sketchsmith.training.runner.load_dataset, []

    def watched(plan, *others):
        trained_on.extend(source.read().samples for source in plan.scan.sources["b"])
        return load(plan, *others)

    monkeypatch.setattr(sketchsmith.training.runner, "load_dataset", watched)
    result = sketchsmith.compare(pairs, tmp_path / "out", methods="gan", **OPTIONS)
    targets = [read_image(file) for file in list_images(tmp_path / "out" / "targets")]
    assert (len(trained_on), len(targets)) == (22, 2) and "2 pairs set aside" in result.caption
    assert not any(np.array_equal(target, seen) for target in targets for seen in trained_on)


def test_unpaired_data_gets_the_methods_and_metrics_that_need_no_pairs(tmp_path, quick_export):
    result = sketchsmith.compare(toy.write_unpaired(tmp_path / "data", 20), tmp_path / "out", **OPTIONS)
    assert list(result.results) == ["gan", "dualgan", "cyclegan", "cut", "cut-plus"]
    assert result["cyclegan"]["ssim"] is None and "not pairs" in result.missing["ssim"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"methods": "gan,csgn"}, "no method 'csgn'"),
        ({"methods": "gan,GAN"}, "Two of the methods"),
        ({"methods": "gan,csgan", "pairing": "unpaired"}, "needs true pairs"),
        ({"methods": "gan,longer.toml"}, "sets budget"),
        ({"methods": "=1+1.toml"}, "Use letters"),
        ({"seeds": "0,one"}, "whole numbers"),
        ({"metrics": "fid"}, "no metric"),
        ({"device": "abacus"}, "not available"),
        ({"out": "data"}, "not empty"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(data, tmp_path, monkeypatch, changes, message):
    monkeypatch.chdir(tmp_path)
    for name in ("longer", "=1+1"):
        (tmp_path / f"{name}.toml").write_text("budget.steps = 9")
    monkeypatch.setattr(runner, "train", lambda *_, **__: pytest.fail("a run began"))
    with pytest.raises(SketchsmithError, match=message):
        sketchsmith.compare(data, **{"out": "out"} | OPTIONS | changes)
    assert not (tmp_path / "out").exists()


def test_a_runs_settings_do_not_give_every_row_the_same_losses(data, tmp_path):
    spelled_out = resolve(toy.small(method="csgan-plus")).model_dump(exclude_none=True)
    with pytest.raises(SketchsmithError, match="spells out the method csgan-plus"):
        sketchsmith.compare(data, tmp_path / "out", **OPTIONS | {"config": spelled_out})
    del spelled_out["method"]
    with pytest.raises(SketchsmithError, match="the same losses"):
        sketchsmith.compare(data, tmp_path / "out", **OPTIONS | {"config": spelled_out})


def test_an_entry_with_its_own_preset_gets_the_budget_of_the_others(data, tmp_path, monkeypatch):
    (tmp_path / "own.toml").write_text('preset = "paper"')
    monkeypatch.setattr(runner, "train", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        sketchsmith.compare(
            data, tmp_path / "out", methods=[tmp_path / "own.toml"], metrics="psnr", quiet=True
        )
    recipe = resolve(runner.train.call_args.kwargs["config"])
    assert (recipe.preset, recipe.budget.describe()) == ("paper", "10 minutes")


@pytest.mark.parametrize("scored", [False, True])
def test_an_entry_that_lost_a_key_is_not_given_its_old_model(data, tmp_path, quick_export, scored):
    entry = tmp_path / "own.toml"
    entry.write_text('method = "pix2pix"\nlosses.ssim = 50')
    sketchsmith.compare(data, tmp_path / "out", methods=[entry], **OPTIONS)
    entry.write_text('method = "pix2pix"')
    if not scored:
        shutil.rmtree(tmp_path / "out" / "outputs")
    with pytest.raises(SketchsmithError, match="other settings"):
        sketchsmith.compare(data, tmp_path / "out", methods=[entry], **OPTIONS)


def test_several_seeds_give_the_median_and_the_range(tmp_path):
    runs = [Result(seed, 10, 1, {"ssim": value}) for seed, value in enumerate([0.5, 0.9, 0.6])]
    comparison = Comparison(tmp_path, "", {"csgan": runs}, {"ssim": 0.25}, {})
    assert comparison["csgan"]["ssim"] == 0.6
    assert "0.6000 (0.5000 to 0.9000)" in comparison.as_table()


def test_the_facades_archive_is_reproduced_from_labels_to_photos(tmp_path, monkeypatch, run):
    toy.replace_export(
        monkeypatch.setattr,
        lambda *arguments: shutil.copy(run.models["BtoA"], arguments[-1]),
    )
    for part, count in (("train", 10), ("val", 2), ("test", 3)):
        for number in range(count):
            write_image(tmp_path / "facades" / part / f"{number}.jpg", np.hstack(toy.pair(number + count)))
    with tarfile.open(tmp_path / "facades.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "facades", "facades")
    options = OPTIONS | {"config": toy.small("paper"), "methods": "csgan"}
    result = sketchsmith.reproduce(tmp_path / "out", facades=tmp_path / "facades.tar.gz", **options)[
        "facades"
    ]
    assert "BtoA with the paper preset" in result.caption and "5 pairs of test" in result.caption
    assert "0.2183" in (tmp_path / "out" / "facades" / "table.md").read_text()
    (tmp_path / "cut.tar.gz").write_bytes((tmp_path / "facades.tar.gz").read_bytes()[:-500])
    with pytest.raises(SketchsmithError, match="not a whole"):
        sketchsmith.reproduce(tmp_path / "cut", facades=tmp_path / "cut.tar.gz", **options)
    with pytest.raises(SketchsmithError, match="not the CUHK"):
        sketchsmith.reproduce(tmp_path / "wrong", cuhk=tmp_path / "facades", **options)


def test_cuhk_as_published_becomes_the_papers_split(real_data):
    arranged = reproduction._arrange_cuhk(real_data / "cuhk-as-published")
    assert len(arranged) == 2 * 188
    assert all(
        file.read_bytes() == (real_data / "cuhk" / name).read_bytes() for name, file in arranged.items()
    )
