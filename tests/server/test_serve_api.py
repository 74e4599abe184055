import io

import numpy as np
import pytest
from PIL import Image
from server.serving import MARKUP, client_of, reason
from server.tiny_models import write_model

import sketchsmith
from sketchsmith.images import encode_image, read_image, read_samples
from sketchsmith.server.model_app import model_app

NOISE = np.random.default_rng(0).integers(0, 256, (37, 90, 3), np.uint8)


def file_of(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def post(client, content=None, **query):
    return client.post("api/translate", content=content or encode_image(NOISE), params=query)


def translated(client, content=None, **query):
    return read_image(post(client, content, **query).raise_for_status().content)


def test_the_answer_is_what_the_library_gives(served, tiny_run):
    assert np.array_equal(translated(served), sketchsmith.load(tiny_run)(NOISE))


def test_reverse_and_native(served):
    assert np.array_equal(translated(served, reverse=True, native=True), 255 - NOISE)


def test_conditions_steer_even_when_named_like_an_option(served, tiny_run):
    expected = sketchsmith.load(tiny_run)(NOISE, tint=MARKUP, format=7)
    assert np.array_equal(translated(served, **{"tint": MARKUP, "set.format": 7}), expected)
    assert not np.array_equal(translated(served), expected)


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp"])
def test_formats(served, kind):
    response = post(served, format=kind)
    assert response.headers["content-type"] == Image.open(io.BytesIO(response.content)).get_format_mimetype()
    assert response.headers["content-type"] == f"image/{kind}"


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (10_000, 1), (1500, 1100)])
def test_the_answer_has_the_size_of_the_upload(served, size):
    assert translated(served, file_of(Image.new("L", size)), format="webp").shape == (*size[::-1], 3)


def test_uploads_are_read_as_a_viewer_shows_them(served):
    def seen(content):
        return 255 - translated(served, content, reverse=True, native=True)

    assert (seen(file_of(Image.new("RGBA", (8, 8)))) == 255).all()
    assert (seen(file_of(Image.fromarray(np.full((8, 8), 100 * 257, np.uint16)))) == 100).all()
    exif = Image.Exif()
    exif[0x0112] = 6
    assert np.array_equal(seen(file_of(Image.fromarray(NOISE), exif=exif)), np.rot90(NOISE, -1))


def test_sixteen_bits_keep_their_depth(tmp_path):
    levels = np.arange(30_000, 30_064, dtype=np.uint16).reshape(8, 8, 1)
    with client_of(model_app(write_model(tmp_path / "deep.onnx", 1, channels=1, bits=16))) as client:
        assert np.array_equal(read_samples(post(client, encode_image(levels), native=True).content), levels)


def test_every_real_image_form_is_translated_or_refused(served, real_data):
    files = [path for path in (real_data / "image-forms").rglob("*") if path.suffix in (".png", ".jpg")]
    assert files
    for path in files:
        response = served.post("api/thumbnail?side=16", content=path.read_bytes())
        is_corrupt_on_purpose = path.parent.name == "pngsuite" and path.name.startswith("x")
        assert response.status_code in ((200, 422) if is_corrupt_on_purpose else (200,)), path


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"tint": "rde"}, "Did you mean 'red'"),
        ({"tnit": "red"}, "Did you mean 'tint'"),
        ({"set.format": "nan"}, "from -10 to 10"),
        ({"tint": "red", "reverse": True}, "no condition 'tint'"),
        ({"reverse": "sideways"}, "reverse: "),
        ({"format": "../x"}, "format: "),
    ],
)
def test_bad_settings_get_a_reason(served, query, words):
    assert words in reason(post(served, **query))


def test_bad_bodies_get_a_reason(served):
    assert "not a picture" in reason(post(served, b"settings.toml"))
    assert "cannot be read" in reason(post(served, encode_image(NOISE)[:200]))
    assert "empty" in reason(served.post("api/translate"), 400)
    assert "--data-binary" in reason(served.post("api/translate", files={"image": encode_image(NOISE)}), 415)


@pytest.mark.parametrize(
    ("size", "query", "words"),
    [
        ((5001, 5000), {}, "25,000,000 pixels"),
        ((2001, 2000), {"native": True}, "4,000,000 pixels"),
        ((10_001, 1), {}, "10,000 pixels a side"),
    ],
)
def test_too_many_pixels(served, size, query, words):
    assert words in reason(post(served, file_of(Image.new("1", size)), **query))


def test_one_file_has_one_direction(tiny_run):
    with client_of(model_app(tiny_run / "BtoA.onnx")) as client:
        assert client.get("api/model").json()["directions"] == [
            {
                "name": "B to A",
                "sides": None,
                "reverse": False,
                "varies": False,
                "format": "png",
                "conditions": {},
            }
        ]
        assert "one direction only" in reason(post(client, reverse=True))


def test_a_run_trained_backwards_goes_backwards_first(tmp_path):
    (tmp_path / "settings.toml").write_text('direction = "BtoA"')
    write_model(tmp_path / "BtoA.onnx", -1, direction="BtoA")
    write_model(tmp_path / "AtoB.onnx", 1)
    with client_of(model_app(tmp_path)) as client:
        assert np.array_equal(translated(client, native=True), 255 - NOISE)
        assert np.array_equal(translated(client, native=True, reverse=True), NOISE)


def test_openapi_lists_the_conditions_and_health_answers(served):
    operation = served.get("openapi.json").json()["paths"]["/api/translate"]["post"]
    parameters = {each["name"]: each["schema"] for each in operation["parameters"]}
    assert parameters.keys() == {"reverse", "native", "scale", "format", "tint", "set.format"}
    assert parameters["tint"]["enum"] == ["red", MARKUP]
    assert served.get("health").json() == {"status": "ok"}


def test_the_limits_are_options(tiny_run, command, monkeypatch):
    apps = []
    monkeypatch.setattr("sketchsmith.server.hosting.run", lambda app, *_: apps.append(app))
    for limit in (["--max-upload-bytes", 100], ["--max-pixels", 100], ["--max-side", 10]):
        assert command("serve", tiny_run, *limit)[0] == 0
        with client_of(apps.pop()) as client:
            answer = post(client)
            assert answer.status_code in (413, 422) and f"limit of {limit[1]} " in answer.text
    status, _, err = command("serve", tiny_run, "--max-jobs", 0)
    assert status == 1 and "--max-jobs must be a whole number" in err
