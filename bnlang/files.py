"""Reading and writing the files that hold nets."""

import gzip
import os
import shutil
import signal
import stat
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bnlang.errors import BnlangError
from bnlang.limits import MAX_NET_BYTES

SIGNATURE = "Written by bnlang"  # in every report and picture


def read_bytes(path: Path) -> bytes:
    """A regular file's content, unpacked if its name ends in .gz."""
    try:
        if not path.is_file():
            raise BnlangError("not a regular file" if path.exists() else "no such file", path=path)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            content = stream.read(MAX_NET_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise BnlangError(f"cannot be read: {error}", path=path) from error
    if len(content) > MAX_NET_BYTES:
        raise BnlangError(f"larger than the limit of {MAX_NET_BYTES >> 20} MiB for a net", path=path)
    return content


def read_text(path: Path) -> str:
    """UTF-8 text, with its line endings as they are."""
    content = read_bytes(path)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BnlangError("this is not UTF-8 text: save the file as UTF-8", path=path, line=line) from error


def protect(path: Path, force: bool) -> None:
    """For the files that may hold someone's work."""
    if os.path.lexists(path) and not force:
        raise BnlangError("already exists: give --force to overwrite it", path=path)


def is_signed(path: Path) -> bool:
    """Whether this is a report or a picture of ours, which holds nobody's work."""
    return path.is_file() and path.stat().st_size <= MAX_NET_BYTES and SIGNATURE.encode() in read_bytes(path)


def write_bytes(path: Path, content: bytes, *, is_edit: bool = False) -> None:
    """Replace the file in one step. A name in .gz is packed."""
    with replacing(path, is_edit=is_edit) as draft:
        draft.write_bytes(gzip.compress(content, mtime=0) if path.suffix.lower() == ".gz" else content)


@contextmanager
def replacing(path: Path, *, is_edit: bool = False) -> Iterator[Path]:
    """A draft to write, which then replaces the file in one step, so that a failure leaves the old one whole.

    An edit also reaches the file's other hard links. A new output does not, as they may be a net or its data.
    """
    target = Path(os.path.realpath(path))
    # Beside the target, so that on Windows it inherits that folder's access list.
    draft = target.parent / f".bnlang-{os.urandom(6).hex()}.tmp"
    try:
        old = _writable(path, target, is_edit)
        with _on_termination(lambda: draft.unlink(missing_ok=True)):
            draft.touch(0o600 if old else 0o666, exist_ok=False)
            try:
                yield draft
            except BaseException:
                draft.unlink()
                raise
            _install(draft, target, old, is_edit)
    except OSError as error:
        raise BnlangError(f"cannot be written: {error.strerror}", path=path) from error


def _writable(path: Path, target: Path, is_edit: bool) -> os.stat_result | None:
    """The status of the file that would be replaced, if there is one."""
    if not is_edit and _kind(path) != _kind(target):
        raise BnlangError(f"is a link to {shortened(target)}, another kind of file, so it was not written", path=path)
    try:
        old = target.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(old.st_mode):
        raise BnlangError("cannot be written: not a regular file", path=path)
    if not (old.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise BnlangError("is read-only, so it was not written", path=path)
    return old


def _kind(path: Path) -> str:
    name = path.name.lower()
    return Path(name.removesuffix(".gz")).suffix + ".gz" * name.endswith(".gz")


def _install(draft: Path, target: Path, old: os.stat_result | None, is_edit: bool) -> None:
    """By renaming, unless the draft could not stand for the old file. Then that is overwritten from the draft."""
    try:
        is_alike = old is None or _inherit(draft, target, old)
        if not (is_edit and old and (old.st_nlink > 1 or not is_alike)):
            draft.replace(target)
            return
        stream = target.open("r+b")
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    whole = draft.rename(draft.with_suffix(".new"))  # from here on nothing removes it, until the file is whole again
    try:
        with stream:
            stream.write(whole.read_bytes())
            stream.truncate()
    except OSError as error:
        raise BnlangError(f"cannot be written: {error.strerror}; the new text is in {whole}", path=target) from error
    whole.unlink()


def _inherit(draft: Path, target: Path, old: os.stat_result) -> bool:
    """Give the draft the old file's owner, mode and attributes. False if it cannot have them all."""
    is_owned = sys.platform != "win32"  # where the owner and the access list are out of reach
    if sys.platform != "win32":
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            is_owned = False
    with suppress(PermissionError):  # some file systems have no modes
        shutil.copystat(target, draft)
    os.utime(draft)
    return is_owned


@contextmanager
def _on_termination(clean_up: Callable[[], None]) -> Iterator[None]:
    """A signal that would end the process at once still ends it, but after `clean_up`."""

    def stop(number: int, _: object) -> None:
        clean_up()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    fatal = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP", "SIGINT")
        and signal.getsignal(number) == signal.SIG_DFL
        and threading.current_thread() is threading.main_thread()
    ]
    for number in fatal:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def path_from(folder: Path, file: Path) -> str:
    """The file as a net in the folder must write it: relative, unless it is on another drive."""
    folder, file = Path(os.path.realpath(folder)), Path(os.path.realpath(file.parent), file.name)
    return (Path(os.path.relpath(file, folder)) if file.drive.lower() == folder.drive.lower() else file).as_posix()


def shortened(path: Path | str) -> str:
    """For a message: relative, if it is in the working folder."""
    return os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else str(path)
