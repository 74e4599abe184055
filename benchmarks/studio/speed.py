"""How soon is the studio ready, how quickly does it follow a control, and what load does it bear?

The browser and the clients share the machine with the server, so use an idle one.

    python -m benchmarks.studio.speed [--seconds 60]
"""

import http.client
import json
import random
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import cyclopts
import psutil

from benchmarks.rings.photos import photograph
from benchmarks.studio.driving import chromium, running, wait_until_settled
from sketchsmith.errors import has_extra
from sketchsmith.images import encode_image, resize
from sketchsmith.rings import Ring, sketch
from sketchsmith.rings.rendering.sketches import Pen

CLIENTS = 20
STARTS = 5
SLIDER_VALUES = {
    "height": (8, 9, 11, 12, 10),
    "wire": (1.2, 1.35, 1.65, 1.8, 1.5),
    "strands": (2, 4, 3),
    "points": (6, 9, 11, 7),
    "light": (-60, 0, 30, 60, -30),
}
MOVES = [(slider, value) for slider, values in SLIDER_VALUES.items() for value in values] * 3

# From the slider's event to the frame that shows the new picture.
TIME_A_MOVE = """([id, value]) => new Promise((resolve) => {
    const started = performance.now();
    const finish = () => requestAnimationFrame(() => resolve(performance.now() - started));
    document.getElementById("preview").addEventListener("load", finish, { once: true });
    const slider = document.getElementById(id);
    slider.value = value;
    slider.dispatchEvent(new Event("input"));
})"""


def connect(url: str) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection(urlsplit(url).netloc))


def post(connection: http.client.HTTPConnection, path: str, ring: Ring) -> int:
    connection.request("POST", f"/api/ring/{path}", ring.model_dump_json().encode())
    response = connection.getresponse()
    response.read()
    return response.status


def spread(milliseconds: list[float]) -> dict[str, float]:
    return {
        "median_ms": round(statistics.median(milliseconds), 1),
        "p95_ms": round(statistics.quantiles(milliseconds, n=20)[-1], 1),
        "count": len(milliseconds),
    }


def seconds_to_first_picture() -> float:
    ring = Ring.random(0)
    started = time.perf_counter()
    with running("studio") as (url, _), connect(url) as connection:
        assert post(connection, "render", ring) == 200
        return time.perf_counter() - started


def control_to_picture(url: str) -> dict[str, float]:
    """The pauses vary, so that moves also land while the page is weighing the ring or drawing candidates."""
    pauses, times = random.Random(0), []
    with chromium() as browser:
        page = browser.new_page()
        page.goto(url)
        wait_until_settled(page)
        page.wait_for_timeout(5000)  # Chromium is busy with its own start for a while.
        for move in MOVES:
            times.append(page.evaluate(TIME_A_MOVE, move))
            page.wait_for_timeout(pauses.uniform(0, 800))
    return spread(times)


def render_until(url: str, stop: threading.Event, seed: int) -> list[tuple[int, float]]:
    """The status and milliseconds of each request. No two ask for the same picture."""
    chance, ring, answers = random.Random(seed), Ring.random(seed), []
    with connect(url) as connection:
        while not stop.is_set():
            started = time.perf_counter()
            status = post(connection, f"render?format=jpeg&turn={chance.uniform(0, 360)}", ring)
            answers.append((status, 1000 * (time.perf_counter() - started)))
    return answers


def under_load(url: str, pid: int, seconds: float) -> dict:
    stop, memory = threading.Event(), []
    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(render_until, url, stop, seed) for seed in range(CLIENTS)]
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(round(psutil.Process(pid).memory_info().rss / 1e6))
        stop.set()
    answers = [answer for client in clients for answer in client.result()]
    statuses = Counter(status for status, _ in answers)
    return {
        "renders_a_second": round(statuses[200] / (time.perf_counter() - started), 1),
        "statuses": statuses,
        "server_mb_at_each_sixth": memory,
        **spread([took for _, took in answers]),
    }


def while_tracing(url: str) -> dict[str, float]:
    """One visitor's renders, while another waits for a traced picture of the page's size."""
    stop = threading.Event()
    with ThreadPoolExecutor() as pool, connect(url) as connection:
        visitor = pool.submit(render_until, url, stop, 0)
        started = time.perf_counter()
        status = post(connection, "trace?pixels=900", Ring.random(1))
        took = time.perf_counter() - started
        stop.set()
    assert status == 200
    return {"trace_seconds": round(took, 1), **spread([each for _, each in visitor.result()])}


def price_after_clients_left(url: str, count: int = 30) -> float:
    """Seconds for a price, after `count` clients each asked for one and left."""
    *abandoned, own = (Ring.random(seed, strands=5) for seed in range(count + 1))
    with ExitStack() as clients:
        for ring in abandoned:
            clients.enter_context(connect(url)).request("POST", "/api/ring/check", ring.to_json().encode())
        time.sleep(0.2)
    with connect(url) as connection:
        started = time.perf_counter()
        assert post(connection, "check", own) == 200
        return round(time.perf_counter() - started, 2)


def large_photo_to_design(url: str) -> float:
    """Seconds for a simulated photo of 48 megapixels."""
    photo, _ = photograph(sketch(Ring.random(1), "flat", pixels=800, pen=Pen(0.14)), 0)
    body = encode_image(resize(photo, 6000, 8000), ".jpg")
    with connect(url) as connection:
        started = time.perf_counter()
        connection.request("POST", "/api/ring/fit", body)
        assert connection.getresponse().status == 200
        return round(time.perf_counter() - started, 2)


def main(*, seconds: float = 60) -> None:
    starts = [seconds_to_first_picture() for _ in range(STARTS)]
    figures: dict = {"command_to_first_picture_seconds": round(statistics.median(starts), 2)}
    with running("studio") as (url, pid):
        figures["control_to_picture"] = control_to_picture(url)
        figures["price_after_clients_left_seconds"] = price_after_clients_left(url)
        figures["large_photo_to_design_seconds"] = large_photo_to_design(url)
        figures["under_load"] = under_load(url, pid, seconds)
        if has_extra("trace"):
            figures["while_tracing"] = while_tracing(url)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    cyclopts.run(main)
