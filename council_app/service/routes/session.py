"""These routes say who is calling, and set the page's cookie."""

from fastapi import APIRouter, Request, Response
from typing_extensions import TypedDict

from council_app.service.guard import cookie_name

router = APIRouter(prefix="/api/session", tags=["Signing in"])


class SignedIn(TypedDict):
    name: str | None
    """This is the invited reviewer's name. It is null for the owner."""
    owner: bool


@router.get("")
async def caller(request: Request) -> SignedIn:
    """Say whether the token is an invited reviewer's, or the owner's, which can do everything."""
    return SignedIn(name=request.state.invitee, owner=request.state.invitee is None)


@router.post("", status_code=204)
async def sign_in(request: Request, response: Response) -> None:
    """Trade the token for a cookie that no script can read."""
    # A proxy with TLS may not say so, but the browser does.
    over_tls = request.url.scheme == "https" or request.headers.get("origin", "").startswith(
        "https:"
    )
    response.set_cookie(
        cookie_name(request),
        request.state.token,
        httponly=True,
        samesite="strict",
        secure=over_tls,
    )
