"""Drives VS Code, served by code-server, as a user would."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import urllib.parse

from tests.editors.programs import PATH, program
from tests.support import ROOT

PATIENCE = 120_000  # milliseconds; a slow machine must not fail a test
# VS Code sets up some of its parts when it is idle. Until then, a request to show a log does nothing.
RESTORED = "code/didCreateWorkbenchContributions/3"
SETTINGS = {
    "remote.autoForwardPorts": False,  # its notices would move the ones that a test clicks
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


def _code_server(home, extensions, *arguments):
    command = [program("code-server"), "--user-data-dir", home / "user", "--extensions-dir", extensions, *arguments]
    environment = {**os.environ, "HOME": str(home), "SHELL": "/bin/sh", "EXTENSIONS_GALLERY": "{}"}
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True)


def install(home):
    """Package the extension and install it. Gives the folder of extensions."""
    program("code-server")
    folder = ROOT / "editors" / "vscode"
    subprocess.run([program("npm"), "run", "package"], cwd=folder, check=True)
    with _code_server(home, home / "extensions", "--install-extension", folder / "bayesnet.vsix") as process:
        assert "successfully installed" in process.stdout.read()
    return home / "extensions"


@contextlib.contextmanager
def opened(browser, extensions, home, file, *, trusted=True, path=PATH, settings=None):
    """A new VS Code with the file open in its folder."""
    user = home / "user" / "User"
    user.mkdir(parents=True)
    (user / "settings.json").write_text(json.dumps(SETTINGS | (settings or {})))
    (home / ".profile").write_text(f"export PATH={shlex.quote(path)}\n")  # extensions get a login shell's PATH
    flags = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check"]
    if trusted:
        flags.append("--disable-workspace-trust")
    with _code_server(home, extensions, *flags) as process:
        try:
            url = next(found[1] for line in process.stdout if (found := re.search(r"listening on (http\S+)", line)))
            payload = json.dumps([["openFile", f"vscode-remote://{urllib.parse.urlsplit(url).netloc}{file}"]])
            with browser.new_context(viewport={"width": 1280, "height": 760}) as context:
                context.set_default_timeout(PATIENCE)
                page = context.new_page()
                page.goto(f"{url}?{urllib.parse.urlencode({'folder': file.parent, 'payload': payload})}")
                page.locator(".view-line").first.wait_for()
                page.locator('[id="status.editor.mode"]', has_text="Bayesian Network").wait_for()
                page.wait_for_function("mark => performance.getEntriesByName(mark).length", arg=RESTORED)
                yield Workbench(page)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


class Workbench:
    def __init__(self, page):
        self.page = page
        self.problems = page.locator('[id="status.problems"]')
        self.position = page.locator('[id="status.editor.selection"]')
        self.graph = page.frame_locator("iframe.webview").frame_locator("#active-frame")

    def _pick(self, typed, choice):
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(typed)
        self.page.locator(".quick-input-list .monaco-list-row", has_text=choice).first.click()

    def run(self, command):
        self._pick(f">{command}", command)

    def open(self, name):
        self._pick(name, name)
        self.page.locator(f'.monaco-editor.focused[data-uri$="{name}"] .view-line').first.wait_for()

    def go_to(self, line, column):
        self._pick(f":{line}:{column}", f"line {line}")

    def type_lines(self, text):
        """Key by key, with a pause before each Enter in which suggestions appear."""
        for line in text.splitlines():
            self.page.keyboard.type(line.strip(), delay=20)
            self.page.wait_for_timeout(400)
            self.page.keyboard.press("Enter")
            self.page.wait_for_timeout(100)

    def reload(self):
        # A window that is told which file to open restores no others.
        self.page.evaluate("history.replaceState(null, '', location.href.split('&payload')[0])")
        with self.page.expect_event("load"):
            self.run("Developer: Reload Window")

    def saved(self, file):
        self.page.locator(".tab.dirty").wait_for()
        self.page.keyboard.press("Control+s")
        self.page.locator(".tab.dirty").wait_for(state="detached")
        return file.read_text()

    def quick_fix(self, title):
        self.page.keyboard.press("Control+.")
        choices = self.page.locator(".action-widget .monaco-list-row")
        wanted = choices.filter(has_text=title).first
        wanted.wait_for()
        # A transparent layer shields the menu from the mouse, so the keyboard chooses.
        for _ in range(choices.count()):
            if "focused" in wanted.get_attribute("class"):
                break
            self.page.keyboard.press("ArrowDown")
        self.page.keyboard.press("Enter")
