import base64
import io
import json
import os
import threading
import zipfile
import zlib
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pytest
from server.serving import MARKUP, PATIENCE, client_of, reason

from sketchsmith import rings
from sketchsmith.images import encode_image, read_image
from sketchsmith.rings import Ring
from sketchsmith.rings.share_codes import to_share_code
from sketchsmith.studio.ring_app import ring_app
from sketchsmith.studio.worker_process import WorkerProcess

RING = Ring.random(1, metal="yellow-gold")
FIXTURES = Path(__file__).parents[1] / "fixtures"


def post(client, action, ring=RING, **query):
    return client.post(f"api/ring/{action}", content=ring.to_json(), params=query)


def design_in(response):
    return Ring.from_json(json.dumps(response.raise_for_status().json()["design"]))


def code_of(text):
    return base64.urlsafe_b64encode(zlib.compress(text.encode())).decode()


def test_designs_are_the_librarys(studio):
    assert design_in(studio.post("api/ring/new?seed=4&size=UK N½")) == Ring.random(4, size="UK N½")
    assert design_in(post(studio, "edit", height=8, strands=2)) == RING.resized(height=8, strands=2)
    assert design_in(post(studio, "vary", seed=2, amount=0.5)) == RING.varied(2, 0.5)
    assert design_in(post(studio, "lock", strand=[0, 2])).locks == (0, 2)


def test_pictures_are_the_librarys(studio):
    view = rings.View(turn=40, tilt=50)
    render = post(studio, "render", turn=40, tilt=50, light=20).content
    assert np.array_equal(read_image(render), rings.render(RING, view=view, light=20))
    sketch = post(studio, "sketch", turn=40, tilt=50, style="knot").content
    assert np.array_equal(read_image(sketch), rings.sketch(RING, "knot", view=view))
    drawn = studio.post("api/translate?metal=rose-gold&light=10", content=sketch).content
    assert np.array_equal(read_image(drawn), rings.render_sketch(sketch, metal="rose-gold", light=10))


def test_the_report_and_files_are_the_librarys(studio, shop):
    report = rings.check(RING, shop)
    assert post(studio, "check").json() == report.model_dump() | {"rows": report.summary()}
    for kind, media_type in rings.MEDIA_TYPES.items():
        response = post(studio, "export", format=kind)
        assert response.content == rings.export(RING, kind, shop)
        assert response.headers["content-type"] == media_type
    assert Ring.from_json(post(studio, "export", format="json").content) == RING


def test_the_pack_carries_the_note_as_text(studio):
    with zipfile.ZipFile(io.BytesIO(post(studio, "pack", note=MARKUP).content)) as pack:
        assert Ring.from_json(pack.read("ring.json")) == RING
        assert pack.read("job-sheet.html").count(b"&lt;img src=x&gt;") >= 2  # The shop's name, and the note.


def test_the_catalogue_has_four_size_charts_and_no_rates(studio):
    response = studio.get("api/catalogue")
    charts = {system: dict(chart) for system, chart in response.json()["sizes"].items()}
    bores = [charts["US"]["7"], charts["UK"]["N"], charts["ISO"]["54"], charts["JP"]["13"]]
    assert bores == pytest.approx([17.32, 17.11, 17.19, 17.0], abs=0.005)
    assert list(charts["ISO"]) == [str(size) for size in range(35, 82)]
    assert "price" not in response.text
    assert "markup" not in response.text


def test_a_link_gives_the_same_solid_in_a_shop_that_lacks_its_metal(studio):
    made = studio.post("api/ring/new?metal=house-bronze&strands=2")
    with client_of(ring_app()) as elsewhere:
        opened = elsewhere.get("api/ring/shared", params={"share": made.json()["share"]})
        assert "does not offer 'house-bronze'" in opened.json()["notice"]
        there = post(elsewhere, "export", design_in(opened)).raise_for_status()
    assert there.content == post(studio, "export", design_in(made)).content


def test_a_stored_link_still_opens(studio):
    share = (FIXTURES / "share-v1.txt").read_text().strip()
    opened = studio.get("api/ring/shared", params={"share": share})
    assert design_in(opened) == Ring.load(FIXTURES / "ring-v1.json")


@pytest.mark.parametrize(
    ("share", "words"),
    [
        (to_share_code(RING)[:-3], "cut short"),
        ("é<b>", "damaged"),
        ("", "damaged"),
        (code_of(" " * 10_000_000), "damaged"),
        (code_of("[]"), "not a ring design"),
        (code_of(RING.to_json().replace('"version": 2', '"version": 3')), "Upgrade sketchsmith"),
    ],
    ids=["cut", "foreign", "empty", "huge", "other json", "newer"],
)
def test_bad_links_get_a_reason(studio, share, words):
    assert words in reason(studio.get("api/ring/shared", params={"share": share}))


