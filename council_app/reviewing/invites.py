"""An invitation is a link that lets a person review and audit under their name, and no more."""

import secrets
from urllib.parse import urlsplit

from typing_extensions import TypedDict

from council.errors import CouncilError, NotFoundError
from council_app.workspace import Workspace
from gold.store import service

LONGEST_NAME = 100
DEFAULT_URL = "http://127.0.0.1:8000"
SERVED_AT = "served_at"
"""The store keeps the address of the latest `council serve` under this name."""


class Invite(TypedDict):
    name: str
    link: str
    token: str
    replaced: bool
    """The name had a link before, which no longer works."""


def invite(project: Workspace, name: str, *, url: str | None = None) -> Invite:
    """Make a link, which is shown only this once. `url` is where the reviewer reaches the service."""
    name, store = name.strip(), project.store
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise CouncilError(f"a reviewer's name has 1 to {LONGEST_NAME} printable characters")
    address = _origin(url or store.get(SERVED_AT) or DEFAULT_URL)
    token = secrets.token_urlsafe(24)
    with store.writing():
        earlier = service.delete_invite(store, name)
        service.add_invite(store, name := earlier or name, token)
    return Invite(name=name, link=f"{address}/?token={token}", token=token, replaced=bool(earlier))


def revoke_invite(project: Workspace, name: str) -> None:
    """Make a person's link stop working at once, in open pages too. Their work stays."""
    if service.delete_invite(project.store, name.strip()) is None:
        raise NotFoundError(f"{name!r} has no link; `council invite` lists those who have")


def invitees(project: Workspace) -> list[service.Invitee]:
    return service.invitees(project.store)


def _origin(url: str) -> str:
    advice = f"{url!r} is not an address such as https://council.example.com"
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise CouncilError(advice) from error
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/"):
        raise CouncilError(advice)
    # The query is left out, since it may hold the owner's token.
    return f"{parts.scheme}://{parts.netloc}"
