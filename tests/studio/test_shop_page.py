"""A studio with a shop file of its own: its choices, its collection and its orders."""

import numpy as np
import pytest
from playwright.sync_api import expect
from server.serving import MARKUP, client_of, reason
from studio import pages
from studio.pages import button, design_on, expect_design, wait_until

import sketchsmith
from sketchsmith import rings
from sketchsmith.studio.ring_app import ring_app

PLAIT = rings.Ring.random(2, pattern="plait", metal="rose-gold")
SHOP = f"""
currency = "JPY"
sell = ["rose-gold", "silver"]
[contact]
email = "shop@example.com"
address = '{MARKUP}'
website = "javascript:alert(1)"
[metals.rose-gold]
price_per_gram = 9000
[choices]
height = [4, 14]
size = ["US 5", "US 9"]
patterns = ["random", "plait"]
[[collection]]
name = '{MARKUP}'
design = "plait.json"
[orders]
enabled = true
"""


@pytest.fixture(scope="module")
def shop_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.toml"
    PLAIT.save(path.with_name("plait.json"))
    path.write_text(SHOP, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def shop_studio(shop_file):
    with client_of(ring_app(shop_file)) as client:
        yield client


def post(client, action, ring, **query):
    return client.post(f"api/ring/{action}", content=ring.to_json(), params=query)


def test_a_visitor_picks_from_the_collection_engraves_and_orders_that_very_ring(
    visit, shop_studio, shop_file
):
    page = visit(shop_studio)
    expect(page.locator("#metal-name")).to_have_text("18k rose gold")
    expect(page.locator("#metal input")).to_have_count(2)
    expect(page.locator("#pattern option")).to_have_text(["Random", "Plait"])
    expect(page.locator("#contact")).to_contain_text(MARKUP)
    assert page.locator("#contact a[href^=javascript]").count() == 0
    expect(page.locator("#pack")).to_be_hidden()
    page.get_by_role("radio", name="Collection").check()
    button(page, MARKUP).click()
    expect_design(page, PLAIT)
    expect(page.get_by_label("Repeats")).to_be_visible()
    page.get_by_label("Engraving").fill("A & <B>")
    button(page, "Request this ring").click()
    engraved = PLAIT.resized(engraving="A & <B>")
    expect(page.locator("#request-summary")).to_contain_text("A & <B>")
    assert not pages.unnamed_controls(page)

    shop_file.write_text(SHOP.replace("9000", "9900"), encoding="utf-8")
    report = rings.check(engraved, rings.Shop.load(shop_file))
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.get_by_label("Email").fill("customer@example.com")
    button(page, "Send the request").click()
    expect(page.locator("#request-error")).to_contain_text("price has just changed")
    expect(page.locator("#request-summary")).to_contain_text(f"{report.price:,.0f} JPY")
    # The order arrives but its answer is lost, so the page sends it again.
    page.route("**/api/orders?*", lambda route: route.fetch() and route.abort(), times=1)
    button(page, "Send the request").dblclick()
    expect(page.locator("#reference")).to_be_visible()
    [order] = sketchsmith.orders.list(shop_file)
    expect(page.locator("#reference")).to_have_text(order.reference)
    assert (order.design, order.quote.price, order.customer.name) == (engraved, report.price, MARKUP)


def test_the_server_keeps_to_the_shops_choices(shop_studio):
    tall = rings.Ring.random(1, height=16, wire=1.8, size="US 11")
    assert "from 4 to 14" in reason(post(shop_studio, "edit", PLAIT, height=15))
    assert "twist" in reason(shop_studio.post("api/ring/new?pattern=twist"))
    assert reason(shop_studio.post("api/ring/new?metal=platinum"))
    assert post(shop_studio, "check", tall).json()["castable"] is False
    order = {"design": tall.model_dump(), "customer": {"name": "A", "phone": "0123456"}}
    assert "must be from" in reason(shop_studio.post("api/orders", json=order))
    repaired = post(shop_studio, "edit", tall, nearest=True).json()
    assert (repaired["design"]["height"], repaired["design"]["bore"]) == (14, rings.parse_size("US 9"))
    assert "the height is 14 mm" in repaired["notice"]


@pytest.mark.parametrize("pattern", ["random", "plait"])
def test_both_ends_of_every_slider_give_a_ring(studio, pattern):
    ring = rings.Ring.random(1, pattern=pattern, metal="platinum", engraving="A")
    sliders = post(studio, "open", ring).json()["sliders"]
    assert sliders["wire"]["least"] == 1
    for name, slider in sliders.items():
        for end in (slider["least"], slider["most"]):
            answer = post(studio, "edit", ring, nearest=True, **{name: f"{end:g}"})
            assert answer.status_code == 200, (name, end, answer.text)
            assert answer.json()["sliders"][name]["value"] == end or answer.json()["notice"]


def test_a_change_that_alters_more_says_so(open_ring):
    page = open_ring(rings.Ring.random(1, metal="platinum", wire=1.1, height=6))
    page.get_by_role("radio", name="Sterling silver").check()
    expect(page.get_by_role("alert")).to_contain_text("the wire is 1.2 mm")
    expect(page.get_by_label("Wire", exact=True)).to_have_attribute("min", "1.20")
    page.get_by_label("Pattern").select_option("twist")
    wait_until(page, lambda: design_on(page).pattern == "twist")
    expect(page.get_by_label("Waviness")).to_be_hidden()


def test_a_strand_is_dragged_and_another_drawn_on_the_unrolled_band(open_ring):
    def heights(ring):
        return np.array([ring.band.heights(points, np.arange(360.0)) for points in ring.control_points()])

    def at(degrees, z):
        place = [np.radians(degrees) * pages.RING.band.radius, -z]
        to_screen = "(band, [x, y]) => new DOMPoint(x, y).matrixTransform(band.getScreenCTM()).toJSON()"
        point = page.locator("#band").evaluate(to_screen, place)
        return point["x"], point["y"]

    page, before = open_ring(), heights(pages.RING)
    page.get_by_role("radio", name="Unrolled").check()
    degrees = int(before[1].argmin())
    pages.drag(page, at(degrees, before[1, degrees]), at(degrees, before[1, degrees] + 1.5))
    wait_until(page, lambda: design_on(page) != pages.RING)
    moved = (heights(design_on(page)) - before)[:, degrees]
    assert moved - moved[0] == pytest.approx((0, 1.5, 0), abs=0.25)

    page.get_by_label("Add one").check()
    wave = 5 + 2.5 * np.sin(2 * np.radians(np.arange(360.0)))
    pages.drag(page, *(at(degrees, wave[degrees]) for degrees in range(2, 360, 15)))
    wait_until(page, lambda: len(design_on(page).strands) == 4)
    assert np.abs(heights(design_on(page))[3] - wave).mean() < 0.2
