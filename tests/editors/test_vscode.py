"""The packaged extension in real VS Code."""

import json
import os
import re
import shlex
import shutil

import pytest

from bnlang.edits.writer import write_network
from tests.editors import samples, workbench
from tests.editors.programs import PATH, chromium
from tests.support import random_network

WITHOUT_BNLANG = os.pathsep.join(folder for folder in PATH.split(os.pathsep) if not shutil.which("bnlang", path=folder))
TYPED = """\
node Rain {
  states yes, no
  table { 0.2, rest }
}
node Pump {
  title "The pump"
  states off, on
  parents Rain
  table {
    yes -> off
    no: 0.3, rest
  }
}
tiers {
  Rain
  Pump
}
forbid Pump -> Rain
assert P(Pump = on | do(Rain = no)) > 0.5
"""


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


def flat(text):
    return re.sub("(?m)^ +", "", text)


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


def test_the_graph_says_how_much_was_judged(vscode, plant):
    data = plant.with_name("shifts.csv")
    with vscode(plant) as editor:
        editor.run("bnlang: Show Graph")
        expect(editor.graph.locator("#status")).to_contain_text("Judged 15 of 15 tables: 2 warnings")
        expect(editor.graph.get_by_text("not judged", exact=True)).to_be_hidden()
        data.unlink()
        expect(editor.graph.locator("#status")).to_have_text("Not checked: 1 error")
        expect(editor.graph.locator(".node[data-status=unjudged]")).to_have_count(15)
        expect(editor.graph.get_by_text("not judged", exact=True)).to_be_visible()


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


def test_a_net_can_be_typed_key_by_key_with_suggestions_on(vscode, tmp_path):
    file = tmp_path / "new" / "new.bn"
    file.parent.mkdir()
    file.touch()
    # A busy editor closes no bracket, so the keys to type would depend on the machine.
    with vscode(file, settings={"editor.autoClosingBrackets": "never"}) as editor:
        expect_warnings(editor, 1)  # of an empty net, so the server is listening
        editor.type_lines(TYPED)
        editor.page.keyboard.type("opi")
        expect(editor.page.locator(".suggest-widget .monaco-list-row.focused")).to_contain_text("opinion")
        editor.page.keyboard.press("Enter")
        expected = TYPED + 'opinion colleague from "other.bn"'
        assert flat(editor.saved(file)) == flat(expected)


def test_accepting_takes_the_cursor_to_the_reason(vscode, plant):
    with vscode(plant) as editor:
        expect_warnings(editor, 2)
        editor.go_to(line_of(plant, "parents Load, Mains"), 5)
        expect(editor.page.locator(".squiggly-warning").first).to_be_visible()
        editor.quick_fix("Accept")
        expect(editor.page.locator(".view-line", has_text="accept")).to_be_in_viewport()
        expect(editor.position).to_contain_text(f"Ln {len(plant.read_text().splitlines()) + 2},")
        editor.page.keyboard.type("known")
        assert editor.saved(plant).endswith('MotorCurrent because "known"\n')


def test_the_graph_stays_beside_the_source_and_outlives_a_reload(vscode, plant):
    with vscode(plant) as editor:
        source, node = editor.page.locator(".view-lines"), editor.graph.locator(".node").first
        editor.run("bnlang: Show Graph")
        expect(node).to_be_visible()
        editor.run("View: Close Editor")
        expect(source).to_have_count(0)
        editor.open(plant.name)
        expect(editor.page.locator(".editor-group-container")).to_have_count(1)
        editor.run("bnlang: Show Graph")
        expect(editor.page.locator(".editor-group-container")).to_have_count(2)
        expect(node).to_be_visible()
        expect(source).to_be_visible()

        editor.reload()
        expect(node).to_be_visible()

        marks = editor.graph.locator("#scene > g").evaluate_all("marks => marks.map(mark => mark.id)")
        editor.graph.get_by_role("button", name="Fit").click()
        reached = []
        for _ in marks:
            editor.page.keyboard.press("Tab")
            reached.append(editor.graph.locator(":focus").get_attribute("id"))
        assert reached[0] == "node-0" and sorted(reached) == sorted(marks)


def test_a_server_that_cannot_start_gives_one_notice_with_advice(vscode, plant):
    broken = plant.parent / ".venv" / "bin" / "bnlang"
    broken.parent.mkdir(parents=True)
    broken.write_text("#!/bin/sh\necho 'No module named numpy' >&2\nexit 1\n")
    broken.chmod(0o755)
    with vscode(plant) as editor:
        notices = editor.page.locator(".notification-list-item")
        expect(notices).to_contain_text([re.compile("could not start.*Install it again")])
        expect(notices).to_have_count(1)
        notices.get_by_role("button", name="Show Output").click()
        expect(editor.page.locator(".panel .view-lines")).to_contain_text("No module named numpy")
        expect(notices).to_have_count(0)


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


def test_every_statement_is_highlighted_and_indented(vscode, plant):
    file = plant.with_name("flat.bn")
    file.write_text(flat(samples.TEXT))
    with vscode(plant, path=WITHOUT_BNLANG) as editor:
        editor.page.locator(".notification-list-item").wait_for()  # so the extension's settings are known
        editor.open(file.name)
        runs = editor.page.locator(".view-line > span > span")
        expect(runs.filter(has_text=re.compile("^hidden-cause$"))).to_have_count(1)
        editor.run("Reindent Lines")
        assert editor.saved(file) == samples.TEXT
        expect(runs.filter(has_text=re.compile("^hidden-cause$"))).to_have_count(1)
        colours = runs.evaluate_all(
            """runs => runs.sort((a, b) => a.closest('.view-line').offsetTop - b.closest('.view-line').offsetTop)
                           .map(run => [run.textContent, getComputedStyle(run).color])"""
        )
        plain = next(colour for text, colour in colours if "time," in text)
        coloured = " ".join(text for text, colour in colours if colour != plain and '"' not in text)
        words = re.findall("[A-Za-z][a-z-]*", coloured)
        assert words == ["data", "visits", *samples.KEYWORDS[1:9], "Fever", *samples.KEYWORDS[9:]]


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
