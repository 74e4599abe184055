"""`train` on pictures in memory, with a callback and a loss of the caller's own."""

import numpy as np
import pytest
import torch
import toy
from safetensors.torch import load_file

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.training.losses import LossTerm
from sketchsmith.training.run.checkpoint import read_state

pytestmark = pytest.mark.usefixtures("no_export")

A, B = (np.stack(side) for side in zip(*map(toy.pair, range(10)), strict=True))
B += np.random.default_rng(0).integers(0, 3, B.shape, np.uint8)


class Tensors(torch.utils.data.Dataset):
    def __len__(self):
        return len(A)

    def __getitem__(self, index):
        return tuple(torch.from_numpy(side[index]).permute(2, 0, 1) / 255 for side in (A, B))


def train(data, out, **options):
    config = toy.small(optimizer={"winograd": False}, **options.pop("config", {}))
    options = {"steps": 2, "method": "pix2pix", "device": "cpu", "quiet": True} | options
    return sketchsmith.train(data, out, config=config, **options)


def state(run):
    return read_state(run.folder / "checkpoint.safetensors")


def weights(run):
    tensors = load_file(run.folder / "checkpoint.safetensors")
    return torch.cat([one.flatten() for name, one in tensors.items() if name.startswith("networks.g_ab")])


def test_every_form_of_the_same_pairs_trains_the_same_weights(tmp_path):
    for side, stack in (("A", A), ("B", B)):
        for index, picture in enumerate(stack):
            toy.write_image(tmp_path / side / f"{index}.png", picture)
    expected = weights(train([tmp_path / "A", tmp_path / "B"], tmp_path / "files"))
    forms = [(A, B), Tensors(), [{"B": b, "A": a} for a, b in zip(A, B, strict=True)]]
    for number, data in enumerate(forms):
        assert torch.equal(weights(train(data, tmp_path / str(number))), expected)


def test_a_run_on_arrays_resumes_on_those_alone(tmp_path):
    train((A, B), tmp_path)
    assert train((list(A), list(B)), tmp_path, steps=3).steps == 3
    with pytest.raises(SketchsmithError, match="other pictures"):
        train((A, 255 - B), tmp_path, steps=4)


def test_measurements_keep_their_units_and_unequal_stacks_are_unpaired(tmp_path):
    heights = np.float32(A[..., 0]) * 3.5 - 100
    profile = state(train((heights, B[:7]), tmp_path, method="gan")).profile
    encoding = profile.encodings["a"]
    assert (profile.paired, encoding.dtype, encoding.channels) == (False, "float32", 1)
    assert encoding.low[0] < heights.min() < heights.max() < encoding.high[0]


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (7, {}, "not int"),
        ([], {}, "empty"),
        (A, {}, "Item 0 is not a pair"),
        ((A[0, ..., 0], B), {}, "A must be a stack"),
        ([(A[0], 3)] * 4, {}, "Picture 0 of B.*not int"),
        ((A, B[:4]), {"pairing": "paired"}, "10 A and 4 B"),
        ((A, B), {"callback": 3}, "callback must be"),
        ((A, B), {"loss": "l1"}, "loss must be"),
        ((A, B), {"loss": lambda output, target: 1.0}, "with a gradient"),
        ((A, B[:4]), {"loss": torch.dist, "method": "gan"}, "needs true pairs for custom"),
        ((A, B), {"config": {"losses": {"custom": 1}}}, "Give it to train"),
    ],
)
def test_bad_input_is_refused_in_plain_words(tmp_path, data, options, words):
    with pytest.raises(SketchsmithError, match=words):
        train(data, tmp_path, **options)


def test_a_callback_sees_each_step_and_ends_a_run_that_can_go_on(tmp_path):
    seen = []
    run = train((A, B), tmp_path / "run", steps=8, callback=lambda now: seen.append(now) or now.step == 5)
    assert [(one.step, one.fraction, one.validated) for one in seen] == [
        (step, step / 8, step == 4) for step in range(1, 6)
    ]
    assert seen[0].losses["synthesized_b"] > 0 and seen[0].scores == {} and seen[4].scores["psnr"] > 0
    assert run.steps == 5 and run.report.is_file()
    resumed, straight = (train((A, B), tmp_path / name, steps=8) for name in ("run", "straight"))
    assert torch.equal(weights(resumed), weights(straight))


def test_a_callbacks_mistake_costs_no_steps(tmp_path):
    with pytest.raises(ZeroDivisionError):
        train((A, B), tmp_path, steps=9, callback=lambda now: 1 / (now.step - 3) == 0)
    assert read_state(tmp_path / "checkpoint.safetensors").step == 3


def test_a_callers_loss_steers_the_main_direction(tmp_path):
    reds = []

    def no_blue(output, target):
        reds.append(target[:, 0].max())
        return (output[:, 2] + 1).square()

    weak, strong = (
        train(
            (A, B),
            tmp_path / name,
            steps=4,
            method="csgan",
            loss=no_blue,
            config={"losses": {"custom": weight}},
        )
        for name, weight in (("weak", 1e-6), ("strong", 1e3))
    )
    assert state(strong).history[-1].losses["custom_b"] < state(weak).history[-1].losses["custom_b"]
    assert max(reds) < 0.7  # It never sees A's white paper.
    with pytest.raises(SketchsmithError, match="Give it to train"):
        sketchsmith.train((A, B), strong.folder, steps=7, quiet=True)


def test_a_module_is_left_untrained_and_a_term_class_needs_no_pairs(tmp_path):
    class Features(torch.nn.Conv2d):
        def forward(self, output, target):
            return super().forward(output - target).abs().mean()

    class KeepsInput(LossTerm):
        images, needs_pairs = ("syn",), False

        def forward(self, step):
            return (step.view("syn", "b").image - step.view("real", "a").image).abs().mean()

    module = Features(3, 4, 1)
    before = module.weight.clone()
    runs = [
        train((A, B), tmp_path / "module", loss=module),
        train((A, B[:7]), tmp_path / "class", method="gan", loss=KeepsInput),
    ]
    assert torch.equal(module.weight, before)
    assert all(state(run).history[-1].losses["custom_b"] > 0 for run in runs)
