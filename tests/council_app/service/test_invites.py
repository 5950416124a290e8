import pytest

from council_app import reviewing
from council_app.reviewing import invites
from gold.store import reviews
from tests.factories import HERE, ballot, case, fill, vote

CLOSED = ("/api/runs", "/api/cases", "/api/gold", "/api/resolve", "/api/verdict", "/report")
CLOSED += ("/api/finish",)


@pytest.fixture
def as_ben(project, api):
    api.headers["Authorization"] = f"Bearer {invites.invite(project, 'Ben')['token']}"
    return api


def test_an_invitee_cannot_run_import_or_download(as_ben):
    paths = as_ben.get("/openapi.json").json()["paths"] | {"/report": ["get"]}
    for path, methods in paths.items():
        for method in methods:
            refused = as_ben.request(method, path.format(id=1)).status_code == 403
            assert refused == path.startswith(CLOSED), path


def test_a_new_route_is_closed_to_invitees(as_ben):
    assert as_ben.get("/api/review/everything").status_code == 403


def test_an_invitee_cannot_read_gold_image_by_image(project, as_ben):
    fill(project, case([HERE], [HERE], key="agreed"), case([HERE], key="alone"))
    query, guess = {"key": "agreed"}, {"version": "0-a-b-c", "basis": "blank"}
    assert as_ben.put("/api/review/draft", params=query, json=guess).status_code == 409
    assert as_ben.post("/api/review/reopen", params=query, json=guess).status_code == 409
    assert as_ben.get("/api/review", params=query).status_code == 403
    assert as_ben.post("/api/review/votes", params=query).status_code == 403
    found = as_ben.get("/api/queue/search", params={"text": "a"}).json()
    assert [row["key"] for row in found] == ["alone"]


def test_an_invitee_can_go_back_to_their_own_review_or_draft(project, as_ben):
    fill(project, case([HERE], key="his"), case([HERE], key="hers"))
    his, hers = (
        {"version": task["version"], "basis": "union"}
        for task in reversed(as_ben.post("/api/queue/next?count=2").json())
    )
    as_ben.post("/api/review/complete?key=his", json=his).raise_for_status()
    reviewing.complete(project, "hers", reviewing.Edit(**hers), "Ada")
    assert as_ben.get("/api/review?key=his").json()["settled"]
    assert as_ben.get("/api/review?key=hers").status_code == 403
    assert as_ben.put("/api/review/draft?key=hers", json=hers).status_code == 409
    assert as_ben.get("/api/review?key=hers").json()["changed"] == "Ada completed it"


def test_the_image_of_a_spot_check_looks_like_that_of_an_open_question(project, as_ben):
    project.settings_path.write_text('agreement = "objects"')
    for key, said in {"settled": "keep", "open": "uncertain"}.items():
        fill(project, case([HERE], [], key=key))
        vote(project, key, *[ballot(p1=said)] * 3)
    assert as_ben.get("/api/questions/progress").json()["left"] == 2
    settled, still_open = (
        as_ben.get("/api/review", params={"key": key}).json()
        | dict.fromkeys(["key", "picture", "version"])
        for key in ("settled", "open")
    )
    assert settled == still_open


def test_the_name_comes_from_the_link(project, as_ben):
    fill(project, case([HERE]))
    query = {"key": "street", "reviewer": "Ada"}
    edit = {"version": as_ben.get("/api/review", params=query).json()["version"], "basis": "union"}
    as_ben.post("/api/review/complete", params=query, json=edit).raise_for_status()
    assert reviews.history(project.store, "street")[0].reviewer == "Ben"


def test_the_cookie_has_the_links_rights_and_ends_with_it(project, as_ben):
    as_ben.post("/api/session")
    del as_ben.headers["Authorization"]
    assert as_ben.get("/api/session").json() == {"name": "Ben", "owner": False}
    assert as_ben.get("/api/gold").status_code == 403
    invites.revoke_invite(project, "ben")
    assert as_ben.get("/api/session").status_code == 401


def test_inviting_again_ends_the_earlier_link(project, as_ben):
    again = invites.invite(project, "BEN")
    assert (again["name"], again["replaced"]) == ("Ben", True)
    assert as_ben.get("/api/session").status_code == 401
    stored = b"".join(path.read_bytes() for path in project.folder.glob("council.db*"))
    assert again["token"].encode() not in stored


def test_the_command_invites_lists_and_revokes(project, server, cli):
    def invite(*arguments):
        return cli("invite", *arguments, "-C", project.folder)

    assert invite("Ben").out.startswith(f"{server.url}/?token=")
    link = invite("Cy", "--url", "https://gold.example/?token=owners", "--json").json["link"]
    assert link.startswith("https://gold.example/?token=")
    assert "owners" not in link
    assert invite("Ben", "--revoke").code == 0
    assert [one["name"] for one in invite("--json").json["invitees"]] == ["Cy"]
    for bad in (["Ben", "--revoke"], ["--revoke"], [" "], ["Di", "--url", "gold.example"]):
        assert invite(*bad).code == 2


def test_a_refused_report_is_a_page(api):
    response = api.get("/report", headers={"Authorization": ""})
    assert response.status_code == 401
    assert "sign-in.js" in response.text


def test_an_invitee_cannot_change_gold_that_they_cannot_open(project, as_ben):
    fill(project, case([HERE], [HERE]))
    version, query = reviewing.task(project, "street", "Ada")["version"], {"key": "street"}
    edit = {"version": version, "basis": "blank"}
    for method, route in [("PUT", "draft"), ("POST", "complete"), ("POST", "reopen")]:
        reply = as_ben.request(method, f"/api/review/{route}", params=query, json=edit)
        assert reply.status_code == 403
    assert reviews.history(project.store, "street") == []
