"""The built-in advisers, with colours standing in for the models' vectors."""

import asyncio
import subprocess
import sys
from hashlib import sha256
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from council import Box, Policy, resolve
from council.ballots import read_ballot
from judges import Example, Picture, StopSeat
from judges.builtin import checkpoints, training_crops
from judges.builtin.ballot import write_ballot
from judges.builtin.by_examples import ByExamples, _fold
from judges.builtin.training_crops import Chooser
from judges.pictures import window
from tests.factories import AWAY, HALF, HERE, case

COLOURS = {"cherry": "red", "lime": "green", "plum": "blue"}
PLACES = [(20 + 90 * n, 20, 80 + 90 * n, 80) for n in range(5)]


def docket_of(*raters):
    return resolve(case(*raters), None, Policy(agreement="objects")).docket


def votes(docket, text):
    """Each box's vote and score, by its label and place."""
    return {
        (docket.proposals[box].label, docket.proposals[box].xyxy): (vote, entry.scores.get(box))
        for entry in read_ballot(text, docket).values()
        for box, vote in entry.votes.items()
    }


def example(n, labels=("cherry", "lime")):
    image = Image.new("RGB", (500, 500), "grey")
    boxes = [Box(label, place) for label, place in zip(labels, PLACES, strict=False)]
    for box in boxes:
        ImageDraw.Draw(image).rectangle(box.xyxy, COLOURS[box.label])
    picture = Picture(sha256(b"%d" % n).hexdigest(), image.size, lambda: image)
    return Example(picture, boxes, [], [box.xyxy for box in boxes])


