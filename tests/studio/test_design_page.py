import io
import zipfile

import numpy as np
import pytest
import trimesh
from playwright.sync_api import expect
from server.serving import MARKUP
from studio import pages
from studio.pages import RING, button, design_on, download, expect_design, expect_picture, wait_until

from sketchsmith import rings
from sketchsmith.images import read_image
from sketchsmith.rings.share_codes import to_share_code


def test_design_share_reopen_and_download(open_ring, visit, studio, shop):
    page = open_ring()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    page.get_by_label("Size system").select_option("UK")
    expect(page.locator("#size :checked")).to_have_text("About N½ · 17.32 mm")
    page.get_by_label("Size", exact=True).select_option(label="P · 17.91 mm")
    ring = RING.resized("UK P")
    for label, setting in (
        ("Strands", {"strands": 2}),
        ("Waviness", {"points": 9}),
        ("Height", {"height": 8}),
    ):
        page.get_by_label(label, exact=True).fill(str(*setting.values()))
        ring = ring.resized(**setting)
    page.get_by_label("Wire", exact=True).fill("1.8")
    ring = ring.resized(wire=1.8)
    page.get_by_role("slider", name="Light").fill("45")
    pages.expect_preview(page, ring, light=45)
    expect(page.locator("#price")).to_have_text(f"{rings.price(ring, shop):,.2f} EUR")
    expect(page.locator("#weight")).to_have_text(f"{rings.check(ring).weight:.2f} g")
    expect(page.locator("#castable")).to_contain_text("Ready to cast")

    button(page, "Share").click()
    reopened = visit(studio, "#" + page.get_by_label("Link to this design").input_value().partition("#")[2])
    expect(reopened.locator("#size :checked")).to_have_text("P · 17.91 mm")
    reopened.get_by_text("Files, checks and a note").click()
    stl = download(reopened, "STL")
    assert stl == rings.export(ring, "stl")
    mesh = trimesh.load(io.BytesIO(stl), file_type="stl")
    assert mesh.is_watertight
    assert mesh.body_count == 1
    assert 2 * np.hypot(*mesh.vertices[:, :2].T).min() == pytest.approx(17.91, abs=0.02)
    reopened.get_by_label("Note for the jeweller").fill("Engrave & polish")
    with zipfile.ZipFile(io.BytesIO(download(reopened, "Download order pack"))) as pack:
        assert pack.read("ring.stl") == stl
        assert b"Engrave &amp; polish" in pack.read("job-sheet.html")


def test_lock_shuffle_choose_undo_and_redo(open_ring):
    page = open_ring()
    button(page, "Lock strand 2").click()
    locked = RING.with_locks([1])
    expect_design(page, locked)
    button(page, "Shuffle").click()
    wait_until(page, lambda: design_on(page) != locked)
    shuffled = design_on(page)
    button(page, "More like this").click()
    button(page, "Design 2").click()
    wait_until(page, lambda: design_on(page) != shuffled)
    assert design_on(page).strands[1] == shuffled.strands[1] == locked.strands[1]

    for _ in range(3):
        page.keyboard.press("Control+z")
    expect_design(page, locked)
    button(page, "Redo").click()
    expect_design(page, shuffled)


def test_one_drag_is_one_undo(open_ring):
    page = open_ring()
    pages.drag(page, *(pages.place_on(page, "#height", across, 0.5) for across in (0.4, 0.45, 0.5, 0.6)))
    expect_design(page, RING.resized(height=float(page.get_by_label("Height").input_value())))
    button(page, "Undo").click()
    expect_design(page, RING)
    expect(button(page, "Undo")).to_be_disabled()


def test_dragging_turns_the_preview_and_its_sketch_and_a_rest_sharpens_it(open_ring):
    page = open_ring()
    button(page, "Sketch").click()
    x, y = map(round, pages.place_on(page, "#turntable", 0.5, 0.5))
    pages.drag(page, (x, y), (x + 60, y), (x + 200, y + 40))
    view = rings.View(turn=90, tilt=48)
    expect_picture(page, "#preview", rings.render(RING, view=view, pixels=800))
    expect_picture(page, "#sketch", rings.sketch(RING, view=view, pixels=640))


@pytest.mark.parametrize("slow", ["edit", "render"])
def test_a_slow_answer_never_overwrites_a_newer_one(open_ring, slow):
    page = open_ring()
    expect(page.locator("#candidates button:enabled")).to_have_count(6)
    held = pages.hold_next(page, f"**/api/ring/{slow}?*")
    page.get_by_label("Height").fill("6")
    wait_until(page, lambda: held)
    page.get_by_label("Height").fill("16")
    page.wait_for_timeout(300)  # Time for a newer answer to overtake, if the page let it.
    with page.expect_response(f"**/api/ring/{slow}?*"):
        held[0].continue_()
    expect(page.locator("#candidates button:enabled")).to_have_count(6)
    expect_design(page, RING.resized(height=16))
    pages.expect_preview(page, RING.resized(height=16))


