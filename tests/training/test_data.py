import shutil

import numpy as np
import pytest
import torch
import toy

from sketchsmith.data.layout import find_layout
from sketchsmith.data.scan import scan_dataset
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import resize, write_image
from sketchsmith.training.loader import cache, dataset
from sketchsmith.training.loader.dataset import load_dataset
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.plan import plan


def planned(folder, **settings):
    return plan(find_layout(folder), settings, "Settings")


def loaded(data, /, **settings):
    made, said = planned(data, **settings), []
    data = load_dataset(made, torch.device("cpu"), said.append, quiet=True)
    return Sampler(data, made.recipe, 16, torch.device("cpu")), " ".join(said)


def total(sampler):
    return len(sampler.dataset.training["a"]) + len(sampler.dataset.held_out["a"])


@pytest.mark.parametrize("form", ["train{}", "train/{}", "train_{}", "{}/train", "{}", "Train{}"])
def test_each_folder_form_is_found(tmp_path, form):
    made = planned(toy.write_pairs(tmp_path, 10, [form.format(side) for side in "AB"]))
    assert (made.scan.paired, len(made.scan.sources["a"]), made.recipe.method) == (True, 10, "restore")


def test_two_folders_can_be_named_outright(tmp_path):
    toy.write_pairs(tmp_path, 10, ["my sketches", "fotografías"])
    assert planned([tmp_path / "my sketches", tmp_path / "fotografías"]).scan.paired


def test_side_by_side_pairs_are_split_and_other_pictures_are_refused(tmp_path):
    for seed in range(16):
        write_image(tmp_path / "pairs" / "train" / f"{seed}.png", np.hstack(toy.pair(seed)))
        write_image(
            tmp_path / "photos" / f"{seed}.png", np.hstack([toy.pair(seed)[0], toy.pair(99 + seed)[1]])
        )
    sources = planned(tmp_path / "pairs").scan.sources
    assert (np.hstack([sources[side][0].read().samples for side in "ab"]) == np.hstack(toy.pair(0))).all()
    with pytest.raises(SketchsmithError, match="do not look like side-by-side pairs"):
        planned(tmp_path / "photos")


def test_files_pair_whatever_their_case_or_extension_and_clutter_is_ignored(tmp_path):
    names = [("Café 1.JPG", "cafe\u0301 1.webp"), ("sub/x.tif", "sub/X.bmp"), ("v1.2.png", "v1.2.jpeg")]
    for seed, files in enumerate(names):
        for side, name, picture in zip("AB", files, toy.pair(seed), strict=True):
            write_image(tmp_path / f"train{side}" / name, picture)
    for clutter in (".DS_Store", "._x.jpg", "Thumbs.db", "__MACOSX/y.png", ".ipynb_checkpoints/z.png"):
        (tmp_path / "trainA" / clutter).parent.mkdir(exist_ok=True)
        (tmp_path / "trainA" / clutter).write_bytes(b"junk")
    sampler, said = loaded(tmp_path)
    assert (sampler.dataset.paired, total(sampler), said) == (True, 3, "")


def test_unmatched_misshapen_and_broken_files_are_named_and_left_out(tmp_path):
    toy.write_pairs(tmp_path, 16)
    (tmp_path / "trainB" / "1.png").unlink()
    write_image(tmp_path / "trainB" / "2.png", toy.pair(2, 32, 64)[1])
    (tmp_path / "trainB" / "3.png").write_bytes(b"not a picture")
    write_image(tmp_path / "trainB" / "4.png", resize(toy.pair(4)[1], 64, 64))
    sampler, said = loaded(tmp_path)
    assert total(sampler) == 13
    assert [f"{number}.png" in said for number in range(1, 5)] == [True, True, True, False]


def test_equal_names_do_not_prove_pairs(tmp_path):
    data = toy.write_unpaired(tmp_path, 32, prefix="")
    made = planned(data)
    assert made.recipe.method == "cut-plus"
    assert "the pictures do not" in made.explanation[0]
    assert planned(data, data={"pairing": "paired"}).scan.paired


@pytest.mark.parametrize("method", ["csgan", "csgan-plus", "ps2gan", "pix2pix"])
def test_a_paired_loss_on_unpaired_data_is_refused_with_the_reason(tmp_path, method):
    with pytest.raises(SketchsmithError, match=r"needs true pairs for .*synthesized.*no file names match"):
        planned(toy.write_unpaired(tmp_path, 4), method=method)


def test_the_real_data_sets_are_told_apart(real_data, tmp_path):
    def paired(data):
        return scan_dataset(find_layout(data), "auto", None).paired

    assert [paired(real_data / name) for name in ("cuhk", "facades", "rings")] == [True, True, False]
    # Aligned faces under each other's names: the hardest case for the check.
    photos = sorted((real_data / "cuhk" / "trainB").iterdir())
    for photo, name in zip(photos, photos[1:] + photos[:1], strict=True):
        shutil.copyfile(photo, tmp_path / name.name)
    assert not paired([real_data / "cuhk" / "trainA", tmp_path])


