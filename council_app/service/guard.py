"""The guard checks every request before its body is read. A new route is closed by default."""

import re
from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from council_app.service.refusals import refuse
from gold.store import Store, service

MEGABYTE = 1_000_000
BODY_LIMIT = 16 * MEGABYTE
UPLOAD_LIMIT = 1000 * MEGABYTE
UPLOAD_PATH = "/api/cases"
PUBLIC_PATHS = ("/", "/editor", "/audit", "/docs", "/openapi.json")
PUBLIC_FOLDERS = ("/static/", "/swagger/")
INVITEE_PATHS = re.compile(
    r"/api/(session|status|project|picture|crop|holds/(renew|leave)"
    r"|questions(/(progress|next|answer|undo))?|queue(/(search|progress|next))?"
    r"|review(/(drafts?|complete|correct|reopen|votes))?"
    r"|audits(/(\d+|next|image|draft|answer|answers|finish))?)"
)
"""An invited reviewer may call only these."""

ROLE_HEADER = "council-role"
"""A page says here whether it shows the owner or an invitee. Another tab may replace its cookie."""

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def cookie_name(request: HTTPConnection) -> str:
    """Name the cookie after the host and port, since browsers share cookies between ports."""
    return "council_" + "".join(filter(str.isalnum, request.headers.get("host", "")))


class Guard:
    def __init__(self, app: ASGIApp, token: str, store: Store) -> None:
        self.app, self.token, self.store = app, token.encode(), store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        """Return the refusal, or None after noting the `token` and its `invitee` in the state."""
        path, headers = request.scope["path"], request.headers
        if path in PUBLIC_PATHS or path.startswith(PUBLIC_FOLDERS):
            return None
        scheme, _, given = headers.get("authorization", "").partition(" ")
        request.state.by_cookie = scheme.lower() != "bearer"
        if request.state.by_cookie:
            given = request.cookies.get(cookie_name(request), "")
            if given and _from_another_site(request):
                return refuse(request, 403, "this request came from another site's page")
        token, invitee = given.strip(), None
        if not compare_digest(token.encode(), self.token):
            if (invitee := service.invitee_with(self.store, token)) is None:
                why = "open a link that still works, or send its token as a Bearer header"
                return refuse(request, 401, why)
            if not INVITEE_PATHS.fullmatch(path):
                return refuse(request, 403, "an invited reviewer can only review and audit")
        role = "owner" if invitee is None else "invitee"
        if headers.get(ROLE_HEADER, role) != role:
            return refuse(request, 401, f"this browser is signed in as {invitee or 'the owner'}")
        request.state.token, request.state.invitee = token, invitee
        if "transfer-encoding" in headers:
            return refuse(request, 411, "a body needs a Content-Length header")
        limit = UPLOAD_LIMIT if path == UPLOAD_PATH else BODY_LIMIT
        if int(headers.get("content-length", 0)) > limit:
            return refuse(request, 413, f"the body is over the limit of {limit // MEGABYTE:,} MB")
        return None


def _from_another_site(request: HTTPConnection) -> bool:
    """Say whether another site's page sent this. SameSite lets in other ports of the same host."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")  # Over plain HTTP, browsers send only this, except to loopback.
    return origin is not None and urlsplit(origin).netloc != headers.get("host")
