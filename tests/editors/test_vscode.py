"""The packaged extension in real VS Code."""

import json
import os
import re
import shlex
import shutil

import pytest

from bnlang.edits.writer import write_network
from tests.editors import workbench
from tests.editors.programs import PATH, chromium
from tests.support import random_network

WITHOUT_BNLANG = os.pathsep.join(folder for folder in PATH.split(os.pathsep) if not shutil.which("bnlang", path=folder))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    with chromium() as browser:
        yield browser, workbench.install(tmp_path_factory.mktemp("installation"))


@pytest.fixture
def vscode(installed, tmp_path):
    return lambda file, **options: workbench.opened(*installed, tmp_path / "home", file, **options)


def expect(locator):
    from playwright import sync_api

    sync_api.expect.set_options(timeout=workbench.PATIENCE)
    return sync_api.expect(locator)


def expect_warnings(editor, count):
    expect(editor.problems).to_have_attribute("aria-label", re.compile(rf"^Warnings: {count}\b"))


def line_of(file, text):
    return 1 + next(number for number, line in enumerate(file.read_text().splitlines()) if text in line)


def test_a_quick_fix_clears_its_warning_and_the_graph_follows(vscode, plant):
    with vscode(plant) as editor:
        expect_warnings(editor, 2)
        editor.run("bnlang: Show Graph")
        suggested, disputed = (editor.graph.locator(f"[data-status={status}]") for status in ("suggested", "disputed"))
        expect(suggested).to_have_attribute("aria-label", re.compile("^Filter → MotorCurrent\n"))
        expect(suggested.locator("path").first).not_to_have_css("stroke-dasharray", "none")
        expect(disputed.locator("text")).to_have_text("Breaker")

        disputed.click()
        expect(editor.position).to_contain_text(f"Ln {line_of(plant, 'node Breaker')},")
        suggested.click()
        expect(editor.position).to_contain_text(f"Ln {line_of(plant, 'parents Load, Mains')},")
        expect(editor.page.locator(".squiggly-warning").first).to_be_visible()
        editor.quick_fix("Add the link")
        expect_warnings(editor, 1)
        expect(editor.graph.locator("[data-status=plain][aria-label='Filter → MotorCurrent']")).to_have_count(1)
        expect(suggested).to_have_count(0)

        label = disputed.locator("text")
        light = label.evaluate("text => getComputedStyle(text).fill")
        editor.run("Preferences: Toggle between Light/Dark Themes")
        expect(label).not_to_have_css("fill", light)


def test_a_large_graph_can_be_searched_and_keeps_names_as_text(vscode, tmp_path):
    file = tmp_path / "large" / "large.bn"
    file.parent.mkdir()
    file.write_text(write_network(random_network(seed=0, size=199)))
    name, line = r"<img src=x> &lt; \N", line_of(file, "node N150")
    with vscode(file) as editor:
        editor.run("bnlang: Show Graph")
        expect(editor.graph.locator(".node")).to_have_count(199)
        editor.go_to(1, 1)
        editor.page.keyboard.insert_text(f'node "{name}" {{\nstates a, b\ntable {{ 0.5, 0.5 }}\n}}\n')
        expect(editor.graph.locator(".node")).to_have_count(200)
        expect(editor.graph.locator(".node text").first).to_have_text(name)

        editor.graph.get_by_label("Find a node").fill("n150")
        found = editor.graph.locator(".node", has=editor.graph.locator("text", has_text="N150"))
        expect(found).to_be_in_viewport(ratio=1)
        assert found.bounding_box()["height"] > 25
        found.click()
        expect(editor.position).to_contain_text(f"Ln {line + 4},")


def test_the_graph_keeps_the_authors_positions(vscode, tmp_path):
    file = tmp_path / "placed" / "placed.bn"
    file.parent.mkdir()
    layout = "layout {\n  N0: 400, 300\n  N1: 0, 150\n  N2: 200, 0\n}\n"
    file.write_text(write_network(random_network(seed=0, size=3)) + layout)
    with vscode(file) as editor:
        editor.run("bnlang: Show Graph")
        expect(editor.graph.locator(".node text")).to_have_text(["N0", "N1", "N2"])
        first, second, third = (each.bounding_box() for each in editor.graph.locator(".node text").all())
        assert second["x"] < third["x"] < first["x"] and third["y"] < second["y"] < first["y"]


def test_a_missing_server_is_explained_and_the_text_is_still_highlighted(vscode, tmp_path):
    file = tmp_path / "small" / "small.bn"
    file.parent.mkdir()
    file.write_text("node data {\n  states table, rest\n  table { 30%, rest } # why\n}\n")
    with vscode(file, path=WITHOUT_BNLANG) as editor:
        expect(editor.page.locator(".notification-list-item")).to_contain_text("bayesnet.serverPath")
        runs = editor.page.locator(".view-line > span > span")
        expect(runs.filter(has_text=re.compile("^30%$"))).to_have_count(1)
        colours = runs.evaluate_all("runs => runs.map(run => [run.textContent.trim(), getComputedStyle(run).color])")
        plain = dict(colours)["table,\xa0rest"]
        coloured = [text for text, colour in colours if colour != plain and text not in "{}"]
        assert coloured == ["node", "data", "states", "table", "30%", "rest", "#\xa0why"]


@pytest.mark.parametrize("trusted", [False, True])
@pytest.mark.parametrize("place", ["tools/bnlang", ".venv/bin/bnlang"])
def test_only_a_trusted_workspace_chooses_the_program(vscode, plant, tmp_path, trusted, place):
    program, trace = plant.parent / place, tmp_path / "it ran"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\ntouch {shlex.quote(str(trace))}\nexec bnlang "$@"\n')
    program.chmod(0o755)
    if place.startswith("tools"):
        (plant.parent / ".vscode").mkdir()
        (plant.parent / ".vscode" / "settings.json").write_text(json.dumps({"bayesnet.serverPath": str(program)}))
    with vscode(plant, trusted=trusted) as editor:
        expect_warnings(editor, 2)
        assert trace.exists() == trusted
