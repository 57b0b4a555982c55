"""Code hosts look for a file from the root of its repository, whatever the working folder."""

import os
from pathlib import Path


def repository_path(path: str) -> str | None:
    """From the nearest checkout around the working folder, or else from that folder. None for a file outside it."""
    file, here = Path(path).resolve(), Path.cwd().resolve()
    checkouts = (folder for folder in (here, *here.parents) if (folder / ".git").exists())
    root = Path(os.environ.get("GITHUB_WORKSPACE") or next(checkouts, here)).resolve()
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else None
