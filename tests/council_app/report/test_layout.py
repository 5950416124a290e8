import pytest

from council_app import Project, report
from tests.browser import Tab
from tests.council_app.service.conftest import browser, server  # noqa: F401
from tests.factories import AWAY, HERE, NEARLY, case, fill

OUT_OF_VIEW = """[...document.querySelectorAll("main > section:not(#detectors) table:not(.matrix) td")]
    .filter(cell => cell.getBoundingClientRect().right > innerWidth
        || cell.scrollWidth > cell.clientWidth + 1)
    .map(cell => cell.innerText)"""


@pytest.fixture
def page(browser):  # noqa: F811
    opened = browser.new_page()
    yield opened
    opened.close()


@pytest.mark.parametrize("width", [390, 1280])
def test_long_names_leave_every_figure_in_view(project, page, width):
    label = "very_long_label_" * 12
    image = case([(label, HERE)], [(label, NEARLY)], [("other", HERE), AWAY])
    raters = [
        {"id": a.id, "annotator": a.annotator * 9, "boxes": a.boxes} for a in image.annotations
    ]
    fill(project, case(annotations=raters))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"file://{project.report(names=True)['path']}")
    assert page.evaluate(OUT_OF_VIEW) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_an_example_keeps_the_place_and_print_opens_everything(demo, page):
    with Project(demo) as project:
        page.set_content(report.page(project))
    (card := page.locator("#examples .gallery button").last).scroll_into_view_if_needed()
    place = page.evaluate("[scrollY, history.length]")
    card.click()
    page.locator(":popover-open").get_by_text("Close").click()
    assert page.evaluate("[scrollY, history.length]") == place
    hidden = """[...document.querySelectorAll("#examples pre, table")]
        .filter(part => !part.checkVisibility()).length"""
    assert page.evaluate(hidden) > 12
    page.emulate_media(media="print")
    assert page.evaluate(hidden) == 0


def test_a_long_table_keeps_its_head_on_a_phone_and_in_print(project, page):
    fill(project, case(*[[HERE]] * 40))
    page.set_viewport_size({"width": 390, "height": 700})
    page.set_content(report.page(project))
    table = page.locator("#raters table").first
    table.locator("tr").nth(30).scroll_into_view_if_needed()
    assert table.locator("thead").bounding_box()["y"] == 0
    page.emulate_media(media="print")
    heads = (
        """[...document.querySelectorAll("table")].map(t => getComputedStyle(t.tHead).display)"""
    )
    assert set(page.evaluate(heads)) == {"table-header-group"}


@pytest.mark.parametrize("way_back", ["history", "link"])
def test_coming_back_from_the_review_page_keeps_the_place(project, server, browser, way_back):  # noqa: F811
    fill(project, *(case([HERE], [NEARLY], key=key) for key in "abc"))
    project.release()
    for model, score in (("first", 0.9), ("second", 0.8)):
        boxes = [{"label": "graffiti", "xyxy": AWAY, "score": score}]
        project.add_predictions([{"key": "a", "boxes": boxes}], model=model)
    tab = Tab(browser, server.url).sign_in("Ada", token=server.token)
    page = tab.page
    page.goto(f"{server.url}/report")
    page.locator(".scores > details > summary").last.click()
    page.locator(".scores .matrix button").last.click()
    place = """[scrollY, document.querySelector(":popover-open")?.id]"""
    before = page.evaluate(place)
    page.locator(":popover-open a").first.click()
    tab.is_on("a")
    if way_back == "history":
        page.go_back()
    else:
        page.click("#to-report")
    page.wait_for_selector(":popover-open")
    assert (page.evaluate(place), tab.faults) == (before, [])
    page.context.close()
