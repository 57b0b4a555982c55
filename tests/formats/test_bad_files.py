import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bnlang.errors import BnlangError
from tests.formats.pump import NAMES, edited

MISTAKES = [
    ("pump.bif", "0.3, 0.7", "0, 0", 22, "`Leak` has a row for Load = heavy, Age = used that is all zeros"),
    ("pump.bif", "0.3, 0.7", "0.3, 0.6", 22, "that sums to 0.9, not 1"),
    ("pump.bif", "0.3, 0.7", "-0.3, 1.3", 22, "holds -0.3, which is not a probability"),
    ("pump.bif", "0.3, 0.7", "NaN, NaN", 22, "holds nan"),
    ("pump.bif", "0.3, 0.7", "0,3, 0,7", 22, "`Leak` has 2 states, but a row of 4 numbers"),
    ("pump.bif", "0.3, 0.7", "0.3.1, 0.7", 22, "expected a number, found '0.3.1'"),
    ("pump.bif", "(heavy, used)", "(heavy, new)", 22, "has two rows for Load = heavy, Age = new"),
    ("pump.bif", "(heavy, used)", "(heavy, old)", 22, "`Age` has no state `old`"),
    ("pump.bif", "(heavy, used) 0.3, 0.7;", "", 18, "has no probabilities for Load = heavy, Age = used"),
    ("pump.bif", "| Load, Age", "| Lood, Age", 18, "no node is named `Lood`: did you mean `Load`?"),
    ("pump.bif", "| Load, Age", "| Age, Age", 18, "has the parent `Age` twice"),
    ("pump.bif", "( Age ) {\n  table", "( Age | Leak ) {\n  default", 9, "cycle: Leak -> Age -> Leak"),
    ("pump.bif", "( Age )", "( Load )", 15, "`Load` has two tables"),
    ("pump.bif", "variable Age", "variable Load", 6, "`Load` is declared twice"),
    ("pump.bif", "[ 3 ]", "[ 4 ]", 7, "`Age` declares 4 states, but lists 3"),
    ("pump.bif", "{ yes, no }", "{ yes, yes }", 9, "has the state `yes` twice"),
    ("pump.bif", "0.7, 0.3;", "0.7, 0.3", 14, "not valid BIF: expected `;` or numbers, found '}'"),
    ("pump.bif", "discrete [ 2 ] { yes, no }", "continuous", 10, "continuous node `Leak`"),
    ("pump.xml", 'TYPE="nature"', 'TYPE="decision"', 9, "decision node `Load`"),
    ("pump.xml", "0.6 0.4", "0.6", 14, "`Leak` needs 12 probabilities, but has 11"),
    ("pump.xml", "<FOR>Age</FOR>", "", 13, "<definition> needs one <for>"),
    ("pump.xml", "</NETWORK>", "", 19, "not valid XML: mismatched tag"),
    ("pump.xml", "]>", '<!ENTITY a "b">]>', 5, "the XML entity `a` is not expanded"),
    ("pump.xml", "]>", '<!ENTITY a SYSTEM "pump.bif">]>', 5, "the XML entity `a` is not expanded"),
    ("pump.xml", "UTF-8", "Shift_JIS", 1, "save it as UTF-8"),
    ("pump.xdsl", "smile", "svg", 2, "expected <smile> as the outermost element"),
    (
        "pump.xdsl",
        "</nodes>",
        '<utility id="U"/><equation id="E"/></nodes>',
        14,
        "utility node `U`; continuous node `E`",
    ),
    ("pump.xdsl", '<cpt id="Age"', '<cpt id="Age" dynamic="plate"', 5, "temporal node `Age`"),
    ("pump.net", "node Load", "decision Load", 6, "decision node `Load`"),
    ("pump.net", "discrete node", "continuous node", 7, "continuous node `Age`"),
    (
        "pump.net",
        "node Load {",
        "instance Load : Motor (a = b; c = d) {",
        6,
        "instances of classes cannot be read, and this net has `Load`",
    ),
    ("pump.net", "70 30", "0 0", 19, "is all zeros"),
    ("pump.net", "data = ( 70 30 )", "model_data = ( if (1 == 1, 0, 1) )", 19, "has an expression but no table"),
    ("pump.net", "potential (Load) { data = ( 70 30 ); }", "", 6, "`Load` has no table"),
    ("pump.net", "( 40 )", "( 40 50 )", 20, "needs 1 experience counts, but has 2"),
    ("pump.dne", "Load (Chance) {", "Load { kind = UTILITY;", 6, "utility node `Load`"),
    ("pump.dne", "levels = (0, 2, 10.5, INFINITY);", "", 10, "continuous node `Age`"),
    ("pump.dne", "probs = (0.7, 0.3)", 'equation = "x"', 6, "`Load` has an equation but no table"),
    ("pump.dne", "(0.7, 0.3)", "(@undef, @undef)", 8, "holds nan"),
    ("pump.dne", "numcases = 40", "delays = (1)", 10, "time-delayed node `Age`"),
    ("pump.dsc", "(0, 2)", "(2, 0)", 25, "a row for (2, 0), which is no configuration"),
    ("pump.dsc", "default : 0.6, 0.4", "function : max", 19, "`Leak` is given by a `function`"),
    ("pump.uai", "BAYES", "MARKOV", 1, "a Markov network"),
    ("pump.uai", "0.6 0.4", "", None, "the file ends within the table of `X2`"),
    ("pump.uai", "3 0 1 2", "3 0 1 3", None, "scope 3 must list variables between 0 and 2"),
    ("pump.uai", "2 3 2", "2 1e12 2", None, "more than the limit of 10,000 states"),
    ("pump.xml", "<NAME>pump</NAME>", "<a>" * 200, 8, "nested deeper than the limit of 100"),
]


@pytest.mark.parametrize(("name", "old", "new", "line", "message"), MISTAKES)
def test_a_mistake_is_named_with_its_place(read, name, old, new, line, message):
    with pytest.raises(BnlangError, match=re.escape(message)) as raised:
        read(*edited(name, old, new))
    assert (raised.value.path.stem, raised.value.line) == ("net", line)


def test_forty_parents_and_a_default_row_are_not_expanded(read):
    names = [f"N{index}" for index in range(41)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
    with pytest.raises(BnlangError, match="`N0` has 40 parents and needs a table past the limit"):
        read(".bif", f"{text} probability (N0 | {', '.join(names[1:])}) {{ default 0.5, 0.5; }}")


def test_many_tables_within_the_limit_cannot_add_up_past_it(read):
    names = [f"N{index}" for index in range(30)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
    text += "".join(f"probability ({name} | {', '.join(names[:24])}) {{ default 0.5, 0.5; }}" for name in names[24:])
    with pytest.raises(BnlangError, match="`N28` takes the net past the limit"):
        read(".bif", text)


@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_is_cut_short_is_never_a_net(read, name):
    extension, text = edited(name)
    for end in range(0, len(text) - 5, 11):
        with pytest.raises(BnlangError):
            read(extension, text[:end])


@settings(derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(NAMES),
    st.integers(0, 900),
    st.integers(0, 9),
    st.text('(){}[]<>;,"|=/*%#@\\ \n-.e019a', max_size=3),
)
def test_a_damaged_file_gives_a_sound_net_or_an_error(read, name, start, length, junk):
    extension, text = edited(name)
    try:
        network, _ = read(extension, text[:start] + junk + text[start + length :])
    except BnlangError:
        return
    for node in network.nodes.values():
        assert node.distribution.dense.shape == network.shape(node.family)
        assert node.distribution.dense.sum(axis=-1) == pytest.approx(1)
