"""Servers and a browser, for the tests of `server` and `studio`."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from server.serving import MARKUP, PATIENCE, client_of
from server.tiny_models import write_run
from studio.pages import RING

from sketchsmith import rings
from sketchsmith.inference.conditions import Condition
from sketchsmith.server.model_app import model_app
from sketchsmith.studio.ring_app import ring_app


@pytest.fixture(scope="session")
def shop():
    metals = {
        "yellow-gold": {"price_per_gram": 61.5},
        "house-bronze": {"label": MARKUP, "look": "rose-gold", "density": 8.8},
    }
    return rings.Shop(name=MARKUP, currency="EUR", labour=80, markup_percent=37, metals=metals)


@pytest.fixture(scope="session")
def studio(shop):
    with client_of(ring_app(shop)) as client:
        yield client


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    conditions = (
        Condition(name="tint", default="red", choices=("red", MARKUP)),
        Condition(name="format", default=0, low=-10, high=10),  # The name of one of the API's own options.
    )
    tints = [(0.5, 0, 0), (0, 0, 0.5), (0, 0.5, 0)]
    return write_run(tmp_path_factory.mktemp("served") / "Gold & Co $5", conditions, tints)


@pytest.fixture(scope="session")
def served(tiny_run):
    with client_of(model_app(tiny_run)) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Open a page. The test fails if it throws, breaks its security policy or calls on another address."""
    pages, faults = [], []

    def open_page(server, path="", **options):
        home = str(server.base_url)
        page = browser.new_page(**options)
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda call: home in call.url or faults.append(call.url))
        page.goto(home + path)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def open_ring(visit, studio):
    def open_page(ring=RING, server=studio, **options):
        page = visit(server, f"#ring={rings.to_share_code(ring)}", **options)
        expect(page.locator("#preview[src]")).to_be_visible()
        return page

    return open_page
