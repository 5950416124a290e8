import re
from pathlib import Path

from council import Box
from council_app.audits import gold_audit
from council_app.report import feedback
from tests.factories import AWAY, HERE, NEARLY, case, fill

THIRD = (0, 0, 100, 33)


def pages(project, **options):
    written = project.rater_feedback(**options)["pages"]
    return {page["name"]: Path(page["path"]).read_text() for page in written}


def faulty(project, **options):
    """The third rater has two loose boxes, misses one and mislabels one."""
    third = {"a": [THIRD], "b": [THIRD], "c": [], "d": [("mural", HERE)]}
    images = [case([HERE], [NEARLY], boxes, key=key) for key, boxes in third.items()]
    fill(project, *images, **options)
    return project


def test_a_page_has_its_raters_faults_commonest_first_and_nobody_else(project):
    written = pages(faulty(project))
    page = written["person3@example.com"]
    assert page.index("Loose: 2") < page.index("Mislabelled: 1") < page.index("Missed: 1")
    assert (page.count("data:image/jpeg"), "graffiti, not mural" in page) == (4, True)
    assert not [x for x in ("person1", "person2", "rater-", str(project.folder)) if x in page]
    assert "We found no fault" in written["person1@example.com"]


def test_crops_are_spread_over_images_and_labels(project, monkeypatch):
    monkeypatch.setattr(feedback, "MOST_CROPS", 4)
    row = [(x, 0, x + 20, 20) for x in range(0, 300, 30)]
    drawn = {"a": row, "b": row, "c": row, "d": [("mural", HERE)]}
    fill(project, *(case(boxes, boxes, [], key=key) for key, boxes in drawn.items()))
    (page,) = pages(project, raters=["rater-3"]).values()
    assert sorted(re.findall(r'alt="Missed on (\w)"', page)) == ["a", "b", "c", "d"]
    assert "a (10), b (10), c (10), d (1)." in page


def test_a_page_counts_what_the_list_counts_and_says_what_is_open_or_left_out(project):
    fill(faulty(project), case([HERE], [NEARLY], [HERE, AWAY], key="open"), case([AWAY], key="own"))
    written = project.rater_feedback()["pages"]
    listed = {row["name"]: row for row in project.list_raters()["raters"]}
    assert written == [listed[page["name"]] | {"path": page["path"]} for page in written]
    first, _, third = pages(project).values()
    assert "Extra: 1" in third
    assert "1 is on images that are still in dispute" in third
    assert "1 image that nobody else has labelled" in first


def test_neither_a_redacted_picture_nor_an_open_audit_is_shown(project):
    gold_audit.audit_gold(faulty(project), images=1)
    with project.settings_path.open("r+") as file:
        settings = file.read()
        file.seek(0)
        file.write(f"redact = true\n{settings}")
    last = project.rater_feedback()["pages"][-1]
    assert (last["images"], "data:image" in Path(last["path"]).read_text()) == (3, False)


def test_names_stay_text_and_each_gets_its_own_file(project):
    names = ["../<script>", "Ada", "ada", "???"]
    raters = [
        {"id": str(n), "annotator": x, "boxes": [Box("a", HERE)]} for n, x in enumerate(names)
    ]
    fill(project, case(annotations=raters))
    written = pages(project)
    files = {path.name.lower() for path in (project.folder / "feedback").glob("*.html")}
    assert (len(files), "<script>" in written[names[0]]) == (4, False)


def test_only_its_own_pages_are_written_over(project, cli, tmp_path):
    command = "raters", "feedback", "-o", tmp_path / "out", "-C", faulty(project).folder
    assert (cli(*command).code, cli(*command).code) == (0, 0)
    (mine := tmp_path / "out" / "person2@example.com.html").write_text("<p>My own notes")
    assert (cli(*command).code, mine.read_text()) == (2, "<p>My own notes")


def test_it_says_when_there_is_no_reference_or_no_such_rater(project, cli):
    fill(project, case([HERE]))
    command = "raters", "feedback", "-C", project.folder
    assert "nothing to compare" in cli(*command).err
    assert "no rater 'zoe'" in cli(*command, "zoe").err
