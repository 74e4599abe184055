"""The page never shows one ring and orders another."""

import io
import zipfile

import pytest
from playwright.sync_api import expect
from studio import pages
from studio.pages import RING, button, design_on, expect_design, wait_until

from sketchsmith import rings

SILVER = RING.resized(metal="silver")


def choose_silver(page):
    page.get_by_role("radio", name="Sterling silver").check()


def expect_view(page, selector, state):
    expect(page.locator(selector)).to_have_attribute("data-view", state)


def test_download_and_share_wait_for_a_slow_change(open_ring):
    page = open_ring()
    expect(button(page, "Download order pack")).to_be_enabled()
    held = pages.hold_next(page, "**/api/ring/edit?*nearest*")
    choose_silver(page)
    wait_until(page, lambda: held)
    for selector in ("#quote", "#preview-frame"):
        expect_view(page, selector, "stale")
    expect(page.locator("#candidates button:enabled")).to_have_count(0)
    with page.expect_download() as started:
        button(page, "Download order pack").click()
        button(page, "Share").click()
        held[0].continue_()
    with zipfile.ZipFile(io.BytesIO(started.value.path().read_bytes())) as pack:
        assert rings.Ring.from_json(pack.read("ring.json")) == SILVER
    assert page.get_by_label("Link to this design").input_value().endswith(rings.to_share_code(SILVER))


def test_an_order_that_waited_for_a_failed_change_is_not_sent(open_ring):
    page, asked = open_ring(), []
    expect(button(page, "Download order pack")).to_be_enabled()
    page.on("request", lambda request: asked.append(request.url))
    pages.fail_all(page, "**/api/ring/edit?*nearest*")
    choose_silver(page)
    button(page, "Download order pack").click()
    expect(page.get_by_role("alert")).to_contain_text("503")
    expect(page.get_by_role("radio", name="18k yellow gold")).to_be_checked()
    expect(button(page, "Download order pack")).to_have_attribute("aria-busy", "false")
    assert not [url for url in asked if "/pack" in url]


@pytest.mark.parametrize(("action", "area"), [("check", "#quote"), ("render", "#preview-frame")])
def test_a_failed_view_is_marked_stops_ordering_and_recovers(open_ring, shop, action, area):
    page = open_ring()
    expect_view(page, "#quote", "current")
    old_price = page.locator("#price").inner_text()
    mend = pages.fail_all(page, f"**/api/ring/{action}?*")
    page.get_by_label("Height").fill("12")
    expect_view(page, area, "failed")
    expect(button(page, "Download order pack")).to_be_disabled()
    expect(page.locator("#price")).not_to_have_text(old_price)

    mend()
    taller = RING.resized(height=12)
    pages.expect_preview(page, taller)
    expect(page.locator("#price")).to_have_text(rings.check(taller, shop).price_text)
    expect(button(page, "Download order pack")).to_be_enabled()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_old_solid_is_marked_while_the_next_is_built(open_ring):
    page = open_ring()
    page.get_by_label("3D solid").check()
    expect_view(page, "#solid-frame", "current")
    held = pages.hold_next(page, "**/api/ring/export?*")
    choose_silver(page)
    wait_until(page, lambda: held)
    expect_view(page, "#solid-frame", "stale")
    held[0].continue_()
    expect_view(page, "#solid-frame", "current")


def test_a_link_outlasts_a_failure_to_open_it(open_ring):
    page = open_ring()
    mend = pages.fail_all(page, "**/api/ring/shared?*")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Trying again")
    mend()
    pages.expect_preview(page, RING)
    expect(page.get_by_role("alert")).to_be_hidden()
    assert design_on(page) == RING


def test_candidates_keep_their_shapes_and_take_the_new_metal_and_size(open_ring):
    page = open_ring()
    button(page, "Design 1").click()
    wait_until(page, lambda: design_on(page) != RING)
    first = design_on(page)
    button(page, "Design 2").click()
    choose_silver(page)
    page.get_by_label("Size", exact=True).select_option("US 7.25")
    button(page, "Design 1").click()
    expect_design(page, first.resized("US 7.25", metal="silver"))