def middle_colours(crops):
    return np.array([crop.getpixel((crop.width // 2, crop.height // 2)) for crop in crops]) / 255


def taught(examples):
    judge = ByExamples("model")
    judge._checkpoint, judge._loaded = (
        SimpleNamespace(version=""),
        SimpleNamespace(crops=middle_colours),
    )
    judge.learn(examples)
    return judge


def cast(judge, picture, *boxes):
    docket = docket_of(boxes, [])
    return votes(docket, asyncio.run(judge.cast_on_picture(docket, picture)).text)


def test_it_keeps_what_looks_like_its_label_and_is_unsure_of_a_rare_one():
    rare = example(99, ["cherry", "lime", "plum"])
    judge = taught([*map(example, range(30)), rare])
    asked = ("cherry", PLACES[0]), ("cherry", PLACES[1]), ("plum", PLACES[2]), ("lime", AWAY)
    said = cast(judge, rare.picture, *asked)
    assert [said[box][0] for box in asked] == [
        "keep",
        "reject_absent",
        "uncertain",
        "reject_absent",
    ]


@pytest.mark.parametrize("images", [0, 2])
def test_with_too_few_examples_it_gives_no_score(images):
    judge = taught(map(example, range(images)))
    said = cast(judge, example(0).picture, ("cherry", PLACES[0]))
    assert list(said.values()) == [("uncertain", None)]


def test_no_image_is_scored_by_a_fit_that_saw_it():
    alike = [x for x in map(example, range(100)) if _fold(x.picture) == 0]
    other = next(x for x in map(example, range(100)) if _fold(x.picture))
    judge, box = taught(alike), ("cherry", PLACES[0])
    assert cast(judge, other.picture, box)[box][0] == "keep"
    assert cast(judge, alike[0].picture, box)[box] == ("uncertain", None)


def test_one_more_answer_leaves_the_other_crops_as_they_were():
    before = example(0, list(COLOURS))
    after = Example(before.picture, [*before.boxes, Box("lime", AWAY)], [HERE], before.drawn)
    assert set(Chooser().crops(before)) < set(Chooser().crops(after))


def test_a_large_project_is_sampled_but_its_rare_labels_are_not(monkeypatch):
    monkeypatch.setattr(training_crops, "MOST_IN_ALL", 50)
    chooser, examples = Chooser(), [*map(example, range(60)), example(60, ["plum"])]
    whole = [c.label for x in examples for c in chooser.crops(x) if c.label and c.cut_side is None]
    assert (len(whole), whole[-1]) == (51, "plum")


@pytest.mark.parametrize(
    ("rival", "odds", "expected"),
    [
        (("litter", HERE), (5, 2), ["keep", "reject_absent"]),
        (("litter", HERE), (5, 4.5), ["keep", "uncertain"]),
        (("graffiti", (0, 0, 100, 40)), (5, 4.5), ["keep", "inadequate"]),
        (("graffiti", (0, 0, 100, 40)), (-900, 0), ["reject_absent", "uncertain"]),
    ],
)
def test_a_ballot_keeps_one_of_two_rivals(rival, odds, expected):
    boxes = ("graffiti", HERE), rival
    docket = docket_of(boxes[:1], boxes[1:])
    names = {(p.label, p.xyxy): p.id for p in docket.proposals.values()}
    said = votes(
        docket, write_ballot(docket, {names[b]: x for b, x in zip(boxes, odds, strict=True)})
    )
    assert [said[box][0] for box in boxes] == expected


@pytest.mark.parametrize("score", ["2", "-1", "NaN", "true", '"0.5"', "null", "1e999"])
def test_a_score_that_is_no_chance_is_left_out_and_the_vote_stands(score):
    box = f'{{"p1": {{"vote": "keep", "score": {score}}}}}'
    text = f'{{"labels": {{"graffiti": {{"presence": "present", "proposals": {box}}}}}}}'
    assert votes(docket_of([HALF], []), text) == {("graffiti", HALF): ("keep", None)}


def test_a_crop_always_has_a_pixel_and_never_reaches_far_past_the_picture():
    rng = Random(0)
    for _ in range(500):
        x, y = rng.uniform(-50, 150), rng.uniform(-50, 150)
        box = x, y, x + rng.choice([1e-3, 30, 1e9]), y + rng.choice([1e-3, 30, 1e9])
        left, top, right, bottom = window(box, (100, 100), 0.3)
        assert -15 <= left < right <= 115 and -15 <= top < bottom <= 115


def test_without_the_extra_the_message_gives_the_command(project, monkeypatch):
    monkeypatch.setattr("judges.builtin.find_spec", lambda name: None)
    assert "pip install '.[local]'" in project.add_judge("builtin")["seats"][0]["problem"]


def test_no_command_imports_pytorch_before_a_crop_is_embedded(demo):
    script = (
        "import sys; from council_app import Project; p = Project('.'); p.add_judge('builtin');"
        "p.status(); p.estimate(); p.report('report.html'); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=demo, check=True)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub client with nothing stored, which notes what it is asked to download."""
    library = pytest.importorskip("huggingface_hub", reason="needs the local extra")
    monkeypatch.setattr(checkpoints, "missing_extra", lambda: None)
    hub = SimpleNamespace(files=["model.safetensors"], error=None, downloads=[])

    def download(model, *, allow_patterns, local_files_only=False, dry_run=False):
        if local_files_only or hub.error:
            raise hub.error or FileNotFoundError
        if dry_run:
            return [
                SimpleNamespace(filename=f, file_size=88e6, will_download=True) for f in hub.files
            ]
        hub.downloads.append(allow_patterns)
        return tmp_path

    monkeypatch.setattr(library, "snapshot_download", download)
    return hub


def test_the_size_is_said_and_no_code_or_pickle_is_fetched(hub, caplog):
    caplog.set_level("INFO", "council")
    checkpoints.locate("some/model")
    assert "88 MB" in caplog.text
    assert not {"*.py", "*.bin", "*"}.intersection(*hub.downloads)
    hub.files = ["config.json"]
    with pytest.raises(StopSeat, match=r"no weights in a \.safetensors"):
        checkpoints.locate("pickled/model")
    assert len(hub.downloads) == 1


def test_with_no_network_the_message_gives_the_command(hub):
    hub.error = ConnectionError("no route")
    with pytest.raises(StopSeat, match=r"\(no route\).*`hf download some/model --local-dir DIR`"):
        checkpoints.locate("some/model")


def test_new_weights_in_a_folder_get_new_embeddings(hub, tmp_path):
    for name in ("config.json", "preprocessor_config.json", "pytorch_model.bin"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(StopSeat, match="is no checkpoint"):
        checkpoints.locate(str(tmp_path))
    versions = set()
    for weights in ("old", "newer"):
        (tmp_path / "model.safetensors").write_text(weights)
        versions.add(checkpoints.locate(str(tmp_path)).version)
    assert len(versions) == 2
