"""What every stage is told about the persona that is wanted."""

from dataclasses import dataclass

from narriva.programs.templates import Template


@dataclass(frozen=True)
class Brief:
    template: Template
    length: int
    paper: bool
    """As in the paper: one question and one answer in a call, and no limits on a persona."""
