import numpy as np
import pytest
from playwright.sync_api import expect
from rings.desks import on_a_desk
from server.serving import MARKUP
from studio import pages
from studio.pages import button, download, expect_picture, picture, wait_until

import sketchsmith
from sketchsmith import rings
from sketchsmith.images import encode_image, read_image
from sketchsmith.rings.rendering.sketches import Pen


def open_pad(visit, server, **options):
    page = visit(server, **options)
    expect(page.locator("#conditions .field").first).to_be_attached()
    return page


def open_draw_tab(open_ring, ring=pages.RING):
    page = open_ring(ring)
    page.get_by_role("radio", name="Draw", exact=True).check()
    expect(button(page, "Use my design")).to_be_visible()
    return page


def test_a_drawn_ring_is_rendered_in_the_chosen_metal(open_ring):
    page = open_draw_tab(open_ring)
    page.get_by_role("radio", name="18k rose gold").check()
    angles = np.linspace(0, 2 * np.pi, 16)
    pages.drag(
        page, *(pages.place_on(page, "#pad", 0.5 + 0.35 * np.cos(t), 0.5 + 0.2 * np.sin(t)) for t in angles)
    )
    drawn = picture(page, "#pad")
    assert drawn[320, 544].max() == 0
    expected = rings.render_sketch(drawn, metal="rose-gold")
    expect_picture(page, "#result", expected)
    assert np.array_equal(read_image(download(page, "Download PNG")), expected)
    assert not pages.unnamed_controls(page)


def test_a_photo_is_cleaned_drawn_on_and_made_into_a_priced_ring(open_ring, shop):
    two_strands = rings.Ring.random(3, strands=2)
    fine = rings.sketch(two_strands, "flat", pixels=800, pen=Pen(width=0.15))
    page = open_draw_tab(open_ring, pages.RING.resized("UK O"))
    pages.upload(page, "Upload a picture", encode_image(on_a_desk(fine, ink=120), ".jpg"))
    expect(page.locator("#result")).to_be_visible()
    cleaned = picture(page, "#pad")
    assert (cleaned.min(), np.median(cleaned), cleaned[:50].min()) == (0, 255, 255)
    page.get_by_label("Eraser").check()
    page.mouse.click(*pages.place_on(page, "#pad", 0.05, 0.05))
    expected = rings.render_sketch(cleaned, metal="yellow-gold")
    expect_picture(page, "#result", expected)
    assert np.array_equal(read_image(download(page, "Download PNG")), expected)

    button(page, "Make this ring").click()
    expect(page.locator("#fit-lines path")).to_have_count(2)
    expect(page.locator("#fit-lines")).to_be_visible()
    button(page, "See its price in Design").click()
    fitted = rings.fit(cleaned, size="UK O", metal="yellow-gold").ring
    pages.expect_design(page, fitted)
    expect(page.locator("#price")).to_have_text(rings.check(fitted, shop).price_text)


def test_my_design_keeps_its_metal_and_a_reload_keeps_the_work(open_ring):
    page = open_ring(pages.RING.resized(metal="silver"))
    page.get_by_label("Size system").select_option("UK")
    page.get_by_label("Size", exact=True).select_option("UK O")
    ring = pages.RING.resized(metal="silver").resized("UK O")
    pages.expect_design(page, ring)
    page.get_by_text("Files, checks and a note").click()
    page.get_by_label("Note for the jeweller").fill("Matt, please")
    page.get_by_role("radio", name="Draw", exact=True).check()
    button(page, "Use my design").click()
    expect_picture(page, "#result", rings.render_sketch(rings.sketch(ring, pixels=640), metal="silver"))
    page.mouse.click(*pages.place_on(page, "#pad", 0.5, 0.5))
    drawn = picture(page, "#pad")

    page.reload()
    expect(page.locator("#result")).to_be_visible()
    assert np.array_equal(picture(page, "#pad"), drawn)
    expect(page.locator("#note")).to_have_value("Matt, please")
    expect(page.locator("#size")).to_have_value("UK O")


def test_it_renders_before_the_stroke_ends_and_can_erase_undo_and_clear(visit, served):
    page = open_pad(visit, served)
    middle = pages.place_on(page, "#pad", 0.5, 0.5)
    page.mouse.move(*middle)
    page.mouse.down()
    expect(page.locator("#result")).to_be_visible()
    page.mouse.up()
    drawn = picture(page, "#pad")
    assert drawn.min() == 0

    page.get_by_label("Eraser").check()
    page.mouse.click(*middle)
    assert picture(page, "#pad").min() == 255
    button(page, "Clear").click()
    expect(page.locator("#result")).to_be_hidden()
    button(page, "Undo").click()
    page.keyboard.press("Control+z")
    assert np.array_equal(picture(page, "#pad"), drawn)
    button(page, "Redo").click()
    assert picture(page, "#pad").min() == 255


