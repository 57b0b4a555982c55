import io
import json
import subprocess
import sys
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import bnlang
from bnlang import formats, limits
from bnlang.cli.app import run
from bnlang.errors import BnlangError
from bnlang.formats import npz
from bnlang.inference import Engine
from bnlang.model import Network, Node
from tests.inference.nets import awkward_network
from tests.support import TOUR

# Written once by the first release. Never regenerate it: it stands for the files that users hold.
FORMAT_1 = Path(__file__).parent / "fixtures" / "tour-format-1.npz"


def meaning(network):
    def of_node(node):
        table = node.distribution
        numbers = type(table), table.parent_shape, table.patterns.tolist(), table.rows.tolist(), table.ess.tolist()
        return [numbers if field.name == "distribution" else getattr(node, field.name) for field in fields(Node)]

    declared = [getattr(network, field.name) for field in fields(Network) if field.name != "nodes"]
    return declared, [*map(of_node, network.nodes.values())]


def altered(change):
    with np.load(FORMAT_1) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    change(arrays, header)
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return stream.getvalue()


def test_everything_survives():
    for network in [formats.read(TOUR), Network({}), *map(awkward_network, range(10))]:
        content = npz.dumps(network)
        assert meaning(npz.loads(content)) == meaning(network)
        assert npz.dumps(npz.loads(content)) == content


def test_format_1_opens_without_the_heavy_libraries():
    script = (
        "import sys, bnlang; net = bnlang.load(sys.argv[1]); net.posterior('Cancer', {'Age': 72}); "
        "print(net.posterior('Cancer', {'Smoker': 'yes', 'XRay': 'abnormal'})['yes'], "
        "*sys.modules.keys() & {'lark', 'scipy', 'pyarrow', 'typer'})"
    )
    answer, *imported = subprocess.check_output([sys.executable, "-c", script, FORMAT_1], text=True).split()
    assert (float(answer), imported) == (pytest.approx(0.6409815638, abs=1e-10), [])
    network = formats.read(FORMAT_1)
    assert network["Age"].cuts == (40, 65)
    assert network["Cancer"].distribution.ess.tolist() == [1000, 200, 200]
    assert [len(block.queries) for block in network.query_sets] == [4]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays, _: arrays.update(format=np.array([99])), "compiled in format 99"),
        (lambda arrays, _: arrays.pop("format"), "no array `format`"),
        (lambda arrays, _: arrays.update(rows=np.array([{}])), "allow_pickle"),
        (lambda arrays, _: arrays.update(rows=arrays["rows"][:-1]), "do not match"),
        (lambda arrays, _: arrays["rows"].put(0, np.nan), "not a distribution"),
        (lambda arrays, _: arrays["rows"].put(0, 0.9), "not a distribution"),
        (lambda arrays, _: arrays["patterns"].put(0, 7), "names no state"),
        (lambda arrays, _: arrays["patterns"].put(4, 0), "lacks a row"),
        (lambda _, header: header["nodes"][2].update(parents=["XRay", "Age"]), "cycle"),
        (lambda _, header: header["groups"].update(G=["Nobody"]), "names no node"),
        (lambda _, header: header["query_sets"][0]["queries"][0].update(targets=[]), "asks about nothing"),
        (lambda _, header: header.update(name="\ud800"), "surrogates"),
    ],
)
def test_a_wrong_file_is_refused(change, message):
    with pytest.raises(BnlangError, match=message):
        npz.loads(altered(change))


@pytest.mark.parametrize(
    ("method", "old", "new"),
    [
        (zipfile.ZIP_BZIP2, b"", b""),
        (zipfile.ZIP_STORED, b"), }", b",  }"),
        (zipfile.ZIP_STORED, b"'<i8'", b"',i8'"),
        (zipfile.ZIP_STORED, b"(1,), }" + b" " * 15, b"(1000000000000000,), }"),
    ],
)
def test_a_wrongly_packed_array_is_refused(method, old, new):
    stream = io.BytesIO()
    with zipfile.ZipFile(FORMAT_1) as source, zipfile.ZipFile(stream, "w", method) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new, 1))
    with pytest.raises(BnlangError, match="damaged"):
        npz.loads(stream.getvalue())


def test_a_packed_file_is_measured_unpacked(monkeypatch):
    content = altered(lambda arrays, _: arrays.update(rows=np.zeros(2**18)))
    monkeypatch.setattr(limits, "MAX_NET_BYTES", 2**20)
    with pytest.raises(BnlangError, match="larger than the limit of 1 MiB"):
        npz.loads(content)


def test_damage_gives_an_error_or_a_net_that_works():
    rng, content = np.random.default_rng(0), FORMAT_1.read_bytes()

    def replace_a_value(_, header):
        while True:
            key = rng.choice(list(header)) if isinstance(header, dict) else rng.integers(len(header))
            if not (header[key] and isinstance(header[key], dict | list)) or rng.random() < 0.15:
                header[key] = [None, -1, 10**400, 1.5, "Age", [], [[]], {}, True][rng.integers(9)]
                return
            header = header[key]

    files = [altered(replace_a_value) for _ in range(200)] + [content[:cut] for cut in range(0, len(content), 500)]
    files += [content[:at] + b"\xff" + content[at + 1 :] for at in range(len(content) - 320, len(content))]
    refused = 0
    for file in files:
        try:
            network = npz.loads(file)
        except BnlangError:
            refused += 1
        else:
            assert all(chances.sum() == pytest.approx(1) for chances in Engine(network).marginals().values())
    assert refused > 200


def test_compiling_elsewhere_keeps_the_sources_in_reach(tmp_path):
    assert run(["compile", str(TOUR), "-o", str(tmp_path / "tour.npz")]) == 0
    paths = [(tmp_path / source.path).resolve() for source in bnlang.load(tmp_path / "tour.npz").network.sources]
    assert paths == [TOUR.with_name("visits.csv"), TOUR.with_name("second-opinion.bn")]


def test_compile_names_its_output_and_refuses_bad_input(tmp_path, capsys):
    net = tmp_path / "coin.v2.bn"
    net.write_text("node A {\n states a, b\n table { 0.5, 0.5 }\n}\n")
    assert run(["compile", str(net)]) == 0
    assert run(["compile", str(net), "-o", str(net)]) == 2
    net.write_text("node A {\n states a, b\n table { 0.5, 0.4 }\n}\n")
    assert run(["compile", str(net)]) == 2
    assert "coin.v2.bn:3" in capsys.readouterr().err
    assert bnlang.load(tmp_path / "coin.v2.npz").posterior("A") == {"a": 0.5, "b": 0.5}


@pytest.mark.parametrize("tolerance", [0, 1])
def test_any_tolerance_that_compiles_can_be_loaded(tolerance):
    net = bnlang.loads(f"network {{ tolerance {tolerance} }}\nnode A {{\n  states a, b\n  table {{ 0.5, 0.5 }}\n}}\n")
    assert npz.loads(npz.dumps(net.network)).tolerance == tolerance
