"""dsh's own web page, in a browser that can reach nothing but loopback."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from tests.waiting import PATIENCE

BROWSER = shutil.which("chromium")
FIXES = Path(__file__).with_name("web")
"""The wheels' web page does not start without these."""


def serve(rig, line):
    """Starts `dsh web` on the rig's home, and returns the process and its address."""
    rig.patches.clear()
    fix = {"insert": [{"id": "webfix", "name": (FIXES / f"dsh-{line}.mjs").as_uri()}]}
    if line == "0.2":
        rig.patch([{"id": "workspace-controller", "disabled": True}, fix])
    else:
        needs_fix = {"id": "modules", "inject": ["webfix"]}
        rig.patch([{"id": "session-title-llm", "disabled": True}, fix, needs_fix])
    dsh = rig.run_dsh("web", "--no-open", "--host", "127.0.0.1", "--port", "0")
    for printed in dsh.stdout:
        if address := re.search(r"http://127\.0\.0\.1:\d+\S*", printed):
            return dsh, address[0]
    raise AssertionError("dsh web printed no address")


def end(dsh):
    dsh.terminate()
    dsh.wait(PATIENCE)


class Page:
    def __init__(self, browser, address, project):
        self.tab = browser.new_page(viewport={"width": 1100, "height": 640}, locale="en-US")
        self.tab.set_default_timeout(PATIENCE * 1000)
        self.tab.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda r: r.abort())
        self.tab.goto(address)
        self.press("Continue")
        self.press("Choose workspace")
        self.press("Edit path")
        path = self.tab.get_by_role("textbox", name="Edit path")
        path.fill(str(project))
        path.press("Enter")
        self.press("Open")

    def press(self, name):
        self.tab.get_by_role("button", name=name, exact=True).first.click()

    def send(self, text):
        box = self.tab.locator("textarea:not([readonly]), [contenteditable=true]").last
        box.click()
        self.tab.keyboard.insert_text(text)
        self.press("Send message")

    def answer(self, option):
        self.tab.get_by_role("radio", name=option).click()
        self.press("Submit")

    def type_answer(self, text):
        self.tab.get_by_placeholder("Type your answer").fill(text)
        self.press("Submit")

    def archive(self):
        """The one session, by its row in the sidebar."""
        actions = self.tab.get_by_label("Session actions for")
        self.tab.get_by_role("treeitem").filter(has=actions).last.hover()
        actions.click()
        self.tab.get_by_role("menuitem", name="Archive session").click()
        self.sees("Session archived.")

    def sees(self, text):
        self.tab.get_by_text(text).first.wait_for()

    def count(self, text):
        return self.tab.get_by_text(text).count()

    def photograph(self, name):
        """Into the folder that DSH_GUARD_SHOTS names, if it is set."""
        if folder := os.environ.get("DSH_GUARD_SHOTS"):
            self.tab.screenshot(path=Path(folder, f"{name}.png"))
