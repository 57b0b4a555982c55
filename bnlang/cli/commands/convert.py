from pathlib import Path
from typing import Annotated

import typer

from bnlang import formats
from bnlang.cli.terminal import say_notes
from bnlang.wording import plain, plural


def command(
    source: Annotated[Path, typer.Argument(metavar="IN", help="The net to read.")],
    target: Annotated[Path, typer.Argument(metavar="OUT", help="The file to write.")],
    force: Annotated[bool, typer.Option("--force", help="Overwrite an existing file.")] = False,
) -> None:
    """Convert a net to or from another tool's format.

    The extensions choose the formats, with or without .gz. It reads and writes .bn, .npz, .bif, .xml (XMLBIF), .xdsl
    (GeNIe), .net (Hugin) and .dne (Netica). It also reads .dsc and .uai, and draws .dot (Graphviz) and .mmd (Mermaid).
    Whatever is renamed or left out is reported.

    Examples:
        bnlang convert plant.xdsl plant.bn
        bnlang convert alarm.bif.gz alarm.bn
    """
    from bnlang.analysis.sources import numbered

    network, notes = formats.convert(source, target, force, numbered)
    say_notes(notes)
    print(plain(f"wrote {target}: {plural(len(network.nodes), 'node')}, {plural(len(network.links), 'link')}"))
