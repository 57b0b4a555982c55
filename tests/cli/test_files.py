"""No command destroys a file that it was not asked to, or changes more of one than its text."""

import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import bnlang
from bnlang.cli.app import run
from bnlang.files import replacing

TIDY = b"node A {\n  states yes, no\n  table { 0.3, 0.7 }\n}\n"
UNTIDY = TIDY.replace(b"  ", b"     ")

# Symbolic links need a privilege on Windows, and Wine makes none.
posix = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links, owners or signals")


@pytest.fixture
def net(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.bn").write_bytes(UNTIDY)
    return tmp_path / "net.bn"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("name", ["a.xdsl", "a.dne", "a.bif.gz", "a.dot", "a.npz"])
def test_only_force_replaces_another_file(net, name, capsys):
    other = net.with_name(name)
    other.write_text("mine")
    assert run(["convert", "net.bn", name]) == 2
    assert "--force" in capsys.readouterr().err
    with pytest.raises(bnlang.BnlangError, match="already exists"):
        bnlang.load(net).save(other)
    assert other.read_text() == "mine"
    assert run(["convert", "net.bn", name, "--force"]) == 0
    assert other.read_bytes() != b"mine"


def test_compiling_replaces_a_compiled_net_and_no_other_archive(net):
    np.savez("net.npz", results=np.arange(3))
    assert run(["compile", "net.bn"]) == 2
    assert [run(["compile", "net.bn", *force]) for force in (["--force"], [])] == [0, 0]


@pytest.mark.parametrize(
    "command",
    [
        "report net.bn --force -o out.html",
        "graph net.bn --force -o out.svg",
        "compile net.bn --force -o out.npz",
        "convert net.bn --force out.xdsl",
        "sample net.bn --force -o out.csv",
    ],
)
def test_an_output_that_is_a_link_to_the_net_spares_it(net, command, capsys):
    output = net.with_name(command.split()[-1])
    if os.name == "posix":
        output.symlink_to(net)
        assert run(command.split()) == 2
        assert "is a link to net.bn" in capsys.readouterr().err
        output.unlink()
    output.hardlink_to(net)
    assert run(command.split()) == 0
    assert net.read_bytes() == UNTIDY != output.read_bytes()


@posix
def test_an_output_follows_a_link_to_its_own_kind(net):
    net.with_name("latest.svg").symlink_to("published.svg")
    assert run(["graph", "net.bn", "-o", "latest.svg"]) == 0
    assert b"<svg" in net.with_name("published.svg").read_bytes()


@pytest.mark.parametrize("name", ["out.html", "out.svg", "out.png", "out.pdf"])
def test_only_a_report_or_a_picture_of_ours_is_replaced_unasked(net, capsys, name):
    output, command = net.with_name(name), ["report" if name == "out.html" else "graph", "net.bn", "-o", name]
    output.write_bytes(b"<svg>a day's work</svg>")
    assert run(command) == 2
    assert "--force" in capsys.readouterr().err
    checked = bnlang.check(net)
    with pytest.raises(bnlang.BnlangError, match="already exists"):
        (checked.report if name == "out.html" else checked.draw)(output)
    assert output.read_bytes() == b"<svg>a day's work</svg>"
    assert run([*command, "--force"]) == 0
    first = output.read_bytes()
    net.write_bytes(TIDY.replace(b"A", b"Other"))
    assert run(command) == 0
    assert output.read_bytes() != first


def test_a_read_only_file_is_not_replaced(net, capsys):
    net.chmod(0o444)
    assert run(["fmt", "net.bn"]) == 2
    assert "is read-only" in capsys.readouterr().err
    assert (net.read_bytes(), names(net.parent)) == (UNTIDY, ["net.bn"])


@pytest.mark.parametrize("is_linked", [pytest.param(False, marks=posix), True])
def test_an_edit_keeps_links_owner_mode_and_byte_order_mark(net, is_linked):
    net.write_bytes(b"\xef\xbb\xbf" + UNTIDY)
    net.chmod(0o640)
    if os.name == "posix" and os.getuid() == 0:
        os.chown(net, 1234, 5678)
    other = net.with_name("other.bn")
    (other.hardlink_to if is_linked else other.symlink_to)(net)
    os.utime(net, (0, 0))
    before = net.stat()
    assert run(["fmt", "other.bn"]) == 0
    after = net.stat()
    assert net.read_bytes() == other.read_bytes() == b"\xef\xbb\xbf" + TIDY
    assert (after.st_uid, after.st_gid, after.st_mode) == (before.st_uid, before.st_gid, before.st_mode)
    assert after.st_mtime > 0
    assert names(net.parent) == ["net.bn", "other.bn"]


@posix
def test_a_file_whose_owner_cannot_be_copied_is_edited_in_place(net, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "chown", refuse)
    inode = net.stat().st_ino
    assert run(["fmt", "net.bn"]) == 0
    assert (net.read_bytes(), net.stat().st_ino) == (TIDY, inode)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_diff_applies_to_a_file_as_notepad_saves_it(net):
    def saved(content):
        return b"\xef\xbb\xbf" + content.replace(b"yes", "雨".encode()).replace(b"\n", b"\r\n")

    net.write_bytes(saved(UNTIDY))
    diff = subprocess.run([sys.executable, "-m", "bnlang", "fmt", "--diff", "*.bn"], capture_output=True).stdout
    subprocess.run(["git", "apply", "-p0"], input=diff, check=True)
    assert net.read_bytes() == saved(TIDY)


def test_the_draft_lies_beside_the_file_and_a_failure_removes_it(net):
    def write():
        with replacing(net) as draft:
            assert draft.parent == net.parent
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert (net.read_bytes(), names(net.parent)) == (UNTIDY, ["net.bn"])


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_draft(net, name):
    number = signal.Signals[name]
    command = [sys.executable, "-m", "bnlang", "sample", "net.bn", "-n", "2000000000", "-o", "many.csv.gz"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        while len(names(net.parent)) < 2 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(60) == -number
    assert names(net.parent) == ["net.bn"]
