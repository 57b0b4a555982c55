"""How findings print their figures."""

from collections.abc import Iterable, Sequence

import numpy as np

from bnlang.model import Network, Query, Term
from bnlang.model.names import spell, spell_query
from bnlang.stats.tails import wilson_interval
from bnlang.wording import number, plural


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


def overrule(action: str, rule: str, subject: str, source: str = "") -> str:
    subject += f" in {spell(source)}" if source else ""
    return f'{action}, or overrule it: accept {rule} {subject} because "..."'
