"""The real editors and the real browser. `editors/install-test-tools` installs them."""

import contextlib
import os
import shutil
import sysconfig

import pytest

# The editors must find the bnlang under test, whether or not its environment is activated.
PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])


def program(name, installer="editors/install-test-tools"):
    """The program's path. Without it a test skips, except in CI, where a skip would hide a broken installation."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}: see {installer}")
    return path


@contextlib.contextmanager
def chromium():
    """A headless browser that can reach nothing but this machine."""
    executable = program("chromium")
    from playwright.sync_api import sync_playwright

    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=flags) as browser:
        yield browser
