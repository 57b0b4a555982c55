from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bnlang.cli.asking import Data, ask_if_possible
from bnlang.cli.terminal import progress_bar, say
from bnlang.errors import BnlangError


def command(
    net: Annotated[Path, Argument(metavar="NET", help="A .bn file.")],
    data: Data = None,
    take: Annotated[bool, Option("--take", help="Take the source's side in every dispute, without asking.")] = False,
    blend: Annotated[bool, Option("--blend", help="Blend every table with the cases, by its ess.")] = False,
    fade: Annotated[
        float, Option(metavar="SHARE", help="With --blend: the share of each row's ess to keep before blending.")
    ] = 1.0,
    new: Annotated[
        list[str] | None,
        Option(metavar="WHICH", help="With --blend: which cases are new, if that cannot be told: all, none, or lines."),
    ] = None,
    write: Annotated[bool, Option("--write", help="Change the file, instead of showing a diff.")] = False,
) -> None:
    """Revise a net in the light of its sources. Comments and layout stay.

    Goes through the disputes one at a time, and asks whether to take the source's side, blend, accept or skip.

    Examples:
        bnlang revise plant.bn
        bnlang revise plant.bn --take --write
        bnlang revise plant.bn --blend --fade 0.9 --data march.csv --new all
    """
    from bnlang.analysis.blending import blend_all
    from bnlang.analysis.revision import Revision
    from bnlang.cli.revision import QuitError, ask
    from bnlang.cli.rewriting import print_diff, read_bn, save

    if take and blend:
        raise BnlangError("--take and --blend exclude each other")
    if not 0 < fade <= 1 or (fade < 1 and not blend):
        raise BnlangError("--fade goes with --blend, and must be above 0 and at most 1")
    if new and not blend:
        raise BnlangError("--new goes with --blend")
    text = read_bn(net)
    revision = Revision(net, text, data, say, progress_bar)
    for found in revision.analysis.diagnostics:
        if found.rule == "reversed-cuts":
            say(f"warning: {found.message} ({found.help})")
    is_interrupted = False
    try:
        if blend:
            revision.edit(blend_all(revision.analysis, fade, new or (), say, ask_if_possible))
        elif take:
            revision.take()
        else:
            with suppress(QuitError):
                revision.settle(ask)
    except KeyboardInterrupt:
        is_interrupted = True
    if revision.text == text:
        outcome = "unchanged"
    elif write:
        save(net, text, revision.text)
        outcome = "written"
    else:
        print_diff(net, text, revision.text)
        outcome = "not written without --write"
    summary = "Interrupted, with the choices so far" if is_interrupted else revision.analysis.summary
    say(f"{net}: {outcome}. {summary}")
    if is_interrupted:
        raise KeyboardInterrupt
