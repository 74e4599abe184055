"""`export --web`: the page on a plain static host, in Chromium."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import toy
from deploy.models import picture_of, write_sharp_model
from deploy.test_export import BANDS, GREY, MASK, NUMBERS, RGB, VERSION_1
from playwright.sync_api import expect
from server.hosts import hosting
from server.serving import MARKUP, client_of
from studio import pages

import sketchsmith
from sketchsmith.deploy import web_runtime
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import encode_image, read_image
from sketchsmith.server.model_app import model_app


@pytest.fixture(scope="module")
def runtime():
    """Tests download nothing, so onnxruntime-web must be in npm's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("npm_config_offline", "true")
        try:
            web_runtime.runtime_files()
        except SketchsmithError as error:
            if "not the published" in str(error):
                raise
            pytest.skip(f"{web_runtime.PACKAGE} is not in npm's cache: .ci/run puts it there")


@pytest.fixture
def host(tmp_path, runtime):
    with hosting(tmp_path) as server:
        yield server


def open_pad(visit, server, path=""):
    page = visit(server, path)
    expect(page.locator("#pad")).to_have_attribute("width", "640")
    return page


def assert_downloads(page, expected):
    assert (
        np.abs(read_image(pages.download(page, "Download PNG")).astype(int) - read_image(expected)).max() <= 1
    )


def test_a_drawing_is_translated_in_the_browser_and_goes_nowhere(visit, host, run, tmp_path, command):
    assert command("export", run.folder, "--web", tmp_path / "my page", "--seed", 4)[0] == 0
    page, model = open_pad(visit, host, "my%20page/"), sketchsmith.load(run)
    expect(page.get_by_role("heading", level=1)).to_have_text("boxes & <b>")
    pages.drag(page, pages.place_on(page, "#pad", 0.2, 0.2), pages.place_on(page, "#pad", 0.8, 0.6))
    drawn = pages.picture(page, "#pad")
    pages.expect_picture(page, "#result", model(drawn, seed=4))
    assert not pages.unnamed_controls(page)
    expect(page.locator("#not-started")).to_have_count(0)
    page.set_viewport_size(pages.PHONE["viewport"])
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    upload = toy.pair(0, 90, 700)[0]
    pages.upload(page, "Upload a picture", encode_image(upload))
    expect(page.locator("#pad")).to_have_attribute("height", "82")
    pages.button(page, "Another answer").click()
    assert_downloads(page, model(upload, seed=5))
    page.get_by_label("B to A").check()
    assert_downloads(page, sketchsmith.load(run, reverse=True)(upload, seed=5))
    assert {(method, status) for method, _, status, _ in host.log} <= {("GET", 200), ("GET", 304)}


def test_conditions_start_as_they_were_set_and_trouble_is_explained(visit, host, tiny_run, tmp_path):
    sketchsmith.export(tiny_run, web=tmp_path, settings={"tint": MARKUP}, native=True)
    page, model, upload = open_pad(visit, host), sketchsmith.load(tiny_run), toy.pair(0, 50, 70)[1]
    expect(page.get_by_role("radio", name=MARKUP)).to_be_checked()
    expect(page.locator("#another")).to_be_hidden()
    pages.upload(page, "Upload a picture", b"not a picture")
    expect(page.locator("#notice")).to_contain_text("cannot read that file")
    pages.upload(page, "Upload a picture", encode_image(upload))
    page.get_by_label("format").fill("5")
    assert_downloads(page, model(upload, tint=MARKUP, format=5, native=True))

    page.route("**/BtoA-web.onnx*", lambda route: route.abort(), times=1)
    page.get_by_label("B to A").check()
    pages.expect_picture(page, "#result", 255 - pages.picture(page, "#pad"))


