"""A copy of a panel that can be handed on: it predicts as the original does, but holds no answers."""

from pathlib import Path

import numpy as np

from narriva.errors import NarrivaError
from narriva.panels.beginning import begin
from narriva.panels.folder import Folder
from narriva.panels.panel import Panel
from narriva.surveys.splits import split
from narriva.surveys.survey import MISSING, Survey


def share(panel: Panel, out: Path) -> Panel:
    """Without answers, attributes, replies, earlier drafts or ids. People are numbered in an order of chance."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise NarrivaError(f"{out} exists. Choose a new or empty folder.")
    panel.folder.upgrade()
    personas, survey = panel.personas(), panel.split.survey
    rows = np.random.default_rng().permutation([survey.rows[name] for name in personas])
    names = {survey.respondents[row]: f"S{number}" for number, row in enumerate(rows, 1)}
    answers = np.full((len(rows), len(survey.questions)), MISSING, dtype=np.int8)
    weights = None if survey.weights is None else survey.weights[rows]
    bare = Survey(tuple(names.values()), survey.questions, answers, weights, origin=survey.origin)
    folder = Folder(out, create=True)
    with folder.writing():
        copy = begin(folder, split(bare, "none"), {**panel.recipe, "data": "shared"}, recompile=False)
        if panel.engine:
            copy.save_population(panel.engine.population)
        for name, alias in names.items():
            copy.save(alias, [(personas[name].learned, None)])
            if personas[name].evidence:
                copy.save_evidence(alias, personas[name].evidence)
        copy.save_edits({alias: personas[name] for name, alias in names.items() if personas[name].rules})
        for key, value in panel.folder.database.run("SELECT key, value FROM results WHERE key LIKE 'audit %'"):
            folder.put_result(key, "", value)
        for key, value in {"blend": panel.folder.get("blend"), "wanted": len(names), "shared": True}.items():
            folder.put(key, value)
    return copy
