"""Remove one person from a panel, or from the folder of a study or a sweep."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.population import Population
from narriva.errors import NarrivaError
from narriva.panels.beginning import save_answers
from narriva.panels.folder import Folder
from narriva.panels.panel import Panel
from narriva.seeds import digest
from narriva.surveys.splits import Split
from narriva.surveys.survey import MISSING
from narriva.text import tidy

_TABLES = ("personas", "edits", "rules", "failures", "setbacks", "results", "people")


class Forgotten(NamedTuple):
    respondent: str
    remaining: list[str]
    """The copies that Narriva knows of and does not own."""


def forget(panel: str | Path | Panel, respondent: str) -> Forgotten:
    """Their answers, attributes, personas, rules and replies go, and the population model is fitted without them."""
    folder, name = panel.folder if isinstance(panel, Panel) else Folder(Path(panel)), tidy(respondent)
    with folder.writing():
        run, respondents = folder.database.run, folder.get("respondents") or []
        stored = any(run(f"SELECT 1 FROM {table} WHERE respondent = ?", name) for table in (*_TABLES, "calls"))
        if not name or not (stored or name in respondents):
            raise NarrivaError(
                f'{folder.path} has no respondent "{name}". `narriva inspect FILE --trace` ties ids to names.'
            )
        if name in respondents and folder.get("shared"):
            raise NarrivaError(
                f"{folder.path} has no answers to refit on. Forget them in the original, and share again."
            )
        remaining = [f"MLflow run {own}: personas.json" for own in folder.get("tracked_personas") or ()]
        files = run("SELECT DISTINCT file FROM calls WHERE respondent = ? AND file IS NOT NULL", name)
        remaining += [f"The batch file {file}, and its results" for (file,) in files]
        run("PRAGMA secure_delete = ON")
        if name in respondents:
            _refit(Panel(folder), name)
        with folder.database.transaction():
            _erase(folder, name, respondents)
        folder.database.script("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
    if isinstance(panel, Panel):
        panel.reload()
    return Forgotten(name, remaining)


def _refit(panel: Panel, name: str) -> None:
    """Their row stays, blank, so that the panel is whole at every step and an interrupted run can be repeated."""
    survey, row = panel.split.survey, panel.split.survey.rows[name]
    others = np.arange(len(survey.respondents)) != row
    weights = None if survey.weights is None else survey.weights * others
    split = Split(
        replace(survey, answers=np.where(others[:, None], survey.answers, MISSING), weights=weights),
        panel.split.roles * others[:, None],
    )
    if not split.generation.responded.any():
        raise NarrivaError(f"{panel.path} holds nobody else. Delete the folder.")
    if panel.engine:
        fitted = fit_calibrated(split.generation, panel.settings.length, panel.settings.seed)
        panel.save_population(_with_scopes(fitted, panel.engine.population))
    save_answers(panel.folder, split)


def _with_scopes(fitted: Population, old: Population) -> Population:
    """Everybody else's personas name the old scopes."""
    places = {question: place for place, question in enumerate(fitted.questions)}
    scopes = (
        s._replace(questions=tuple(places[q] for n in s.questions if (q := old.questions[n]) in places))
        for s in old.scopes
    )
    return replace(fitted, scopes=tuple(scope for scope in scopes if scope.questions))


def _erase(folder: Folder, name: str, respondents: list[str]) -> None:
    run = folder.database.run
    if name in respondents:
        row, had_a_place = (
            respondents.index(name),
            any(run(f"SELECT 1 FROM {t} WHERE respondent = ?", name) for t in ("personas", "failures")),
        )
        folder.put("respondents", [f"(forgotten {row + 1})" if own == name else own for own in respondents])
        folder.put(
            "attributes", {key: [*own[:row], "", *own[row + 1 :]] for key, own in folder.get("attributes").items()}
        )
        folder.put("flags", {key: [n for n in own if n != name] for key, own in (folder.get("flags") or {}).items()})
        folder.put("wanted", folder.get("wanted") - had_a_place)
        # Compiling the same file again must not bring them back unasked.
        folder.put("recipe", folder.get("recipe") | {"data": digest("forgotten", folder.get("recipe")["data"])})
    for table in _TABLES:
        run(f"DELETE FROM {table} WHERE respondent = ?", name)
    # What was worked out from everybody is worked out again when next needed. What was spent stays counted.
    run("DELETE FROM results WHERE respondent = ''")
    run("DELETE FROM manifest WHERE key LIKE 'population-%'")
    run(
        "UPDATE calls SET (respondent, key, reply, finish) = ('', '', NULL, NULL)"
        " WHERE respondent = ? OR stage = 'themes'",
        name,
    )
    for path in folder.path.glob("population-*.npz"):
        path.unlink()
