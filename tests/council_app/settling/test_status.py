from PIL import Image

from gold.store import pictures
from tests.factories import AWAY, HERE, NEARLY, case, fill


def test_a_newcomer_sees_only_rows_that_hold_something(project, cli):
    fill(project, case([HERE], [NEARLY]), case([HERE, AWAY], [], key="open"))
    _, out, err = cli("status", "-C", project.folder)
    rows = [line.split() for line in out.splitlines()[2:6]]
    assert rows == [["Gold", "1"], ["Raters", "agreed", "1"], ["Unresolved", "1"], ["All", "2"]]
    assert not [word for word in ("GT-", "rap", "ontrol", "Cost", "_") if word in out]
    assert "answer the 2 questions yourself" in err
    assert project.status()["questions"] == 2


def test_it_says_where_one_more_rater_would_settle_the_most(project, cli):
    images = {"a": ([HERE], []), "b": ([HERE], []), "c": ([HERE],), "d": ([HERE], [], [])}
    fill(project, *(case(*raters, key=key) for key, raters in images.items()))
    assert project.status()["one_more_rater"] == {"2": 2, "1": 1}
    line = "up to 2 images with 2 raters and 1 image with 1 rater."
    assert line in cli("status", "-C", project.folder).out


def test_its_count_is_the_exports_after_a_picture_changes(project, tmp_path):
    images = [case([HERE], [NEARLY], key=key) for key in "ab"]
    fill(project, *images, case([], [], key="c", population="control"))
    assert project.status()["gold"]["images"] == 2
    Image.new("RGB", (50, 50)).save(pictures.path_of(project.store, "a"))
    counted = project.status()["gold"]["images"]
    assert counted == project.export(tmp_path / "gold.jsonl")["images"] == 1


def test_it_names_the_fix_for_missing_pictures(project, cli):
    fill(project, case([HERE], []), with_pictures=False)
    assert "--images DIR" in cli("status", "-C", project.folder).err


def test_single_annotations_lead_to_a_detector(project, cli):
    fill(project, case([HERE]))
    assert "council challenge" in cli("status", "-C", project.folder).err
