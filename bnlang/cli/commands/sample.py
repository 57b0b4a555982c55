import sys
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

import bnlang
from bnlang.cli.asking import CasesFile, Force, Net, read_states
from bnlang.cli.terminal import progress_bar
from bnlang.errors import BnlangError
from bnlang.wording import plain, plural


def command(
    net: Net,
    cases: Annotated[int, Option("--cases", "-n", min=1, metavar="N", help="How many cases to draw.")] = 1000,
    seed: Annotated[int, Option(min=0, metavar="N", help="The same net, number and seed give the same cases.")] = 0,
    given: Annotated[
        list[str] | None, Option(metavar="EVIDENCE", help="Draw only cases with these states, such as 'Load = heavy'.")
    ] = None,
    do: Annotated[
        list[str] | None, Option(metavar="STATES", help="Set these states by intervention, whatever their causes.")
    ] = None,
    output: CasesFile = None,
    force: Force = False,
) -> None:
    """Draw cases from a net.

    Examples:
        bnlang sample plant.bn -n 20
        bnlang sample plant.bn --given 'Output = stopped' --do 'Load = heavy'
        bnlang sample plant.npz -n 1000000 --seed 7 -o simulated.parquet
    """
    from bnlang.data.writing import as_csv, as_table, check_extension, is_formula, write_csv, write_parquet
    from bnlang.files import protect
    from bnlang.inference import sample_batches

    name = output.name.lower() if output else ".csv"
    if output:
        check_extension(output)
        protect(output, force)
    network = bnlang.load(net)._numbered
    if not network.nodes:
        raise BnlangError("the net has no nodes", path=net)
    texts = (text for node in network.nodes.values() for text in (node.name, *node.states))
    if not name.endswith(".parquet") and (formula := next(filter(is_formula, texts), None)):
        print(f"note: cells such as {formula!r} begin with a tab, so that no spreadsheet runs them", file=sys.stderr)
    batches = sample_batches(network, cases, seed, read_states(network, given), read_states(network, do))
    if output is None:
        sys.stdout.buffer.writelines(as_csv(network, batches, plain if sys.stdout.isatty() else None))
        return

    def watched() -> Iterator[dict[str, Any]]:
        done = 0
        for batch in batches:
            yield batch
            done += len(next(iter(batch.values())))
            progress("sampling", done / cases)

    with progress_bar() as progress:
        if name.endswith(".parquet"):
            write_parquet(output, (as_table(network, batch) for batch in watched()))
        else:
            write_csv(output, as_csv(network, watched()))
    print(plain(f"wrote {output}: {plural(cases, 'case')}"))
