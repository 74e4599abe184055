"""The main path in Firefox and WebKit: draw a ring, make it, change its metal and order it."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx
import numpy as np
import psutil
import pytest
from server.serving import PATIENCE, client_of
from studio.inboxes import eventually

import sketchsmith
from sketchsmith.rings import from_share_code
from sketchsmith.studio.ring_app import ring_app

# Each driver's command, and what it is asked for. WebKit has no headless mode.
DRIVERS = {
    "firefox": (["geckodriver"], {"moz:firefoxOptions": {"args": ["-headless"]}}),
    "webkit": (["xvfb-run", "-a", "WebKitWebDriver"], {}),
}


class Browser:
    """As much of the WebDriver protocol as the test needs."""

    def __init__(self, client, session):
        self._client, self._session = client, session

    def _call(self, route, **body):
        answer = self._client.post(f"session/{self._session}/{route}", json=body)
        assert answer.is_success, answer.text
        return answer.json()["value"]

    def open(self, url):
        self._call("window/rect", width=1280, height=960)
        self._call("url", url=url)

    def evaluate(self, script):
        return self._call("execute/sync", script=f"return {script}", args=[])

    def drag(self, places):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in places)
        steps = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
        self._call("actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])


@contextmanager
def started(programs, capabilities):
    if missing := [word for word in programs if not word.startswith("-") and not shutil.which(word)]:
        pytest.skip(f"{missing[0]} is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*programs, f"--port={port}"]
    address = f"http://127.0.0.1:{port}/"
    with (
        psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as driver,
        httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False) as client,
    ):

        def is_ready():
            with suppress(httpx.TransportError):
                return client.get("status")

        try:
            eventually(is_ready)
            session = client.post("session", json={"capabilities": {"alwaysMatch": capabilities}}).json()[
                "value"
            ]
            assert "sessionId" in session, session
            yield Browser(client, session["sessionId"])
            client.delete(f"session/{session['sessionId']}")
        finally:
            for child in (*driver.children(recursive=True), driver):
                with suppress(psutil.NoSuchProcess):
                    child.terminate()


@pytest.mark.parametrize("name", DRIVERS)
def test_a_drawn_ring_is_ordered(name, tmp_path):
    def find(selector):
        return f"document.querySelector({json.dumps(selector)})"

    def wait_for(selector):
        eventually(lambda: browser.evaluate(f"Boolean({find(selector)})"))

    def trace(selector, *shares):
        wait_for(selector)
        browser.evaluate(f"{find(selector)}.scrollIntoView({{block: 'nearest'}})")
        box = json.loads(browser.evaluate(f"JSON.stringify({find(selector)}.getBoundingClientRect())"))
        browser.drag([(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares])

    def click(selector):
        trace(selector, (0.5, 0.5))

    shop = tmp_path / "shop.toml"
    shop.write_text("currency = 'EUR'\n[metals.silver]\nprice_per_gram = 2\n[orders]\nenabled = true")
    with started(*DRIVERS[name]) as browser, client_of(ring_app(shop)) as studio:
        browser.open(str(studio.base_url))
        wait_for("#fit-strands option + option")
        click("[value=draw]")
        angles = np.linspace(0, 2 * np.pi, 25)
        for wave in (0.07, -0.07):
            rows = 0.5 + 0.2 * np.sin(angles) + wave * np.sin(2 * angles)
            trace("#pad", *zip(0.5 + 0.36 * np.cos(angles), rows, strict=True))
        wait_for("#result[src]")
        click("#make-ring:enabled")
        click("#fit-result:not([hidden]) button")
        click("#metal [value=silver]")
        click("#request:enabled")
        wait_for("dialog[open] img[src]")
        browser.evaluate(f"({find('[name=name]')}.value = 'A', {find('[name=phone]')}.value = '0123456')")
        click("#request-send")
        wait_for("#request-receipt:not([hidden])")

        [order] = sketchsmith.orders.list(shop)
        assert (len(order.design.strands), order.design.metal) == (2, "silver")
        assert browser.evaluate(f"{find('#reference')}.textContent") == order.reference
        assert browser.evaluate(f"{find('#price')}.textContent") == order.quote.rows["Price"]
        eventually(
            lambda: from_share_code(browser.evaluate("location.hash").partition("=")[2]) == order.design
        )
