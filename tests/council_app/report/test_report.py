import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from council import Box
from council.quality import sentences
from council_app import Project, releasing, report
from council_app.audits import gold_audit
from gold.store import audits
from tests.factories import AWAY, HERE, NEARLY, ballot, case, fill, review, vote
from tests.released import KEEP, REJECT, every_route

OWN_SCRIPT = '<script type="module" src="/static/report.js"></script>'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), set(), [], ""
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids.update(value for name, value in attributes if name == "id")
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += f" {data}"


def test_the_flow_the_reasons_and_the_cost(project):
    found = report.figures(every_route(project))
    assert found["flow"] == {
        "imported": 1,
        "agreed": 5,
        "unusable": 1,
        "council": 1,
        "awaiting_ballots": 0,
        "reviewed": 1,
        "to_review": 1,
    }
    assert found["census"]["reasons"] == found["reviewed_reasons"] == {"undecided_proposal": 1}
    assert found["census"]["cost_usd"] == 0.09
    assert list(found["review_time"].values()) == [1, 1, 10, 10, None]


def test_the_judges_figures_count_ballots_on_reviewed_images_too(project):
    judges = report.figures(every_route(project))["judges"]
    assert (judges["images"], judges["settled"]) == (3, 1)

    def column(name):
        return [seat[name] for seat in judges["seats"]]

    assert column("abstentions") == [0, 0, 2]
    assert column("keep_rate") == [1, pytest.approx(1 / 3), 0]
    assert column("dissent_rate") == [0, 0, 1]
    assert (column("usd"), column("median_seconds")) == ([0.03] * 3, [4.0] * 3)
    assert [(p["boxes"], p["agreement"]) for p in judges["pairs"]] == [(3, 1 / 3), (1, 0), (1, 0)]
    assert [without["to_review"] for without in column("without")] == [1, 1, 0]


@pytest.mark.published_routes
def test_leaving_a_seat_out_tells_review_from_asking_again(project):
    votes = {
        "unanimous": [REJECT] * 3,
        "stopped early": [KEEP, KEEP],
        "one unsure": [ballot(p3="uncertain"), KEEP, KEEP],
    }
    fill(project, *(case([HERE], [NEARLY, AWAY], key=key) for key in votes))
    for key, answers in votes.items():
        vote(project, key, *answers)
    seats = report.figures(project)["judges"]["seats"]
    assert [list(seat["without"].values()) for seat in seats] == [[2, 0, 1], [1, 1, 1], [2, 1, 0]]
    assert (seats[0]["uncertain_rate"], seats[0]["dissents"], seats[0]["usd"]) == (1 / 3, 0, None)


def test_the_page_stands_alone_and_each_example_opens(project):
    gold_id = releasing.release(every_route(project))["gold_id"]
    html = report.page(project)
    page = Page(html)
    assert "script" not in page.tags
    assert all(link.startswith("data:") or link[1:] in page.ids for link in page.links)
    assert sum(link.startswith("data:image") for link in page.links) == 2 * 8
    for words in (gold_id, "7 of 10 images are gold", "cast by a script", "p3 graffiti"):
        assert words in page.text
    assert page.text.count("The gold has not been audited") == 1
    assert "example.com" not in html
    assert str(project.folder) not in html


def test_users_text_stays_text(project):
    text = '"><script>alert(1)</script>&{{ 7 }}'
    raters = [{"id": str(n), "annotator": f"{text}{n}", "boxes": []} for n in (1, 2)]
    fill(project, case([(text, HERE)], [NEARLY], key=text), case(annotations=raters))
    written = report.write(project, names=True)
    for html in (report.page(project, served=True), (project.folder / "report.html").read_text()):
        assert "script" not in Page(html.replace(OWN_SCRIPT, "")).tags
        assert text in Page(html).text
    assert f"{text}1" in [rater["name"] for rater in written["raters"]["raters"]]
    assert any(
        x.startswith("/?image=%22%3E") for x in Page(report.page(project, served=True)).links
    )


def test_an_open_audit_is_withheld_and_a_finished_one_is_shown(project):
    gold_audit.audit_gold(every_route(project), images=1, methods=["GT-004"])
    found = report.figures(project)
    assert "council" not in [example["key"] for example in found["examples"]]
    assert (found["withheld"], found["judges"]["settled"]) == (1, 0)
    audits.submit(project.store, "council", audits.AuditAnswer(boxes=()))
    text = Page(report.page(project)).text
    assert "found 0 objects missing and 2 of 2 boxes wrong" in text
    assert re.search(r"Audited: the gold of GT-004,.*Not audited: 2 images of GT-001", text)


def test_a_project_that_redacts_shows_no_photo(project):
    fill(project, case([HERE], [NEARLY]))
    project.settings_path.write_text("redact = true\n")
    assert "data:image" not in report.page(project)


@pytest.mark.parametrize(
    "images",
    [
        [],
        [case([HERE])],
        [case([], [])],
        [case([HERE], [AWAY])],
        [case([], [], population="control")],
    ],
)
def test_a_project_with_next_to_nothing_has_a_report(project, images):
    fill(project, *images, with_pictures=False)
    json.dumps(report.figures(project), allow_nan=False)
    assert not re.search(r"\b(None|nan)\b", Page(report.page(project)).text)


