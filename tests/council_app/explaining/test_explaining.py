import io
import json
import sys

import pytest
from PIL import Image

from council import Box
from council.cases import boxes_digest
from council.challenge import Challenge, Doubt
from council_app import Project
from council_app.cli import main
from council_app.explaining import narrate, picture
from council_app.explaining.drawing import distinct_colours
from gold.store import detectors, pictures
from tests.factories import AWAY, HALF, HERE, NEARLY, ballot, case, fill, review, vote

FIRST_WINS = ballot(p1="keep", p2="redundant p1")


@pytest.mark.published_routes
def test_every_vote_and_rule_is_told(project, cli):
    fill(project, case([HERE], [HALF]))
    vote(project, "street", FIRST_WINS, "I cannot say.", FIRST_WINS)
    told = cli("explain", "street", "-C", project.folder).out
    for part in (
        "street: GT-004",
        "geometry 0.5 fails",
        "judge 1 abstains: the answer holds no ballot",
        "judge 2: redundant (for p1)",
        "judges 0, 2 remove p2 (step E, majority_existing_replacements)",
        "cast by scripted",
    ):
        assert part in told
    assert "example.com" not in told


@pytest.mark.published_routes
def test_a_reviewed_image_still_tells_what_the_council_said(project):
    fill(project, case([HERE], [HALF]))
    vote(project, "street", FIRST_WINS, FIRST_WINS)
    review(project, "street", boxes=[Box("graffiti", AWAY)])
    told = project.explain("street")
    assert (told["method_id"], told["review"]["method_without_review"]) == ("GT-005", "GT-004")
    assert [judge["status"] for judge in told["council"]["judges"]][1:] == ["answered", "not_asked"]


def test_every_sample_image_is_explained(demo):
    with Project(demo) as project:
        for key in (f"street-{n:02}" for n in range(1, 41)):
            told = project.explain(key)
            assert narrate(told)[0].startswith(f"{key}: {told['method_id']}")


def test_boxes_are_drawn_even_without_a_picture(project):
    fill(project, case([HERE], [], width=None, height=None), with_pictures=False)
    assert "no picture was named" in "".join(narrate(project.explain("street")))
    drawn = picture(project, project.explain("street")).crop((0, 40, 800, 800))
    assert (255, 225, 25) in {colour for _, colour in drawn.getcolors(10**6)}


def test_a_key_stays_text_in_the_file_name_and_the_terminal(project, cli):
    fill(project, case([], [], key="../\x1b[2J"))
    result = cli("explain", "../\x1b[2J", "-C", project.folder)
    (written,) = (project.folder / "explanations").iterdir()
    assert (Image.open(written).format, "\x1b" in result.out + result.err) == ("PNG", False)


def test_an_unknown_key_gets_a_hint(project, cli):
    fill(project, case([], [], key="images/street.jpg"))
    code, _, err = cli("explain", "street", "-C", project.folder)
    assert (code, "Did you mean 'images/street.jpg'?" in err) == (2, True)


def words(project, key="street"):
    return "\n".join(narrate(project.explain(key)))


def test_each_object_says_who_settled_it(project):
    far, corner = (400, 0, 450, 50), (0, 400, 50, 450)
    fill(project, case([HERE, AWAY], [NEARLY, corner], [("mural", HERE), far]))
    unsure = ballot(p1="uncertain", p3="keep", p4="reject_absent")
    vote(project, "street", unsure, unsure, unsure)
    assert "=> open (undecided_proposal)" in words(project)
    (still_open,) = project.table("questions")
    question = next(q for q in project.questions() if q["id"] == still_open["id"])
    project.answer(question, 1, "ada", label="mural")
    told = words(project)
    for part in (
        "1. graffiti [1, 1, 100, 100]: drawn alike by 2 of 3 raters",
        "rater-3 gave it another label",
        "p1 graffiti [0, 400, 50, 450] by rater-2",
        "=> a person kept mural [0, 400, 50, 450]",
        "=> the judges kept graffiti [300, 300, 400, 400]",
        "=> the judges kept nothing",
    ):
        assert part in told
    settled = [found["settled_by"] for found in project.explain("street")["objects"]]
    assert settled == ["raters", "reviewer", "judges", "judges"]


