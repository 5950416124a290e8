import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from council import Box
from council.errors import ConflictError, CouncilError, NotFoundError
from council_app import reviewing
from council_app.reviewing import Edit, Filter
from council_app.settling import refresh
from council_app.settling.run_lock import only_paid_run
from gold import records
from gold.store import holds, pictures, reviews, verdicts
from tests.factories import AWAY, HALF, HERE, NEARLY, ballot, case, fill, vote

RATINGS = [{"plausibility": 4, "naturalness": 2}, {"plausibility": 3, "naturalness": 5}]
EXTRA = (200, 10, 260, 60)


def undecided(project, key="street", **fields):
    """Both raters drew HERE, the second also AWAY, and the judges split on it."""
    fill(project, case([HERE], [NEARLY, AWAY], key=key, ratings=RATINGS, **fields))
    return vote(project, key, *(ballot(p2=v) for v in ("keep", "reject_absent", "uncertain")))


def complete(project, key="street", reviewer="Ada", **fields):
    version = reviewing.task(project, key, reviewer)["version"]
    return reviewing.complete(project, key, Edit(version=version, **fields), reviewer)


def gold(project):
    return {r["key"]: r for r in map(records.decode, verdicts.gold_lines(project.store))}


def graffiti(*corners):
    return [Box("graffiti", xyxy) for xyxy in corners]


def keys(tasks):
    return [task["key"] for task in tasks]


@pytest.mark.parametrize(
    ("edit", "kind", "boxes", "ratings"),
    [
        ({"basis": "annotator", "rater": 2}, "accepted", [NEARLY, AWAY], [3, 5]),
        (
            {"basis": "annotator", "rater": 2, "boxes": graffiti(AWAY, NEARLY)},
            "accepted",
            [AWAY, NEARLY],
            [3, 5],
        ),
        ({"basis": "annotator", "rater": 2, "boxes": graffiti(AWAY)}, "edited", [AWAY], [3, 5]),
        (
            {"basis": "annotator", "rater": 1, "ratings": {"plausibility": 5, "naturalness": 2}},
            "edited",
            [HERE],
            [5, 2],
        ),
        ({"basis": "union"}, "authored", [(1, 1, 100, 100), AWAY], [4, 2]),
        ({"basis": "blank"}, "authored", [], [4, 2]),
        (
            {"basis": "blank", "boxes": graffiti((450, -5, 600, 50))},
            "authored",
            [(450, 0, 500, 50)],
            [4, 2],
        ),
    ],
)
def test_kind_follows_from_what_was_done(project, edit, kind, boxes, ratings):
    run_id = undecided(project)
    assert complete(project, **edit)["kind"] == kind
    record = gold(project)["street"]
    assert record["kind"] == kind
    assert [tuple(box["xyxy"]) for box in record["boxes"]] == boxes
    assert list(record["ratings"].values()) == ratings
    summary = record["edit_summary"]
    assert summary["resolution"]["method_id"] == "GT-005"
    assert (summary["basis"], summary["source_run_id"]) == (edit["basis"], run_id)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"basis": "annotator"}, "`rater` goes with"),
        ({"basis": "union", "rater": 1}, "`rater` goes with"),
        ({"basis": "annotator", "rater": 3}, "no rater 3"),
        ({"basis": "union", "undecided": ["p3"]}, "still undecided"),
        ({"basis": "blank", "boxes": [Box("grafiti", HERE)]}, "no label 'grafiti'"),
        ({"basis": "blank", "boxes": graffiti((600, 0, 700, 9))}, "no area inside"),
        ({"basis": "blank", "ratings": {"plausibility": 6}}, "from 1 to 5"),
        ({"basis": "blank", "ratings": {"beauty": 3}}, "no rating 'beauty'"),
    ],
)
def test_a_bad_edit_makes_no_gold_and_is_kept_as_a_draft(project, edit, cause):
    undecided(project)
    with pytest.raises(CouncilError, match=cause):
        complete(project, **edit)
    assert gold(project) == {}
    assert reviewing.task(project, "street", "Ada")["draft"] is not None


def test_unusable_leaves_the_queue_without_gold(project):
    undecided(project)
    assert complete(project, basis="blank", unusable=True)["method_id"] == "GT-006"
    assert gold(project) == {}
    progress = reviewing.progress(project)
    assert (progress["left"], progress["reviewed"]) == (0, 1)


def test_a_rater_who_reported_unusable_is_not_taken_for_a_clean_negative(project):
    one = case([HERE], []).model_dump()
    one["annotations"][1]["report"] = "unusable"
    fill(project, case(annotations=one["annotations"]))
    with pytest.raises(CouncilError, match="rater 2 called street unusable"):
        complete(project, basis="annotator", rater=2)


