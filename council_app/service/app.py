"""This builds the application from its routes and its guard, with one shape for every error."""

import json
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from typing_extensions import TypedDict

from council.errors import ConflictError, CouncilError, NotFoundError
from council_app.service import guard
from council_app.service.jobs import Jobs
from council_app.service.refusals import refuse
from council_app.service.routes import (
    audits,
    engine,
    finishing,
    holds,
    pages,
    pictures,
    questions,
    reviews,
    runs,
    session,
    transfers,
    verdicts,
)
from council_app.settling import suggesting
from council_app.workspace import Workspace

DESCRIPTION = f"""Send the token that `council serve` or `council invite` printed, or
`COUNCIL_TOKEN`, as a Bearer header.
A body may hold {guard.BODY_LIMIT // guard.MEGABYTE} MB, and an upload of cases
{guard.UPLOAD_LIMIT // guard.MEGABYTE:,} MB. Every error is `{{"detail": "what is wrong"}}`."""


class ErrorBody(TypedDict):
    detail: str


ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorBody, "description": meaning}
    for status, meaning in {
        400: "The body cannot be read",
        401: "No token, or a wrong one",
        403: "An invited reviewer may not do this",
        404: "No such image, run or audit",
        409: "The project has moved on, or an open audit withholds this",
        413: "The body is too large",
        422: "Bad input",
    }.items()
}


def create_app(project: Workspace, token: str) -> FastAPI:
    app = FastAPI(
        title="council",
        version=version("vlm-council"),
        description=DESCRIPTION,
        responses=ERRORS,
        lifespan=_background_work,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.project, app.state.jobs = project, Jobs(project)
    reviewing = (questions, finishing, reviews, holds, audits, pictures)
    for module in (verdicts, transfers, runs, *reviewing, engine, session, pages):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=pages.STATIC))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.add_middleware(guard.Guard, token=token, store=project.store)
    for kind in (CouncilError, RequestValidationError, sqlite3.OperationalError, OSError):
        app.add_exception_handler(kind, _as_refusal)
    app.openapi = partial(_schema, app.openapi)  # type: ignore[method-assign]
    return app


def _schema(generate: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Add the token to the OpenAPI schema. FastAPI cannot, since the guard checks it first."""
    schema: dict[str, Any] = json.loads(json.dumps(generate()), object_hook=_plain_array)
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return schema | {"security": [{"token": []}]}


def _plain_array(node: dict[str, Any]) -> dict[str, Any]:
    """Describe a tuple of one type as a plain array, since tools trip over `prefixItems`."""
    if (types := node.get("prefixItems")) and types.count(types[0]) == len(types):
        node["items"] = node.pop("prefixItems")[0]
    return node


@asynccontextmanager
async def _background_work(app: FastAPI) -> AsyncIterator[None]:
    app.state.jobs.resume()
    with suggesting.in_background(app.state.project):
        yield
    app.state.jobs.pause()


async def _as_refusal(request: Request, error: Exception) -> Response:
    status, detail = 422, str(error)
    if isinstance(error, RequestValidationError):
        detail = "; ".join(
            f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3]
        )
    elif isinstance(error, NotFoundError | ConflictError):
        status = 404 if isinstance(error, NotFoundError) else 409
    elif not isinstance(error, CouncilError):
        status, detail = 503, f"the project cannot be read or written: {error}"
    return refuse(request, status, detail)
