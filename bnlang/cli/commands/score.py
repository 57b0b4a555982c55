import math
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import bnlang
from bnlang.cli.asking import Data, Format, Net, Output
from bnlang.cli.terminal import interruptible, paint, print_json, print_table, progress_bar
from bnlang.wording import listed, number, plain, plural


def command(
    net: Net,
    data: Data = None,
    against: Annotated[Path | None, Option(metavar="NET", help="A second net, in place of the net's sources.")] = None,
    top: Annotated[int, Option(min=1, metavar="N", help="How many nodes, cases and queries to list.")] = 10,
    limit: Annotated[int, Option(min=2, metavar="N", help="Sample a block that expands to more queries.")] = 1000,
    seed: Annotated[int, Option(min=0, metavar="N", help="For sampling queries.")] = 0,
    format: Output = Format.text,
) -> None:
    """Measure how far a net is from each source: overall, node by node, and on its declared queries.

    Examples:
        bnlang score clinic.bn
        bnlang score alarm.bif --data cases.csv --format json
        bnlang score revised.bn --against truth.bif
    """
    with interruptible(), progress_bar() as progress:
        scores = bnlang.load(net).score(data, against=against, top=top, limit=limit, seed=seed, progress=progress)
    if format == Format.json:
        print_json({"scores": scores})
        return
    from bnlang.sources.provenance import OVERLAPS

    for index, score in enumerate(scores):
        print("\n" * bool(index) + paint(plain(f"Against `{score['source']}`"), bold=True))
        if "cases" in score:
            if remark := OVERLAPS.get(score["overlap"]):
                print(remark)
            _print_fit(score, top)
        else:
            _print_divergence(score)
        for block in score["queries"]:
            _print_error(block, top, "cases" in score)


def _print_divergence(score: dict[str, Any]) -> None:
    def said(value: float | None, lacking: str) -> str:
        if value == math.inf:
            return f"infinite, since {lacking} rules out cases that the other allows"
        return "too wide to work out exactly" if value is None else f"{value:.4g} nats a case"

    if not score["shared"]:
        print("The two nets share no node with the same states.")
        return
    print(f"KL divergence from it to the net: {said(score['kl'], 'the net')}")
    print(f"KL divergence from the net to it: {said(score['reverse_kl'], 'it')}")
    if left_out := score["left_out"]:
        over = plural(score["shared"], "shared node")
        print(plain(f"These are over {over}. It lacks {listed(left_out)}, or has other states there."))


def _print_fit(score: dict[str, Any], top: int) -> None:
    if score["impossible"]:
        print(f"The net rules out {score['impossible']:,} of the cases. They are left out of these sums.")
    if score["cases"]:
        print(
            f"Log-likelihood of {score['cases']:,} cases: {score['log_likelihood']:,.1f}; "
            f"the net expects {score['expected']:,.1f} ± {1.96 * score['deviation']:,.1f}"
        )
        tables = sum(node["kl"] for node in score["nodes"])
        print(f"KL divergence: {score['kl']:.4g} nats a case; the data's own tables would take off {tables:.3g}\n")
        rows = [
            [node["node"], f"{node['log_likelihood']:,.1f}", f"{node['expected']:,.1f}", f"{node['kl']:.3g}"]
            for node in score["nodes"][:top]
        ]
        print_table(["node", "log-likelihood", "expected", "KL"], rows, "<>>>")
    rows = [
        [
            str(case["line"]),
            f"{case['log_probability']:.1f}" if math.isfinite(case["log_probability"]) else "impossible",
            f"{case['node']} = {case['state']} ({case['chance']:.2g})" if case["node"] else "",
        ]
        for case in score["surprises"]
    ]
    print()
    print_table(["line", "ln P", "least likely value, given its parents"], rows, ">><")


def _print_error(block: dict[str, Any], top: int, is_data: bool) -> None:
    verdicts = ", ".join(f"{count} {name}" for name, count in Counter(a["verdict"] for a in block["answers"]).items())
    print("\n" + plain(f"Queries `{block['block']}`{', sampled' * block['sampled']}: {verdicts or 'none answered'}"))
    for key, against in (("frequency", "raw frequencies"), ("model", "the refitted net" if is_data else "the opinion")):
        if error := block[key]:
            sampling = f"; sampling error {error['sampling_error']:.2g}" if block["sampled"] else ""
            print(
                f"Err_Q against {against}: {error['value']:.3g}, with an error bar of {error['error_bar']:.3g}, "
                f"over {error['weight']:.0%} of the weight{sampling}"
            )
    rows = [
        [each["query"]]
        + [
            "" if each[key] is None else number(each[key])
            for key in ("weight", "probability", "source_probability", "frequency")
        ]
        + [each["verdict"]]
        for each in block["answers"][:top]
    ]
    if rows:
        print_table(["query", "weight", "net", "source", "counted", "verdict"], rows, "<>>>><")
    if unanswered := block["unanswered"]:
        print("Left out, as the evidence never occurs or the source lacks a node:")
        print("\n".join(f"  {plain(query)}" for query in unanswered[:top]))
        if len(unanswered) > top:
            print(f"  and {len(unanswered) - top:,} more")
