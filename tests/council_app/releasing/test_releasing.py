import shutil
from pathlib import Path

from council import Box
from tests.factories import AWAY, review
from tests.released import every_route


def test_release_verify_and_diff(project, cli):
    here = "-C", every_route(project).folder
    first = cli("release", "--json", *here).json["gold_id"]
    assert "was there already" in cli("release", *here).out
    review(project, "split", boxes=[Box("graffiti", AWAY)])
    second = cli("release", "--json", *here).json["gold_id"]
    assert [r["gold_id"] for r in cli("release", "--list", "--json", *here).json] == [first, second]
    assert cli("verify", "--json", *here).json["gold_id"] == second
    assert first in cli("verify", first[:6], *here).out
    shown = cli("diff", first, *here)
    assert (shown.code, "split" in shown.out) == (0, True)
    assert "0 changed, 0 removed, 1 added, 0 only nudged, 7 unchanged" in shown.out


def test_whoever_is_sent_a_release_needs_no_project(project, cli, tmp_path, monkeypatch):
    sealed = cli("release", "--json", "-C", every_route(project).folder).json
    copy = shutil.copytree(sealed["path"], tmp_path / "sent")
    monkeypatch.chdir(copy)
    before = sorted(Path().iterdir())
    assert [cli("verify", *name).code for name in ([], ["."], [copy])] == [0, 0, 0]
    assert cli("diff", ".", sealed["path"], "--json").json["unchanged"] == 7
    assert sorted(Path().iterdir()) == before
    gold = copy / "gold.jsonl"
    gold.write_text(gold.read_text().replace("litter", "trash"))
    failed = cli("verify")
    assert (failed.code, failed.out.split(":")[0]) == (1, "alias (gold.jsonl)")
    assert cli("verify", "--json").json["ok"] is False
    assert cli("diff", ".", sealed["path"]).code == 2
    missing = cli("verify", tmp_path)
    assert (missing.code, "is not a release" in missing.err) == (2, True)


def test_report_writes_the_page_and_prints_its_figures(project, cli, tmp_path):
    here = "-C", every_route(project).folder
    figures = cli("report", "--json", "-o", tmp_path / "out" / "r.html", *here).json
    assert figures["census"] == cli("status", "--json", *here).json
    assert Path(figures["path"]).read_text().startswith("<!doctype html>")
    assert cli("report", "-o", project.settings_path, *here).code == 2
    assert "pairs" in project.settings_path.read_text()
