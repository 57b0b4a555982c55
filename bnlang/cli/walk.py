"""Finding the nets that the paths on a command line stand for."""

import glob
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bnlang.errors import BnlangError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Ignores = list[tuple[Path, "GitIgnoreSpec"]]  # each folder's patterns, outermost first


def find_nets(paths: Iterable[Path]) -> list[Path]:
    """Each named file, and the .bn files in each named folder, once. Raises BnlangError if there are none."""
    nets: dict[Path, Path] = {}
    for path in [match for given in paths for match in _expanded(given)]:
        if not path.exists():
            raise BnlangError("no such file or folder", path=path)
        for net in walk(path) if path.is_dir() else [path]:
            nets.setdefault(net.resolve(), net)
    if not nets:
        raise BnlangError("found no .bn file")
    return list(nets.values())


def _expanded(path: Path) -> list[Path]:
    """Windows' shells leave `*` and `?` to the program. Brackets are ordinary characters there."""
    if path.exists():
        return [path]
    return sorted(map(Path, glob.glob(str(path).replace("[", "[[]"), recursive=True))) or [path]  # noqa: PTH207


def walk(folder: Path) -> Iterator[Path]:
    """The .bn files in a folder and below it that git would not ignore. Links to folders are not followed."""
    real = folder.resolve()
    above = [real, *real.parents]
    depth = next((depth for depth, parent in enumerate(above) if (parent / ".git").exists()), 0)
    ignores = _patterns(above[depth], ".git/info/exclude")
    for parent in reversed(above[1 : depth + 1]):
        ignores += _patterns(parent)
    # A folder that is named on purpose is walked, even if it is ignored.
    if any(_is_ignored(parent, True, ignores) for parent in above[:depth]):
        ignores = []
    return _walk(folder, real, ignores)


def _walk(folder: Path, real: Path, ignores: Ignores) -> Iterator[Path]:
    ignores = ignores + _patterns(real)
    for entry in sorted(folder.iterdir()):
        if entry.is_dir():
            if entry.name != ".git" and not entry.is_symlink() and not _is_ignored(real / entry.name, True, ignores):
                yield from _walk(entry, real / entry.name, ignores)
        elif entry.suffix.lower() == ".bn" and entry.is_file() and not _is_ignored(real / entry.name, False, ignores):
            yield entry


def _patterns(folder: Path, name: str = ".gitignore") -> Ignores:
    if not (file := folder / name).is_file():
        return []
    from pathspec import GitIgnoreSpec

    try:
        return [(folder, GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "surrogateescape").splitlines()))]
    except ValueError as error:
        raise BnlangError(str(error), path=file) from error


def _is_ignored(path: Path, is_folder: bool, ignores: Ignores) -> bool:
    for folder, patterns in reversed(ignores):
        if folder in path.parents:
            verdict = patterns.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
            if verdict is not None:
                return verdict
    return False
