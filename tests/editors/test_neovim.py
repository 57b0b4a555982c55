"""The plugin in real, headless Neovim."""

import json
import os
import re
import subprocess

import pytest

from tests.editors import samples
from tests.editors.programs import PATH, program
from tests.support import ROOT

PRELUDE = """
local function await(what, condition)
  assert(vim.wait(120000, condition, 20), "waited in vain for " .. what)
end
local function warnings()
  local found = vim.diagnostic.get(0, { severity = { min = vim.diagnostic.severity.WARN } })
  return vim.tbl_map(function(diagnostic) return diagnostic.code end, found)
end
local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\\n")
end
"""


@pytest.fixture
def neovim(tmp_path):
    """Runs Lua with the plugin installed and a file open, and gives what it returns."""

    def run(file, lua, setup=""):
        script = tmp_path / "test.lua"
        script.write_text(
            f"{PRELUDE}\n{setup}\nvim.cmd.edit(vim.fn.fnameescape(arg[1]))\n"
            f"io.stdout:write(vim.json.encode((function() {lua} end)()))",
            encoding="utf-8",
        )
        plugin = f"lua vim.opt.runtimepath:prepend([[{ROOT / 'editors' / 'nvim'}]])"
        result = subprocess.run(
            [program("nvim"), "--clean", "--headless", "-n", "--cmd", plugin, "-l", script, file],
            env={**os.environ, "PATH": PATH, "XDG_STATE_HOME": str(tmp_path)},
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.mark.parametrize(("rule", "fix"), [("missing-link", "Add"), ("disputed-table", "Take")])
def test_a_quick_fix_clears_its_warning(neovim, plant, rule, fix):
    seen = neovim(
        plant,
        f"""
        local rule, original = "{rule}", text()
        await("the warning", function() return vim.list_contains(warnings(), rule) end)
        local before = warnings()
        local warning = vim.iter(vim.diagnostic.get(0)):find(function(found) return found.code == rule end)
        vim.api.nvim_win_set_cursor(0, {{ warning.lnum + 1, warning.col }})
        vim.lsp.buf.code_action({{ apply = true, filter = function(fix) return fix.title:find("^{fix}") ~= nil end }})
        await("the edit", function() return text() ~= original end)
        await("the next audit", function() return #warnings() > 0 and not vim.list_contains(warnings(), rule) end)
        return {{ before = before, after = warnings() }}
        """,
        setup="vim.lsp.enable('bnlang')",
    )
    assert seen["after"] == [other for other in seen["before"] if other != rule]


def test_the_rows_are_spread_over_a_parent_that_is_typed_in(neovim, plant):
    lua = """
    await("the audit", function() return vim.list_contains(warnings(), "missing-link") end)
    vim.fn.search("parents Load, Mains")
    vim.cmd.normal("A, Filter")
    await("the error", function() return vim.list_contains(warnings(), "row-length") end)
    vim.cmd.normal("2j")
    vim.lsp.buf.code_action({ apply = true, filter = function(fix) return fix.title:find("^Spread") ~= nil end })
    await("the fix", function() return not vim.list_contains(warnings(), "row-length") end)
    return text()
    """
    assert "    heavy, low, clean:   0.80, 0.20\n" in neovim(plant, lua, setup="vim.lsp.enable('bnlang')")


def test_accepting_takes_the_cursor_to_the_reason(neovim, plant):
    lua = """
    await("the warning", function() return #warnings() > 0 end)
    local warning = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.WARN })[1]
    vim.api.nvim_win_set_cursor(0, { warning.lnum + 1, warning.col })
    vim.lsp.buf.code_action({ apply = true, filter = function(fix) return fix.title:find("^Accept") ~= nil end })
    await("the cursor", function() return vim.api.nvim_get_current_line():find("^accept") ~= nil end)
    vim.cmd.normal("iknown")
    return vim.api.nvim_get_current_line()
    """
    assert neovim(plant, lua, setup="vim.lsp.enable('bnlang')").endswith(' because "known"')


def test_every_statement_is_highlighted_and_indented(neovim, tmp_path):
    file = tmp_path / "flat.bn"
    file.write_text(re.sub("(?m)^ +", "", samples.TEXT))
    lua = """
    vim.cmd("silent normal gg=G")
    local words = {}
    for number, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, true)) do
      for column, word in line:gmatch("()(%a[%a-]*)") do
        local group = vim.fn.synIDattr(vim.fn.synID(number, column, true), "name")
        if not vim.list_contains({ "", "bayesnetName", "bayesnetString" }, group) then table.insert(words, word) end
      end
    end
    return { text(), words }
    """
    assert neovim(file, lua) == [samples.TEXT.rstrip(), samples.KEYWORDS]


def test_the_health_check_finds_the_server(neovim, plant):
    check = "vim.cmd.checkhealth('bnlang') await('the check', function() return text():find('server is') end)"
    attach = "await('the server', function() return #vim.lsp.get_clients() > 0 end)"
    health = neovim(plant, f"{attach} {check} return text()", setup="vim.lsp.enable('bnlang')")
    assert "OK bnlang 0." in health
    assert "ERROR" not in health
    assert "WARNING" not in health

    health = neovim(plant, f"{check} return text()", setup="vim.lsp.config('bnlang', { cmd = { 'absent', 'server' } })")
    assert "ERROR The program `absent` was not found" in health
    assert "vim.lsp.enable('bnlang')" in health


def test_comments_and_indentation(neovim, tmp_path):
    typed = r"inode A { # }\rstates \"{\", b\rtable {\r0.5, rest\r}\r}\<Esc>2Ggcc"
    lua = f'vim.cmd([[execute "normal {typed}"]]) return text()'
    assert neovim(tmp_path / "new.bn", lua) == 'node A { # }\n  # states "{", b\n  table {\n    0.5, rest\n  }\n}'


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("node data {", {"node": "Declaration", "data": "Name"}),
        ("  states table, rest, ess", {"states": "Keyword"}),
        ("  table { 30%, rest }", {"table": "Keyword", "30%": "Number", "rest": "Rest"}),
        ("    table, node: 1/3, 2e-1 ess 5", {"1/3": "Number", "2e-1": "Number", "ess": "Keyword", "5": "Number"}),
        ("    else -> s1 # states", {"else": "Default", "->": "Operator", "# states": "Comment"}),
        (r'  missing "C:\", "a ""#"""', {"missing": "Keyword", r'"C:\"': "String", '"a ""#"""': "String"}),
        ("accept missing-link A", {"accept": "Declaration", "missing-link": "Rule"}),
        ("## About é", {"## About é": "Documentation"}),
    ],
)
def test_keywords_are_highlighted_only_where_they_are_keywords(neovim, tmp_path, line, expected):
    file = tmp_path / "line.bn"
    file.write_text(line, encoding="utf-8")
    lua = """
    local runs = {}
    for column = 1, #text() do
      local group = vim.fn.synIDattr(vim.fn.synID(1, column, true), "name")
      if #runs == 0 or runs[#runs][2] ~= group then table.insert(runs, { "", group }) end
      runs[#runs][1] = runs[#runs][1] .. text():sub(column, column)
    end
    return runs
    """
    assert {text: group.removeprefix("bayesnet") for text, group in neovim(file, lua) if group} == expected
