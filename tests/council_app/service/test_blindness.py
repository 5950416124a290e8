"""Two projects differ only in what is known of one image. No route may tell them apart."""

import json
import re

import pytest
from fastapi.testclient import TestClient

from council_app import Project, reviewing
from council_app.audits import gold_audit
from council_app.service import create_app
from council_app.service.routes import pages
from gold.store import audits, cases
from tests.factories import AWAY, HERE, NEARLY, ballot, case, fill, review, vote

KEY = "secret"
GUESS = case([HERE], [NEARLY, AWAY], key=KEY)
OTHER = case([AWAY, ("litter", HERE)], [AWAY, ("litter", HERE), (150, 150, 250, 250)], key=KEY)
EDIT = {"version": "0", "basis": "blank", "boxes": []}
BODIES = {
    ("put", "/api/review/draft"): {"json": EDIT},
    ("post", "/api/review/complete"): {"json": EDIT},
    ("post", "/api/review/correct"): {"json": EDIT},
    ("post", "/api/review/reopen"): {"json": {"version": "0"}},
    ("put", "/api/audits/draft"): {"json": EDIT},
    ("post", "/api/audits/answer"): {"json": EDIT},
    ("post", "/api/questions/answer"): {
        "json": {"answers": [{"key": KEY, "id": "0", "version": "0", "option": 0}]}
    },
    ("post", "/api/cases"): {"files": {"cases": cases.encode(GUESS)}},
    ("post", "/api/resolve"): {"json": {"case": {"key": KEY, "annotations": []}}},
    ("post", "/api/runs"): {"json": {"budget": 0, "offline": True}},
}
CORNERS = {"x1": 0, "y1": 0, "x2": 50, "y2": 50}
UNLISTED = [("get", "/"), ("get", "/audit"), ("get", "/docs"), ("get", "/report")]
UNLISTED += [("get", "/editor")]


def build(folder, secret, *, reopened, agreement):
    """The council keeps the secret image's contested box. The auditor has an old draft of it."""
    project = Project.init(folder / "project")
    project.settings_path.write_text(f'agreement = "{agreement}"')
    fill(project, secret, case([HERE, ("litter", AWAY)], key="open"))
    contested = {"images": ("p3", "p5"), "objects": ("p2", "p2")}[agreement][secret is OTHER]
    votes = ["keep", "keep", "keep" if secret is GUESS else "uncertain"]
    vote(project, KEY, *(ballot(**{contested: v}) for v in votes))
    version = reviewing.task(project, KEY, "Ada")["version"]
    draft = reviewing.Edit(version=version, basis="union", boxes=secret.raters[1].boxes)
    reviewing.save_draft(project, KEY, draft, "Ada")
    gold_audit.audit_gold(project, images=1)
    if reopened:  # so that it would be in the queue
        review(project, KEY, state="reopened")
    return project


def walk(project):
    """What every route answers, about the secret image and under a filter that would find it."""
    app = create_app(project, "token")
    app.state.jobs._spawn = lambda job: None
    api = TestClient(app, headers={"Authorization": "Bearer token"})
    listed = [
        (method, path) for path, methods in app.openapi()["paths"].items() for method in methods
    ]
    answers = {}
    for method, path in sorted(listed + UNLISTED):
        for only in ({}, {"label": "litter"}, {"after": KEY}):
            query = {"key": KEY, "reviewer": "Ada", "count": 5} | CORNERS | only
            body = BODIES.get((method, path), {})
            response = api.request(method, path.format(id=1), params=query, **body)
            assert response.status_code != 422 or only, (path, response.text)
            timeless = re.sub(rb"\d{4}-\d\d-\d\dT[\d:.+]+", b"", response.content)
            answers[method, path, *only] = response.status_code, timeless
    return answers


def telling(tmp_path, *, reopened, closed, agreement="images"):
    walks = []
    for name, secret in [("one", GUESS), ("two", OTHER)]:
        with build(tmp_path / name, secret, reopened=reopened, agreement=agreement) as project:
            if closed:
                audits.close(project.store, 1)
            walks.append(walk(project))
    return {route[1] for route in walks[0] if walks[0][route] != walks[1][route]}, walks[0]


@pytest.mark.parametrize("agreement", ["images", "objects"])
@pytest.mark.parametrize("reopened", [False, True])
def test_no_route_tells_the_two_apart(tmp_path, reopened, agreement):
    routes, answers = telling(tmp_path, reopened=reopened, closed=False, agreement=agreement)
    assert routes == set()
    (task,) = json.loads(answers["post", "/api/audits/next"][1])
    assert (task["key"], task["width"], task["draft"]) == (KEY, 500, None)
    assert answers["get", "/api/picture"][0] == 200
    assert KEY.encode() not in answers["get", "/api/verdicts"][1]


def test_the_same_walk_tells_them_apart_once_the_audit_is_closed(tmp_path):
    routes, _ = telling(tmp_path, reopened=False, closed=True)
    assert routes >= {
        "/report",
        "/api/cases",
        "/api/gold",
        "/api/review",
        "/api/review/votes",
        "/api/verdict",
        "/api/verdicts",
    }


def test_the_walk_leaves_out_no_route(project):
    unlisted = {(m.lower(), route.path) for route in pages.router.routes for m in route.methods}
    assert unlisted == set(UNLISTED)


def test_two_auditors_get_different_images_and_one_may_correct_their_own(project, api):
    fill(project, *(case([HERE], [HERE], key=key) for key in "abc"))
    gold_audit.audit_gold(project, images=3)
    (ada,), (ben,) = (
        api.post(f"/api/audits/next?reviewer={name}").json() for name in ("Ada", "Ben")
    )
    assert ada["key"] != ben["key"]

    def answer(name, **fields):
        body = {"version": ada["version"], "basis": "blank"} | fields
        return api.post(f"/api/audits/answer?key={ada['key']}&reviewer={name}", json=body)

    assert answer("Ada").status_code == 422  # No boxes given is not "saw nothing".
    assert answer("Ada", boxes=[]).json()[0]["labelled"] == 1
    assert answer("Ada", boxes=[{"label": "graffiti", "xyxy": HERE}]).json()[0]["labelled"] == 1
    assert api.get(f"/api/audits/image?key={ada['key']}&reviewer=Ben").json()["draft"] is None
    assert answer("Ben", boxes=[]).status_code == 409
    assert api.get("/api/audits/1").json()["state"] == "open"
