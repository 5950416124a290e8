"""What the editor is offered, and what becomes of a draft when the image changes."""

import json
from dataclasses import replace

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from council import Box
from council.errors import ConflictError, CouncilError
from council.shapes import Mask
from council_app import reviewing
from council_app.reviewing import Edit, Filter
from council_app.settling import refresh
from council_app.settling.run_lock import only_paid_run
from gold.store import pictures, verdicts
from tests.factories import AWAY, HERE, NEARLY, ballot, case, fill, vote

TIGHT, CORNER = (320, 320, 380, 380), (10, 400, 60, 450)


@pytest.fixture(params=["project", "project"])
def either(request):
    return request.getfixturevalue(request.param)


def task(project, key="street", **options):
    return reviewing.task(project, key, "Ada", **options)


def offered(project, **options):
    return {
        p["box"].xyxy: (p["state"], p["settled_by"]) for p in task(project, **options)["proposals"]
    }


def gold_boxes(project):
    (line,) = verdicts.gold_lines(project.store)
    return json.loads(line)["boxes"]


def keys(tasks):
    return [one["key"] for one in tasks]


def test_many_raters_give_one_proposal_for_each_object(project):
    fill(project, case([HERE, AWAY], [HERE, AWAY], [NEARLY], [HERE], [HERE, CORNER]))
    assert offered(project) == {
        HERE: ("in", "raters"),
        AWAY: ("open", None),
        CORNER: ("open", None),
    }
    assert {p["box"].xyxy: p["raters"] for p in task(project)["proposals"]}[AWAY] == [1, 2]


def test_what_the_judges_settled_is_in_place_and_counts_as_seeing_their_votes(project):
    fill(project, case([HERE, AWAY, CORNER], []))
    split = ("keep", "reject_absent", "uncertain")
    vote(project, "street", *(ballot(p1="keep", p2="reject_absent", p3=v) for v in split))
    assert offered(project) == {
        HERE: ("in", "judges"),
        CORNER: ("out", "judges"),
        AWAY: ("open", None),
    }
    assert task(project)["votes_seen"]


def test_a_spot_check_is_not_given_away_by_opening_its_image(project):
    project.settings_path.write_text("")
    fill(project, case([HERE], []))
    vote(project, "street", *[ballot(p1="keep")] * 3)
    assert task(project)["settled"]
    unmarked = task(project, unmarked=True)
    assert (unmarked["settled"], unmarked["standing"]) == (False, None)
    assert offered(project, unmarked=True) == {HERE: ("open", None)}


@pytest.mark.parametrize(
    ("first", "second", "boxes"),
    [
        ([HERE], [(0, 0, 100, 60)], 1),
        ([HERE], [(25, 25, 75, 75)], 1),
        ([HERE], [("litter", NEARLY)], 1),
        ([HERE], [AWAY], 2),
        ([HERE, ("coat", NEARLY)], [HERE, ("coat", NEARLY), AWAY], 3),
    ],
)
def test_the_union_has_one_box_for_each_object(either, first, second, boxes):
    fill(either, case(first, second))
    reviewing.complete(
        either, "street", Edit(version=task(either)["version"], basis="union"), "Ada"
    )
    assert len(gold_boxes(either)) == boxes


def test_a_detectors_boxes_are_offered_and_are_no_part_of_the_union(project):
    narrow = (0, 0, 100, 35)
    fill(project, case([narrow]), *(case([HERE], key=f"ok{n}") for n in range(8)))
    here, away = ({"label": "graffiti", "xyxy": box, "score": 0.9} for box in (HERE, AWAY))
    found = {"street": [here, away]} | {f"ok{n}": [here] for n in range(8)}
    project.challenge(found, model="detr")
    proposals = {p["box"].xyxy: p for p in task(project)["proposals"]}
    assert {xyxy: (p["state"], p["raters"], p["in_union"]) for xyxy, p in proposals.items()} == {
        narrow: ("open", [1], True),
        HERE: ("open", [], False),
        AWAY: ("open", [], False),
    }
    assert proposals[narrow]["rivals"] == [proposals[HERE]["id"]]


