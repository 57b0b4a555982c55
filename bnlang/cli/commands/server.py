from typing import Annotated

import typer


def command(
    stdio: Annotated[bool, typer.Option("--stdio", help="Talk over standard input and output, as always.")] = False,
) -> None:
    """Run the language server. Editors start it themselves.

    Example: bnlang server --stdio
    """
    from bnlang_server.main import serve

    raise typer.Exit(serve())
