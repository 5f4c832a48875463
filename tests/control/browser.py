"""Chromium on the lab's device, where it can reach the controller and nothing else."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Locator, Page, expect, sync_playwright

from tests.control.site import Site
from tests.live.lab import Host
from tests.live.process import PATIENCE

AXE = Path(__file__).parents[2] / "controller/console/node_modules/axe-core/axe.min.js"

expect.set_options(timeout=PATIENCE * 1000)


@contextlib.contextmanager
def chromium(host: Host) -> Iterator[Browser]:
    program = shutil.which(os.environ.get("PASS_CHROMIUM", "chromium"))
    if not program:
        pytest.skip("chromium not found (`scripts/setup browser` installs it)")
    with contextlib.ExitStack() as cleanup:
        with host.entered():
            playwright = cleanup.enter_context(sync_playwright())
        yield cleanup.enter_context(playwright.chromium.launch(executable_path=program))


class Console:
    """One tab. `faults` has each exception, refusal by the page's policy, and foreign request."""

    def __init__(self, page: Page, origin: str) -> None:
        self.page, self.origin = page, origin
        self.faults: list[str] = []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._note_message)
        page.on("request", lambda request: self._note_request(request.url))

    def _note_message(self, message: ConsoleMessage) -> None:
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def _note_request(self, url: str) -> None:
        if not url.removeprefix("blob:").startswith(self.origin + "/"):
            self.faults.append(f"a request for {url}")

    def sign_in(self, token: str) -> None:
        self.page.goto(self.origin)
        self.fill(Token=token)
        self.press("Sign in")
        expect(self.page.get_by_role("heading", name="Overview")).to_be_visible()

    def open(self, route: str) -> None:
        self.page.goto(f"{self.origin}/console/#/{route}")

    def follow(self, *links: str) -> None:
        for name in links:
            self.page.get_by_role("link", name=name, exact=True).first.click()

    def press(self, *buttons: str) -> None:
        for name in buttons:
            self.page.get_by_role("button", name=name, exact=True).last.click()

    def fill(self, **fields: object) -> None:
        """By their labels, with _ for a space."""
        for name, value in fields.items():
            field = self.page.get_by_label(name.replace("_", " "), exact=True).last
            if field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(str(value))
            else:
                field.fill(str(value))

    def retype(self, editor: Locator, text: str) -> None:
        """Typed over coloured text, it would get a style from Chromium that the policy refuses."""
        editor.press("Control+a")
        editor.press("Delete")
        self.page.keyboard.insert_text(text)

    def region(self, name: str) -> Locator:
        return self.page.get_by_role("region", name=name, exact=True)

    def rows(self, table: str) -> Locator:
        return self.page.get_by_role("table", name=table, exact=True).locator("tbody tr")

    def expect_text(self, text: str) -> None:
        expect(self.page.get_by_text(text).first).to_be_visible()

    def await_live(self, revision: int) -> None:
        status = self.page.get_by_role("status", name="Rollout")
        expect(status).to_have_text(f"Revision {revision} is live")

    def barriers(self) -> list[str]:
        """What axe finds in the way of assistive technology, and whatever overflows sideways."""
        expect(self.page.locator(".loading")).to_have_count(0)
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text() + ";0")
        found = self.page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
        barriers = [
            f"{each['id']}: {node['html'][:200]}"
            for each in found["violations"]
            for node in each["nodes"]
        ]
        if self.page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            barriers.append("the page is wider than the window")
        return barriers


@contextlib.contextmanager
def tab(browser: Browser, site: Site) -> Iterator[Console]:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        console = Console(context.new_page(), f"http://127.0.0.1:{site.controllers[0].port}")
        yield console
        assert not console.faults, console.faults
