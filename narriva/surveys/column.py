"""What is known about each column of a survey file. Readers fill in what their format says, and inference the rest."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from narriva.arrays import Flags, Floats, Ints
from narriva.surveys.cells import Cells
from narriva.surveys.layouts.layout import Layout
from narriva.surveys.vignettes import Vignettes

# The values of `Column.use`.
QUESTION = "question"
ATTRIBUTE = "attribute"
ID = "id"
WEIGHT = "weight"
EXCLUDED = "excluded"

# The values of `Column.kind`, which is empty for an ordinary question.
SELECT_ALL = "select-all"
TICK = "part of a select-all"
RANKING = "ranking"
SLIDER = "slider"
MODEL_LABELLED = "model-labelled"
FREE_TEXT = "free text"
TIMED_TRIAL = "a trial of a timed task"
LONG = "long table"
"""The name of the one format in whose wording `${name}` is not treated as piped text."""
PIPE = re.compile(r"\$\{([^{}]+)\}")
"""Matches piped text: `${name}`, which stands for a value that differs between respondents."""
JOIN = "\n"
"""Separates the ticked options in one cell of a select-all. A tidy label never contains it."""


@dataclass(eq=False)
class Column:
    """One column of a survey file: its cells, and what is known about them so far."""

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
    numbers: Floats | None = None
    """For a slider, the number behind each cell's bin, or NaN."""
    vignettes: Vignettes | None = None
    """Set for a rating of vignettes, which has a cell for each answer and not for each respondent."""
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
    cleared: bool = False
    """Whether a codebook says that the column is not sensitive."""
    passes: str = ""
    """The right answer, if this is an attention check."""
    recode: dict[str, str] = field(default_factory=dict)
    separator: str = ""
    """What a codebook split the cells at."""
    topic: str = ""
    stated: set[str] = field(default_factory=set)
    """The keys that a codebook's entry gives. No model overrules them."""
    model_labelled: set[str] = field(default_factory=set)
    """The keys of its entry whose values came from a model. `domain_by` says so for the domain."""

    def leave_out(self, reason: str) -> None:
        self.use = EXCLUDED
        self.reason = reason

    def use_as_id(self) -> None:
        self.use = ID
        self.reason = "the respondent's id"

    def pipes(self) -> list[str]:
        """Return the names of the piped values, starting with those in the wording."""
        nested = (label for cells in self.fills.values() for label in cells.labels)
        texts = (self.text, *self.context.values(), *self.options, *nested)
        return list(dict.fromkeys(name for text in texts for name in PIPE.findall(text)))

    def context_for(self, fills: Mapping[str, str]) -> dict[str, str]:
        """Return the context for one set of piped values. A value piped into the wording is context too."""
        piped = {name: value for name, value in fills.items() if f"${{{name}}}" in self.text}
        return piped | {name: filled(value, fills) for name, value in self.context.items()}

    def counts(self, rows: Flags | None = None) -> list[int]:
        """Return how many people chose each option, among `rows` if that mask is given."""
        cells = self.cells if rows is None else self.cells[rows]
        totals: Counter[str] = Counter()
        for label, count in cells.counts.items():
            for option in set(label.split(JOIN)):
                totals[option] += count
        return [totals[option] for option in self.options]


@dataclass(frozen=True)
class Doubt:
    """Something that the reader could only guess."""

    column: str | None
    """None if it concerns the whole file."""
    reason: str
    codebook: str = ""
    """The lines of a codebook that settle it."""
    stops: bool = False
    """Whether it is about respondents, consent or layout, so that nothing is compiled until it is settled."""
    alternative: str = ""
    """A sentence on another way to settle it."""


@dataclass
class Suggestions:
    """A model's labels that could send or grant more. They do nothing until a user confirms them in a codebook."""

    not_sensitive: list[str] = field(default_factory=list)
    option_meanings: dict[str, str] = field(default_factory=dict)
    """By folded label."""


@dataclass(eq=False)
class Export:
    """A survey file as a reader returns it: its columns, with one row for each respondent."""

    format: str
    columns: list[Column]
    rows: Ints
    """Each respondent's row in the file."""
    write_ins: bool = False
    """Whether typed answers can stand in one column with the options that were offered."""
    dropped: dict[str, int] = field(default_factory=dict)
    """How many rows were dropped for each reason."""
    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    unclear_consent: list[Column] = field(default_factory=list)
    """The columns of consent whose values do not tell who refused. Each is a doubt until a codebook says."""
    wording_table: Path | None = None
    """The table of codes and texts that gave the wording."""
    given_names: dict[str, dict[str, str]] = field(default_factory=dict)
    """The codebook's names for traits and types."""
    data_classes: dict[str, str] = field(default_factory=dict)
    """The class that a codebook gives each kind of data, by its folded name."""
    option_meanings: dict[str, str] = field(default_factory=dict)
    """The meaning that a codebook gives each option, by its folded label."""
    suggestions: Suggestions = field(default_factory=Suggestions)
    questionnaire: Path | None = None
    """The QSF that gave the columns their wording and options."""
    respondents: tuple[str, ...] = ()
    row_digests: Mapping[int, int] = field(default_factory=dict)
    """A digest of each row's cells as they were read, by its number in the file."""
    ratings: list[Column] = field(default_factory=list)
    """Ratings of vignettes wait here while inference compares the other columns row by row, and then join them."""
    layout: Layout | None = None
    """The layout, if it was stated or is beyond doubt."""

    def __post_init__(self) -> None:
        for column, name in zip(self.columns, distinct(column.name for column in self.columns), strict=True):
            column.name = name

    @property
    def by_name(self) -> Mapping[str, Column]:
        return {column.name: column for column in self.columns}

    def used_as(self, use: str) -> list[Column]:
        return [column for column in self.columns if column.use == use]


def column_lines(entries: Mapping[str, Mapping[str, Any]]) -> str:
    """Return a codebook's section `columns` with these entries, as a doubt shows it."""
    book = {"columns": {name: dict(entry) for name, entry in entries.items()}}
    return yaml.safe_dump(book, default_flow_style=None, sort_keys=False, allow_unicode=True, width=10**6).rstrip()


def who_ticked(cells: Cells, option: str) -> Flags:
    """Return a mask of the rows of a select-all in which the option is ticked."""
    return cells.among([label for label in cells.labels if option in label.split(JOIN)])


def filled(text: str, fills: Mapping[str, str]) -> str:
    """Return the text with each `${name}` replaced by its value in `fills`. Other names stay as they are."""
    if not fills:
        return text
    # Twice, since a scenario that is piped in may contain piped text itself.
    for _ in range(2):
        text = PIPE.sub(lambda pipe: fills.get(pipe[1], pipe[0]), text)
    return text


def distinct(names: Iterable[str]) -> list[str]:
    """Return unique names. A blank becomes `column 3`, say, and a repeat gets `.1`, `.2` and so on, as in pandas."""
    taken: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for place, heading in enumerate(names, 1):
        name = heading or f"column {place}"
        unique = name
        while unique in taken:
            repeats[name] += 1
            unique = f"{name}.{repeats[name]}"
        taken[unique] = None
    return list(taken)