def test_it_opens_with_sentences_whose_counts_add_up(demo):
    with Project(demo) as project:
        found, text = project.report(), Page(report.page(project)).text
    gold, errors, left, weakest = found["summary"]
    total, images, *rest = map(int, re.findall(r"\d+", gold))
    stages = [sum(methods.values()) for methods in found["gold_by_stage"].values()]
    assert (sum(stages), total + sum(rest)) == (total, images)
    assert f"Settled by the raters {stages[0]} " in text
    assert errors == " ".join(sentences(found["census"]["quality"]))
    assert errors in text
    assert f"{found['census']['questions']} open questions" in left
    assert re.match(r"The weakest rater is rater-1,.*weakest label.*commonest confusion", weakest)
    assert f"as of {found['written_at'][:10]}" in text


def test_no_rater_or_label_is_left_out_for_having_little_work(project):
    images = [
        case(
            annotations=[
                {"id": "1", "annotator": "ada", "boxes": [Box(f"label{n}", HERE)]},
                {"id": "2", "annotator": "bob", "boxes": [Box(f"label{n}", HERE)]},
                {"id": "3", "annotator": f"w{n}", "boxes": [Box(f"label{n}", HERE)] * (n != 29)},
            ],
            key=str(n),
        )
        for n in range(30)
    ]
    fill(project, *images, with_pictures=False)
    text = Page(Path(project.report(names=True)["path"]).read_text()).text
    assert sorted(re.findall(r"\bw(\d+) rater-", text), key=int) == [str(n) for n in range(30)]
    assert re.search(r"Loose w29 .* for presence label29 ", text)


def test_a_label_that_is_always_there_shows_no_alpha(project):
    images = [case([HERE], [NEARLY] * (n > 0), key=str(n)) for n in range(20)]
    fill(project, *images, with_pictures=False)
    text = Page(report.page(project)).text
    assert "* This label is on nearly every image" in text
    assert "On which labels an image has" not in text


def test_an_audit_closed_early_claims_only_what_was_labelled(project):
    opened = gold_audit.audit_gold(every_route(project), images=1, methods=["GT-004", "GT-005"])
    audits.submit(project.store, "council", audits.AuditAnswer(boxes=()))
    gold_audit.close_audit(project, opened["id"])
    text = Page(report.page(project)).text
    assert re.search(r"Audited: the gold of GT-004, as.*Not audited: 1 image of GT-005", text)


def test_a_replaced_judge_keeps_a_row_and_no_host_is_named(project):
    def seat(*models):
        seats = [f'[[judges]]\nmodel = "{m}"\nbase_url = "http://127.0.0.1:9/v1"' for m in models]
        project.settings_path.write_text("\n".join(['agreement = "objects"', *seats]))

    seat("first", "second", "/home/ada/third.gguf")
    fill(project, case([HERE], []))
    vote(project, "street", *[ballot(p1="keep")] * 3, cost=0.25)
    seat("first", "second", "fourth")
    html, found = report.page(project), report.figures(project)
    assert re.search(
        r"third.gguf server-1 · no longer seated \$0.25 1 .* All \$0.75 3", Page(html).text
    )
    assert not re.search("127.0.0.1|/home/ada", html + json.dumps(found))
    assert "Withheld from this page" in html


def test_it_counts_how_often_people_overruled_the_council(project):
    keys = "answered", "confirmed", "reviewed"
    project.settings_path.write_text("trust_judges = true")
    fill(project, *(case([HERE], [], key=key) for key in keys))
    for key in keys:
        vote(project, key, *[ballot(p1="keep")] * 3)
    review(project, "reviewed", boxes=[])
    for question in list(project.questions()):
        project.answer(question, int(question["key"] == "confirmed"), "ada")
    found = report.figures(project)
    overruled = {"answers": 2, "by_answer": 1, "reviews": 1, "by_review": 1}
    assert (found["judges"]["settled"], found["judges"]["overruled"]) == (3, overruled)
    assert "A person has made or checked every decision." in found["summary"][1]


@pytest.mark.parametrize("theirs", ["<title>My notes</title>", "id,label"])
def test_it_writes_over_a_report_and_over_nothing_else(project, cli, tmp_path, theirs):
    command = "report", "-o", (path := tmp_path / "page.html"), "-C", project.folder
    assert (cli(*command).code, cli(*command).code) == (0, 0)
    path.write_text(theirs)
    assert (cli(*command).code, path.read_text()) == (2, theirs)


def test_the_largest_cell_gets_the_most_crops_and_lists_every_image(project):
    labels = [(f"label-{n}", (40 * n, 0, 40 * n + 30, 30)) for n in range(10)]
    keys = [f"image-{n}" for n in range(30)]
    fill(project, *(case([*labels, AWAY], [*labels, AWAY], key=key) for key in keys))
    project.release()
    boxes = [{"label": label, "xyxy": xyxy, "score": 0.9} for label, xyxy in labels]
    project.add_predictions([{"key": key, "boxes": boxes} for key in keys], model="m")
    (run,) = (written := report.write(project))["scores"]
    (missed,) = [cell for cell in run["confusion"] if cell["predicted"] is None]
    assert (len(missed["examples"]), missed["images"]) == (24, dict.fromkeys(keys, 1))
    assert "All of them are on these images" in Path(written["path"]).read_text()
