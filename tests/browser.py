"""A reviewer's browser, for the tests and the benchmark of the review page."""

import io
import shutil
from urllib.parse import urlencode

import numpy as np
from PIL import Image
from playwright.sync_api import expect

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
# The question page ignores an answer that comes too soon. Tests move its clock on, and do not wait.
CLOCK = """const now = performance.now.bind(performance);
window.skipped = 0;
performance.now = () => (window.frozen ?? now()) + skipped;
window.freeze = () => (window.frozen = now());"""
expect.set_options(timeout=20_000)


def find_browser():
    return next(filter(None, map(shutil.which, NAMES)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_browser(), args=QUIET)


class Tab:
    """`faults` gathers script errors, breaches of the page's policy, and requests to elsewhere."""

    def __init__(self, browser, url, context=None):
        self.url, self.faults, self.requests, self.asked = url, [], [], ""
        context = context or browser.new_context(viewport={"width": 1280, "height": 720})
        self.page = context.new_page()
        self.page.add_init_script(CLOCK)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("console", self._note_breach)
        self.page.on("request", self._note_request)

    def _note_breach(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def _note_request(self, request):
        self.requests.append(request.url)
        if not request.url.startswith((self.url, "data:", f"blob:{self.url}")):
            self.faults.append(request.url)

    def sign_in(self, name, path="/", **query):
        """With no `name`, none is expected to be asked for."""
        self.page.goto(f"{self.url}{path}?{urlencode(query)}")
        if name:
            self.page.get_by_label("Your name").fill(name)
            self.press("Enter")
            self.page.wait_for_selector("#about, #prompt h1, #empty h1, .notice")
        return self

    def another(self, address):
        """A second tab of the same person's browser."""
        tab = Tab(None, self.url, self.page.context)
        tab.page.on("pageerror", lambda error: self.faults.append(error.stack))
        tab.page.goto(address)
        return tab

    def is_on(self, key):
        expect(self.page.locator("#about h1")).to_have_text(key)
        expect(self.page.locator("#about h1")).to_be_visible()

    def think(self):
        self.page.evaluate("skipped += 1000")
        return self

    def asks(self, key):
        self.shows(key, "#image")
        return self.think()

    def next_question(self):
        """Wait for a question on another image than the last, and note its key in `asked`."""
        expect(self.page.locator("#image")).not_to_have_text(self.asked)
        self.asked = self.page.locator("#image").text_content()
        return self.think()

    def has_tiles(self, count):
        expect(self.page.locator(".tile")).to_have_count(count)
        return self.think()

    def click(self, name, where="body", times=1):
        self.page.locator(where).get_by_role("button", name=name).click(click_count=times)

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def shows(self, text, where="#about h1"):
        expect(self.page.locator(where)).to_contain_text(text)

    def drag(self, start, end, button="left"):
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up(button=button)

    def screen(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        return np.asarray(Image.open(io.BytesIO(self.page.screenshot())).convert("RGB"), int)

    def find(self, colour):
        """The corners of what has this colour on the screen."""
        ys, xs = np.nonzero(np.abs(self.screen() - colour).sum(axis=2) < 30)
        return (int(xs.min()), int(ys.min())), (int(xs.max()) + 1, int(ys.max()) + 1)
