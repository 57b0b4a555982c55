"""The templates. Whatever they are given is escaped, unless they mark it as safe, which only our own SVG is."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bnlang.audit.rules import rule
from bnlang.report import wording
from bnlang.wording import figure, percent, plural


def _prose(message: str) -> Markup:
    """A diagnostic's text, with what it has in backticks as code."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        return Markup.escape(message)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in enumerate(parts)
    )


def _points(difference: float) -> str:
    return f"{difference * 100:.3g} percentage point{'s' * (difference != 0.01)}"


_environment = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_environment.filters |= {"prose": _prose, "figure": figure, "percent": percent, "plural": plural, "points": _points}
_environment.globals |= {"rule": rule, "holds": wording.holds, "row_condition": wording.row_condition}


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)
