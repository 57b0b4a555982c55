import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from bnlang.cli.terminal import print_error, standard_input
from bnlang.errors import BnlangError
from bnlang.wording import plain


def command(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help=".bn files, folders of them, or - for standard input.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Write nothing; list the files that would change.")] = False,
    diff: Annotated[bool, Option("--diff", help="Write nothing; show what would change.")] = False,
) -> None:
    """Lay out nets tidily. Comments, the spelling of numbers and the meaning stay as they are.

    With no path, formats the working folder. A file with a syntax error is left alone, and the exit code is 2. With
    --check or --diff, the exit code is 1 if a file would change.

    Examples:
        bnlang fmt plant.bn
        bnlang fmt --check nets/
    """
    from bnlang.cli.rewriting import print_diff, read_bn, save
    from bnlang.cli.walk import find_nets
    from bnlang.compiler.compilation import failure
    from bnlang.syntax import parse
    from bnlang.syntax.formatter import format_text

    is_piped = paths == [Path("-")]
    code = 0
    for path in [Path("-")] if is_piped else find_nets(paths or [Path()]):
        try:
            text = standard_input() if is_piped else read_bn(path)
            if errors := parse(text).errors:
                raise failure(path, text, errors)
            formatted = format_text(text)
            if diff:
                print_diff(path, text, formatted)
            elif is_piped and not check:
                sys.stdout.buffer.write(formatted.encode())
            elif formatted != text:
                if not check:
                    save(path, text, formatted)
                print(plain(f"{'would format' if check else 'formatted'} {path}"))
            code = max(code, (check or diff) and formatted != text)
        except BnlangError as error:
            print_error(error)
            code = 2
    raise typer.Exit(int(code))
