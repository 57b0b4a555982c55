"""What only Windows shows. Elsewhere, `test_wine.py` runs these."""

import shutil
import subprocess
import sys

import pytest

import bnlang
from tests.server.client import VSCODE, Client
from tests.support import ROOT, run

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")

PLANT = ROOT / "examples" / "plant" / "plant.bn"
# Only some audits need scipy. This one loads it at the same point, while standard input is being read.
SERVER_THAT_LOADS_SCIPY = """
from bnlang.analysis import Workspace
from bnlang.cli.app import main
import sys

def analyse(*arguments, usual=Workspace.analyse, **options):
    import scipy.special
    return usual(*arguments, **options)

Workspace.analyse, sys.argv = analyse, ["bnlang", "server"]
main()
"""


@pytest.fixture
def plant(tmp_path):
    folder = tmp_path / "Kläranlage 雨 [1]"
    return shutil.copytree(PLANT.parent, folder, copy_function=shutil.copyfile) / PLANT.name  # Wine 8 has no CopyFile2


def test_check_expands_wildcards_and_its_redirected_output_is_utf_8(plant):
    result = run("check", f"{plant.parent.name}\\*.bn", cwd=plant.parent.parent)
    assert result.returncode == 1, result.stderr
    assert "Kläranlage 雨 [1]\\plant.bn: 15 nodes against 3,000 cases: 2 warnings" in result.stdout


def test_the_server_publishes_without_a_second_message_and_exits(plant):
    with Client(VSCODE, ["-c", SERVER_THAT_LOADS_SCIPY]) as client:
        net = client.open(plant)
        client.send = lambda **message: None  # not even an answer, which would also end the server's read
        while not (found := [each for each in net.next_diagnostics() if each["severity"] == 2]):
            pass
        del client.send
        assert {each["code"] for each in found} == {"missing-link", "disputed-table"}
        client.request("shutdown")
        client.send(method="exit")
        assert (client.process.wait(60), client.errors()) == (0, "")


def test_a_diff_holds_the_bytes_of_the_file(tmp_path):
    (tmp_path / "a.bn").write_bytes("group  Größe { 雨 }\n".encode())
    diff = subprocess.run([sys.executable, "-m", "bnlang", "fmt", "--diff"], cwd=tmp_path, capture_output=True).stdout
    assert diff.decode().endswith("@@\n-group  Größe { 雨 }\n+group Größe { 雨 }\n")


def test_a_net_saved_to_another_drive_keeps_its_data(tmp_path):
    if tmp_path.drive == PLANT.drive:
        pytest.skip("needs two drives")
    bnlang.load(PLANT).save(tmp_path / "copy.bn")
    (source,) = bnlang.load(tmp_path / "copy.bn").network.sources
    assert (tmp_path / source.path).samefile(PLANT.with_name("shifts.csv"))
