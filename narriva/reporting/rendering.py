"""Fills a page's template. Whatever a user or a model wrote is shown as text, and never becomes a link or an image."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from narriva.embedded.typology import with_shares
from narriva.outputs import Outputs
from narriva.personas.persona import Persona

_BLOCKS = ["heading", "list", "newline"]
# Statements quote the survey, in which an asterisk is only an asterisk.
_STATEMENTS = MarkdownIt("zero", {"breaks": True}).enable(_BLOCKS)
_NARRATIVE = MarkdownIt("zero", {"breaks": True}).enable([*_BLOCKS, "emphasis"])


def write_page(template: str, values: Mapping[str, Any], path: Path, outputs: Outputs) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("narriva.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters.update(
        percent="{:.0%}".format,
        number="{:,.0f}".format,
        score="{:.3f}".format,
        points=points,
        persona=persona_html,
        type_persona=lambda text: _html(_STATEMENTS, with_shares(text)),
    )
    page = environment.get_template(template).render(values)
    with outputs.writing(path) as partial:
        partial.write_text(page, encoding="utf-8")


def points(difference: float) -> str:
    """Return a difference of shares in percentage points, with a sign unless it rounds to zero."""
    rounded = round(100 * difference, 1)
    return f"{rounded:+.1f}" if rounded else "0.0"


def persona_html(persona: Persona) -> Markup:
    """Return the narrative, the statements and the rules, with their headings and lists."""
    statements_and_rules = str(persona).removeprefix(persona.narrative)
    return _html(_NARRATIVE, persona.narrative) + _html(_STATEMENTS, statements_and_rules)


def _html(parser: MarkdownIt, text: str) -> Markup:
    tokens = parser.parse(text)
    for token in tokens:
        if token.type.startswith("heading_"):
            # A persona's headings rank below the page's.
            token.tag = "h4"
    return Markup(parser.renderer.render(tokens, parser.options, {}))
