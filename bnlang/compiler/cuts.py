"""A node's `cuts`, and which way its states run along them."""

from itertools import pairwise
from typing import NamedTuple

from bnlang.compiler.numbers import read_number
from bnlang.compiler.report import Report
from bnlang.compiler.scope import Variable
from bnlang.model.scales import just_above, runs_against, spell_cut, trend
from bnlang.syntax import Syntax
from bnlang.syntax.messages import shown
from bnlang.wording import plural


class Cuts(NamedTuple):
    """Its fields are a `Node`'s."""

    cuts: tuple[float, ...] = ()  # rising
    descending: bool = False
    ends: tuple[float | None, float | None] = (None, None)
    is_reversed: bool = False


def read_cuts(statement: Syntax | None, node: Variable, report: Report) -> Cuts:
    if not statement:
        return Cuts()
    words, states = statement.all("cut"), len(node.states)
    points = [point for word in words if (point := _read_point(word, report)) is not None]
    lowest, highest = (_read_point(statement.find(kind), report) for kind in ("lowest", "highest"))
    said = statement.texts("keyword")[1:]
    falls = {before > after for before, after in pairwise(points)}
    if states and len(words) != states - 1:
        message = f"{plural(states, 'state')} need {plural(states - 1, 'cut')}, not {len(words)}"
    elif len(falls) > 1 or len(set(points)) < len(points):
        message = "the cuts must all rise, or all fall"
    elif True in falls and "ascending" in said:
        message = "these cuts fall, so the states cannot be `ascending`"
    elif points and ((lowest is not None and lowest > min(points)) or (highest is not None and highest < max(points))):
        message = "`from` cannot be above the lowest cut, nor `to` below the highest"
    else:
        cuts = Cuts(tuple(sorted(points)), True in falls or "descending" in said, (lowest, highest))
        is_read = len(points) == len(words)
        if is_read and states and not said and runs_against(node.states, cuts.cuts, cuts.descending):
            _report_reversal(statement, node, cuts, report)
            return cuts._replace(is_reversed=True)
        return cuts if is_read else Cuts()
    report.error("invalid-cuts", statement, message)
    return Cuts()


def _read_point(holder: Syntax | None, report: Report) -> float | None:
    if not (holder and (number := read_number(holder["number"], report))):
        return None
    return just_above(float(number.value)) if _is_above(holder) else float(number.value)


def _is_above(holder: Syntax) -> bool:
    return holder.kind == "cut" and holder.span != holder["number"].span


def _report_reversal(statement: Syntax, node: Variable, cuts: Cuts, report: Report) -> None:
    read, other = ("descending", "ascending") if cuts.descending else ("ascending", "descending")
    names = trend(node.states, cuts.cuts)
    is_open = names is None
    numbers = ["> " * _is_above(cut) + cut["number"].text for cut in statement.all("cut")]
    ends = "".join(f" {end['keyword'].text} {end['number'].text}" for end in statement.all("lowest", "highest"))
    kept, turned = f"cuts {', '.join(numbers)} {read}{ends}", f"cuts {', '.join(reversed(numbers))} {other}{ends}"
    top = node.states[0 if cuts.descending else -1]
    reading = f"numbers from {spell_cut(cuts.cuts[-1])} up are read as {shown(top)}"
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
