"""Starts a panel from a survey, or checks that an existing one was started from the same."""

import uuid
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from narriva.errors import NarrivaError
from narriva.panels.folder import Folder
from narriva.panels.panel import Panel
from narriva.surveys.splits import Split


def begin(folder: Folder, split: Split, recipe: Mapping[str, Any], *, recompile: bool) -> Panel:
    """Start a panel, or go on with one that has the same recipe. Rules and paid replies outlive a recompile."""
    stored = folder.get("recipe")
    if stored is not None and stored != recipe:
        if not recompile:
            raise NarrivaError(
                f"{folder.path} was compiled with {_difference(stored, recipe)}. Choose another --out, or add "
                "--recompile to replace its personas and any edits to them; people's own rules are kept."
            )
        tracked = folder.get("tracked_personas")
        with folder.database.transaction():
            for table in ("manifest", "personas", "edits", "failures", "results"):
                folder.database.run(f"DELETE FROM {table}")
            # These were written for another population model, and are written again when next read.
            folder.database.run("UPDATE people SET record = json_set(record, '$.written', '')")
            folder.put("tracked_personas", tracked)
    survey = split.survey
    if stored != recipe:
        save_answers(folder, split)
    with folder.database.transaction():
        folder.put("id", folder.get("id") or uuid.uuid4().hex)
        folder.put("version", folder.get("version") or version("narriva"))
        folder.put("questions", [question.to_dict() for question in survey.questions])
        for name in ("respondents", "attributes", "excluded", "origin", "flags"):
            folder.put(name, getattr(survey, name))
        folder.put("recipe", recipe)
    return Panel(folder)


def save_answers(folder: Folder, split: Split) -> None:
    weights = {} if split.survey.weights is None else {"weights": split.survey.weights}
    folder.save_arrays("answers", {"answers": split.survey.answers, "roles": split.roles, **weights})


def _difference(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> str:
    settings = stored["settings"]
    found = [f"{name} {value}" for name, value in settings.items() if wanted["settings"].get(name) != value]
    others = {
        "data": "other data",
        "template": f"another template ({stored['template']['name']})",
        "models": ", ".join(dict.fromkeys(stored["models"].values())) or "the embedded engine",
        "batch": "batch files" if stored["batch"] else "no batch files",
    }
    return " and ".join(found + [said for key, said in others.items() if stored[key] != wanted[key]])
