"""Nets as experts write them from memory, and how far a net is from the truth."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from bnlang.inference import sample
from bnlang.model import Link, Table

WORLD = 100_000  # cases that stand for the true distribution
WIDEST = 500  # numbers in a table that an expert would still write


def world(network, seed=0):
    return sample(network, WORLD, seed)


def refitted(network, name, parents, cases):
    """The net with other parents for a node, and the table that the cases give it."""
    counts = np.zeros(network.shape((*parents, name)))
    np.add.at(counts, tuple(cases[each] for each in (*parents, name)), 1)
    counts += (np.bincount(cases[name], minlength=counts.shape[-1]) + 1) / len(cases[name])
    return _with_table(network, name, parents, counts)


def _with_table(network, name, parents, weights):
    table = Table.from_dense(weights / weights.sum(-1, keepdims=True))
    return network.with_nodes(replace(network[name], parents=tuple(parents), distribution=table))


def log_likelihood(network, cases, names=None):
    """A case, on average. One that a table forbids counts as one in a million."""
    nodes = map(network.__getitem__, names or network.nodes)
    return sum(np.log(node.distribution.dense[tuple(map(cases.get, node.family))].clip(1e-6)).mean() for node in nodes)


def _cut(network, link, cases):
    return refitted(network, link.child, [each for each in network[link.child].parents if each != link.parent], cases)


def without_faint_links(network):
    """A finding against a link that does next to nothing would be right, so the truth must have none."""
    cases = world(network)
    for link in network.links:
        simpler = _cut(network, link, cases)
        if log_likelihood(network, cases, [link.child]) < log_likelihood(simpler, cases, [link.child]) + 0.002:
            network = simpler
    return network


def _has_room(network, parent, child):
    is_small = network[child].distribution.dense.size * len(network[parent].states) <= WIDEST
    return is_small and child not in network.ancestors([parent]) and parent not in network[child].parents


def turned(network, link, cases):
    """With the link the other way round and the best tables for that; None if that cannot be."""
    if _has_room(cut := _cut(network, link, cases), link.child, link.parent):
        return refitted(cut, link.parent, (*cut[link.parent].parents, link.child), cases)
    return None


def remembered(truth, cases, wrong, noise, rng):
    """Of the `wrong` share of links, half are forgotten, a third invented and a sixth backwards.

    Each number is then off by a factor of about e^`noise`, and given in whole percents.
    """
    network, names = truth, list(truth.nodes)
    links = [truth.links[index] for index in rng.permutation(len(truth.links))]
    faults = round(wrong * len(links))
    for number, link in enumerate(links[:faults]):
        if number % 2 == 0:
            network = _cut(network, link, cases)
        elif number % 6 == 1:
            network = turned(network, link, cases) or network
        else:
            pairs = (rng.choice(names, 2, replace=False).tolist() for _ in range(1000))
            free = (pair for pair in pairs if {(*pair,), (*pair[::-1],)}.isdisjoint(truth.links))
            parent, child = next(pair for pair in free if _has_room(network, *pair))
            odds = rng.lognormal(0, 0.7, network.shape((parent, child)))
            dense = network[child].distribution.dense[..., None, :] * odds
            network = _with_table(network, child, (*network[child].parents, parent), dense)
    for name in names:
        dense = network[name].distribution.dense
        guess = dense * rng.lognormal(0, noise, dense.shape)
        guess = (guess / guess.sum(-1, keepdims=True)).round(2).clip(0.005) * (dense > 0)
        network = _with_table(network, name, network[name].parents, guess)
    return network


def compelled(network):
    """The links that every Markov-equivalent net has the same way round, by Chickering's (1995) labelling."""
    place, found = {name: index for index, name in enumerate(network.order)}, set()
    for child in network.order:
        if not (parents := set(network[child].parents)):
            continue
        last = max(parents, key=place.get)
        handed = {each for each in network[last].parents if (each, last) in found}
        is_collider = not parents - {last} <= set(network[last].parents)
        found |= {Link(each, child) for each in (parents if is_collider or not handed <= parents else handed)}
    return found


def wrong_links(truth, network):
    """The structural Hamming distance of the two equivalence classes."""
    marks = [
        {frozenset(link): link if link in fixed else "either" for link in each.links}
        for each in (truth, network)
        for fixed in [compelled(each)]
    ]
    return sum(marks[0].get(pair) != marks[1].get(pair) for pair in marks[0] | marks[1])


def is_true(truth, finding):
    """Of a finding about links or columns. A direction counts where it is stated, and the data could show it."""
    link, links = tuple(finding.nodes), set(truth.links)
    if finding.rule == "missing-link":
        is_open = "either direction" in finding.message or link[::-1] not in compelled(truth)
        return link in links or (link[::-1] in links and is_open)
    if finding.rule == "superfluous-link":
        return links.isdisjoint({link, link[::-1]})
    return finding.rule == "reversed-link" and link[::-1] in links


def share_a_cause(truth, members, strength=1.0):
    """The truth with one more node, `cause`, that scales the members' odds; and the net that is right on average."""
    first = truth[members[0]]
    cause = replace(first, name="cause", states=("a", "b"), parents=(), distribution=Table.from_dense(np.full(2, 0.5)))
    real, believed = truth.with_nodes(cause), truth
    assert not any({pair, pair[::-1]} & set(truth.links) for pair in combinations(members, 2))
    for name in members:
        odds = np.exp(np.outer([-strength, strength], np.linspace(-1, 1, len(truth[name].states))))
        real = _with_table(
            real, name, (*truth[name].parents, "cause"), truth[name].distribution.dense[..., None, :] * odds
        )
        believed = _with_table(believed, name, truth[name].parents, real[name].distribution.dense.mean(-2))
    return real, believed
