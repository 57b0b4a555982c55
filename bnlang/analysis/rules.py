"""Every rule's name and manual page, gathered from the layers that own them."""

import inspect
import re

from bnlang.audit.rules import module_of
from bnlang.errors import BnlangError
from bnlang.model.names import nearest
from bnlang.model.rules import AUDIT_RULES

RULES = {
    "unreadable-source": """A data file or a second opinion cannot be read, so the net was not held against it.

    data shifts from "shfits.csv"

The message gives the cause. A path is relative to the net's file, not to the folder where bnlang runs. Correct
the path, or mend the file.""",
    "audit-refused": """The net and its sources were read, but the audit could not be carried out.

For example, exact inference in a very densely linked net would need more memory than the limits allow. The
message gives the cause. Nothing was checked against the sources, so this is never a clean pass.""",
    "empty-net": """The file is empty, or holds only comments.

A failed export leaves such a file, and it should not pass for a sound net. Restore the file, or write a first node:

    node Rain {
      states yes, no
      table { 0.2, 0.8 }
    }""",
    "import-note": """A net in another tool's format holds something that bnlang leaves out or changes.

    bnlang check pump.dne

The net is checked as `bnlang convert` would write it, and this note is one that `convert` prints. Read it to make
sure that the net is still the one you mean.""",
    "invalid-settings": """The `bnlang.toml` or `[tool.bnlang]` that applies to the net has a mistake.

    ignore = ["mising-link"]

The message names the file and the key. An editor shows this error and goes on with the default settings;
`bnlang check` stops with exit code 2. Correct the setting.""",
}


def _written() -> dict[str, dict[str, str]]:
    from bnlang.compiler.rules import RULES as TEXT_RULES
    from bnlang.data.rules import RULES as DATA_RULES

    return {"The net's text": TEXT_RULES, "The data": DATA_RULES, "Files and settings": RULES}


def by_topic() -> dict[str, tuple[str, ...]]:
    return {"The audit": tuple(AUDIT_RULES)} | {topic: tuple(pages) for topic, pages in _written().items()}


def names() -> list[str]:
    return [name for listed in by_topic().values() for name in listed]


def require(name: str) -> str:
    """The name, if a rule has it."""
    if name not in names():
        guess = nearest(name, names())
        advice = f"did you mean `{guess}`?" if guess else "`bnlang rule` lists them"
        raise BnlangError(f"unknown rule `{name}`: {advice}")
    return name


def page(name: str) -> str:
    """What the rule means, an example, and what to do, in Markdown."""
    if require(name) in AUDIT_RULES:
        return inspect.getdoc(module_of(name)) or ""
    return next(pages[name] for pages in _written().values() if name in pages).strip()


def headline(name: str) -> str:
    """The first sentence of the rule's page."""
    return re.split(r"(?<=[^.]\.) ", " ".join(page(name).split("\n\n")[0].split()))[0]


def manual() -> str:
    """All the pages as one document."""
    parts = [
        "# Rules",
        "`bnlang rule NAME` prints one of these pages, and `bnlang rule --all` prints this document.\n"
        "To choose rules or change their severity, see [settings](settings.md).",
        "\n".join(
            ["| Rule | Meaning |", "| --- | --- |"]
            + [f"| [`{name}`](#{name}) | " + headline(name).replace("|", r"\|") + " |" for name in names()]
        ),
    ]
    for topic, listed in by_topic().items():
        parts += [f"## {topic}", *(f"### {name}\n\n{page(name)}" for name in listed)]
    return "\n\n".join(parts) + "\n"
