from pathlib import Path
from typing import Annotated

from typer import Option

from bnlang.cli.asking import Net
from bnlang.errors import BnlangError
from bnlang.wording import plain, plural


def command(
    net: Net,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE.npz", help="Where to write; beside the net if omitted.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Overwrite a file that is not a compiled net.")] = False,
) -> None:
    """Compile a net to an .npz file, which loads quickly and with numpy alone.

    Examples:
        bnlang compile plant.bn
        bnlang compile plant.bn -o plant.npz
    """
    from bnlang import formats, load

    if output and formats.extension(output) != ".npz":
        raise BnlangError("the name of a compiled net ends in .npz; `bnlang convert` writes other formats", path=output)
    loaded = load(net)
    output = output or (net.with_suffix("") if net.suffix.lower() == ".gz" else net).with_suffix(".npz")
    loaded.save(output, force=force)
    print(plain(f"wrote {output}: {plural(len(loaded.nodes), 'node')}"))
