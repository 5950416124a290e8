"""Small screens and large photos."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from gold.store import pictures
from tests.browser import Tab
from tests.factories import case, fill

RED, TARGET, SIZE = (255, 0, 0), (2100, 300, 2400, 500), (3000, 2000)
TILES_FETCHED = """performance.getEntriesByType("resource")
  .filter(({ name }) => /longest=25[67]/.test(name)).length"""


@pytest.fixture
def photo(project):
    """A large JPEG that is stored on its side, with one red object that is in question."""
    fill(project, case([TARGET], [], width=SIZE[0], height=SIZE[1]))
    upright, exif = Image.new("RGB", SIZE, "gray"), Image.Exif()
    upright.paste(RED, TARGET)
    exif[0x0112] = 6
    path = pictures.path_of(project.store, "street")
    upright.rotate(90, expand=True).save(path, "JPEG", exif=exif, quality=95, subsampling=0)


@pytest.mark.parametrize(("longest", "side"), [(75, 75), (300, 300), (4000, 600)])
def test_a_crop_is_upright_in_place_and_never_enlarged(api, photo, longest, side):
    corners = {"x1": 1950, "y1": 100, "x2": 2550, "y2": 700}
    reply = api.get("/api/crop", params={"key": "street", "longest": longest} | corners)
    crop = np.asarray(Image.open(io.BytesIO(reply.content)), int)
    ys, xs = np.nonzero(crop[..., 0] - crop[..., 1] > 128)
    assert crop.shape == (side, side, 3)
    expected = np.array([150, 200, 450, 400]) * side / 600
    assert [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("x2", [10, 3001])
def test_a_crop_lies_inside_its_picture(api, photo, x2):
    reply = api.get(f"/api/crop?key=street&x1=10&y1=0&x2={x2}&y2=10")
    assert (reply.status_code, "3000×2000" in reply.text) == (422, True)


def check_that_the_outline_fits(tab):
    page = tab.page.evaluate_handle("import('/static/questions/state.js')")
    tab.page.wait_for_function("({ state }) => !state.screen.fetching", arg=page)
    outline = tab.page.locator("#stage .asked .line").evaluate("x => x.getBoundingClientRect()")
    stage = tab.page.locator("#stage").bounding_box()
    seen = tab.screen()[:, : int(stage["x"] + stage["width"])]
    ys, xs = np.nonzero(np.abs(seen - RED).sum(axis=2) < 60)
    sides = [outline[side] for side in ("left", "top", "right", "bottom")]
    assert [xs.min(), ys.min(), xs.max(), ys.max()] == pytest.approx(sides, abs=6)


def test_a_large_photo_is_sent_as_crops_that_lie_under_their_outlines(photo, visit):
    tab = visit(path="/").asks("street")
    check_that_the_outline_fits(tab)
    with tab.page.expect_response("**/crop?*x1=0&*"):
        tab.press("- - - -")
    check_that_the_outline_fits(tab)
    tab.press("g")
    check_that_the_outline_fits(tab.has_tiles(1))
    assert not [url for url in tab.requests if "/api/picture" in url]


def test_the_sheet_that_g_would_open_is_cut_beforehand(project, visit):
    boxes = [(x, y, x + 300, y + 300) for x in range(100, 2700, 450) for y in range(100, 1900, 450)]
    fill(project, case(boxes, [], width=SIZE[0], height=SIZE[1]))
    tab = visit(path="/").asks("street")
    tab.page.wait_for_function(f"() => {TILES_FETCHED} === 24")
    tab.page.route("**/crop?*", lambda route: None)  # From here on, no crop is sent.
    tab.press("g")
    tab.has_tiles(24)


@pytest.mark.parametrize("size", [(360, 640), (740, 340)], ids=["upright", "sideways"])
def test_on_a_phone_the_picture_has_most_of_the_screen(project, browser, server, size):
    boxes = [(x, 200, x + 30, 230) for x in range(100, 400, 50)]
    fill(project, case([*boxes, ("litter", (0, 0, 30, 30))], [("litter", (0, 0, 30, 30))]))
    viewport = dict(zip(("width", "height"), size, strict=True))

    def share(selector):
        place = tab.page.locator(selector).bounding_box()
        for button in tab.page.locator("#actions button, #side button, #finish button").all():
            expect(button).to_be_in_viewport(ratio=0.99)
        return place["width"] * place["height"] / (size[0] * size[1])

    with browser.new_context(viewport=viewport, has_touch=True, is_mobile=True) as context:
        tab = Tab(browser, server.url, context).sign_in("Ada", token=server.token).asks("street")
        assert share("#stage") > 0.6
        assert tab.page.locator("#stage .asked .line").bounding_box()["width"] > 120
        tab.click("Sheet")
        expect(tab.page.locator(".tile").last).to_be_in_viewport(ratio=0.99)
        assert share("#stage") > 0.6
        tab.click("One by one")
        tab.page.route("**/answer?*", lambda route: route.fulfill(status=502))
        tab.asks("street").page.get_by_role("button", name="Keep").tap()
        tab.shows("Not saved yet: 1 answer", "#status")
        assert tab.page.locator("#status").evaluate("x => x.scrollWidth <= x.clientWidth")
        tab.page.unroute_all()
        tab.another(f"{server.url}/editor?image=street&back=1")
        tab.page = context.pages[-1]
        tab.is_on("street")
        assert share("#picture") > 0.5
    assert tab.faults == []


def test_two_fingers_zoom_the_editor_and_draw_nothing(project, photo, visit):
    tab = visit(image="street")
    tab.is_on("street")
    (left, top), (right, _) = tab.find(RED)
    touch = tab.page.context.new_cdp_session(tab.page)
    for kind, apart in [("touchStart", 20), ("touchMove", 30), ("touchMove", 40)]:
        points = [{"x": left + side * apart, "y": top, "id": side + 1} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    (new_left, _), (new_right, _) = tab.find(RED)
    assert new_right - new_left == pytest.approx(2 * (right - left), rel=0.15)
    expect(tab.page.locator("#boxes li")).to_have_count(1)
