"""The types of people in a panel, with their shares and their make-up by subgroup."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from narriva.arrays import Floats, Ints
from narriva.embedded.engine import Engine
from narriva.embedded.standing import TraitRewriter
from narriva.embedded.typology import MOST_TYPES, SMALLEST_TYPE, Type, Typology
from narriva.metrics.suppression import cells_to_hide
from narriva.panels.traits import engine_of
from narriva.result import Result
from narriva.seeds import generator
from narriva.settings import check_range
from narriva.storage.panel import Panel
from narriva.surveys.survey import Survey

_MOST_COUNTED = 9_000
_NO_ANSWER = "(no answer)"


@dataclass(frozen=True, eq=False, repr=False)
class Types(Result):
    types: list[dict[str, Any]]
    """Each has a `name`, a weighted `share`, a number of `people`, a `persona` and `subgroups`."""
    base: int
    """How many people were counted. In a large panel they are a sample."""
    distinct: bool
    """Whether these types lie apart, and fit held-out people better than a single group does."""
    weighted: bool
    """Whether the survey has weights, so that a `share` need not be that of `people`."""


class PanelTypes:
    def __init__(self, panel: Panel, engine: Engine | None = None) -> None:
        """`engine` replaces the panel's own, for one whose traits are about to be renamed."""
        self._panel = panel
        engine = engine or engine_of(panel)
        statements = {name: persona.statements for name, persona in panel.personas().items() if persona.statements}
        # The order depends on no respondent's name and no trait's name. So a sharing copy has the same types, and
        # renaming changes none.
        numbered = TraitRewriter(engine, [f"trait {place}" for place in range(len(engine.population.traits))])
        ordered = sorted(statements, key=lambda name: numbered.rewrite(statements[name]))
        self.respondents = [ordered[place] for place in generator("types").permutation(len(ordered))]
        self.typology = Typology(engine, [statements[name] for name in self.respondents])

    def settle_count(self, count: int | None) -> int:
        check_range("count", count, 1, MOST_TYPES, whole=True)
        return count or self.typology.chosen_count

    def names_of(self, kinds: list[Type]) -> list[str]:
        """The name that was given to each one's description, or else the description. Warns of names left over."""
        given = self._panel.manifest.type_names
        described = {kind.descriptions[0] for kind in kinds}
        warn_of_unused({first: history[-1] for first, history in given.items() if first not in described})
        return [given.get(kind.descriptions[0], kind.descriptions)[-1] for kind in kinds]

    def describe(self, count: int | None) -> Types:
        count, survey = self.settle_count(count), self._panel.split.survey
        rows = [survey.rows[name] for name in self.respondents[:_MOST_COUNTED]]
        labels, weights = self.typology.classify(count, len(rows)), survey.weighting[rows]
        subgroups = _subgroups(survey, rows, labels, weights)
        kinds = self.typology.types(count)
        names = self.names_of(kinds)
        described = [
            {
                "name": names[label],
                "share": _share(weights[labels == label], weights),
                "people": int((labels == label).sum()),
                "persona": kind.persona,
                "subgroups": subgroups[label],
            }
            for label, kind in enumerate(kinds)
        ]
        return Types(described, len(rows), self.typology.are_distinct(count), survey.weights is not None)


def warn_of_unused(names: dict[str, str]) -> None:
    """`names` has the given name of each description that no type has."""
    for description, name in names.items():
        warnings.warn(
            f'The name "{name}" is not used, since none of these types is described as "{description}". '
            "The types have changed, or it is for another --count.",
            stacklevel=1,
        )


def _subgroups(survey: Survey, rows: list[int], labels: Ints, weights: Floats) -> list[list[dict[str, Any]]]:
    """For each type, the weighted share of it that each subgroup makes up, apart from the cells that must be hidden."""
    subgroups: list[list[dict[str, Any]]] = [[] for _ in range(labels.max() + 1)]
    for attribute, values in survey.attributes.items():
        present = {values[row] for row in rows}
        groups = [group for group in (*survey.groups(attribute), "") if group in present]
        column_of = {group: column for column, group in enumerate(groups)}
        columns = np.array([column_of[values[row]] for row in rows])
        counts = np.zeros((len(subgroups), len(groups)), dtype=int)
        np.add.at(counts, (labels, columns), 1)
        for label, column in np.argwhere(~cells_to_hide(counts, SMALLEST_TYPE)):
            members = labels == label
            subgroups[label].append(
                {
                    "attribute": attribute,
                    "group": groups[column] or _NO_ANSWER,
                    "share": _share(weights[members & (columns == column)], weights[members]),
                    "people": int(counts[label, column]),
                }
            )
    return subgroups


def _share(part: Floats, whole: Floats) -> float:
    return float(part.sum() / whole.sum()) if whole.any() else 0.0
