"""`bnlang links`: what the cases say of each link, and of whole nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bnlang.audit.links import LinkTest, best_candidates, link_test
from bnlang.audit.node_test import UntestableError, node_test
from bnlang.errors import BnlangError
from bnlang.model import Network
from bnlang.model.names import nearest, spell
from bnlang.progress import Progress
from bnlang.sources.cases import CaseSource
from bnlang.syntax.words import name_of


@dataclass(frozen=True)
class LinkTests:
    network: Network = field(repr=False)
    by_source: dict[str, list[LinkTest]]
    nodes: list[dict[str, Any]]

    @property
    def links(self) -> list[dict[str, Any]]:
        own = set(self.network.links)
        return [
            {"source": name, **test.link._asdict(), "in_net": test.link in own, "verdict": test.verdict}
            | (test.as_json() if test.cases else {})
            for name, tests in self.by_source.items()
            for test in tests
        ]

    def as_json(self) -> dict[str, Any]:
        return {"links": self.links, "nodes": self.nodes}


def link_tests(
    network: Network, sources: Sequence[CaseSource], candidates: int, nodes: Sequence[str], progress: Progress
) -> LinkTests:
    asked = dict(_members(network, name) for name in nodes)
    if not sources:
        raise BnlangError("there are no cases to test the links on: give --data, or declare data in the net")
    around = {name for members in asked.values() for name in members} or set(network.nodes)
    tests = {
        source.name: best_candidates(network, source, candidates, progress, around)
        + [link_test(network, source, *link) for link in network.links if around.intersection(link)]
        for source in sources
    }
    wholes = [_test(network, source, *subject, progress) for source in sources for subject in asked.items()]
    return LinkTests(network, tests, wholes)


def _members(network: Network, typed: str) -> tuple[str, tuple[str, ...]]:

    name = name_of(typed)
    if name not in network.nodes and name not in network.groups:
        guess = nearest(name, [*network.nodes, *network.groups])
        hint = f" (did you mean `{spell(guess)}`?)" if guess else ""
        raise BnlangError(f"there is no node or group `{typed}`{hint}")
    return name, network.groups.get(name, (name,))


def _test(
    network: Network, source: CaseSource, name: str, members: tuple[str, ...], progress: Progress
) -> dict[str, Any]:

    described = {"source": source.name, "name": name, "members": members}
    try:
        test = node_test(network, source, members, progress)
    except UntestableError as error:
        return described | {"verdict": "untested", "reason": error.message}
    return described | {"verdict": "disputed" if test.pvalue <= network.alpha else "not disputed", **vars(test)}
