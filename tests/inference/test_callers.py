"""A model answers in the form that it was asked in."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image
from server.tiny_models import write_model

import sketchsmith
from sketchsmith.errors import SketchsmithError

BATCH = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8)
TENSOR = torch.from_numpy(BATCH).permute(0, 3, 1, 2)


@pytest.fixture
def negative(tmp_path):
    return sketchsmith.load(write_model(tmp_path / "negative.onnx", -1))


@pytest.mark.parametrize(
    ("given", "white"),
    [
        (BATCH, 255),
        (BATCH[0].transpose(2, 0, 1), 255),
        (BATCH / 255, 1),
        (np.float32(BATCH[0] / 256), 1),
        (TENSOR, 255),
        ((TENSOR / 255).requires_grad_(), 1),
        ((TENSOR[0] / 255).bfloat16(), 1),
        (torch.from_numpy(BATCH[0]), 255),
    ],
)
def test_the_answer_has_the_form_of_the_question(negative, given, white):
    answer = negative(given)
    assert (type(answer), answer.dtype, answer.shape) == (type(given), given.dtype, given.shape)
    assert abs(answer + given - white).max() <= (0.008 if white == 1 else 0)


def test_a_list_may_mix_forms_and_sizes(negative):
    answers = negative([Image.fromarray(BATCH[0]), TENSOR[1, :, :20], BATCH[0, :9, :7, 0]], native=True)
    assert [one.shape for one in answers] == [(64, 64, 3), (3, 20, 64), (9, 7, 3)]
    assert np.array_equal(answers[0], 255 - BATCH[0]) and negative([]) == []


def test_one_channel_keeps_its_axis_in_batches_and_tensors(tmp_path):
    grey = sketchsmith.load(write_model(tmp_path / "grey.onnx", 1, channels=1))
    shapes = [tuple(grey(one).shape) for one in (BATCH[0], BATCH, TENSOR[0], TENSOR, TENSOR[0, 0])]
    assert shapes == [(64, 64), (2, 64, 64, 1), (1, 64, 64), (2, 1, 64, 64), (64, 64)]


def test_floats_mean_the_same_to_a_model_of_dark_pictures_and_classes_stay_whole(tmp_path):
    dark, classes = {"low": (0, 0, 0), "high": (64, 64, 64)}, {"channels": 1, "classes": ((0,), (1,), (2,))}
    model = sketchsmith.load(write_model(tmp_path / "dark.onnx", 1, input=dark, output=classes))
    answer = model(BATCH // 4 / 255)
    assert answer.dtype == np.uint8 and np.array_equal(answer, model(BATCH // 4)) and answer.max() == 2


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (None, "not NoneType"),
        ({"image": BATCH}, "not dict"),
        (BATCH[:0], "batch is empty"),
        (BATCH[None], "An image array holds"),
        (TENSOR / 127.5 - 1, "not within 0 to 1"),
        (torch.zeros(()), "An image array holds"),
    ],
)
def test_anything_else_is_refused_in_plain_words(negative, given, words):
    with pytest.raises(SketchsmithError, match=words):
        negative(given)


def test_a_model_goes_to_a_worker_process_without_its_file(negative, tmp_path, run):
    (tmp_path / "negative.onnx").unlink()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert np.array_equal(pool.submit(negative, BATCH[0]).result(), 255 - BATCH[0])
    varied = sketchsmith.load(run).varied(5)
    assert np.array_equal(pickle.loads(pickle.dumps(varied))(BATCH), varied(BATCH))
