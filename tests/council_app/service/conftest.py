import os
import threading

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import sync_playwright

from council_app.service import create_app
from council_app.service.server import Server
from tests.browser import Tab, find_browser, launch


@pytest.fixture
def api(project):
    """A client with the token, reviewing as Ada."""
    headers = {"Authorization": "Bearer secret"}
    with TestClient(create_app(project, "secret"), "http://127.0.0.1", headers=headers) as client:
        yield client


@pytest.fixture
def server(project):
    serving = Server(project)
    thread = threading.Thread(target=serving.run)
    thread.start()
    yield serving
    serving.stop()
    thread.join()


@pytest.fixture(scope="module")
def browser():
    if find_browser() is None:
        why = "no Chromium or Chrome on PATH, so the review page is NOT tested"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser, server):
    """`visit("Ada")` follows the start-up link in a browser profile of its own."""
    tabs = []

    def visit(name="Ada", path="/editor", token=server.token, **query):
        tabs.append(Tab(browser, server.url))
        # Chromium takes a moment to begin intercepting, so a test's first route could miss a request.
        tabs[-1].page.context.route("**/never", lambda route: route.abort())
        return tabs[-1].sign_in(name, path, token=token, **query)

    yield visit
    for tab in tabs:
        tab.page.context.close()
        assert tab.faults == []