@pytest.mark.parametrize(
    ("action", "query", "words"),
    [
        ("new", {"size": "14"}, "Which size is 14?"),
        ("new", {"seed": -1}, "seed must be 0 or more"),
        ("edit", {"strands": 6}, "from 1 to 5"),
        ("edit", {"wire": "nan"}, "wire: "),
        ("edit", {"hieght": 4}, "Did you mean 'height'"),
        ("edit", {"wire": 0.6}, "too thin"),
        ("vary", {"amount": 2}, "from 0 to 1"),
        ("lock", {"strand": 3}, "not there"),
        ("render", {"pixels": 1025}, "1024"),
        ("render", {"tilt": 89}, "from 15 to 60"),
        ("sketch", {"style": "oil"}, "style: "),
        ("export", {"format": "../ring"}, "format: "),
        ("pack", {"note": "x" * 2001}, "2,000 characters"),
    ],
)
def test_bad_settings_get_a_reason(studio, action, query, words):
    assert words in reason(post(studio, action, **query))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"\xff\xfe\x00", "not valid JSON"),
        ("[" * 90_000, "not valid JSON"),
        (json.dumps(RING.model_dump() | {"strands": RING.model_dump()["strands"] * 2}), "from 1 to 5"),
        (RING.to_json().replace("yellow-gold", "cheese"), "Unknown metal"),
    ],
    ids=["binary", "deep", "too many strands", "metal"],
)
def test_bad_designs_get_a_reason(studio, body, words):
    for action in ("render", "check"):
        assert words in reason(studio.post(f"api/ring/{action}", content=body))


@pytest.mark.parametrize("word", ["bore", "yellow-gold"])
def test_text_that_is_not_unicode_is_refused(studio, word):
    assert reason(studio.post("api/ring/open", content=RING.to_json().replace(word, "\\ud800")))


def test_an_uncastable_ring_is_reported_and_not_exported(studio):
    thin = RING.model_copy(update={"wire": 0.6})
    assert post(studio, "check", thin).json()["castable"] is False
    assert "cannot be cast" in reason(post(studio, "export", thin))
    assert "sketchsmith" not in reason(post(studio, "pack", thin))


def test_a_solid_that_takes_too_long_is_stopped(studio, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sketchsmith.studio.solid_builder.SECONDS_FOR_A_SOLID", 0.001)
        coincident = RING.model_copy(update={"strands": RING.strands[:1] * 5})
        assert "took over" in reason(post(studio, "check", coincident))
    assert post(studio, "check").status_code == 200


def test_native_is_refused_for_a_ring(studio):
    assert "own size" in reason(
        studio.post("api/translate?native=1", content=encode_image(rings.sketch(RING)))
    )


def test_tracing_ends_with_the_picture(studio):
    pytest.importorskip("mitsuba")
    *progress, last = map(json.loads, post(studio, "trace", pixels=64).iter_lines())
    assert all(0 <= line["progress"] <= 1 for line in progress)
    assert np.array_equal(
        read_image(base64.b64decode(last["picture"])), rings.trace(RING, pixels=64, samples=16)
    )


def test_tracing_reports_progress_stalls_nobody_and_stops_when_abandoned(studio, monkeypatch):
    pytest.importorskip("mitsuba")
    stopped, given_up = threading.Event(), threading.Event()

    def endless(ring, *, progress, **options):
        try:
            while not given_up.wait(0.01):
                progress(0.5)
        finally:
            stopped.set()

    monkeypatch.setattr(rings, "trace", endless)
    try:
        with studio.stream("POST", "api/ring/trace", content=RING.to_json()) as stream:
            lines = stream.iter_lines()
            assert '{"progress": 0.5}' in lines
            assert [post(studio, action).status_code for action in ("render", "edit", "check")] == [200] * 3
            assert not stopped.is_set()
        assert stopped.wait(PATIENCE)
    finally:
        given_up.set()


def test_without_the_tracer_the_install_line_goes_to_the_log_only(monkeypatch, caplog):
    monkeypatch.setattr("sketchsmith.errors.find_spec", lambda module: None)
    with client_of(ring_app()) as client:
        assert client.get("api/catalogue").json()["can_trace"] is False
        assert "pip" not in reason(post(client, "trace"))
        assert "as a JPEG" in reason(client.post("api/translate", content=b"\0\0\0\x18ftypheic"))
    assert "pip install" in caplog.text


def test_an_answer_works_as_the_next_body(studio):
    made = studio.post("api/ring/new?seed=3")
    assert design_in(studio.post("api/ring/edit?height=8", content=made.content)).height == 8


def test_the_work_of_clients_that_left_is_dropped(studio, monkeypatch):
    built, release = [], threading.Event()

    def held(worker, job, seconds):
        built.append(job)
        release.wait(PATIENCE)
        return job()

    monkeypatch.setattr(WorkerProcess, "call", held)
    for _ in range(8):
        with pytest.raises(httpx.ReadTimeout):
            studio.post("api/ring/check", content=RING.to_json(), timeout=httpx.Timeout(PATIENCE, read=0.05))
    studio.get("health")
    release.set()
    assert post(studio, "check").status_code == 200
    assert len(built) <= 3


@pytest.mark.parametrize(("deaths", "status"), [(1, 200), (2, 503)])
def test_a_solid_is_tried_again_when_its_process_dies(studio, monkeypatch, deaths, status):
    call, fatal = WorkerProcess.call, [partial(os._exit, 1)] * deaths
    monkeypatch.setattr(
        WorkerProcess,
        "call",
        lambda worker, job, seconds: call(worker, fatal.pop() if fatal else job, seconds),
    )
    assert post(studio, "check").status_code == status
