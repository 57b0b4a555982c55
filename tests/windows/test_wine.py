"""Runs the tests that bear on Windows in its own Python, under Wine."""

import os
import subprocess

from tests.editors.programs import program
from tests.support import ROOT

TESTS = ["tests/windows/test_windows.py", "tests/cli/test_files.py"]


def test_the_main_job_the_server_and_the_writing_of_files():
    python = program("windows-python", "tests/windows/install-test-tools")
    sources = ";".join(f"Z:{ROOT / folder}" for folder in (".", "grammar", "server"))
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYTEST"))}
    result = subprocess.run(
        [python, "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider", *TESTS],
        cwd=ROOT,
        env=environment | {"PYTHONPATH": sources},
        input="",
        capture_output=True,
        errors="replace",
        timeout=480,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "test_windows.py" not in result.stdout, "none of these may skip"
