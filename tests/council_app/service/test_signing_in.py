"""Whose name goes on the work: behind a proxy, beside another tab, and after a revocation."""

import ssl
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
import trustme
from playwright.sync_api import expect

from council_app.reviewing import invites
from gold.store import answers, reviews
from tests.browser import Tab
from tests.factories import HERE, case, fill


class Forward(BaseHTTPRequestHandler):
    """A bare proxy names the service as the host. A helpful one passes on the host and scheme."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        ours = {"X-Forwarded-Proto": "https"} if self.server.helpful else {"Host": self.server.to}
        service = HTTPConnection(self.server.to)
        service.request(self.command, self.path, body, dict(self.headers) | ours)
        with service.getresponse() as reply:
            self.send_response_only(reply.status)
            for header in reply.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.read())
        service.close()

    do_GET = do_POST = forward


@pytest.fixture(params=["helpful", "bare"])
def proxy(server, request):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as listening:
        listening.socket = tls.wrap_socket(
            listening.socket, server_side=True, do_handshake_on_connect=False
        )
        listening.to, listening.helpful = urlsplit(server.url).netloc, request.param == "helpful"
        listening.handle_error = lambda *_: None  # A browser drops connections that it distrusts.
        thread = threading.Thread(target=listening.serve_forever)
        thread.start()
        yield f"https://127.0.0.1:{listening.server_port}"
        listening.shutdown()
        thread.join()


def test_an_invitation_works_behind_a_proxy_with_tls(project, browser, proxy):
    fill(project, case([HERE], []))
    with browser.new_context(ignore_https_errors=True) as context:
        ben = Tab(browser, proxy, context)
        ben.page.goto(invites.invite(project, "Ben", url=proxy)["link"])
        ben.asks("street").page.reload()
        ben.asks("street").press("y")
        ben.shows("Nothing left", "#empty")
        (cookie,) = context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], ben.faults) == (True, True, [])
    assert list(answers.reviewers(project.store, "street").values()) == ["Ben"]


def test_an_invitation_in_another_tab_does_not_take_over_this_ones_work(project, server, visit):
    fill(project, case([HERE], []))
    ada = visit(path="/").asks("street")
    ada.page.route("**/holds/renew?*", lambda route: route.fulfill(json={}))  # The answer is first.
    ben = ada.another(invites.invite(project, "Ben")["link"])
    expect(ben.page.locator("#reviewer")).to_have_text("Ben")
    ben.page.close()
    ada.press("y")
    ada.shows("This page is Ada's, but the browser is now signed in as Ben", "#ask")
    ada.shows("Your last work is not saved: 1 answer", "#ask")
    assert answers.count(project.store) == 0
    ada.page.get_by_label("Link or token").fill(server.link)
    ada.press("Enter")
    ada.shows("Nothing left", "#empty")
    assert list(answers.reviewers(project.store, "street").values()) == ["Ada"]


def test_a_revoked_invitee_is_told_that_their_last_save_did_not_arrive(project, visit):
    fill(project, case([HERE]))
    ben = visit(None, token=invites.invite(project, "Ben")["token"])
    ben.shows("1 left", "#progress")
    ben.page.route("**/holds/renew?*", lambda route: route.fulfill(json={}))
    ben.press("1")
    ben.shows("Draft saved", "#draft")
    invites.revoke_invite(project, "Ben")
    ben.press("Enter")
    ben.shows("Your last work is not saved: street", "#ask")
    assert reviews.history(project.store, "street") == []


def test_an_invitees_page_saves_nothing_under_the_owners_cookie(project, server, visit):
    fill(project, case([HERE], []))
    link = invites.invite(project, "Ben")
    ben = visit(None, path="/", token=link["token"]).asks("street")
    ben.page.route("**/holds/renew?*", lambda route: route.fulfill(json={}))
    ben.another(server.link).shows("Your name", "#ask")
    ben.press("y")
    ben.shows("This page is Ben's, but the browser is now signed in as the owner", "#ask")
    assert answers.count(project.store) == 0
    ben.page.get_by_label("Link or token").fill(link["link"])
    ben.press("Enter")
    ben.shows("Nothing left", "#empty")
    assert list(answers.reviewers(project.store, "street").values()) == ["Ben"]
