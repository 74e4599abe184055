"""What the browser tests do to a page, and read from it."""

import base64
import time
from functools import cache

import numpy as np
from playwright.sync_api import expect
from server.serving import PATIENCE

from sketchsmith import rings
from sketchsmith.images import encode_image, read_image
from sketchsmith.rings import Ring, from_share_code

RING = Ring.random(1, metal="yellow-gold")
PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}

_READ_PICTURE = """async (image) => {
    await image.decode?.().catch(() => {});
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [image.naturalWidth || image.width, image.naturalHeight || image.height];
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL().split(",")[1];
}"""


def picture(page, selector):
    return read_image(base64.b64decode(page.locator(selector).evaluate(_READ_PICTURE)))


def wait_until(page, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        page.wait_for_timeout(30)


def design_on(page):
    _, _, share = page.url.partition("#ring=")
    return from_share_code(share) if share else None


def expect_design(page, ring):
    wait_until(page, lambda: design_on(page) == ring)


def _expect(page, selector, expected_at):
    def is_shown():
        shown = picture(page, selector)
        expected = expected_at(max(len(shown), 32))
        forms = (expected, read_image(encode_image(expected, ".jpg")))
        return shown.shape == expected.shape and any(
            np.abs(shown - form.astype(int)).max() <= 3 for form in forms
        )

    expect(page.locator(f"{selector}[src]")).to_be_visible()
    wait_until(page, is_shown)


def expect_picture(page, selector, expected):
    """Wait for just this picture, whether it was sent as PNG or as JPEG."""
    _expect(page, selector, lambda _: expected)


def expect_preview(page, ring, **options):
    """Wait for the ring's render, at either size."""
    _expect(page, "#preview", cache(lambda pixels: rings.render(ring, pixels=pixels, **options)))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.path().read_bytes()


def upload(page, name, content):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files({"name": "<b>file", "mimeType": "application/octet-stream", "buffer": content})


def place_on(page, selector, across, down):
    box = page.locator(selector).bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def drag(page, start, *places):
    page.mouse.move(*start)
    page.mouse.down()
    for place in places:
        page.mouse.move(*place)
    page.mouse.up()


def hold_next(page, pattern):
    """A list that gets the next matching request, which then waits for its `continue_()`."""
    held = []
    page.route(pattern, lambda route: route.continue_() if held else held.append(route))
    return held


def fail_all(page, pattern):
    """A function that lets matching requests through again."""
    page.route(pattern, lambda route: route.fulfill(status=503))
    return lambda: page.unroute(pattern)


def unnamed_controls(page):
    """By the names that Chromium gives a screen reader."""
    tree = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    roles = {"button", "slider", "radio", "combobox", "textbox", "image", "link", "ColorWell"}
    controls = [node for node in tree if not node["ignored"] and node["role"]["value"] in roles]
    assert controls
    return [node for node in controls if not node["name"]["value"].strip()]


def overflows_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
