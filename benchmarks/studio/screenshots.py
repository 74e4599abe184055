"""Take the studio's screenshots for the README and the docs.

python -m benchmarks.studio.screenshots [--seed N]
"""

from pathlib import Path

import cyclopts
import numpy as np
from playwright.sync_api import Browser, Page, expect

from benchmarks.rings.photos import photograph
from benchmarks.studio.driving import chromium, running, wait_until_settled
from sketchsmith import rings
from sketchsmith.images import Picture, grid, read_image, resize, write_image
from sketchsmith.rings import Ring
from sketchsmith.rings.rendering.drawings import clean_drawing
from sketchsmith.rings.rendering.sketches import Pen
from sketchsmith.rings.share_codes import to_share_code

IMAGES = Path(__file__).parents[2] / "docs" / "images"
DESKTOP = {"viewport": {"width": 1360, "height": 800}}
PHONE = {
    "viewport": {"width": 375, "height": 720},
    "device_scale_factor": 1.2,
    "is_mobile": True,
    "has_touch": True,
}


def opened(browser: Browser, link: str, device: dict) -> Page:
    page = browser.new_page(**device)
    page.add_init_script("Math.random = () => 0.25")  # The same candidates each time.
    page.goto(link)
    wait_until_settled(page)
    return page


def shot(page: Page) -> Picture:
    page.wait_for_function("() => [...document.images].every((image) => image.complete)")
    expect(page.locator("[data-view=stale]:visible")).to_have_count(0)
    return read_image(page.screenshot())


def fitting_strip(seed: int, side: int = 420) -> Picture:
    drawing = rings.sketch(Ring.random(seed, strands=2), "flat", pixels=800, pen=Pen(0.14, 0.04))
    photo, _ = photograph(drawing, 4, table="wood", paper="ruled", pen="pencil")
    found = rings.fit(photo, metal="yellow-gold")
    render = rings.render(found.ring, view=rings.View(found.turn, found.tilt), pixels=side)
    return np.hstack((resize(photo, side * 3 // 4, side), clean_drawing(photo, side), render))


def main(*, seed: int = 1) -> None:
    write_image(IMAGES / "studio-fit.png", fitting_strip(seed))
    with running("studio") as (url, _), chromium() as browser:
        link = f"{url}#ring={to_share_code(Ring.random(seed, metal='yellow-gold'))}"
        write_image(IMAGES / "studio.png", shot(opened(browser, link, DESKTOP)))

        phone = opened(browser, link, PHONE)
        screens = [shot(phone)]
        phone.get_by_label("3D solid").check()
        phone.wait_for_selector("#dimensions text")
        phone.evaluate("scrollTo(0, document.body.scrollHeight)")
        screens.append(shot(phone))
        phone.get_by_role("radio", name="Draw", exact=True).check()
        phone.get_by_role("radio", name="18k rose gold").check()
        phone.get_by_role("button", name="Use my design").click()
        phone.wait_for_selector("#result")
        phone.get_by_role("button", name="Make this ring").click()
        phone.wait_for_selector("#fit-lines")
        phone.evaluate("scrollTo(0, 0)")
        screens.append(shot(phone))
        write_image(IMAGES / "studio-phone.png", grid([screens], gap=24))


if __name__ == "__main__":
    cyclopts.run(main)
