"""Models named by hf:// or a URL, from a server on loopback."""

import os
import shutil

import numpy as np
import pytest
import toy
from server.hosts import hosting
from server.serving import client_of
from server.tiny_models import write_model

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import read_image, write_image
from sketchsmith.server.model_app import model_app

PICTURE = toy.pair(0, 64, 64)[0]


def answer(status, body=b"", **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(body)

    return send


@pytest.fixture
def host(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    write_model(tmp_path / "site" / "negative.onnx", -1)
    special = {
        "cut": answer(200, b"half", Content_Length=100),
        "endless": answer(200, bytes(5000)),
        "huge": answer(200, Content_Length=2**40),
        "private": answer(401),
        "me/moved/resolve/main/a.onnx": answer(302, Location="/negative.onnx"),
    }
    with hosting(tmp_path / "site", **special) as server:
        monkeypatch.setenv("SKETCHSMITH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("HF_ENDPOINT", server.base_url)
        monkeypatch.setenv("HF_TOKEN", "secret")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield server


def test_a_url_is_downloaded_again_only_when_it_changes(host, tmp_path):
    url = host.base_url + "negative.onnx"
    for _ in range(2):
        assert np.array_equal(sketchsmith.load(url)(PICTURE), 255 - PICTURE)
    os.utime(write_model(tmp_path / "site" / "negative.onnx", 1), (2**32, 2**32))
    assert np.array_equal(sketchsmith.load(url)(PICTURE), PICTURE)
    assert [(status, token) for _, _, status, token in host.log] == [(200, None), (304, None), (200, None)]


def test_the_copy_serves_when_the_server_is_gone(tmp_path):
    write_model(tmp_path / "negative.onnx", -1)
    with hosting(tmp_path) as server:
        sketchsmith.load(server.base_url + "negative.onnx")
    assert np.array_equal(sketchsmith.load(server.base_url + "negative.onnx")(PICTURE), 255 - PICTURE)
    with pytest.raises(SketchsmithError, match="Cannot download"):
        sketchsmith.load(server.base_url + "other.onnx")


def test_the_commands_take_a_run_on_a_hub(host, tmp_path, run, pairs, command, monkeypatch, no_export):
    shutil.copytree(run.folder, tmp_path / "site" / "me" / "boxes" / "resolve" / "main")
    sketch = write_image(tmp_path / "sketch.png", PICTURE)
    assert command("info", "hf://me/boxes") == command("info", run.folder)
    assert {path.rpartition("/")[2] for _, path, *_ in host.log} == {"settings.toml", "AtoB.onnx"}
    assert command("translate", "hf://me/boxes", sketch, "--out", tmp_path / "b.png", "--reverse")[0] == 0
    assert np.array_equal(read_image(tmp_path / "b.png"), sketchsmith.load(run, reverse=True)(PICTURE))
    with client_of(model_app("hf://me/boxes")) as client:
        assert len(client.get("api/model").json()["directions"]) == 2 and "<h1>boxes" in client.get("").text
    start = {"init": "hf://me/boxes", "method": "pix2pix", "backbone": "none"}
    assert sketchsmith.train(pairs, tmp_path / "tuned", steps=1, quiet=True, **start).scores["psnr"] > 18

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    host.log.clear()
    assert sketchsmith.load("hf://me/boxes").info.direction == "AtoB" and not host.log


@pytest.mark.parametrize(
    ("address", "file"),
    [
        ("me/one", "me/one/resolve/main/BtoA.onnx"),
        ("me/one", "me/one/resolve/main/model.onnx"),
        ("me/one@v2/runs/é 1", "me/one/resolve/v2/runs/é 1/AtoB.onnx"),
        ("me/one/any.onnx", "me/one/resolve/main/any.onnx"),
    ],
)
def test_a_hub_needs_only_the_model_file(host, tmp_path, address, file):
    (tmp_path / "site" / file).parent.mkdir(parents=True)
    write_model(tmp_path / "site" / file, -1)
    assert np.array_equal(sketchsmith.load(f"hf://{address}")(PICTURE), 255 - PICTURE)


def test_the_token_does_not_follow_a_redirect(host):
    sketchsmith.load("hf://me/moved/a.onnx")
    assert [token for *_, token in host.log] == ["Bearer secret", None]


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("{}missing.onnx?key=hush", r"nothing at \S+missing.onnx\.$"),
        ("{}cut", "broke off"),
        ("{}endless", "over the limit of 4,000 bytes"),
        ("{}huge", "over the limit"),
        ("{}private", "status 401"),
        ("{}?listing", "a web page"),
        ("hf://me/nothing", "no model at hf://me/nothing"),
        ("hf://me", "not of the form"),
        ("hf://me/one/../two", "not of the form"),
    ],
)
def test_a_failed_download_is_explained_and_leaves_nothing(host, tmp_path, monkeypatch, address, words):
    monkeypatch.setattr("sketchsmith.inference.remote.MAX_MODEL_BYTES", 4000)
    with pytest.raises(SketchsmithError, match=words):
        sketchsmith.load(address.format(host.base_url))
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]