def test_refusals_are_shown_and_lose_nothing(open_ring):
    page = open_ring()
    page.get_by_label("Engraving").fill("Far too long for the inside of a ring")
    expect(page.get_by_role("alert")).to_contain_text("has room for")
    expect(page.get_by_label("Engraving")).to_have_value("")
    page.get_by_text("Files, checks and a note").click()
    pages.upload(page, "Open a design file", b"{")
    expect(page.get_by_role("alert")).to_contain_text("not a ring design")
    expect(page.locator("#candidates button:enabled")).to_have_count(6)
    page.context.set_offline(True)
    button(page, "Shuffle").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("radio", name=MARKUP).check()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#metal-name")).to_have_text(MARKUP)
    expect(page.locator("#price")).to_have_text("Price on request")
    expect_design(page, RING.model_copy(update={"metal": "house-bronze"}))


def test_a_damaged_link_is_explained_over_a_new_ring(visit, studio):
    page = visit(studio, f"#ring={to_share_code(RING)[:40]}")
    expect(page.locator("#castable")).to_contain_text("Ready to cast")
    expect(page.get_by_role("alert")).to_contain_text("cut short")


def test_an_uncastable_design_cannot_be_ordered_until_it_is_repaired(open_ring):
    def wave(low, high):
        return rings.Strand(points=[(60 * step, (low, high)[step % 2]) for step in range(6)])

    page = open_ring(RING.model_copy(update={"strands": (wave(0, 0.5), wave(0.45, 1))}))
    expect(page.locator("#castable")).to_contain_text("Cannot be made")
    expect(button(page, "Download order pack")).to_be_disabled()
    button(page, "Repair this design").click()
    expect(page.locator("#castable")).to_contain_text("Ready to cast")
    expect(button(page, "Download order pack")).to_be_enabled()


def test_the_3d_view_shows_the_solid_in_its_metal_with_dimensions(open_ring):
    page = open_ring()
    page.get_by_label("3D solid").check()
    labels = ["Inside 17.32 mm", "Outside 20.32 mm · wire 1.50 mm", "Height 10.00 mm"]
    expect(page.locator("#dimensions text")).to_have_text(labels)
    shown = read_image(page.locator("#solid").screenshot()).astype(int)
    golden = shown[..., 0] - shown[..., 2] > 35
    # Framed as the 3D view is, the sketch covers the same pixels: so the mesh is neither mirrored nor turned.
    lower = 0.08 * RING.height * np.cos(np.radians(30)) * 0.76 / np.hypot(20.32, RING.height)
    view = rings.View(zoom=0.76 / 0.84, shift=(0, lower))
    side = min(golden.shape)
    inked = rings.sketch(RING, "flat", view=view, pixels=side)[..., 0] < 128
    golden = golden[:side, :side]
    assert (golden & inked).sum() / (golden | inked).sum() > 0.7

    page.locator("#turntable").hover()
    page.mouse.wheel(0, -120)
    expect(page.locator("#dimensions")).to_be_hidden()
    nearer = read_image(page.locator("#solid").screenshot()).astype(int)
    assert (nearer[..., 0] - nearer[..., 2] > 35).sum() > 1.4 * golden.sum()


def test_photoreal_shows_the_traced_picture_until_something_changes(open_ring, monkeypatch):
    pytest.importorskip("mitsuba")
    traced = rings.trace(RING, pixels=48, samples=1)
    monkeypatch.setattr(rings, "trace", lambda *arguments, **options: traced)
    page = open_ring()
    expect(page.locator("#caption")).to_contain_text("preview")
    held = pages.hold_next(page, "**/api/ring/trace?*")
    button(page, "Photoreal").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    wait_until(page, lambda: held)
    held[0].continue_()
    expect_picture(page, "#preview", traced)
    button(page, "Lock strand 1").click()
    expect_design(page, RING.with_locks([0]))
    expect_picture(page, "#preview", traced)
    expect(page.locator("#caption")).to_contain_text("Path-traced")
    page.get_by_role("slider", name="Light").fill("0")
    pages.expect_preview(page, RING, light=0)
    expect(page.locator("#caption")).to_contain_text("preview")


def test_every_control_has_a_name_and_the_keyboard_reaches_it(open_ring):
    page = open_ring()
    expect(page.locator("#candidates button:enabled")).to_have_count(6)
    assert not pages.unnamed_controls(page)
    reached = set()
    for _ in range(36):
        page.keyboard.press("Tab")
        reached.add(page.evaluate("document.activeElement.id || document.activeElement.name"))
    assert reached >= {"workspace", "view", "turntable", "shuffle", "metal", "size", "wire", "light", "pack"}

    page.locator("#turntable").press("ArrowRight")
    page.get_by_label("Height").press("ArrowRight")
    button(page, "Lock strand 1").press("Space")
    ring = RING.resized(height=10.5).with_locks([0])
    expect_design(page, ring)
    expect(button(page, "Lock strand 1")).to_be_focused()
    pages.expect_preview(page, ring, view=rings.View(turn=10))


def test_on_a_phone_the_ring_stays_in_sight_of_each_control(open_ring):
    page = open_ring(**pages.PHONE)
    page.get_by_text("Files, checks and a note").tap()
    button(page, "Lock strand 3").tap()
    expect_design(page, RING.with_locks([2]))
    expect(page.locator("#preview")).to_be_in_viewport(ratio=0.99)
    page.evaluate("scrollTo(0, 0)")
    for selector in ("#price", "#pack"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
    assert not pages.overflows_sideways(page)
    page.get_by_role("radio", name="Draw", exact=True).tap()
    for selector in ("#pad", "#eraser", "#clear", "#make-ring"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
    assert not pages.overflows_sideways(page)
