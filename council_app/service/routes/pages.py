"""These routes serve the pages that a browser opens."""

from pathlib import Path

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse, HTMLResponse

from council_app import report
from council_app.service.guard import HEADERS
from council_app.service.refusals import TEMPLATES
from council_app.service.routes import Served, no_open_audit

STATIC = Path(__file__).parent.parent / "static"
INLINE_STYLES = {
    "Content-Security-Policy": HEADERS["Content-Security-Policy"]
    + "; style-src 'self' 'unsafe-inline'"
}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def questions_page() -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template("questions.html").render())


@router.get("/editor")
@router.get("/audit")
async def editor_page() -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template("editor.html").render())


@router.get("/docs")
async def docs() -> FileResponse:
    return FileResponse(STATIC / "docs.html", headers=INLINE_STYLES)


@router.get("/report", dependencies=[Depends(no_open_audit)])
def served_report(project: Served) -> HTMLResponse:
    return HTMLResponse(report.page(project, served=True), headers=INLINE_STYLES)
