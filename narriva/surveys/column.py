"""What is known about each column of a survey file. Readers fill in what their format says, and inference the rest."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from narriva.arrays import Flags, Ints
from narriva.surveys.cells import Cells

QUESTION, ATTRIBUTE, ID, WEIGHT, EXCLUDED = "question", "attribute", "id", "weight", "excluded"
SELECT_ALL, TICK, RANKING, SLIDER = "select-all", "part of a select-all", "ranking", "slider"
MODEL_LABELLED = "model-labelled"
FREE_TEXT = "free text"
LONG = "long table"
"""The one format whose wording is taken as it stands."""
PIPE = re.compile(r"\$\{([^{}]+)\}")
JOIN = "\n"
"""Between the ticked options in one cell of a select-all. No tidy label holds it."""


@dataclass(eq=False)
class Column:
    name: str
    text: str
    cells: Cells
    use: str = ""
    """Empty until a reader or inference has decided."""
    reason: str = ""
    """Why the column is no question."""
    options: tuple[str, ...] = ()
    ordered: bool | None = None
    kind: str = ""
    bounds: tuple[float, float] | None = None
    """The ends of a slider."""
    stem: str = ""
    context: dict[str, str] = field(default_factory=dict)
    fills: dict[str, Cells] = field(default_factory=dict)
    """What each respondent saw in place of `${name}`, in the text, the options or the context."""
    follows: set[str] = field(default_factory=set)
    """The columns whose answers decided whether, or in which words, this one was asked."""
    together: str = ""
    """Shared by the parts of a select-all or a ranking."""
    domain: str = ""
    domain_by: str = "wording"
    sensitive: str | None = None
    passes: str = ""
    """The right answer, if this is an attention check."""
    recode: dict[str, str] = field(default_factory=dict)

    def leave_out(self, reason: str) -> None:
        self.use, self.reason = EXCLUDED, reason

    def pipes(self) -> list[str]:
        """The names of what is piped in, those in the wording first."""
        nested = (label for cells in self.fills.values() for label in cells.labels)
        texts = (self.text, *self.context.values(), *self.options, *nested)
        return list(dict.fromkeys(name for text in texts for name in PIPE.findall(text)))

    def context_for(self, fills: Mapping[str, str]) -> dict[str, str]:
        """Whatever is piped into the wording is context too."""
        piped = {name: value for name, value in fills.items() if f"${{{name}}}" in self.text}
        return piped | {name: filled(value, fills) for name, value in self.context.items()}

    def counts(self, rows: Flags | None = None) -> list[int]:
        """For each option, how many people chose it."""
        found: Counter[str] = Counter()
        for label, count in (self.cells if rows is None else self.cells[rows]).counts.items():
            found.update(dict.fromkeys(label.split(JOIN), count))
        return [found[option] for option in self.options]


@dataclass(eq=False)
class Export:
    format: str
    columns: list[Column]
    rows: Ints
    """Each respondent's row in the file."""
    write_ins: bool = False
    """Whether typed answers can stand in one column with the options that were offered."""
    dropped: dict[str, int] = field(default_factory=dict)
    """How many rows were dropped for each reason."""
    notes: list[str] = field(default_factory=list)
    respondents: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for column, name in zip(self.columns, distinct(column.name for column in self.columns), strict=True):
            column.name = name

    @property
    def by_name(self) -> Mapping[str, Column]:
        return {column.name: column for column in self.columns}

    def used_as(self, use: str) -> list[Column]:
        return [column for column in self.columns if column.use == use]


def who_ticked(cells: Cells, option: str) -> Flags:
    """The rows of a select-all that hold the option."""
    return cells.among([label for label in cells.labels if option in label.split(JOIN)])


def filled(text: str, fills: Mapping[str, str]) -> str:
    """Twice over, since a scenario that is filled in may have piped text of its own."""
    for _ in range(2 if fills else 0):
        text = PIPE.sub(lambda pipe: fills.get(pipe[1], pipe[0]), text)
    return text


def distinct(names: Iterable[str]) -> list[str]:
    """A repeated name gets `.1`, `.2` and so on, as pandas would give it."""
    found: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for place, name in enumerate(names, 1):
        unique = name = name or f"column {place}"
        while unique in found:
            repeats[name] += 1
            unique = f"{name}.{repeats[name]}"
        found[unique] = None
    return list(found)
