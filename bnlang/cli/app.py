"""The `bnlang` program."""

import importlib
import inspect
import io
import os
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from bnlang.cli import commands
from bnlang.cli.terminal import print_error
from bnlang.errors import BnlangError

GROUPS = {
    "Start a net": ("init", "convert", "bind"),
    "Hold it against its sources": ("check", "links", "score", "rule"),
    "Improve it": ("fit", "revise", "diff", "fmt"),
    "Ask it questions": ("query", "sensitivity", "advise", "sample"),
    "Use it on cases": ("validate", "predict"),
    "Hand it on": ("report", "graph", "compile", "server"),
}


class _Grouped(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), self.commands[name].short_help) for name in names])


def _print_version(wanted: bool) -> None:
    if wanted:
        from bnlang import __version__  # looking it up takes a while

        print(f"bnlang {__version__}")
        raise typer.Exit


def root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Hold an expert's Bayesian network against data.

    Examples:
        bnlang convert plant.xdsl plant.bn
        bnlang check plant.bn --data shifts.csv
        bnlang fit plant.bn --data shifts.csv -o fitted.xdsl
    """


def _help(function: object) -> str:
    """The docstring, with each paragraph that holds indented lines marked as not to be wrapped."""
    paragraphs = (inspect.getdoc(function) or "").split("\n\n")
    return "\n\n".join(f"\b\n{text}" if "\n " in f"\n{text}" else text for text in paragraphs)


def build(wanted: str = "") -> typer.Typer:
    """The program with every command, or with only the wanted one, which starts sooner."""
    app = typer.Typer(
        name="bnlang",
        cls=_Grouped,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback(help=_help(root))(root)
    names = [name for group in GROUPS.values() for name in group]
    for name in [wanted] if wanted in names else names:
        command = importlib.import_module(f"{commands.__name__}.{name}").command
        text = _help(command)
        app.command(name, help=text, short_help=text.split("\n\n")[0].split(". ")[0].removesuffix("."))(command)
    return app


def run(arguments: list[str]) -> int:
    """Run one command and return its exit code: 2 if it could not run."""
    try:
        build(*arguments[:1])(arguments, prog_name="bnlang")
    except SystemExit as stop:
        return int(stop.code or 0)
    except (BnlangError, OSError) as error:
        print_error(error)
    except UnicodeEncodeError:
        print_error("a file's name or an argument is not UTF-8 text, so it cannot be written into a file")
    except MemoryError:
        print_error("out of memory")
    return 2


def main() -> NoReturn:
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
        stream = getattr(sys, name)
        # Windows' console takes any text, but a pipe or a file would get the ANSI code page.
        if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING"):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = run(sys.argv[1:])
    except Exception as error:  # a bug of ours, which must not pass for a finding
        sys.excepthook(type(error), error, error.__traceback__)
        code = 2
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        pass
    except OSError as error:
        print_error(error)
        code = 2
    # Every file is closed by now, and unloading numpy, scipy and pyarrow takes as long as a small check.
    os._exit(code)
