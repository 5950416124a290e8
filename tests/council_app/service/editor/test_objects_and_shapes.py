"""The editor in a project that is settled object by object."""

from council import Box
from council.shapes import Mask
from council_app.reviewing import answers, question_queue
from tests.council_app.service.editor.scenes import CORNER, DONE, corners, gold
from tests.factories import AWAY, HERE, NEARLY, ballot, case, fill, vote

MEDIAN, TIGHT = (1, 1, 100, 100), (320, 320, 380, 380)


def shaped(*by_rater):
    return case(annotations=[{"id": str(n), "boxes": boxes} for n, boxes in enumerate(by_rater)])


def test_what_is_settled_is_in_place_and_each_doubt_is_offered_once(project, visit):
    fill(project, case([HERE, AWAY], [NEARLY, TIGHT, CORNER]))
    asked = {q["options"][0][0]["xyxy"]: q for q in question_queue.open_questions(project)}
    answers.answer(project, asked[CORNER], 1, "Ben")
    tab = visit()
    tab.shows("2 undecided · 2 settled", "#boxes")
    assert tab.page.locator("#boxes li").count() == 4
    tab.press("x y Enter")
    tab.shows(DONE, "#empty")
    assert sorted(corners(gold(project)["street"])) == [MEDIAN, CORNER, TIGHT]


def test_the_judges_decisions_are_in_place_and_their_votes_show_on_request(project, visit):
    fill(project, case([HERE, AWAY], []))
    vote(
        project,
        "street",
        *(ballot(p1="keep", p2=v) for v in ("keep", "reject_absent", "uncertain")),
    )
    project.rename_label("graffiti", "tag")
    tab = visit()
    tab.shows("1 undecided · 1 settled", "#boxes")
    assert tab.page.locator(".vote").count() == 0
    tab.click("Votes")
    tab.shows("Is there any tag?", "#judges")
    tab.shows("✓✕?", "#boxes li.open")
    tab.press("0 j")
    tab.shows("1 undecided · 1 settled", "#boxes")


def test_offline_work_is_sent_from_the_question_page_too(project, visit):
    fill(project, case([HERE], []))
    tab = visit()
    tab.page.route("**/complete?*", lambda route: route.abort())
    tab.press("y Enter")
    tab.shows("Waiting for the service", "#empty")
    tab.another(tab.url).shows(DONE, "#empty")
    assert corners(gold(project)["street"]) == [HERE]


def test_a_question_opens_its_image_and_saving_leads_back(project, visit):
    fill(project, case([HERE, AWAY], [NEARLY], key="a"), case([HERE], [], key="b"))
    tab = visit(image="a", back=1)
    tab.press("y Enter")
    tab.page.wait_for_url(lambda url: "/editor" not in url)
    assert sorted(corners(gold(project)["a"])) == [MEDIAN, AWAY]


def test_outlines_are_chosen_moved_and_relabelled_whole(project, visit):
    falling, rising = (
        [[(0, 0), (10, 0), (100, 100), (90, 100)]],
        [[(0, 100), (10, 100), (100, 0), (90, 0)]],
    )
    square = Mask.of_runs((500, 500), [300 * 500 + 10, 20, 480, 20, 199 * 500 - 30])
    turned = Box("litter", rotated=(200, 50, 60, 20, 30))
    first = [
        Box("graffiti", polygon=tuple(map(tuple, falling))),
        turned,
        Box("graffiti", mask=square),
    ]
    fill(project, shaped(first, [Box("graffiti", polygon=tuple(map(tuple, rising)))]))
    tab = visit()
    tab.shows("4 undecided", "#boxes")
    tab.press("1")
    scale = (tab.page.locator("#picture").bounding_box()["height"] - 40) / 500
    frame = tab.page.locator("#picture").bounding_box()
    left, top = frame["x"] + (frame["width"] - 500 * scale) / 2, frame["y"] + 20
    for x, y in [(25, 20), (200, 50), (301, 20)]:  # inside each outline
        tab.page.mouse.click(left + x * scale, top + y * scale)
        tab.press("Alt+ArrowDown Alt+ArrowRight Shift+ArrowRight")
        tab.shows("not resized", "#hint")
    tab.press("l l Enter")
    tab.shows("litter", "#boxes [aria-selected=true]")
    tab.press("Enter")
    tab.shows(DONE, "#empty")
    polygon, rotated, mask = sorted(gold(project)["street"]["boxes"], key=lambda box: box["xyxy"])
    assert polygon["polygon"] == [[[x + 1, y + 1] for x, y in falling[0]]]
    assert rotated["rotated"] == [201, 51, 60, 20, 30]
    assert (mask["label"], mask["xyxy"]) == ("litter", [301, 11, 303, 31])
    assert Box("x", mask=Mask((500, 500), mask["mask"]["counts"])).xyxy == (301, 11, 303, 31)
