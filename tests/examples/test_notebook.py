import shutil

import pytest

from tests.support import ROOT


def test_the_orchard_notebook_runs_in_a_kernel(tmp_path):
    pytest.importorskip("pandas")
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    shutil.copytree(ROOT / "examples" / "orchard", tmp_path, dirs_exist_ok=True)
    notebook = nbformat.read(tmp_path / "orchard.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {cell.id: cell.outputs[-1].data for cell in notebook.cells if cell.get("outputs")}
    assert "<svg" in shown["sketch"]["image/svg+xml"]
    assert "missing-link" in shown["check"]["text/html"]
    assert "better than" in shown["validate"]["text/plain"]
    assert "Raked" in shown["fit"]["text/html"]
    assert "P(Scab = yes)" in shown["predict"]["text/html"]
