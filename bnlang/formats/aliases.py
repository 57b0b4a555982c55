"""A name that a format cannot hold is kept in a line of the node's comment, which the other tool saves again."""


def alias_line(identifier: str, name: str) -> str:
    return f"The name {identifier} stands for {name}"


def read_alias(identifier: str, doc: str) -> tuple[str, str]:
    """The name that the identifier stands for, if any, and the rest of the comment."""
    lead, lines = alias_line(identifier, ""), doc.split("\n")
    alias = next((line.removeprefix(lead) for line in lines if line.startswith(lead)), "")
    return alias, "\n".join(line for line in lines if not line.startswith(lead))
