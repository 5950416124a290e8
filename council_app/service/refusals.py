"""An error goes out as JSON from the API, and as a page from what a person opens in a browser."""

from jinja2 import Environment, PackageLoader
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response

TEMPLATES = Environment(loader=PackageLoader("council_app.service"), autoescape=True)


def refuse(request: HTTPConnection, status: int, why: str) -> Response:
    why = why.encode(errors="replace").decode()
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": why}, status, headers)
    page = TEMPLATES.get_template("refusal.html").render(
        why=f"{why[:1].upper()}{why[1:]}.", sign_in=status == 401
    )
    return HTMLResponse(page, status, headers)