def test_a_draft_changes_nothing_and_is_its_reviewers_own(project):
    undecided(project)
    version = reviewing.task(project, "street", "Ada")["version"]
    edit = Edit(version=version, basis="blank", boxes=graffiti(EXTRA))
    reviewing.save_draft(project, "street", edit, "Ada")
    assert gold(project) == {}
    assert reviewing.task(project, "street", "Ada")["draft"] == edit
    reviewing.hand_out(project, "Ada")
    seen_by_ben = reviewing.task(project, "street", "Ben")
    assert (seen_by_ben["draft"], seen_by_ben["held_by"]) == (None, "Ada")
    reviewing.complete(project, "street", edit, "Ada")
    assert reviewing.task(project, "street", "Ada")["draft"] is None


def test_every_revision_is_kept_with_its_reviewer(project):
    undecided(project)
    saved = complete(project, basis="annotator", rater=1)
    reviewing.reopen(project, "street", saved["version"], "Ben")
    assert gold(project) == {}
    assert reviewing.images(project)["items"][0]["reasons"] == ["reopened"]
    assert reviewing.task(project, "street", "Cy")["standing"].rater == 1
    complete(project, reviewer="Cy", basis="union")
    history = reviews.history(project.store, "street")
    assert [(r.reviewer, r.review.state) for r in history] == [
        ("Ada", "completed"),
        ("Ben", "reopened"),
        ("Cy", "completed"),
    ]
    assert gold(project)["street"]["edit_summary"]["review_revision"] == 3


@pytest.mark.published_routes
def test_gold_from_the_rules_and_an_image_awaiting_ballots_can_be_overruled(project):
    fill(project, case([HERE], [NEARLY], key="agreed"), case([HERE], [AWAY], key="waiting"))
    assert keys(reviewing.images(project)["items"]) == ["waiting"]
    standing = reviewing.task(project, "agreed", "Ada")["standing"]
    assert (standing.basis, standing.rater) == ("annotator", 1)
    for key in ("agreed", "waiting"):
        complete(project, key, basis="annotator", rater=2)
    assert [record["kind"] for record in gold(project).values()] == ["accepted", "accepted"]


def other_reviewer(project):
    complete(project, reviewer="Ben", basis="annotator", rater=1)


def new_annotations(project):
    fill(project, case([NEARLY], [NEARLY, AWAY], [HALF]))


def new_pixels(project):
    Image.new("RGB", (500, 500), "white").save(pictures.path_of(project.store, "street"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (other_reviewer, "Ben completed it"),
        (new_annotations, "annotations or pixels changed"),
        (new_pixels, "annotations or pixels changed"),
    ],
)
@pytest.mark.parametrize("save", [reviewing.complete, reviewing.save_draft])
def test_a_stale_save_is_refused_and_the_edit_kept(project, change, cause, save):
    undecided(project)
    version = reviewing.task(project, "street", "Ada")["version"]
    change(project)
    with pytest.raises(ConflictError, match=cause):
        save(project, "street", Edit(version=version, basis="blank", boxes=graffiti(EXTRA)), "Ada")
    task = reviewing.task(project, "street", "Ada")
    assert task["stale_draft"]
    assert list(task["draft"].boxes) == graffiti(EXTRA)
    assert "Ada" not in [revision["reviewer"] for revision in task["revisions"]]
    assert bool(task["draft"].undecided) == (change is not other_reviewer)


@pytest.mark.parametrize("change", [new_annotations, new_pixels])
def test_new_evidence_takes_a_reviewed_image_out_of_gold(project, change):
    fill(project, case([HERE]))
    complete(project, basis="annotator", rater=1)
    change(project)
    refresh(project, pixels=True)
    assert gold(project) == {}
    assert list(reviewing.task(project, "street", "Ada")["reasons"]) == ["reopened"]


def test_a_task_has_no_name_and_no_vote(project):
    undecided(project)
    task = reviewing.task(project, "street", "Ada")
    text = json.dumps(task, default=repr)
    assert not [word for word in ("person1", "example.com", '"keep"', "reject") if word in text]
    assert task["has_votes"]
    offered = [(p["state"], p["flagged"]) for p in task["proposals"]]
    assert offered == [("open", True), ("in", False)]
    assert [rater["name"] for rater in task["raters"]] == ["rater-1", "rater-2"]


def test_the_record_says_whether_this_reviewer_saw_the_votes(project):
    for key in ("a", "b"):
        undecided(project, key)
    ballots = reviewing.votes(project, "a", "Ada")["label_decisions"]["graffiti"]["ballots"]
    assert ballots[0]["proposals"]["p2"]["vote"] == "keep"
    reviewing.votes(project, "b", "Ben")
    for key in ("a", "b"):
        complete(project, key, basis="union")
    assert [r["edit_summary"]["votes_seen"] for r in gold(project).values()] == [True, False]


def test_overruling_the_council_counts_as_seeing_its_votes(project):
    fill(project, case([HERE], [NEARLY, AWAY]))
    vote(project, "street", *[ballot(p2="keep")] * 3)
    complete(project, basis="annotator", rater=1)
    assert gold(project)["street"]["edit_summary"]["votes_seen"]


