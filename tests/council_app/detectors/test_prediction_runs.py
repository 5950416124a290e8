"""`predictions add`, `infer`, `reconstruct`, `provenance` and `list`."""

import json
import re

import numpy as np
import pytest

from council import Box
from council.errors import CouncilError
from council_app.detectors import prediction_runs
from gold.predictions import runs
from tests.factories import AWAY, HERE, NEARLY, case, fill, review
from tests.scenes import write

LINE = {"key": "a", "boxes": [{"label": "graffiti", "xyxy": HERE, "score": 0.9}]}
HEADER = "image,label,xmin,ymin,xmax,ymax,score\n"


@pytest.fixture
def released(project):
    """Gold on `a` and the negative `b`; `c` is unresolved."""
    fill(
        project,
        case([HERE], [HERE], key="a", image="day/one.jpg"),
        case([], [], key="b", image="night/one.jpg"),
        case([HERE], [AWAY], key="c"),
    )
    project.release()
    return project


@pytest.fixture
def add(released, cli, tmp_path):
    def run(files, *options):
        """The path that is added is the first part of the first file's name."""
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        path = tmp_path / next(iter(files)).partition("/")[0]
        options = [tmp_path / o if o in files else o for o in options]
        return cli(
            "predictions", "add", path, "--model", "m", "-C", released.folder, "--json", *options
        )

    return run


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"p.jsonl": LINE}, []),
        ({"p.json": [LINE]}, []),
        ({"p.jsonl": f"\ufeff{json.dumps(LINE | {'key': 'C:/x/day/one.jpg'})}\r\n\r\n"}, []),
        ({"p.jsonl": json.dumps(LINE).replace("graffiti", " Graffiti.")}, []),
        ({"p.json": LINE}, ["--format", "JSONL"]),
        ({"p.csv": f"{HEADER}a,graffiti,0,0,100,100,0.9\nb,,,,,,\n"}, []),
        (
            {"p.CSV": "Run\n\nImage;Class;x;y;w;h;Conf\n\nday/one.jpg;Graffiti;0;0;100;100;0,9\n"},
            [],
        ),
        ({"y/a.txt": "0 0.1 0.1 0.2 0.2 0.9\n", "y/stranger.txt": ""}, []),
        ({"y/labels/day/one.txt": "1 0.1 0.1 0.2 0.2 0.9", "y/classes.txt": "x\ngraffiti"}, []),
        ({"y/a.txt": "1 0.1 0.1 0.2 0.2 0.9", "n.txt": "x\ngraffiti"}, ["--classes", "n.txt"]),
        ({"y/a.txt": "0 0.9 0.1 0.1 0.2 0.2"}, ["--score-second"]),
        (
            {
                "r.json": [
                    {"image_id": 5, "category_id": 9, "bbox": [0, 0, 100, 100], "score": 0.9}
                ],
                "g.json": {
                    "images": [
                        {"id": 5, "file_name": "day/one.jpg"},
                        {"id": 1, "file_name": "z.jpg"},
                    ],
                    "categories": [{"id": 9, "name": "graffiti"}, {"id": 1, "name": "other"}],
                    "annotations": [],
                },
            },
            ["--gold", "g.json"],
        ),
    ],
)
def test_every_format_gives_the_same_run(released, add, files, options):
    added = add(files, *options).json
    boxes = runs.load(released.predictions, runs.find(released.predictions, added["run_id"]))
    assert (boxes.keys, boxes.labels, boxes.image.tolist()) == (["a", "b"], ["graffiti"], [0])
    assert (boxes.xyxy, boxes.score.tolist()) == (pytest.approx(np.array([HERE])), [0.9])
    assert added["without_predictions"] == 1


def box(**fields):
    return LINE | {"boxes": [LINE["boxes"][0] | fields]}


def lines(*rows):
    return {"p.jsonl": "\n".join(map(json.dumps, rows))}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (lines(LINE, LINE | {"key": "z"}), "p.jsonl, line 2: no image is named 'z'"),
        (lines(LINE | {"key": "one.jpg"}), "could be 'a' or 'b'"),
        (lines(LINE, LINE), "line 2: 'a' is also on line 1"),
        (lines(LINE, LINE | {"key": "day/one.jpg"}), "are one image"),
        (lines(LINE, box(score=None) | {"key": "b"}), "line 2: some boxes have a score"),
        (lines(box(xyxy=[9, 0, 1, 5])), "line 1: xyxy must be"),
        (lines(box(xyxy=[0, 0, 0.2, 0.2])), "fractions"),
        (lines(box(label=0)), "none of its labels ('0') is the gold's ('graffiti')"),
        (lines({"key": "a"}), "missing required field `boxes`"),
        (lines(), "it is empty"),
        ({"p.csv": f"{HEADER}a,graffiti,0,0,100,100,high\n"}, "line 2: score is not a number"),
        ({"p.csv": f"{HEADER}a,graffiti,,,,,0.9\n"}, "line 2: the label has no coordinates"),
        ({"y/a.txt": "4 0.1 0.1 0.2 0.2 0.9"}, "a.txt, line 1: class 4"),
        ({"y/a.txt": "0 0.9 0.5 0.5 0.2 0.2"}, "Give --score-second"),
        ({"y/a.xml": ""}, "no .txt file"),
        ({"p.pkl": ""}, "Give --format"),
        ({"r.json": [{"image_id": 1, "category_id": 1, "bbox": HERE, "score": 1}]}, "as --gold"),
    ],
)
def test_bad_files_store_nothing(released, add, files, message):
    result = add(files)
    assert result.code == 2 and message in result.err
    assert released.prediction_runs() == []


