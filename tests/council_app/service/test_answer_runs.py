"""A run of answers over HTTP, on an image that has many questions."""

from council_app.reviewing import answer_streak
from gold.store import verdicts
from tests.factories import case, fill


def test_progress_is_right_although_the_image_is_not_settled_each_time(project, api, monkeypatch):
    monkeypatch.setattr(answer_streak, "MANY_OPEN", 3)
    fill(project, case([(n * 50, 0, n * 50 + 40, 40) for n in range(8)], []))
    left, waiting, gold = [], [], []
    for question in list(project.questions()):
        reply = {name: question[name] for name in ("key", "id", "version")} | {"option": 1}
        sent = api.post("/api/questions/answer?reviewer=Ada", json={"answers": [reply]}).json()
        left.append(sent["progress"]["left"])
        waiting.append(verdicts.count_stale(project.store) > 0)
        gold += sent["gold"]
    assert left == [7, 6, 5, 4, 3, 2, 1, 0]
    assert waiting == [True] * 4 + [False] * 4
    assert gold == ["street"]
