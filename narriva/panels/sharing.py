"""A copy of a panel that can be handed on: it holds no answers, and only a coarse population model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from narriva.arrays import Floats
from narriva.embedded.coarsening import coarsened, reworded_persona
from narriva.errors import NarrivaError
from narriva.personas.persona import Iteration
from narriva.storage.folder import Folder
from narriva.storage.panel import Panel
from narriva.storage.results import AUDIT, EVERYBODY
from narriva.surveys.splits import split
from narriva.surveys.survey import MISSING, Survey

_SMALLEST_POOL = 10


def share(panel: Panel, out: Path) -> Panel:
    """Copy the panel without answers, attributes, replies, earlier drafts or ids. People are numbered at random."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise NarrivaError(f"{out} exists. Choose a new or empty folder.")
    personas, survey = panel.personas(), panel.split.survey
    rows = np.random.default_rng().permutation([survey.rows[name] for name in personas])
    aliases = {survey.respondents[row]: f"S{number}" for number, row in enumerate(rows, 1)}
    no_answers = np.full((len(rows), len(survey.questions)), MISSING, dtype=np.int8)
    weights = None if survey.weights is None else _pooled(survey.weights[rows])
    origin = {"synthetic": bool(survey.origin.get("synthetic")), "data_classes": survey.data_classes}
    bare = Survey(tuple(aliases.values()), survey.questions, no_answers, weights, origin=origin)
    folder = Folder(out, create=True)
    with folder.writing():
        copy = Panel.begin(folder, split(bare, "none"), replace(panel.recipe, data="shared"))
        if panel.engine:
            copy.save_population(coarsened(panel.engine.population))
            personas = {name: reworded_persona(persona, panel.engine.population) for name, persona in personas.items()}
        with folder.transaction():
            for name, alias in aliases.items():
                persona = personas[name]
                copy.records.update(alias, iterations=(Iteration(persona.without_rules(), None),), rules=persona.rules)
            for job in panel.folder.results.jobs(AUDIT):
                folder.results.put(job, EVERYBODY, panel.folder.results.get(job)[EVERYBODY])
            copy.manifest.blend = panel.blend
            copy.manifest.type_names = panel.manifest.type_names
            copy.manifest.wanted = len(aliases)
            copy.manifest.shared = True
    return copy


def _pooled(weights: Floats) -> Floats:
    """Each weight replaced by the mean of ten or more like it, since an exact one could point to a row of the file."""
    pooled = np.empty(len(weights))
    for pool in np.array_split(np.argsort(weights, kind="stable"), max(1, len(weights) // _SMALLEST_POOL)):
        pooled[pool] = weights[pool].mean()
    return pooled