@pytest.mark.parametrize("which", ["project", "project"])
def test_a_renamed_label_is_told_under_its_present_name(request, which):
    project = request.getfixturevalue(which)
    fill(project, case([HERE], []))
    vote(project, "street", *[ballot(p1="keep")] * 3)
    project.rename_label("graffiti", "paint")
    assert ("paint" in words(project), "graffiti" in words(project)) == (True, False)


def test_a_machines_box_and_an_unchecked_one_are_marked(project):
    fill(project, image := case([("mural", HERE)]))
    held = Challenge(
        model="yolo",
        checked=boxes_digest(image.annotations[0].boxes),
        detections=(Box("graffiti", AWAY, score=0.9),),
        doubts=(Doubt(kind="missed", detection=0, likelihood=0.8),),
        unchecked=(0,),
    )
    detectors.save_challenges(project.store, {"street": held})
    (question,) = project.questions()
    project.answer(question, 1, "ada")
    told = words(project)
    assert "mural [0, 0, 100, 100] (unchecked)" in told
    assert "a person kept graffiti [300, 300, 400, 400] (a machine's box)" in told
    found = project.report()
    assert (found["machine_boxes"], found["unchecked_boxes"]) == (1, 1)


def test_an_outline_is_drawn_in_place_of_its_bounds(project):
    triangle = Box("crack", polygon=(((100, 100), (400, 100), (100, 400)),))
    fill(project, case(annotations=[{"id": "1", "boxes": [triangle]}]))
    drawn = picture(project, project.explain("street"))

    def is_marked(x, y):
        x, y = round(x * 1.6), round(y * 1.6) + drawn.height - 800
        return (255, 225, 25) in {
            c for _, c in drawn.crop((x - 5, y - 5, x + 5, y + 5)).getcolors()
        }

    assert (is_marked(250, 250), is_marked(400, 400)) == (True, False)


def test_no_two_raters_share_a_colour():
    assert all(len(set(distinct_colours(n))) == n for n in range(101))


def test_a_notebook_shows_the_picture_of_what_is_still_a_dict(project):
    fill(project, case([HERE], [NEARLY]))
    told = project.explain("street")
    assert Image.open(io.BytesIO(told._repr_png_())).width == 1608
    assert json.loads(json.dumps(told))["method_id"] == "GT-001"


def test_its_picture_replaces_only_an_earlier_one(project, cli, tmp_path):
    fill(project, case([HERE], [NEARLY]))
    command = "explain", "street", "-C", project.folder, "-o"
    assert [cli(*command, tmp_path / "why.png").code for _ in range(2)] == [0, 0]
    Image.new("RGB", (9, 9)).save(tmp_path / "holiday.png")
    for theirs in (tmp_path / "holiday.png", pictures.path_of(project.store, "street")):
        before = theirs.read_bytes()
        assert (cli(*command, theirs).code, theirs.read_bytes()) == (2, before)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
@pytest.mark.parametrize("command", ["explain street", "raters list", "report", "labels list"])
def test_a_terminal_that_lacks_a_letter_gets_it_escaped(project, monkeypatch, encoding, command):
    raters = [{"id": x, "annotator": x, "boxes": [Box("猫", HERE)]} for x in ("ada", "猫さん")]
    fill(project, case(annotations=raters), case([("猫", HERE)], [HERE], key="other"))
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), encoding))
    assert main([*command.split(), "-C", str(project.folder)]) == 0
    terminal.flush()
    assert rb"\u732b" in terminal.buffer.getvalue()


def test_a_key_is_found_when_an_ascii_locale_hands_it_over_as_bytes(project, cli):
    fill(project, case([], [], key="猫.jpg"))
    key = "猫.jpg".encode().decode("ascii", "surrogateescape")
    assert cli("explain", key, "-C", project.folder).out.startswith("猫.jpg: GT-001")