def test_a_label_that_the_gold_lacks_is_spurious_and_is_said_to_be(released, add):
    assert "the gold has no 'kite'" in add(lines(LINE, box(label="kite") | {"key": "b"})).err
    figures = released.score("m")
    assert (figures["ap"], figures["precision"]) == (1, 0.5)


def test_adding_again(released, add, cli):
    first = add(lines(LINE), "--param", "size=800", "--param", "weights=best.pt").json
    assert first["params"] == {"size": 800, "weights": "best.pt"}
    again = add(lines(LINE), "--param", "weights=best.pt", "--param", "size=800").json
    assert (again["run_id"], again["new"]) == (first["run_id"], False)
    assert add(lines(box(score=0.8)), "--param", "size=800", "--param", "weights=best.pt").code == 2
    assert add(lines(box(score=0.8)), "--code-sha", "abc").json["new"]
    assert len(cli("predictions", "list", "--json", "-C", released.folder).json) == 2
    assert first["run_id"] in cli("predictions", "list", "-C", released.folder).out


def test_later_gold_is_no_miss_and_another_release_must_be_covered(released, tmp_path):
    released.add_predictions(write(tmp_path / "1.jsonl", LINE), model="narrow")
    (tmp_path / "2.jsonl").write_text(lines(LINE, {"key": "c", "boxes": []})["p.jsonl"])
    released.add_predictions(tmp_path / "2.jsonl", model="wide")
    stored = {path: path.read_bytes() for path in released.predictions.rglob("*.*")}
    review(released, "c", boxes=[Box("graffiti", HERE)])
    later = released.release()["gold_id"]
    assert released.score("narrow")["recall"] == released.score("wide")["recall"] == 1
    assert released.score("wide", release=later)["recall"] == 0.5
    with pytest.raises(CouncilError, match=r"lacks 1 image of release .*: 'c'"):
        released.score("narrow", release=later)
    assert stored == {path: path.read_bytes() for path in released.predictions.rglob("*.*")}


def test_infer_runs_a_function_from_a_file(released, cli, tmp_path):
    (tmp_path / "json.py").write_text(
        "import numpy as np\n"
        "def detect(picture, side):\n"
        "    print('chatter')\n"
        "    box = np.array([0, 0, side, picture.height / 5], 'float32')\n"
        "    scores = np.array([0.75, 0.001, 0.0009])\n"
        "    return ({'label': 'graffiti', 'xyxy': box, 'score': s} for s in scores)\n"
    )
    command = "predictions", "infer", f"{tmp_path}/json.py:detect", "--model", "m", "--json"
    run = cli(*command, "--param", "side=100", "-C", released.folder).json
    assert (run["boxes"], run["params"]) == (4, {"floor": 0.001, "side": 100})
    assert re.fullmatch("[0-9a-f]{12}", run["code_sha"])
    assert released.score("m")["precision"] == 0.5


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        (lambda picture: 1 / 0, r"failed on 'a': ZeroDivisionError.*test_prediction_runs.py, line"),
        (lambda picture: [{"label": "graffiti"}], r"image 'a': .*xyxy"),
        (lambda picture: [object()], "must be a list of"),
        (lambda picture: box(score=float("nan"))["boxes"], "the score is nan"),
        ("no_such_module:detect", "cannot be loaded"),
        ("detect", "FILE.py:FUNCTION"),
    ],
)
def test_a_failing_detector_stores_nothing(released, detector, message):
    with pytest.raises(CouncilError, match=message):
        released.infer(detector, model="m")
    assert released.prediction_runs() == []


def test_infer_first_checks_every_picture(released):
    (released.folder / "images" / "2.png").write_bytes(b"other pixels")
    with pytest.raises(CouncilError, match="picture of 'b', but it has changed"):
        released.infer(pytest.fail, model="m")


def test_reconstruction_and_provenance(project, cli):
    def marked(xyxy, source):
        return "graffiti", xyxy, source

    drawn = marked(AWAY, "drawn")
    both = case([marked(HERE, "machine"), drawn], [marked(NEARLY, "machine"), drawn], key="a")
    fill(project, both, case([HERE], [HERE], key="b"))
    project.release()
    counts = cli("predictions", "provenance", "--json", "-C", project.folder).json
    assert (counts["confirmed"], counts["drawn"], counts["unknown"]) == (1, 1, 1)
    run = cli("predictions", "reconstruct", "--json", "-C", project.folder).json
    assert (run["boxes"], run["has_scores"], run["params"]) == (1, False, {"reconstructed": True})
    figures = project.score(run["run_id"])
    assert (figures["ap"], figures["precision"], figures["recall"]) == (None, 1, 1 / 3)
    assert any("reconstructed" in warning for warning in figures["warnings"])


def test_with_no_proposals_there_is_nothing_to_reconstruct(released):
    with pytest.raises(CouncilError, match="no box"):
        prediction_runs.reconstruct(released)
