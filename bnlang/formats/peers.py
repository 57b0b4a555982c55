"""Nets to and from pgmpy's and pyAgrum's objects. Each library is imported only when it is needed.

What the other side cannot hold is reported as a `ConversionWarning`.
"""

import importlib
import math
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from bnlang.errors import BnlangError
from bnlang.formats.builder import Builder, refuse
from bnlang.formats.export import Target, export
from bnlang.formats.notes import ConversionWarning
from bnlang.model import Network


def to_pgmpy(network: Network) -> Any:
    """A `DiscreteBayesianNetwork`."""
    models, factors = _library("pgmpy.models"), _library("pgmpy.factors.discrete")
    net = export(network, Target("pgmpy", node=str, state=str))
    model = models.DiscreteBayesianNetwork()
    model.name = network.name
    model.add_nodes_from(network.nodes)
    model.add_edges_from(network.links)
    for node in net.nodes:
        model.add_cpds(
            factors.TabularCPD(
                node.name,
                len(node.states),
                node.dense.reshape(-1, len(node.states)).T,
                evidence=node.parents,
                evidence_card=node.dense.shape[:-1],
                state_names={node.name: node.states, **dict(zip(node.parents, node.parent_states, strict=True))},
            )
        )
    _warn(net.notes)
    return model


def from_pgmpy(model: Any) -> Network:
    """Names that are not strings become their text."""
    if isinstance(model, _library("pgmpy.models").DynamicBayesianNetwork):
        raise BnlangError("a DynamicBayesianNetwork cannot be read: unroll it into a DiscreteBayesianNetwork first")
    if not hasattr(model, "get_cpds"):
        raise BnlangError(f"only a DiscreteBayesianNetwork can be read, and this is {type(model).__name__}")
    builder = Builder()
    builder.name = str(model.name or "")
    cpds = {cpd.variable: cpd for cpd in model.get_cpds()}
    refuse(("continuous", str(name), None) for name, cpd in cpds.items() if not hasattr(cpd, "state_names"))
    for name in model.nodes:
        if name not in cpds:
            raise BnlangError(f"`{name}` has no table of probabilities")
        builder.declare(str(name), map(str, cpds[name].state_names[name]), None)
    for name, cpd in cpds.items():
        parents = cpd.variables[1:]
        family = builder.family(str(name), [str(parent) for parent in parents], None)
        if set(parents) != set(model.predecessors(name)):
            raise family.error("has a table whose parents are not its parents in the graph")
        dense = family.shaped(np.asarray(cpd.values, float).ravel(), "columns")
        for axis, (parent, variable) in enumerate(zip(parents, family.parents, strict=True)):
            # A table may list a parent's states in an order of its own.
            order = [variable.index(str(state), None) for state in cpd.state_names[parent]]
            dense = dense.take(np.argsort(order), axis)
        family.set_dense(dense)
    return builder.network()


def to_pyagrum(network: Network) -> Any:
    """A `BayesNet` of labelled variables."""
    gum = _library("pyagrum")
    net = export(network, Target("pyAgrum", node=str, state=str, docs=True))
    model = gum.BayesNet(network.name)
    model.setProperty("description", network.doc)
    for node in network.nodes.values():
        model.add(gum.LabelizedVariable(node.name, node.doc or node.name, list(node.states)))
    for exported in net.nodes:
        for parent in reversed(exported.parents):  # in pyAgrum the first parent varies fastest
            model.addArc(parent, exported.name)
        model.cpt(exported.name).fillWith(exported.dense.ravel().tolist())
    _warn(net.notes)
    return model


def from_pyagrum(model: Any) -> Network:
    """A discretised variable's ticks become cuts."""
    gum = _library("pyagrum")
    if not isinstance(model, gum.BayesNet):
        raise BnlangError(f"only a BayesNet can be read, and this is {type(model).__name__}")
    builder = Builder()
    builder.name = model.propertyWithDefault("name", "")
    builder.doc = model.propertyWithDefault("description", "")
    for index in sorted(model.nodes()):
        variable = model.variable(index)
        declared = builder.declare(variable.name(), variable.labels(), None, variable.description())
        if variable.varType() == gum.VarType_DISCRETIZED:
            builder.set_intervals(declared, np.array([-math.inf, *variable.asDiscretizedVar().ticks()[1:-1], math.inf]))
    for index in model.nodes():
        table = model.cpt(index)
        family = builder.family(table.names[0], table.names[:0:-1], None)
        family.set_dense(family.shaped(table.toarray().ravel()))
    return builder.network()


def _library(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise BnlangError(f"this needs a package that is missing: pip install {module.partition('.')[0]}") from error


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, ConversionWarning, stacklevel=3)
