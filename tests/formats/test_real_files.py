"""Nets that other tools saved."""

import gzip
import re

import pytest
from numpy.testing import assert_allclose

from bnlang import formats
from bnlang.errors import BnlangError
from bnlang.inference import Engine
from tests.formats.pump import assert_same
from tests.support import SHARED, needs_shared

pytestmark = needs_shared

FOLDER = SHARED / "formats"
REFUSED = {
    "amidst__IS.net": "continuous nodes `E`, `D` and `C`",
    "rnetica__CostOfTesting.dne": "decision nodes `Test` and `Instruction`; utility nodes `Benefit`",
}
SMALL_NETS = [path for path in SHARED.glob("nets/*.gz") if path.stat().st_size < 20_000]
NODE = re.compile(r"^\s*(?:variable |node (?!\w+ \{\s+kind = CONSTANT)|<VARIABLE|<cpt|<determ|<noisymax)", re.MULTILINE)


@pytest.mark.parametrize("path", sorted([*FOLDER.glob("*__*"), *SMALL_NETS]), ids=lambda path: path.name)
def test_a_file_converts_with_all_of_its_nodes_or_is_refused_by_name(path, tmp_path):
    if path.name in REFUSED:
        with pytest.raises(BnlangError, match=REFUSED[path.name]):
            formats.read(path)
        return
    text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
    network, _ = formats.convert(path, tmp_path / "net.bn")
    assert len(network.nodes) == (int(text.split()[1]) if path.suffix == ".uai" else len(NODE.findall(text)))
    assert_same(network, formats.read(tmp_path / "net.bn"), 1e-6)


def test_marginals_agree_with_neticas_beliefs():
    path = FOLDER / "rnetica__IRT5P.dne"
    beliefs = re.findall(r"node (\w+) \{\s+kind = NATURE.*?belief = \((.*?)\)", path.read_text(), re.DOTALL)
    marginals = Engine(formats.read(path)).marginals()
    assert len(beliefs) == len(marginals) == 6
    for name, belief in beliefs:
        assert_allclose(marginals[name], [float(each) for each in belief.split(",")], atol=1e-6)


@pytest.mark.parametrize(
    "name", ["agrum__asia.uai", "merlin__ChestClinic.uai", "causaliq__asia.dsc", "javabayes__ASIA.bif"]
)
def test_asia_is_the_same_net_in_every_format(name):
    def marginals(path):
        return sorted(each[0] for each in Engine(formats.read(path)).marginals().values())

    assert_allclose(marginals(FOLDER / name), marginals(SHARED / "nets" / "asia.bif.gz"))


def test_the_dog_problem_is_the_same_net_in_bif_and_xml():
    bif, xml = (formats.read(FOLDER / name) for name in ("javabayes__dog-problem.bif", "problog__dog.xml"))
    assert_allclose(bif["dog_out"].distribution.dense, xml["dog-out"].distribution.dense)


def test_genie_and_javabayes_agree_on_a_table_of_alarm():
    genie = next(
        node for node in formats.read(FOLDER / "problog__alarm.xdsl").nodes.values() if node.title == "LVEDVOLUME"
    )
    table = formats.read(FOLDER / "javabayes__ALARM.bif")["LVEDVolume"]
    assert table.parents == ("Hypovolemia", "LVFailure")
    assert_allclose(genie.distribution.dense, table.distribution.dense)