def test_a_folder_without_a_data_set_says_what_is_expected(tmp_path):
    with pytest.raises(SketchsmithError, match="trainA/ and trainB/"):
        find_layout(tmp_path)
    (tmp_path / "trainA").mkdir()
    with pytest.raises(SketchsmithError, match="but no trainB"):
        find_layout(tmp_path)


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_crops_of_a_pair_line_up_whatever_the_shapes(tmp_path, preset):
    for seed, shape in enumerate([(200, 300), (300, 90), (8, 8), (5, 400), (256, 256)]):
        for side in "AB":
            write_image(tmp_path / f"train{side}" / f"{seed}.png", toy.pair(seed, *shape)[0])
    sampler, _ = loaded(tmp_path, preset=preset, method="pix2pix")
    for step in range(60):
        batch = sampler.batch(step)
        assert torch.equal(batch["a"].image, batch["b"].image)
        assert batch["a"].image.shape[2] % 16 == batch["a"].image.shape[3] % 16 == 0


def test_pictures_beyond_the_cache_give_the_same_batches(pairs, monkeypatch):
    cached, _ = loaded(pairs)
    monkeypatch.setattr(cache, "CACHE_BYTES", 0)
    streamed, _ = loaded(pairs)
    assert not streamed.dataset.cache.holds(1)
    assert all(torch.equal(cached.batch(n)["b"].image, streamed.batch(n)["b"].image) for n in range(5))


def test_held_out_pictures_are_not_trained_on(pairs):
    data = loaded(pairs)[0].dataset
    training, held_out = ({one.sources["a"] for one in part["a"]} for part in (data.training, data.held_out))
    assert (len(training), len(held_out), training & held_out) == (22, 2, set())


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ("", "no line for 3.png"),
        ("{file_name: 3.png}", "line 4"),
        ('{"file_name": "3.png"}', "no 'light' for 3.png"),
        ('{"file_name": "3.png", "light": "1,5"}', "mixes numbers with text"),
    ],
)
def test_bad_metadata_names_the_cause(tmp_path, last_line, message):
    toy.write_pairs(tmp_path, 4)
    lines = [f'{{"file_name": "{number}.png", "light": {number}}}' for number in range(3)]
    (tmp_path / "trainB" / "metadata.jsonl").write_text(
        "\r\n".join([*lines, last_line]), encoding="utf-8-sig"
    )
    with pytest.raises(SketchsmithError, match=message):
        loaded(tmp_path)


def test_unpaired_conditions_steer_the_generator_that_draws_their_folder(tmp_path):
    toy.write_unpaired(tmp_path, 6)
    rows = [{"file_name": f"other{n}.png", "lit": n % 2 == 0, "id": n, "same": 1} for n in range(6)]
    toy.write_metadata(tmp_path / "trainB", rows)
    sampler, said = loaded(tmp_path)
    batch = sampler.batch(0)
    assert [one.describe() for one in sampler.dataset.conditions["b"]] == ["lit (false, true)"]
    assert batch["a"].conditions is None and batch["b"].conditions.shape[1] == 2
    assert "'id'" in said and "'same'" in said


def test_a_large_data_set_starts_on_a_sample_and_survives_a_bad_file_met_later(tmp_path, monkeypatch):
    monkeypatch.setattr(dataset, "MOST_READ_FIRST", 20)
    monkeypatch.setattr(dataset, "_SAMPLE", 10)
    monkeypatch.setattr(cache, "CACHE_BYTES", 100_000)
    toy.write_pairs(tmp_path, 100)
    (tmp_path / "trainB" / "1.png").write_bytes(b"not a picture")
    decode, read, said = cache.PictureCache.decode, set(), []
    monkeypatch.setattr(cache.PictureCache, "decode", lambda self, one: read.add(one) or decode(self, one))
    made = planned(tmp_path, data={"batch_size": 2})
    data = load_dataset(made, torch.device("cpu"), said.append, quiet=True)
    assert (len(read), said) == (10, [])
    sampler = Sampler(data, made.recipe, 16, torch.device("cpu"))
    for step in range(250):
        sampler.batch(step)
    assert len(read) == 100 and not data.cache.holds(20)
    assert len(said) == 1 and "1.png" in said[0]
    shutil.rmtree(tmp_path / "trainA")
    with pytest.raises(SketchsmithError, match="Too many pictures cannot be read"):
        for step in range(250, 300):
            sampler.batch(step)


def test_familiar_pairs_are_deformed_alike_and_new_ones_not_at_all(tmp_path):
    for seed in range(8):
        for side in "AB":
            write_image(tmp_path / f"train{side}" / f"{seed}.png", toy.pair(seed, 64, 96)[1])
    straight, bending = (loaded(tmp_path, method="pix2pix", data={"warp": share})[0] for share in (0, 1))
    assert torch.equal(bending.batch(0)["a"].image, straight.batch(0)["a"].image)
    for step in range(5000, 5010):
        bent, plain = bending.batch(step), straight.batch(step)
        assert torch.equal(bent["a"].image, bent["b"].image)
        assert 0 < (bent["a"].image - plain["a"].image).abs().mean() < 0.2