def test_a_finger_and_a_pen_draw_on_a_phone(visit, served):
    page = open_pad(visit, served, **pages.PHONE)
    device = page.context.new_cdp_session(page)
    for kind, down in (("touchStart", 0.8), ("touchMove", 0.5), ("touchMove", 0.2)):
        x, y = pages.place_on(page, "#pad", 0.25, down)
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    for kind, down in (("mousePressed", 0.8), ("mouseMoved", 0.2), ("mouseReleased", 0.2)):
        x, y = pages.place_on(page, "#pad", 0.75, down)
        pen = {"pointerType": "pen", "force": 1, "button": "left", "buttons": int(kind != "mouseReleased")}
        device.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **pen})
    inked = picture(page, "#pad")[200, :, 0] < 128
    assert 0 < inked[150:170].sum() < inked[470:490].sum()
    assert page.evaluate("scrollY") == 0
    assert not pages.overflows_sideways(page)


def test_an_upload_follows_conditions_and_direction_and_downloads_at_full_size(visit, served, tiny_run):
    ramp = np.tile(np.linspace(0, 255, 1000).astype(np.uint8)[:, None, None], (1, 500, 3))
    page = open_pad(visit, served)
    pages.upload(page, "Upload a picture", encode_image(ramp, ".tif"))  # Chromium itself cannot read TIFF.
    page.get_by_role("radio", name=MARKUP).check()
    page.get_by_label("format").fill("5")
    expect(page.locator("#result")).to_be_visible()
    shown = picture(page, "#pad")
    assert shown.shape == (640, 320, 3)
    expect_picture(page, "#result", sketchsmith.load(tiny_run)(shown, tint=MARKUP, format=5))
    assert not pages.unnamed_controls(page)

    page.get_by_label("B to A").check()
    expect(page.locator("#conditions .field")).to_have_count(0)
    saved = read_image(download(page, "Download PNG"))
    assert np.array_equal(saved, sketchsmith.load(tiny_run, reverse=True)(ramp))

    page.mouse.click(*pages.place_on(page, "#pad", 0.5, 0.9))
    dotted = read_image(download(page, "Download PNG"))
    assert dotted.shape == saved.shape
    assert np.argwhere(np.abs(dotted[..., 0] - saved[..., 0].astype(int)) > 20).mean(axis=0) == pytest.approx(
        (900, 250), abs=6
    )


def test_a_bad_upload_is_explained_and_the_drawing_is_kept(visit, served, tmp_path):
    page = open_pad(visit, served)
    page.mouse.click(*pages.place_on(page, "#pad", 0.5, 0.5))
    pages.upload(page, "Upload a picture", b"not a picture")
    expect(page.get_by_role("alert")).to_contain_text("not a picture that can be read")
    (tmp_path / "huge.png").write_bytes(bytes(20_000_001))
    page.locator("#upload-file").set_input_files(tmp_path / "huge.png")
    expect(page.get_by_role("alert")).to_contain_text("20,000,000 bytes")
    assert picture(page, "#pad").min() == 0


def test_a_slow_render_does_not_come_back_after_clear(visit, served):
    page = open_pad(visit, served)
    held = pages.hold_next(page, "**/api/translate?*")
    page.mouse.click(*pages.place_on(page, "#pad", 0.5, 0.5))
    wait_until(page, lambda: held)
    button(page, "Clear").click()
    with page.expect_request_finished():
        held[0].continue_()
    page.wait_for_timeout(200)
    assert page.locator("#result").get_attribute("src") is None


@pytest.mark.parametrize("server", ["served", "studio"])
def test_the_api_reference_lists_every_route(visit, request, server):
    client = request.getfixturevalue(server)
    paths = client.get("openapi.json").json()["paths"]
    page = visit(client, "docs", **pages.PHONE)
    routes = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    expect(page.get_by_role("heading", level=3)).to_have_text(routes)
    assert page.locator("img").count() == 0
    assert ("(integer from 1 to 5)" in page.locator("main").inner_text()) == (server == "studio")
    assert not pages.overflows_sideways(page)
