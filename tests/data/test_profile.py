"""What kind of job a data set is, from its pictures alone."""

import json

import jobs
import numpy as np
import pytest
import toy
from jobs import as_bytes, field, write_job

from sketchsmith.data.layout import find_layout
from sketchsmith.data.pair_detection import BEYOND_CHANCE, match_significance
from sketchsmith.data.profile import profile_dataset
from sketchsmith.data.scan import scan_dataset
from sketchsmith.images import read_image, resize


def profile_of(root, target="b", pairing="auto"):
    return profile_dataset(scan_dataset(find_layout(root), pairing), target)


def photo(seed):
    return as_bytes(0.6 * field(seed, 1) + 0.4 * field(seed + 500, 3))


def noisy(seed):
    return as_bytes(photo(seed) / 255 + np.random.default_rng(seed).normal(0, 0.08, (48, 48, 3))), photo(seed)


def dark(seed):
    return as_bytes(photo(seed) / 255 * np.random.default_rng(seed).uniform(0.1, 0.6)), photo(seed)


def outlined(seed):
    return as_bytes(field(seed) > 0.5), as_bytes(
        field(seed + 1000, 3, blur=1) * (0.7 + 0.3 * (field(seed) > 0.5))
    )


def shaded(seed):
    return as_bytes(field(seed)), as_bytes(0.5 + 4 * np.gradient(field(seed), axis=1))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (
            noisy,
            {"job": "restore", "needs_whole_picture": False, "against_mirroring": "", "magnification": 1},
        ),
        (dark, {"job": "restore", "needs_whole_picture": True, "exposure_varies": True}),
        (lambda seed: (resize(photo(seed), 16, 16), photo(seed)), {"job": "restore", "magnification": 3}),
        (outlined, {"job": "invent"}),
        (lambda seed: (as_bytes(photo(seed).mean(2) / 255), photo(seed)), {"job": "invent"}),
        (lambda seed: (photo(seed), jobs.regions(seed)), {"job": "measure"}),
    ],
)
def test_the_job_follows_from_the_pictures(tmp_path, make, expected):
    assert (
        profile_of(write_job(tmp_path, make), pairing="paired").model_dump(include=set(expected)) == expected
    )


@pytest.mark.parametrize(("make", "reason"), [(shaded, "mirrored target"), (jobs.stained, "as text")])
def test_what_a_mirror_would_falsify_is_not_mirrored(tmp_path, make, reason):
    assert reason in profile_of(write_job(tmp_path, make, 24), pairing="paired").against_mirroring


@pytest.mark.parametrize(
    ("target", "classes"),
    [
        (lambda seed: jobs.regions(seed), 5),
        (lambda seed: as_bytes(field(seed) > 0.5), 2),
        (lambda seed: jobs.page(seed, 48, 48), 0),
        (lambda seed: np.rint(12 * field(seed, blur=9)).astype(np.uint8), 0),
        (lambda seed: toy.pair(seed, 48, 48, colour=(seed, 9, 9))[1], 0),
    ],
    ids=["labels", "mask", "smoothed text", "stepped slope", "a new colour each time"],
)
def test_only_label_maps_are_taken_for_classes(tmp_path, target, classes):
    data = write_job(tmp_path, lambda seed: (photo(seed), target(seed)))
    assert len(profile_of(data, pairing="paired").encodings["b"].classes) == classes


def test_a_class_in_one_picture_outside_the_sample_is_found(tmp_path):
    data = write_job(tmp_path, lambda seed: (photo(seed), jobs.regions(seed, 4 if seed == 1 else 3)), 130)
    assert len(profile_of(data, pairing="paired").encodings["b"].classes) == 4


@pytest.mark.parametrize("names", [("img_{}_input", "img_{}_gt"), ("low{}", "normal{}"), ("{}x4", "{}")])
def test_names_may_differ_by_a_constant_prefix_or_suffix(tmp_path, names):
    scan = scan_dataset(find_layout(write_job(tmp_path / "pairs", noisy, names=names)), "auto")
    assert scan.paired and [[one.path.stem for one in side] for side in scan.sources.values()] == [
        [name.format(f"{seed:03d}") for seed in range(16)] for name in names
    ]
    strangers = write_job(tmp_path / "strangers", lambda seed: (photo(seed), photo(seed + 99)), names=names)
    assert not scan_dataset(find_layout(strangers), "auto").paired


def test_faint_partners_beat_chance_and_strangers_never_do():
    def significance(first, share):
        inputs, others = (
            [field(seed + start, side=128) for seed in range(24)] for start in (first, first + 50)
        )
        return match_significance(
            inputs, [share * one + other for one, other in zip(inputs, others, strict=True)]
        )

    assert significance(0, 0.15) > 1.5 * BEYOND_CHANCE
    assert max(significance(100 * trial, 0) for trial in range(8)) < BEYOND_CHANCE - 1


def test_data_check_says_what_train_would_choose(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = write_job(tmp_path / "data", outlined)
    found = [
        json.loads(command("data", "check", data, "--json", *options)[1])["method"]
        for options in (["--pairing", "paired"], ["--pairing", "unpaired"])
    ]
    assert found == ["csgan-plus", "cut-plus"]


def test_a_narrow_range_is_checked_in_its_own_levels(command, tmp_path, monkeypatch):
    def narrow(seed):
        return [(1000 + 400 * field(seed)).astype(np.uint16)] * 2

    monkeypatch.chdir(tmp_path)
    write_job(write_job(tmp_path / "data", narrow), narrow, 3, split="test", first=100)
    assert "No problems found" in command("data", "check", "data")[1]
    assert read_image("contact-sheet.png")[:128, :128].std() > 20


@pytest.mark.parametrize(
    ("name", "target", "job", "mirrored"),
    [
        ("cuhk", "b", "invent", True),
        ("cuhk", "a", "invent", True),
        ("facades", "a", "invent", True),
        ("cases/faint_pairs", "a", "invent", True),
        ("dirty-documents", "b", "restore", False),
        ("low-light", "b", "restore", True),
        ("cases/normal_maps", "b", "restore", False),
    ],
)
def test_the_real_data_sets_get_their_jobs(real_data, name, target, job, mirrored):
    profile = profile_of(real_data / name, target)
    assert (profile.job, not profile.against_mirroring) == (job, mirrored)
