"""A node's `cuts`, and which way its states run along them."""

from itertools import pairwise
from typing import NamedTuple

from bnlang.compiler.family import Variable
from bnlang.compiler.numbers import read_number
from bnlang.compiler.report import Report
from bnlang.model.scales import leads_with_finding, trend
from bnlang.syntax import Syntax
from bnlang.syntax.messages import shown
from bnlang.wording import numeral, plural


class Cuts(NamedTuple):
    points: tuple[float, ...] = ()  # rising
    descending: bool = False


def read_cuts(statement: Syntax | None, node: Variable, report: Report) -> Cuts:
    if not statement:
        return Cuts()
    words, states = statement.all("number"), len(node.states)
    points = [float(number.value) for word in words if (number := read_number(word, report))]
    said = statement.texts("keyword")[1:]
    falls = {before > after for before, after in pairwise(points)}
    if states and len(words) != states - 1:
        message = f"{plural(states, 'state')} need {plural(states - 1, 'cut')}, not {len(words)}"
    elif len(falls) > 1 or len(set(points)) < len(points):
        message = "the cuts must all rise, or all fall"
    elif True in falls and "ascending" in said:
        message = "these cuts fall, so the states cannot be `ascending`"
    else:
        cuts = Cuts(tuple(sorted(points)), True in falls or "descending" in said)
        is_read = len(points) == len(words)
        if is_read and states and not said:
            _check_names(statement, node, cuts, report)
        return cuts if is_read else Cuts()
    report.error("invalid-cuts", statement, message)
    return Cuts()


def _check_names(statement: Syntax, node: Variable, cuts: Cuts, report: Report) -> None:
    read, other = ("descending", "ascending") if cuts.descending else ("ascending", "descending")
    names = trend(node.states, cuts.points)
    is_open = names is None and not cuts.descending and leads_with_finding(node.states)
    if names in (read, None) and not is_open:
        return
    numbers = [word.text for word in statement.all("number")]
    kept, turned = f"cuts {', '.join(numbers)} {read}", f"cuts {', '.join(reversed(numbers))} {other}"
    top = node.states[0 if cuts.descending else -1]
    reading = f"numbers from {numeral(cuts.points[-1])} up are read as {shown(top)}"
    advice = "list the states in the order of their numbers" if names == "mixed" else f"write `{turned}`"
    report.add(
        "reversed-cuts",
        "warning",
        statement,
        f"the states of {shown(node.name)} {'may ' * is_open}run against its cuts: {reading}",
        help=f"{advice}; or, if that reading is right, `{kept}`",
        nodes=(node.name,),
        evidence={"cuts": [kept] if names == "mixed" else [turned, kept], "certain": not is_open},
    )