def test_a_grey_model_takes_colour_and_classes_are_shown_in_colour(visit, host, tmp_path):
    (tmp_path / "settings.toml").touch()
    write_sharp_model(tmp_path / "AtoB.onnx", input=GREY, output=GREY, detail_gain=1)
    write_sharp_model(tmp_path / "BtoA.onnx", input=MASK, output=NUMBERS, direction="BtoA")
    sketchsmith.export(tmp_path, web=tmp_path)
    page, upload = open_pad(visit, host), picture_of(RGB, 80, 50)
    pages.upload(page, "Upload a picture", encode_image(upload))
    for name in ("A to B", "B to A"):
        page.get_by_label(name).check()
        model = sketchsmith.load(tmp_path, reverse=name[0] == "B")
        assert_downloads(page, model.info.output.view(model.translate(upload, {})))


def test_the_manuals_five_lines_run(visit, host, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "deploying.md").read_text(encoding="utf-8")
    lines, files = re.search(r"```js\n(.*?)```", manual, re.DOTALL)[1], web_runtime.runtime_files()
    (tmp_path / "ort.js").write_bytes(files["ort.js"])
    (tmp_path / "ort-wasm-simd-threaded.wasm").write_bytes(files["ort.wasm"])
    (tmp_path / "index.html").write_text(
        """<script type="importmap">{"imports": {"onnxruntime-web/wasm": "./ort.js"}}</script>
        <canvas id="canvas" width="50" height="30"></canvas>
        <script>Object.assign(canvas.getContext("2d"), {fillStyle: "orange"}).fillRect(0, 0, 20, 30)</script>
        """
        f'<script type="module">{lines} window.result = [...output.data]</script>'
    )
    sketchsmith.export(VERSION_1, tmp_path / "model.onnx")
    result = visit(host).wait_for_function("window.result").json_value()
    drawn = toy.paint(np.tile(np.arange(50) < 20, (30, 1)), (255, 165, 0), (0, 0, 0))
    assert np.abs(np.reshape(result, drawn.shape) - sketchsmith.load(VERSION_1)(drawn)).max() <= 1


def test_serve_gives_another_answer_too(visit, run):
    model, upload = sketchsmith.load(run), toy.pair(0, 64, 64)[0]
    assert not np.array_equal(model(upload), model(upload, seed=1))
    with client_of(model_app(run)) as client:
        assert client.post("api/translate?seed=-1", content=encode_image(upload)).status_code == 422
        page = open_pad(visit, client)
        pages.upload(page, "Upload a picture", encode_image(upload))
        pages.button(page, "Another answer").click()
        assert np.array_equal(read_image(pages.download(page, "Download PNG")), model(upload, seed=1))


def test_a_folder_with_someones_page_gains_nothing(tmp_path, runtime):
    (tmp_path / "index.html").write_text("Mine")
    with pytest.raises(SketchsmithError, match=r"index\.html is already there"):
        sketchsmith.export(VERSION_1, web=tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["index.html"]
    assert "<canvas" in sketchsmith.export(VERSION_1, web=tmp_path, force=True).read_text()


def test_a_direction_that_is_left_out_is_taken_down(tmp_path, runtime, tiny_run):
    for model, files in ((tiny_run, 2), (tiny_run / "AtoB.onnx", 1)):
        sketchsmith.export(model, web=tmp_path)
        assert len(list(tmp_path.glob("*.onnx"))) == files


@pytest.mark.parametrize("details", [{"input": BANDS}, {"input": NUMBERS}, {"output": BANDS}])
def test_pixels_that_a_browser_cannot_hold_are_refused(tmp_path, details):
    with pytest.raises(SketchsmithError, match="only 8-bit pictures"):
        sketchsmith.export(write_sharp_model(tmp_path / "model.onnx", **details), web=tmp_path / "site")


def test_a_missing_or_false_runtime_is_refused(tmp_path, monkeypatch):
    def false_npm(command, cwd, **_):
        (cwd / "other.tgz").write_bytes(b"something else")
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setenv("SKETCHSMITH_CACHE", str(tmp_path))
    monkeypatch.setattr(subprocess, "run", false_npm)
    for npm, words in ((None, "needs npm"), ("npm", "not the published")):
        monkeypatch.setattr(shutil, "which", lambda _, npm=npm: npm)
        with pytest.raises(SketchsmithError, match=words):
            sketchsmith.export(VERSION_1, web=tmp_path / "site")
