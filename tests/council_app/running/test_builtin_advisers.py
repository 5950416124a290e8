"""The built-in advisers on the sample: their real ballots replayed, and DINOv2 run for real."""

import json
import os
import sys
from pathlib import Path

import pytest

from council.geometry import iou
from council_app.demo import SAMPLE
from council_app.settling import Deriver
from judges import cassettes
from judges.builtin import BUILTIN, missing_extra

CASSETTE = Path(__file__).parents[3] / "cassettes" / "sample-builtin.jsonl"
CASTS = [cast for cast, _ in cassettes.read(CASSETTE)]
TRUTH = {
    line["key"]: line["boxes"]
    for line in map(json.loads, (SAMPLE / "truth.jsonl").read_text().splitlines())
}
DINO = BUILTIN["builtin-examples"].model


@pytest.fixture
def sample(project):
    settings = (SAMPLE / "council.toml").read_text().partition("[[judges]]")[0]
    project.settings_path.write_text(settings)
    project.import_paths(SAMPLE / "annotations.jsonl")
    project.add_judge("builtin")
    return project


def scores(project, seat):
    """A seat's scores of the boxes in doubt: those on a true object, and those on nothing."""
    derive, by_truth = Deriver(project), {True: [], False: []}
    for key in {cast.key for cast in CASTS}:
        for question in derive(key).verdict.questions:
            if question.kind == "object" and question.scores:
                is_true = any(iou(question.candidates[0].xyxy, b["xyxy"]) > 0.5 for b in TRUTH[key])
                by_truth[is_true].append(question.scores[seat][0])
    return by_truth[True], by_truth[False]


def share_in_order(true, false):
    return sum(a > b for a in true for b in false) / (len(true) * len(false))


def test_every_ballot_names_the_model_that_cast_it():
    assert {cast.cast_by for cast in CASTS} == {builtin.model for builtin in BUILTIN.values()}
    assert all((cast.examples is not None) == (cast.cast_by == DINO) for cast in CASTS)


def test_replayed_advice_decides_nothing_and_is_sealed_with_the_answers(sample, cli):
    before = sample.status()["gold"]
    result = sample.run(replay=CASSETTE)
    assert (result["replayed"], result["incompatible"]) == (len(CASTS), {})
    assert result["status"]["gold"] == before and "advice_only" in result["status"]["reasons"]
    assert share_in_order(*scores(sample, 0)) > 0.8
    for question in sample.questions():
        sample.answer(question, 1, "ada")
    folder = sample.releases / sample.release()["gold_id"]
    assert cli("verify", folder).code == 0
    assert '"score":' in (folder / "gold.jsonl").read_text()
    card = (folder / "README.md").read_text()
    assert "decides nothing" in card and "sight check" not in card and "voting seats" not in card
    sample.report(page := sample.folder / "report.html")
    assert "they settled nothing" in page.read_text() and "seat left out" not in page.read_text()
    assert "advises" in cli("explain", CASTS[0].key, "-C", sample.folder).out


def _why_dinov2_cannot_run():
    if problem := missing_extra():
        return problem
    from huggingface_hub import try_to_load_from_cache

    stored = isinstance(try_to_load_from_cache(DINO, "model.safetensors"), str)
    return None if stored else f"it needs the model: hf download {DINO}"


def test_dinov2_learns_the_sample_and_embeds_no_crop_twice(sample, monkeypatch):
    if (problem := _why_dinov2_cannot_run()) and not os.environ.get("CI"):
        pytest.skip(problem)
    sample.remove_judge("builtin-names")
    assert sample.run()["finished"]
    assert share_in_order(*scores(sample, 0)) > 0.8
    first = scores(sample, 0)
    monkeypatch.setitem(sys.modules, "judges.builtin.encoders", None)  # No model can be loaded.
    again = sample.run(reask=True)
    assert again["finished"] and again["calls"] and scores(sample, 0) == first
