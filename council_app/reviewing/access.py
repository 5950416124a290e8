"""An invited reviewer may open only some images, since opening all would download the gold."""

from council.methods import Method
from council_app.reviewing.edits import draft_of
from council_app.reviewing.versions import Version, change_since
from council_app.settling import Deriver, spot_checks
from council_app.workspace import Workspace
from gold.store import answers, cases, reviews


def may_open(project: Workspace, key: str, invitee: str) -> bool:
    """An invitee may open the images that wait for a person, and those that they have worked on."""
    store = project.store
    if Deriver(project)(key).verdict.method_id == Method.UNRESOLVED:
        return True
    people = [revision.reviewer for revision in reviews.history(store, key)]
    if invitee in (*people, *answers.reviewers(store, key).values()):
        return True
    if spot_checks.unanswered(project, key):
        return True
    # A draft can be saved for any key, but only the image's task gives its version.
    draft, now = draft_of(store, key, invitee), Version.of(store, cases.get(store, key))
    return draft is not None and Version.parse(draft.version).evidence == now.evidence


def may_change(project: Workspace, key: str, version: str, invitee: str) -> bool:
    """An invitee may change what they may open.

    A stale edit passes too. It can change no gold, and its refusal keeps it as their draft.
    """
    now = Version.of(project.store, cases.get(project.store, key))
    return bool(change_since(project.store, key, version, now)) or may_open(project, key, invitee)
