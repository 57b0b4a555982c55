import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import bnlang
from bnlang.cli.asking import Data, Format, Net, Output, Queries, ask_if_possible, note_unanswered, read_states, span
from bnlang.cli.terminal import interruptible, plain_lines, print_json, print_table, progress_bar, say
from bnlang.errors import BnlangError
from bnlang.wording import number, plain

if TYPE_CHECKING:
    from bnlang.model import Floats, Network
    from bnlang.scoring.answers import Answer
    from bnlang.sources.source import Source


class Bound(StrEnum):
    beta = "beta"
    hoeffding = "hoeffding"


def command(
    net: Net,
    queries: Queries = None,
    data: Data = None,
    format: Output = Format.text,
    level: Annotated[float, Option(metavar="P", help="The level of the intervals.")] = 0.95,
    bound: Annotated[Bound, Option(help="Beta intervals, or the far wider Hoeffding bound.")] = Bound.beta,
    soft: Annotated[
        list[str] | None, Option(metavar="NODE=L,...", help="Soft evidence: a likelihood for each of a node's states.")
    ] = None,
    blend: Annotated[
        bool, Option("--blend", help="Blend the net's answer with its sources', by inverse variance.")
    ] = False,
    weight: Annotated[
        list[str] | None, Option(metavar="NAME=W", help="Blend by these weights. The net itself is called `expert`.")
    ] = None,
    new: Annotated[
        list[str] | None,
        Option(metavar="WHICH", help="For a blend: which cases are new, if that cannot be told: all or none."),
    ] = None,
    mpe: Annotated[bool, Option("--mpe", help="Give the most probable explanation of the --given evidence.")] = False,
    given: Annotated[
        list[str] | None, Option(metavar="EVIDENCE", help="For --mpe, such as 'XRay = abnormal, Age = 72'.")
    ] = None,
    alone: Annotated[bool, Option("--no-sources", help="Ask the net alone, without reading its sources.")] = False,
) -> None:
    """Answer queries exactly, with error bars, beside the answers of the net's sources.

    Examples:
        bnlang query clinic.bn 'P(Cancer = yes | XRay = abnormal)'
        bnlang query clinic.bn 'P(Cancer | XRay, Age = 72)' --data visits.csv --blend
        bnlang query clinic.bn 'P(Cancer)' --soft XRay=0.8,0.2
        bnlang query clinic.bn --mpe --given 'Dyspnoea = severe'
    """
    with interruptible():
        from bnlang.api.queries import answer_each, read_queries
        from bnlang.scoring.answers import answer

        loaded = bnlang.load(net)
        network = loaded.network
        likelihoods = dict(_read_soft(network, text) for text in soft or ())
        if given and not mpe:
            raise BnlangError("--given goes with --mpe; a query holds its own evidence, as in 'P(X = x | Y = y)'")
        if new and not (blend or weight):
            raise BnlangError("--new goes with --blend or --weight")
        if mpe:
            if queries or data or blend or weight:
                raise BnlangError("--mpe takes its evidence from --given and --soft, and takes no query, data or blend")
            _explain(loaded, given, likelihoods, format)
            return
        if alone and data:
            raise BnlangError("--no-sources and --data exclude each other")
        asked = read_queries(network, queries)
        sources = [] if alone else _open(network, net, data)
        network = replace(loaded, sources=tuple(sources))._numbered
        weights = _read_weights(weight, sources) if weight else None
        answers, unanswered = answer_each(
            network, asked, lambda query: answer(network, query, sources, likelihoods), not queries
        )
        note_unanswered(unanswered)
        described = [_describe(network, each, level, bound) for each in answers]
        if blend or weight:
            is_new = _ask_if_new(answers, sources, new or [])
            for each, record in zip(answers, described, strict=True):
                blended = each.blend(weights, is_new)
                record["blend"] = {"probability": blended.probability, "interval": blended.interval(level)}
        if format == Format.json:
            print_json({"answers": described, "unanswered": unanswered})
            return
        _print(described, level)
        if blend and not weight and any(not each.estimate.variance for each in answers):
            print("\nWithout `ess` an answer is exact, and outweighs every source: declare `ess`, or give --weight.")


def _open(network: "Network", net: Path, data: Path | None) -> list["Source"]:
    """A compiled net travels without its sources, so one that cannot be read does not stop the net's own answer."""
    if not (network.sources or data):
        return []
    from bnlang.analysis import open_sources
    from bnlang.analysis.sources import with_data

    declared, sources = network.sources, []
    network = with_data(network, net, data)[0]
    with progress_bar() as progress:
        for source in network.sources:
            try:
                sources += open_sources(replace(network, sources=(source,)), net, None, progress)[1]
            except BnlangError as error:
                if source not in declared:
                    raise
                if any(network[name].table_from == source.name for name in network.without_numbers):
                    continue  # that is an error, when the numbers are asked for
                print(plain_lines(f"note: `{source.name}` is left out: {error}"), file=sys.stderr)
    return sources


