"""Writes a table for statistics programs: each respondent's persona, trait levels and type."""

from pathlib import Path

import numpy as np
import pandas as pd

from narriva.embedded.standing import trait_levels
from narriva.embedded.typology import SMALLEST_TYPE
from narriva.outputs import Outputs
from narriva.panels.exporting import export_personas
from narriva.panels.traits import engine_of
from narriva.panels.types import PanelTypes
from narriva.personas.trait_lines import LEVELS, TYPICAL
from narriva.storage.panel import Panel
from narriva.surveys.binary_tables import VALUE_LABELS, VARIABLE_LABELS, variable_names
from narriva.surveys.writing import TABLE_WRITERS, format_of, table_writer, write_table


def is_table(out: Path) -> bool:
    """Whether an export to this name is a table, and not one of the forms that `load` takes back."""
    return not out.is_dir() and format_of(out) in TABLE_WRITERS.keys() - {"", ".jsonl"}


def export_table(panel: Panel, out: Path, count: int | None, *, force: bool) -> pd.DataFrame:
    outputs = Outputs(force)
    panel.check_output(out)
    outputs.check(out)
    table_writer(out)
    table, survey = export_personas(panel, None, force=False), panel.split.survey
    table.attrs = {VARIABLE_LABELS: {}, VALUE_LABELS: {}}
    if survey.weights is not None:
        table["weight"] = survey.weights[[survey.rows[name] for name in table["respondent"]]]
    statements = {name: persona.statements for name, persona in panel.personas().items() if persona.statements}
    if panel.engine and statements:
        _add_traits(table, panel, statements)
    if count is not None or (panel.engine and len(statements) >= SMALLEST_TYPE):
        _add_types(table, panel, count)
    write_table(table, out, outputs)
    return table


def _add_traits(table: pd.DataFrame, panel: Panel, statements: dict[str, str]) -> None:
    engine = engine_of(panel)
    names = [trait.name for trait in engine.population.traits]
    levels = np.array([trait_levels(engine, text) for text in statements.values()]) - TYPICAL
    columns = variable_names(f"trait {number} {name.lower()}" for number, name in enumerate(names, 1))
    for column, name, values in zip(columns, names, levels.T, strict=True):
        table[column] = table["respondent"].map(pd.Series(values, index=list(statements), dtype="Int64"))
        table.attrs[VARIABLE_LABELS][column] = name
        table.attrs[VALUE_LABELS][column] = dict(enumerate(LEVELS, -TYPICAL))


def _add_types(table: pd.DataFrame, panel: Panel, count: int | None) -> None:
    types = PanelTypes(panel)
    count = types.settle_count(count)
    names = dict(enumerate(types.names_of(types.typology.types(count)), 1))
    numbers = types.typology.classify(count, len(types.respondents)) + 1
    table["type"] = table["respondent"].map(pd.Series(numbers, index=types.respondents, dtype="Int64"))
    table["type_name"] = table["type"].map(names)
    table.attrs[VALUE_LABELS]["type"] = names
