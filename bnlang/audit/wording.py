"""How findings print their figures."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bnlang.model import Network, Query, Term
from bnlang.model.names import spell, spell_query
from bnlang.stats.tails import wilson_interval
from bnlang.wording import number, plural

if TYPE_CHECKING:
    from bnlang.audit.claims import Strata

_WELL_FILLED = 30  # cases: the usual least for quoting a share


def share(count: float, size: float) -> str:
    """Such as `1,805 of 2,515 cases: 0.718 (0.7 to 0.735)`."""
    low, high = wilson_interval(np.array(count / size), np.array(size))
    interval = f"{number(float(low) if count else 0)} to {number(float(high))}"
    return f"{count:,.0f} of {plural(size, 'case')}: {number(count / size)} ({interval})"


def p_value(log_p: float) -> str:
    if log_p > -0.9:  # only the upper tails are worked out
        return "p > 0.4"
    return f"p = {np.exp(log_p):.2g}" if log_p > -69 else "p < 1e-30"


def probability(network: Network, node: str, state: int | None, parents: Sequence[str], config: Iterable[int]) -> str:
    given = tuple(Term(parent, int(code)) for parent, code in zip(parents, config, strict=True) if code >= 0)
    return spell_query(network, Query((Term(node, state),), given))


def contrast(
    network: Network, child: str, parents: Sequence[str], parent: str, strata: "Strata"
) -> tuple[tuple[str, ...], int, dict[str, int] | None]:
    """Two well-filled rows that differ in one parent alone; the state that they speak of; and the first's parents.

    Where many parents leave no such rows, it compares all the cases of two states with what the other parents predict.
    """
    test = strata.test
    stratum, state, *values = test.typical()
    if len(parents) == 1 or test.table[stratum][:, values].sum(0).min() >= _WELL_FILLED:
        rows = [int(np.flatnonzero((strata.stratum == stratum) & (strata.value == value))[0]) for value in values]
        notes = tuple(
            f"{probability(network, child, state, parents, strata.configs[row])} is "
            + share(strata.counts[row, state], strata.counts[row].sum())
            for row in rows
        )
        return notes, state, dict(zip(parents, strata.configs[rows[0]].tolist(), strict=True))
    counts, expected = test.table.sum(0), test.expected.sum(0)
    z = (counts - expected) / np.sqrt(np.maximum(expected, 1))
    state = int(z.max(1).argmax()) * (len(z) > 2)
    notes = tuple(
        f"{probability(network, child, state, [parent], [value])} is {share(counts[state, value], size)}, "
        f"where its other parents alone would give {number(expected[state, value] / size)}"
        for value in dict.fromkeys((int(z[state].argmax()), int(z[state].argmin())))
        if (size := counts[:, value].sum())
    )
    return notes, state, None


def overrule(action: str, rule: str, subject: str, source: str = "") -> str:
    subject += f" in {spell(source)}" if source else ""
    return f"{action}, or overrule it: accept {rule} {subject.strip()}".rstrip() + ' because "..."'
