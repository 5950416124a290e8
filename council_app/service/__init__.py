"""One FastAPI application serves the HTTP API and the review pages of one project."""

from council_app.service.app import create_app

__all__ = ["create_app"]
