"""Personas, traits and types, and forgetting. Each function imports its work when called, so `show` starts quickly."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from narriva.errors import NarrivaError
from narriva.settings import Settings
from narriva.storage.folder import Folder
from narriva.storage.panel import Panel, open_panel
from narriva.text import tidy

if TYPE_CHECKING:
    import pandas as pd

    from narriva.panels.editing import Loaded
    from narriva.panels.forgetting import Forgotten
    from narriva.panels.types import Types


def show(panel: str | Path | Panel, respondent: str | None = None) -> str:
    """A respondent's persona, with any answers recorded since; or the first one's; or the one in a persona's file."""
    if isinstance(panel, Panel) or not Path(panel).is_file():
        panel = open_panel(panel)
        respondent = panel.first() if respondent is None else respondent
        record = panel.records.get(respondent)
        is_newcomer = record.rules and not record.iterations
        if not record.journal and not is_newcomer:
            return str(panel.persona(respondent))
    from narriva.api.assistant import open_person

    return open_person(panel, respondent).persona


def scopes(panel: str | Path | Panel) -> dict[str, list[str]]:
    """Each scope that a statement can name, with the questions that it covers."""
    panel = open_panel(panel)
    if panel.engine is None:
        raise NarrivaError(f"{panel.path} has no population model, and so no scopes.")
    population = panel.engine.population
    named = {scope.name: scope.questions for scope in population.named_scopes if scope.name}
    for scope in panel.engine.scopes.sayable:
        named[scope.name] = tuple(sorted({*named.get(scope.name, ()), *scope.questions}))
    return {name: [population.questions[row].text for row in rows] for name, rows in named.items()}


def traits(panel: str | Path | Panel) -> list[dict[str, Any]]:
    """Each trait's `name`, its `earlier_names`, and its leading `questions` with their loadings."""
    from narriva.panels.traits import describe_traits

    return describe_traits(open_panel(panel))


def types(panel: str | Path | Panel, *, count: int | None = None) -> "Types":
    """A few kinds of people, each with a share, a persona and subgroups. By default held-out fit chooses the count."""
    from narriva.panels.types import PanelTypes

    return PanelTypes(open_panel(panel)).describe(count)


def rename(
    panel: str | Path | Panel, *, traits: Mapping[str, str] | None = None, types: Mapping[str, str] | None = None
) -> None:
    """Give traits and types better names, each by its current or an earlier name. No prediction changes."""
    from narriva.panels import renaming

    renaming.rename(open_panel(panel), traits, types)


def export(
    panel: str | Path | Panel,
    out: str | Path | None = None,
    *,
    force: bool = False,
    share: bool = False,
    count: int | None = None,
) -> "pd.DataFrame":
    """A row for each persona. `out` is a `.jsonl` file, a table, or else a folder for a Markdown file each.

    A table, such as a `.csv`, `.parquet`, `.sav` or `.dta` file, adds trait levels and one of `count` types.
    With `share` it is a folder for a panel without answers, attributes, stored replies or ids.
    """
    from narriva.panels.exporting import export_personas
    from narriva.panels.tabulating import export_table, is_table

    panel = open_panel(panel)
    if not share and out is not None and is_table(Path(out)):
        return export_table(panel, Path(out), count, force=force)
    if count is not None:
        raise NarrivaError("Only a table holds types. Leave out --count, or export to .csv, .parquet, .sav or .dta.")
    if not share:
        return export_personas(panel, None if out is None else Path(out), force=force)
    if out is None:
        raise NarrivaError("A panel to share needs a folder. Name one with `out`.")
    return export_personas(_share(panel, Path(out)), None, force=False)


def load(panel: str | Path | Panel, source: str | Path, *, force: bool = False) -> "Loaded":
    """Take edited personas into the panel: all of them or, if any line cannot be read, none.

    Rules and edits that reached the panel after the export stay, unless `force` takes the files as they are.
    """
    from narriva.panels.editing import load_edits

    return load_edits(open_panel(panel), Path(source), force=force)


def forget(panel: str | Path | Panel, respondent: str) -> "Forgotten":
    """Remove a person's answers, attributes, personas, rules and replies, and refit the population model."""
    from narriva.panels.forgetting import forget_respondent

    folder = panel.folder if isinstance(panel, Panel) else Folder(Path(panel))
    forgotten = forget_respondent(folder, tidy(respondent))
    if isinstance(panel, Panel):
        panel.reload()
    return forgotten


def _share(panel: Panel, out: Path) -> Panel:
    from narriva.jobs.predicting import PanelPredictor
    from narriva.panels.sharing import share
    from narriva.pilots.audit import measured_error

    panel.check_output(out)
    if not panel.models:
        # The copy will have no answers to measure this on, and here it costs nothing.
        measured_error(PanelPredictor(panel, Settings()))
    return share(panel, out)
