"""Keeps the embedded engine's predictions of a panel's held-out answers, so that they are made once."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import version

from narriva.errors import NarrivaError
from narriva.evaluation.predictions import Predictions
from narriva.metrics.cases import Cases
from narriva.personas.persona import Persona
from narriva.seeds import digest
from narriva.storage.panel import Panel
from narriva.surveys.survey import Survey


def stored_or_made(
    panel: Panel, personas: Mapping[str, Persona], hidden: Survey, make: Callable[[], Predictions]
) -> Predictions:
    """Return the stored predictions if nothing that decides them has changed. Otherwise make and store them."""
    folder, key = panel.folder, _key(panel, personas)
    if probabilities := folder.load_predictions(key):
        answered = [name for name, responded in zip(hidden.respondents, hidden.responded, strict=True) if responded]
        return Predictions(Cases.of(hidden.of(answered)), probabilities, panel.split.generation)
    predictions = make()
    # Somebody may have been forgotten meanwhile, or be so just now. Nothing of theirs may come back.
    with suppress(NarrivaError, OSError), folder.locked():
        if Panel(folder).recipe == panel.recipe:
            folder.save_predictions(key, predictions.probabilities)
    return predictions


def _key(panel: Panel, personas: Mapping[str, Persona]) -> str:
    """A hash of the release, the survey and its split, the population model, and each persona with its rules."""
    model = panel.engine.population.to_arrays() if panel.engine else {}
    hashed = hashlib.sha256()
    for array in (panel.split.roles, *model.values()):
        hashed.update(array.tobytes())
    for name, persona in personas.items():
        hashed.update(f"{name}\0{persona}\0".encode())
    return digest(version("narriva"), panel.split.survey.fingerprint, hashed.hexdigest())
