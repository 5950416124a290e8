"""Stored runs against releases: `score`, `evaluate_images` and the report's section."""

import csv
import json
import re

import pytest

from council import Box
from council.errors import CouncilError
from council_app import report
from gold.predictions import runs
from gold.store import audits
from metrics.detection.figures import COCO_NAMES
from tests.factories import AWAY, HALF, HERE, ballot, case, fill, review, vote
from tests.scenes import pycocotools, random_coco, write


def add(project, model="m", label="graffiti", **boxes_by_key):
    path = project.folder / "found.jsonl"
    rows = [
        {"key": key, "boxes": [{"label": label, "xyxy": box, "score": 0.9} for box in boxes]}
        for key, boxes in boxes_by_key.items()
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return project.add_predictions(path, model=model)["run_id"]


@pytest.fixture
def scored(project):
    fill(
        project,
        case([HERE], [HERE], key="=good"),
        case([HERE], [HERE], key="loose"),
        case([HERE, AWAY], [HERE, AWAY], key="unseen"),
        case([], [], key="<negative>"),
        case([HERE], [HERE], key="taught", split="train"),
    )
    project.release()
    add(project, **{"=good": [HERE], "<negative>": [AWAY]}, loose=[HALF], taught=[HERE])
    return project


@pytest.mark.parametrize("seed", [1, 4, 12])
def test_a_stored_run_equals_pycocotools_on_the_export(project, tmp_path, seed):
    gold, results = random_coco(seed)
    project.import_paths(write(tmp_path / "gold.json", gold), as_gold=True)
    project.export(tmp_path / "export.json", format="coco", release=project.release()["gold_id"])
    exported = json.loads((tmp_path / "export.json").read_text())
    ids = {one["name"]: one["id"] for one in exported["categories"]}
    results = [row | {"category_id": ids[f"label{row['category_id']}"]} for row in results]
    project.add_predictions(write(tmp_path / "results.json", results), model="m")
    figures = project.score("m")
    ours = [-1 if figures[name] is None else figures[name] for name in COCO_NAMES]
    assert ours == pytest.approx(pycocotools(exported, results).stats, abs=1e-9)


def test_training_images_are_scored_only_when_asked_for(scored):
    figures = scored.score("m")
    assert (figures["images"], figures["recall"]) == (4, 0.5)
    assert any("split validation" in warning for warning in figures["warnings"])
    assert scored.score("m", split="all")["recall"] == 0.6
    with pytest.raises(CouncilError, match="Choose from train, validation, all"):
        scored.score("m", split="test")


def test_evaluate_images(scored):
    add(scored, "later", unseen=[HERE])
    rows = {row.pop("key"): row for row in scored.evaluate_images()}
    assert list(rows) == ["<negative>", "=good", "loose", "unseen"]
    assert rows["unseen"] == {
        "n_truth": 2,
        "n_predicted": 0,
        "matched": 0,
        "missed": 2,
        "spurious": 0,
        "mean_matched_iou": None,
    }
    assert rows["loose"]["mean_matched_iou"] == 0.5
    assert [row["key"] for row in scored.evaluate_images("m", "train")] == ["taught"]
    assert not any(row["n_predicted"] for row in scored.evaluate_images(score_threshold=0.95))


def test_rows_on_the_command_line(scored, cli):
    def score(*options):
        return cli("score", "m", "-C", scored.folder, *options)

    assert score("--per-image", "--json").json == scored.evaluate_images()
    assert score("--sort", "missed", "--json").json[0]["key"] == "unseen"
    by_iou = [row["key"] for row in score("--sort", "mean_matched_iou", "--json").json]
    assert by_iou == ["loose", "=good", "<negative>", "unseen"]
    rows = list(csv.DictReader(score("--per-image", "--csv").out.splitlines()))
    assert (rows[1]["key"], rows[3]["mean_matched_iou"]) == ("'=good", "")
    assert "score ≥ 0.5" in score("--per-image").err
    assert score("--per-image", "--slices").code == 2


def test_settings_reach_the_figures_and_bad_ones_name_their_line(scored, cli):
    scored.settings_path.write_text("[scoring]\niou = 0.75\n")
    assert scored.score("m")["matched"] == 1
    scored.settings_path.write_text('[scoring]\nhierarchy = { marks = ["grafiti"] }\n')
    assert "the hierarchy names 'grafiti'" in cli("score", "m", "-C", scored.folder).err
    for text in ("iuo = 0.75", "iou = 7"):
        scored.settings_path.write_text(f"[scoring]\n{text}\n")
        assert re.search(r"council.toml, line \d", cli("score", "m", "-C", scored.folder).err)


def test_two_runs_are_compared_without_the_images_that_either_learnt_from(scored):
    parent = runs.find(scored.predictions, "m")
    boxes = runs.load(scored.predictions, parent)
    runs.derive(scored.predictions, "nms", [parent], {}, boxes, learned_on=["unseen"])
    figures = scored.score("m", against="m+nms")
    assert figures["images"] == scored.score("m+nms")["images"] == 3
    assert figures["against"]["gains"]["recall"] == {"theirs": 1, "gain": 0, "interval": (0, 0)}


def test_runs_on_different_releases_are_not_compared(scored):
    review(scored, "loose", boxes=[Box("graffiti", HALF)])
    latest = scored.release()["gold_id"]
    add(scored, "new", loose=[HALF])
    with pytest.raises(CouncilError, match="different releases"):
        scored.score("new", against="m")
    assert (
        scored.score("new", against="m", release=latest)["against"]["gains"]["recall"]["gain"]
        == -0.25
    )
    assert scored.gate("new", champion="m")["gold_id"] == scored.score("new")["gold_id"]
    page = " ".join(detectors(scored).split())
    assert page.index("the latest release") < page.index("an earlier release")
    assert page.count('<table class="wide runs">') == 2 and "Behind the best" not in page


@pytest.mark.published_routes
def test_an_accepted_pair_is_scored_as_one_label_too_and_is_no_gold_error(project):
    project.settings_path.write_text('[semantic]\npairs = [["litter", "trash"]]\n')
    fill(project, case([("trash", HERE)], [("litter", HERE)], key="a"))
    project.release()
    add(project, label="litter", a=[HERE])
    figures = project.score("m", extras=["suspects"])
    assert (figures["ap"], figures["hierarchy"][1]["ap"], figures["suspects"]) == (0, 1, [])


def test_a_model_that_sat_on_the_council_is_said_to_have(project, cli):
    fill(project, *(case([HERE], [], key=key) for key in ("all", "needed", "seen")))
    fill(project, case([HERE], [HERE], key="agreed"))
    keep, drop = ballot(p1="keep"), ballot("absent", p1="reject_absent")
    vote(project, "all", keep, keep, keep)
    vote(project, "needed", keep, drop, keep)
    review(project, "seen", boxes=[Box("graffiti", HERE)], votes_seen=True)
    project.release()
    for model in ("Qwen/Qwen3.8-27B", "maverick", "detr"):
        add(project, model, all=[HERE], needed=[HERE], seen=[HERE])
    figures = project.score("Qwen/Qwen3.8-27B")
    sat = figures["dependence"]
    assert (figures["recall"], sat["judges"]) == (0.75, ["qwen/qwen3.8-27b"])
    assert (sat["untouched"]["images"], sat["untouched"]["recall"]) == (1, 0)
    assert (sat["without_its_ballot"]["images"], sat["without_its_ballot"]["recall"]) == (1, 1)
    assert project.score("maverick")["dependence"]["without_its_ballot"]["images"] == 2
    assert project.score("detr")["dependence"] is None
    assert "sat on the council" in cli("score", "maverick", "-C", project.folder).out
    gated = cli("gate", "maverick", "--champion", "detr", "-C", project.folder)
    assert "maverick sat on the council" in gated.err
    assert "sat on the council" in report.page(project)
    parent = runs.find(project.predictions, "maverick")
    boxes = runs.load(project.predictions, parent)
    runs.derive(project.predictions, "nms", [parent], {}, boxes, model="renamed")
    assert project.score("renamed")["dependence"]


def detectors(project, **options):
    return (
        report.page(project, **options).partition('id="detectors"')[2].partition('id="limits"')[0]
    )


def test_the_report_draws_errors_and_links_them_to_review(scored):
    add(scored, "<b>better</b>", **{"=good": [HERE]}, loose=[HERE], unseen=[HERE, AWAY])
    own, better = report.figures(scored)["scores"]
    assert [image["key"] for image in own["worst"]] == ["unseen", "<negative>"]
    assert {(s["key"], s["kind"]) for s in own["suspects"]} == {
        ("<negative>", "missed"),
        ("unseen", "spurious"),
    }
    assert own["against"]["run"] == better["run_id"] and "against" not in better
    assert sum(own["curves"][1]["precision"]) / 101 == pytest.approx(own["ap50"], abs=1e-4)
    page = detectors(scored, served=True)
    assert 'href="/?image=%3Cnegative%3E"' in page.partition("Possible gold errors")[2]
    assert "<negative>" not in page and "<b>better" not in page
    cells = re.findall(r'class="link" popovertarget="(run-\d+-\d+)"', page)
    assert len(cells) == 4
    assert all(
        "data:image/jpeg" in page.split(f'id="{c}"')[1].split("</article>")[0] for c in cells
    )
    assert "?image=" not in detectors(scored)


def test_the_report_shows_no_photograph_of_a_project_that_redacts(scored):
    scored.settings_path.write_text("redact = true\n")
    assert "unseen" in (page := detectors(scored)) and "<img" not in page


def test_the_report_shows_nothing_of_an_image_in_an_open_audit(scored, monkeypatch):
    monkeypatch.setattr(audits, "withheld", lambda store: {"unseen"})
    assert "unseen" not in detectors(scored)
    assert report.figures(scored)["scores"][0]["n_truth"] == 2


def test_a_damaged_run_does_not_take_the_report_with_it(scored):
    add(scored, "sound", loose=[HERE])
    (path,) = scored.predictions.glob("m-*/score.npy")
    path.chmod(0o644)
    path.write_bytes(b"")
    page = detectors(scored)
    assert "the run is damaged" in page and "sound" in page and str(scored.folder) not in page


def test_the_report_gives_the_audited_recall(scored):
    assert "audit recall RUN" in detectors(scored)
    scored.audit_recall("m")
    seen = {"=good": [HERE], "loose": [HERE], "unseen": [HERE, AWAY], "<negative>": []}
    for key, boxes in seen.items():
        answer = audits.AuditAnswer(boxes=tuple(Box("graffiti", box) for box in boxes))
        audits.submit(scored.store, key, answer, auditor="an auditor", seconds=5)
    page = " ".join(detectors(scored).split())
    assert "is 0.500 on the gold and about 0.500 by the audit" in page
    assert "audit recall RUN" not in page