def test_images_before_the_judges_come_last_and_not_during_a_run(project):
    fill(
        project, case([HERE], [AWAY], key="a"), case([HERE], key="b"), case([HERE], [AWAY], key="c")
    )
    assert keys(reviewing.hand_out(project, "Ada", count=3)) == ["b", "a", "c"]
    assert keys(reviewing.hand_out(project, "Ada", after="a", count=3)) == ["c", "b"]
    with only_paid_run(project):
        assert keys(reviewing.hand_out(project, "Ada", count=3)) == ["b"]
        assert reviewing.progress(project)["with_judges"] == 2


def test_new_ids_another_order_and_a_files_notes_leave_an_edit_good(either):
    before = case([HERE], [NEARLY, AWAY])
    fill(either, before)
    edit = Edit(
        version=task(either)["version"], basis="annotator", rater=2, boxes=before.raters[1].boxes
    )
    reviewing.save_draft(either, "street", edit, "Ada")
    refresh(either)
    first, second = before.raters
    swapped = [replace(first, id="9"), replace(second, id="8", boxes=second.boxes[::-1])]
    fill(either, case(annotations=swapped), with_pictures=False)
    path, notes = pictures.path_of(either.store, "street"), PngInfo()
    notes.add_text("comment", "new")
    Image.open(path).copy().save(path, pnginfo=notes)
    assert (task(either)["stale_draft"], task(either)["draft"].rater) == (False, 1)
    with pytest.raises(ConflictError, match="another order"):
        reviewing.complete(either, "street", edit.model_copy(update={"boxes": None}), "Ada")
    assert reviewing.complete(either, "street", edit, "Ada")["kind"] == "accepted"


def test_an_edit_does_not_overrule_an_answer_given_meanwhile(project):
    fill(project, case([HERE, AWAY], []))
    edit = Edit(version=task(project)["version"], basis="union")
    reviewing.answer(project, next(reviewing.open_questions(project)), 0, "Ben")
    with pytest.raises(ConflictError, match="Ben changed the answers"):
        reviewing.complete(project, "street", edit, "Ada")


def test_a_renamed_label_goes_by_its_present_name(either):
    fill(either, case([HERE], [NEARLY, AWAY]))
    edit = Edit(
        version=task(either)["version"], basis="annotator", rater=1, boxes=[Box("graffiti", HERE)]
    )
    reviewing.save_draft(either, "street", edit, "Ada")
    either.rename_label("graffiti", "tag")
    shown = task(either)
    boxes = [
        *shown["draft"].boxes,
        *shown["raters"][1]["boxes"],
        *(p["box"] for p in shown["proposals"]),
    ]
    assert {box.label for box in boxes} == set(reviewing.labels(either)) == {"tag"}
    assert not shown["stale_draft"]
    assert reviewing.images(either, Filter(label="tag"))["items"][0]["labels"] == ["tag"]
    assert reviewing.complete(either, "street", edit, "Ada")["kind"] == "accepted"
    assert [box["label"] for box in gold_boxes(either)] == ["tag"]


@pytest.mark.parametrize("to", [(0, 0), (498, 480), (250, 3), (499, 0)])
def test_a_moved_mask_keeps_its_pixels(project, to):
    drawn = Box("graffiti", mask=Mask.of_runs((500, 500), [150_010, 20, 485, 5, 99_480]))
    fill(project, case(annotations=[{"id": "1", "boxes": [drawn]}]))
    x, y = to
    edit = Edit(
        version=task(project)["version"],
        basis="blank",
        boxes=[replace(drawn, xyxy=(x, y, x + 2, y + 20))],
    )
    if x == 499:
        with pytest.raises(CouncilError, match="out of the picture"):
            reviewing.complete(project, "street", edit, "Ada")
        return
    reviewing.complete(project, "street", edit, "Ada")
    moved = Mask((500, 500), gold_boxes(project)[0]["mask"]["counts"])
    assert list(moved.rectangles()) == [(x, y, x + 1, y + 20), (x + 1, y + 5, x + 2, y + 10)]
