import json

from council.geometry import iou
from council_app import Project
from council_app.demo import SAMPLE


def lines(name):
    return [json.loads(line) for line in (SAMPLE / name).read_text().splitlines()]


def test_the_demo_leaves_questions_to_try(demo, cli):
    status = cli("status", "-C", demo, "--json").json
    assert list(status["methods"].values()) == [11, 2, 0, 4, 0, 1, 5, 2, 0, 15, 0, 0]
    assert status["populations"]["control"]["GT-001"] == 1
    assert status["gold"] == {"images": 33, "positives": 29, "negatives": 4}
    assert (status["awaiting_ballots"], status["to_review"], status["questions"]) == (0, 5, 5)
    assert status["cost_usd"] == 0
    assert (demo / "report.html").is_file()


def test_its_gold_is_the_truth_and_its_ballots_say_that_they_are_scripted(demo):
    truth = {line["key"]: line["boxes"] for line in lines("truth.jsonl")}
    with Project(demo) as project:
        for record in project.gold():
            real = truth[record["key"]]
            assert len(record["boxes"]) == len(real)
            for box in record["boxes"]:
                match = max(real, key=lambda thing: iou(thing["xyxy"], box["xyxy"]))
                assert iou(match["xyxy"], box["xyxy"]) > 0.8
                assert match["label"] == box["label"].replace("trash", "litter")
    assert {line["cast_by"] for line in lines("cassette.jsonl")} == {"scripted"}


def test_a_second_demo_gives_the_same_release(demo, cli, tmp_path):
    ids = {cli("demo", folder, "--json").json["gold_id"] for folder in (demo, tmp_path / "other")}
    assert ids == {path.name for path in (demo / "releases").iterdir()}


def test_the_demo_keeps_out_of_a_folder_in_use(project, cli):
    code, _, err = cli("demo", project.folder)
    assert (code, "holds other files" in err) == (2, True)
    assert not (project.folder / "source").exists()


def test_the_demo_finishes_and_says_everywhere_that_a_script_answered(cli, tmp_path):
    _, out, err = cli("demo", folder := tmp_path / "demo")
    assert "council finish  # accepts 1 suggestion" in err
    (card,) = folder.glob("releases/*/README.md")
    for text in (" ".join(out.split()), card.read_text(), (folder / "report.html").read_text()):
        assert "a script stood in for the person in 21 answers" in text
        assert "random spot checks" in text
