"""One person in the editor, in a real browser."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from council import Box
from council_app import reviewing
from gold.store import pictures, reviews, verdicts
from tests.council_app.service.editor.scenes import (
    CORNER,
    DONE,
    RATINGS,
    RED,
    WIDE,
    corners,
    disputed,
    gold,
    lone,
)
from tests.factories import AWAY, HERE, NEARLY, case, fill

pytestmark = pytest.mark.published_routes


def test_a_whole_review_by_keyboard(project, visit):
    disputed(project, *"abcdef")
    fill(project, case([("litter", HERE)], [("litter", HERE)], key="agreed"))
    tab = visit()
    tab.is_on("a")
    tab.shows("The judges have no majority", "#about")
    tab.shows("6 left", "#progress")
    tab.press("Enter")
    tab.shows("Keep or drop the dashed boxes", "#hint")

    for keys, following in [
        ("2 Enter", "b"),  # two keys
        ("x y x r 5 1 Enter", "c"),  # box by box, then the ratings
        ("1 . l l i t Enter", "c"),  # relabel
        ("Alt+ArrowRight Shift+Alt+ArrowDown x z Enter", "d"),  # move, resize, drop, undo
        ("0 Enter", "e"),
        ("! Enter", "f"),
    ]:
        tab.press(keys)
        tab.is_on(following)
    assert not [url for url in tab.requests if "review/votes" in url]
    tab.press("j")
    tab.shows("2 undecided", "#boxes")
    tab.press("y Enter")
    tab.shows(DONE, "#empty")

    found = gold(project)
    assert {k: (r["kind"], sorted(corners(r))) for k, r in found.items() if k != "agreed"} == {
        "a": ("accepted", [NEARLY, CORNER, WIDE]),
        "b": ("authored", [HERE, WIDE]),
        "c": ("edited", [HERE, (301, 300, 401, 401)]),
        "d": ("authored", []),
        "f": ("authored", [HERE, CORNER, AWAY]),
    }
    assert found["a"]["ratings"] == RATINGS[1]
    assert found["b"]["ratings"] == {"plausibility": 5, "naturalness": 1}
    assert found["c"]["labels"] == ["graffiti", "litter"]
    assert [key for key in "abcdf" if found[key]["edit_summary"]["votes_seen"]] == ["f"]
    assert verdicts.find(project.store, "e").method_id == "GT-006"
    (revision,) = reviews.history(project.store, "b")
    assert revision.reviewer == "Ada"
    assert revision.seconds > 0


def test_the_mouse_alone_reaches_every_action_on_a_small_screen(project, visit):
    disputed(project, "a")
    fill(project, case([("litter", HERE)], [("litter", HERE)], key="agreed"))
    tab = visit()
    tab.shows("3 undecided", "#boxes")
    for key in [
        "D",
        "L",
        "Z",
        "⇧Z",
        "H",
        "F",
        "+",
        "-",
        "Y",
        "X",
        "N",
        "P",
        "⇧Y",
        "⇧X",
        "K",
        "V",
        "J",
    ]:
        expect(tab.page.locator(f'[data-press="{key}"]')).to_be_in_viewport(ratio=1)
    for name, where, then in [
        ("Y Keep", "#boxes", "1 undecided"),
        ("Undo", "#boxes", "3 undecided"),
        ("Redo", "#boxes", "1 undecided"),
        ("Hide", "#tools", "Show"),
        ("Keep all", "#finish", "Save: 3 boxes"),
        ("Save", "#empty", DONE),
    ]:
        tab.page.locator("#tools, #finish").get_by_role("button", name=name).first.click()
        tab.shows(then, where)
    assert sorted(corners(gold(project)["a"])) == [HERE, CORNER, AWAY]


def test_images_that_no_judge_has_seen_are_in_the_queue(project, visit):
    fill(project, case([HERE], [AWAY], key="a"), case([HERE], [AWAY], key="b"))
    tab = visit(path="/")
    tab.is_on("a")
    tab.shows("2 left", "#progress")
    text = tab.page.inner_text("body").lower()
    assert not [word for word in ("gt-0", "violation", "plausibility", "trap") if word in text]
    tab.shows("rater-2", "#starts")


def test_a_box_drawn_at_a_zoom_lands_on_the_pixels_under_the_pointer(project, visit):
    """The picture is stored on its side. The target is found from the screen, as a person would."""
    target = (620, 410, 680, 450)
    fill(project, case([HERE], width=1000, height=700))
    upright = Image.new("RGB", (1000, 700), "gray")
    upright.paste(RED, target)
    exif = Image.Exif()
    exif[0x0112] = 6
    path = pictures.path_of(project.store, "street")
    upright.rotate(90, expand=True).save(path, "TIFF", exif=exif)
    tab = visit()
    tab.press("b")
    (left, top), (right, _) = tab.find(RED)
    tab.page.mouse.move(left, top)
    tab.page.mouse.wheel(0, -700)
    tab.drag((400, 400), (300, 350), "right")
    start, end = tab.find(RED)
    assert end[0] - start[0] > 4 * (right - left)
    tab.drag(end, start)

    # A second box, which is drawn off target and then moved and resized onto it.
    tab.press("Escape")
    tab.drag((start[0] - 90, start[1] - 90), (start[0] - 20, start[1] - 20))
    tab.page.mouse.click(start[0] - 50, start[1] - 50)
    tab.drag((start[0] - 50, start[1] - 50), (start[0] + 40, start[1] + 40))
    tab.drag((start[0] + 70, start[1] + 70), end)
    tab.press("Enter")
    tab.shows(DONE, "#empty")
    assert corners(gold(project)["street"]) == [pytest.approx(target, abs=0.6)] * 2


def test_a_drawn_box_gets_no_label_that_was_not_chosen(project, visit):
    fill(project, case([HERE, ("litter", AWAY)]))
    tab = visit()
    tab.press("b")
    for dismiss in (lambda: tab.press("Escape"), lambda: tab.page.mouse.click(60, 600)):
        tab.drag((300, 300), (400, 400))
        tab.shows("litter", "#picker")
        dismiss()
        expect(tab.page.locator("#picker")).to_have_count(0)
        expect(tab.page.locator("#boxes li.in")).to_have_count(0)
    tab.drag((300, 300), (400, 400))
    tab.page.locator("#picker li", has_text="litter").click()
    tab.drag((500, 300), (600, 400))
    tab.shows("litter", "#picker [aria-selected=true]")
    tab.press("Enter Shift+L g Enter")
    tab.shows("graffiti", "#tools")
    tab.drag((300, 500), (400, 600))
    tab.press("Enter")
    tab.shows(DONE, "#empty")
    assert [b["label"] for b in gold(project)["street"]["boxes"]] == [
        "litter",
        "litter",
        "graffiti",
    ]


@pytest.mark.parametrize(
    "made",
    [
        case(gold={"kind": "accepted", "boxes": [Box("graffiti", HERE)]}),
        case([HERE], [NEARLY]),
    ],
    ids=["imported", "by the rules"],
)
def test_reopened_gold_is_there_to_start_from(project, visit, made):
    fill(project, made)
    tab = visit(image="street")
    tab.press("o")
    tab.shows("reopened by Ada", "#panel")
    assert gold(project) == {}
    tab.shows("Save: 1 box", "#finish")
    tab.press("0 g Enter")
    tab.shows(DONE, "#empty")
    assert corners(gold(project)["street"]) == [HERE]


@pytest.mark.parametrize("undo", ["!", "z"])
def test_taking_back_unusable_leaves_the_boxes_undecided(project, visit, undo):
    disputed(project, "a", "b")
    tab = visit()
    tab.press("! Enter")
    tab.is_on("b")
    tab.press("a")
    tab.is_on("a")
    tab.press(undo)
    tab.shows("3 undecided", "#finish")
    tab.press("Shift+X Enter")
    tab.shows("1 done", "#progress")
    tab.is_on("b")
    tab.press("a")
    tab.shows("2. completed by Ada", "#panel")
    record = gold(project)["a"]
    assert (corners(record), record["ratings"]) == ([HERE], {"plausibility": 3, "naturalness": 2})


def test_a_doubled_click_or_key_is_one_action(project, visit):
    disputed(project, *"abc")
    for key in "bc":
        edit = reviewing.Edit(version=reviewing.task(project, key, "Ada")["version"], basis="union")
        reviewing.save_draft(project, key, edit, "Ada", tab="closed")
    tab = visit()
    tab.shows("3 left", "#progress")
    tab.page.evaluate("freeze()")
    tab.page.locator('[data-press="Y"]').click(click_count=3)
    tab.shows("1 undecided", "#boxes")
    tab.press("y")
    tab.page.locator('[data-press="Enter"]').dblclick()
    tab.is_on("b")
    tab.shows("2 left", "#progress")
    tab.page.clock.set_fixed_time(0)  # However slow the machine, no time passes between the keys.
    tab.press("1 Enter")
    tab.is_on("c")
    tab.press("Enter")
    tab.shows("1 left", "#progress")
    tab.is_on("c")
    assert list(gold(project)) == ["a", "b"]


def test_undo_takes_back_one_move_and_next_keeps_its_place(project, visit):
    row = [(x, 100, x + 40, 140) for x in (20, 120, 220, 320)]
    fill(project, case(row))
    tab = visit()
    tab.press("1 n n Alt+ArrowDown Alt+ArrowDown n Alt+ArrowDown n Alt+ArrowDown z Enter")
    tab.shows(DONE, "#empty")
    moved = [row[0], (120, 102, 160, 142), (220, 101, 260, 141), row[3]]
    assert sorted(corners(gold(project)["street"])) == moved


def test_the_picker_takes_an_exact_key_first_and_a_bad_key_is_named(project, visit):
    lone(project, ["0.jpg", "11.jpg"])
    fill(project, case([HERE], [HERE], key="1.jpg"))
    tab = visit(image="nowhere")
    tab.shows("no image has the key 'nowhere'", "#empty")
    tab.press("/ 1 . j p g Enter")
    tab.is_on("1.jpg")
    tab.shows("Raters agreed", "#about")


def test_escape_closes_each_dialog_and_gives_the_keys_back(project, visit):
    fill(project, case([HERE], key="a"), case([("litter", HERE)], key="b"))
    tab = visit()
    for opener in ("Filter by label", "Filter by reason", "Keys", "Images", "Ada"):
        tab.click(opener, "header")
        expect(tab.page.locator("dialog[open]")).to_have_count(1)
        tab.press("Escape")
        expect(tab.page.locator("dialog")).to_have_count(0)
    tab.click("Filter by label")
    tab.shows("litter", "#picker")
    tab.press("l Enter")
    tab.is_on("b")
    tab.press("1 Enter")
    tab.shows("Nothing matches these filters", "#empty")
    tab.click("Clear this filter")
    tab.is_on("a")


def test_a_settled_box_shows_on_a_white_picture(project, visit):
    middle = (200, 200, 300, 300)
    fill(project, case([middle], [middle]))
    Image.new("RGB", (500, 500), "white").save(pictures.path_of(project.store, "street"))
    tab = visit(image="street")
    tab.is_on("street")
    across_its_left_side = tab.screen()[400, 200:450].max(axis=1)
    assert across_its_left_side.min() < 80


def test_text_stays_text(project, visit):
    key, label = "a/../b&c=<i>#?.jpg", "<img src=x onerror=alert(1)>"
    project.settings_path.write_text(f'[labels]\n"{label}" = "<script>alert(2)</script>"')
    fill(project, case([(label, HERE)], [(label, HERE)], key=key))
    tab = visit("<b>Åda</b>", image=key)
    tab.is_on(key)
    tab.shows(f"{label} <script>alert(2)</script>", ".definition")
    assert "token" not in tab.page.url
    tab.press("o")
    tab.shows("reopened by <b>Åda</b>", "#panel")


def test_the_next_image_needs_no_request(project, visit):
    lone(project, "ab")
    Image.new("RGB", (500, 500), RED).save(pictures.path_of(project.store, "b"))
    tab = visit()
    tab.shows("2 left", "#progress")
    tab.page.wait_for_load_state("networkidle")
    tab.page.route("**/api/**", lambda route: None)  # From here on, nothing is answered.
    tab.press("s")
    tab.is_on("b")
    assert tab.find(RED)