@pytest.mark.published_routes
def test_rivals_are_one_to_one_and_the_union_holds_an_object_once(project):
    fill(project, case([HERE], [NEARLY, (0, 0, 100, 60)], []))
    offered = reviewing.task(project, "street", "Ada")["proposals"]
    assert [(p["rivals"], p["in_union"]) for p in offered] == [
        (["p2"], True),
        (["p1"], False),
        ([], True),
    ]


@pytest.mark.parametrize(
    ("other", "rivals"),
    [
        (("litter", NEARLY), True),
        ((20, 20, 80, 80), True),
        (("litter", (20, 20, 80, 80)), False),
        ((40, 40, 60, 60), False),
        ((75, 0, 175, 100), False),
    ],
)
def test_which_boxes_are_alternatives(project, other, rivals):
    fill(project, case([HERE], [other]))
    assert bool(reviewing.task(project, "street", "Ada")["proposals"][0]["rivals"]) == rivals


def test_the_queue_filters_and_pages(project):
    undecided(project, "c", population="trap")
    fill(
        project,
        case([('a"graffiti', HERE)], key="a"),
        case([HERE], key="b"),
        case([HERE], [AWAY], key="waiting"),
    )

    def listed(**only):
        found = keys(reviewing.images(project, Filter(**only))["items"])
        assert reviewing.progress(project, Filter(**only))["left"] == len(found)
        return found

    assert listed() == ["a", "b", "c", "waiting"]
    assert listed(label="graffiti") == ["b", "c", "waiting"]
    assert listed(reason="too_few_annotations", label="graffiti") == ["b"]
    assert listed(reason="too_few") == []
    assert listed(population="trap") == ["c"]
    assert listed(reason="awaiting_ballots") == ["waiting"]
    first = reviewing.images(project, limit=2)
    assert (keys(first["items"]), first["next"]) == (["a", "b"], "b")
    last = reviewing.images(project, after="c", limit=1)
    assert (keys(last["items"]), last["next"]) == (["waiting"], None)


def test_time_left_is_the_pace_shared_among_those_at_work(project):
    fill(project, *(case([HERE], key=key) for key in "abcdef"))
    assert reviewing.progress(project)["seconds_left"] is None
    complete(project, "a", basis="union", seconds=10)
    complete(project, "b", basis="union", seconds=20)
    assert reviewing.progress(project)["seconds_left"] == 60
    for reviewer in ("Ada", "Ben"):
        reviewing.hand_out(project, reviewer)
    assert reviewing.progress(project)["seconds_left"] == 30


def test_images_are_held_until_let_go_or_left_too_long(project, monkeypatch):
    fill(project, *(case([HERE], key=key) for key in "abcd"))
    assert keys(reviewing.hand_out(project, "Ada", count=2)) == ["a", "b"]
    assert keys(reviewing.hand_out(project, "Ben")) == ["c"]
    assert keys(reviewing.hand_out(project, "Ada", after="b")) == ["d"]
    assert keys(reviewing.hand_out(project, "Ben", after="c", count=3)) == ["a"]
    assert reviewing.hand_out(project, "Cy") == []
    later = holds.time.time() + holds.PROGRAM_SECONDS + 1
    monkeypatch.setattr(holds.time, "time", lambda: later)
    assert keys(reviewing.hand_out(project, "Cy")) == ["a"]


def test_an_image_fetched_ahead_stays_held_when_an_earlier_one_comes_free(project):
    fill(project, *(case([HERE], key=key) for key in "abc"))
    reviewing.hand_out(project, "Ben", after="b", count=0)
    assert keys(reviewing.hand_out(project, "Ada", count=2)) == ["a", "c"]
    reviewing.hand_out(project, "Ben", count=0)
    assert keys(reviewing.hand_out(project, "Ada", after="a", keep=["c"])) == ["b"]
    assert reviewing.hand_out(project, "Ben") == []


def test_reviewers_at_once_share_out_the_queue_with_no_collision(project):
    fill(project, *(case([HERE], key=f"image-{n}") for n in range(40)), with_pictures=False)

    def work(reviewer):
        done = []
        while tasks := reviewing.hand_out(project, reviewer):
            edit = Edit(version=tasks[0]["version"], basis="annotator", rater=1)
            done.append(reviewing.complete(project, tasks[0]["key"], edit, reviewer)["key"])
        project.close()
        return done

    with ThreadPoolExecutor(5) as pool:
        done = [key for own in pool.map(work, "ABCDE") for key in own]
    assert len(done) == len(gold(project)) == 40


def test_while_a_run_goes_reviewers_leave_the_settling_to_it(project):
    fill(project, case([HERE], key="a"), case([HERE], key="b"))
    with only_paid_run(project):
        complete(project, "a", basis="union")
        assert verdicts.stale(project.store, 9) == ["a"]
        assert keys(reviewing.hand_out(project, "Ben", count=2)) == ["b"]
    assert reviewing.progress(project)["left"] == 1


def test_an_unknown_key_is_named(project):
    with pytest.raises(NotFoundError, match="'nowhere'"):
        reviewing.task(project, "nowhere", "Ada")