def _numbers(option: str, text: str) -> tuple[str, list[float]]:
    name, _, listed = text.rpartition("=")
    try:
        numbers = [float(number) for number in listed.split(",")]
    except ValueError:
        numbers = []
    if not (name and numbers and all(0 <= number < math.inf for number in numbers)):
        raise BnlangError(f"{option} takes a name, `=`, and numbers that are not negative, and not `{text}`")
    return name.strip(), numbers


def _read_soft(network: "Network", text: str) -> tuple[str, "Floats"]:
    import numpy as np

    from bnlang.api.queries import read_queries

    name, numbers = _numbers("--soft", text)
    if name not in network.nodes:
        name = read_queries(network, [f"P({name})"])[0].targets[0].node
    return name, np.array(numbers)


def _read_weights(texts: list[str], sources: list["Source"]) -> dict[str, float]:
    from bnlang.scoring.answers import EXPERT

    known, weights = [EXPERT, *(source.name for source in sources)], {}
    for name, numbers in (_numbers("--weight", text) for text in texts):
        if name not in known or len(numbers) > 1:
            raise BnlangError(f"--weight takes one number for each of: {', '.join(known)}")
        weights[name] = numbers[0]
    if EXPERT not in weights:
        raise BnlangError(f"give the net's own weight too, as in --weight {EXPERT}=1")
    return weights


def _explain(net: "bnlang.Net", given: list[str] | None, soft: dict[str, "Floats"], format: Format) -> None:
    hard = {node: net.nodes[node].states[state] for node, state in read_states(net._numbered, given).items()}
    if hard.keys() & soft.keys():
        raise BnlangError("each node of the evidence needs either a state, as in --given 'X = x', or --soft")
    states, probability, log_probability = net.most_probable({**hard, **soft})
    if format == Format.json:
        print_json({"explanation": states, "probability": probability, "log_probability": log_probability})
        return
    print_table(["node", "state"], list(map(list, states.items())))
    print(
        f"\nIts probability, given the evidence: {f'{probability:.6g}' if probability else f'e^{log_probability:.1f}'}"
    )


def _ask_if_new(answers: list["Answer"], sources: list["Source"], options: list[str]) -> dict[str, bool]:
    from bnlang.analysis.blending import NewCases

    asked = NewCases(options, sources, ask_if_possible, by_lines=False)
    found = dict.fromkeys((name, said.overlap) for each in answers for name, said in each.by_source.items())
    is_new = {name: bool(asked.lines(name)) for name, overlap in found if overlap == "unknown"}
    for name in dict.fromkeys(name for name, overlap in found if overlap == "seen"):
        say(f"note: `{name}` is not blended into an answer that already rests on its cases")
    return is_new


def _describe(network: "Network", answer: "Answer", level: float, bound: Bound) -> dict[str, Any]:
    from bnlang.model.names import spell_query

    sources = {
        name: {
            "probability": said.probability,
            "interval": said.interval(level, bound.value),
            "frequency": said.frequency,
            "matches": said.counted.matches if said.counted else None,
            "cases": said.counted.cases if said.counted else None,
            "effective_cases": said.counted.size if said.counted else None,
            "difference": said.difference,
            "difference_interval": said.difference_interval(level),
            "verdict": said.verdict,
            "why": said.why,
            "unrecorded": said.unrecorded,
        }
        for name, said in answer.by_source.items()
    }
    return {
        "query": spell_query(network, answer.query),
        "probability": answer.probability,
        "interval": answer.interval(level, bound.value),
        "sources": sources,
    }


def _print(answers: list[dict[str, Any]], level: float) -> None:
    for each in answers:
        interval = f"  ({level * 100:g}%: {span(each['interval'])})" if span(each["interval"]) else ""
        print(plain(f"{each['query']} = {each['probability']:.6g}{interval}"))
        for name, said in each["sources"].items():
            print(plain(f"  {name}: {said['verdict']}; {'; '.join(_figures(said))}"))
        if "blend" in each:
            print(f"  blend: {_with_interval(each['blend'])}")


def _figures(said: dict[str, Any]) -> Iterator[str]:
    if said["cases"]:
        worth = "" if said["effective_cases"] == said["cases"] else f", worth {said['effective_cases']:,.0f}"
        yield f"counted {number(said['frequency'])} ({said['matches']:,} of {said['cases']:,}{worth})"
    low, high = said["difference_interval"]
    margin = f" ({low:+.2g} to {high:+.2g})" if low < high else ""
    kind = "refitted " if said["cases"] else ""
    yield f"{kind}{_with_interval(said)}, a difference of {said['difference']:+.2g}{margin}"
    if said["why"]:
        yield said["why"]
    if said["unrecorded"]:
        yield f"without a column for {', '.join(said['unrecorded'])}, this leans on the net's own numbers"


def _with_interval(said: dict[str, Any]) -> str:
    return number(said["probability"]) + (f" ({span(said['interval'])})" if span(said["interval"]) else "")
