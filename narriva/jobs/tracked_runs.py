"""How a panel, a study or a sweep is named and described in MLflow."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from narriva.seeds import digest
from narriva.settings import Settings, default_template
from narriva.storage.calls import Spending
from narriva.storage.folder import Folder
from narriva.storage.manifest import Recipe
from narriva.tracking import Dataset, Run


def describe_run(
    labels: Sequence[str], recipe: Recipe, origin: Mapping[str, Any], parameters: Mapping[str, object], key: object
) -> Run:
    """Return a run whose name gives the first label, whatever is not a default, the models, the rest and the survey.

    `parameters` add to the recipe's or replace them, and one that is None is left out. `key` tells apart runs that
    have the same parameters.
    """
    survey = origin.get("file") or ("synthetic" if origin.get("synthetic") else f"table {recipe.data[:6]}")
    merged = {
        "survey": survey,
        "engine": recipe.engine_name,
        "template": recipe.template["name"],
        "data_fingerprint": recipe.data,
        **recipe.settings,
        **{f"{role}_lm": name for role, name in recipe.models.items()},
        **parameters,
    }
    given = {name: value for name, value in merged.items() if value is not None}
    models = dict.fromkeys(str(value) for name, value in given.items() if name.endswith("_lm"))
    defaults = Settings(template=default_template(has_model=bool(recipe.models)))
    changed = {
        name: given[name]
        for name in ("template", *recipe.settings)
        if name in given and given[name] != getattr(defaults, name)
    }
    # The list of runs cuts names short, and has the survey in a column of its own.
    name = ", ".join([labels[0], *setting_labels(changed), *models, *labels[1:]])
    return Run(digest(key, given), f"{name} ({survey})", given, Dataset(survey, recipe.data))


def folder_key(folder: Folder) -> tuple[str, str]:
    """What keeps the runs of a study's or a sweep's folder apart from another's. The caller must be writing to it."""
    return folder.manifest.ensure_id(), folder.path.resolve().name


def setting_labels(settings: Mapping[str, object]) -> list[str]:
    return [f"{name}={value}" for name, value in settings.items()]


def method_texts(recipe: Recipe) -> dict[str, str]:
    """Return the template and the instructions that a language model is given, by file name. They hold no answers."""
    if not recipe.models:
        return {}
    # DSPy takes seconds to import.
    from narriva.programs import signatures
    from narriva.programs.templates import Template

    prompts = [
        f"# {name}\n\n{signature.instructions}\n"
        for name, signature in vars(signatures).items()
        if getattr(signature, "__module__", None) == signatures.__name__ and hasattr(signature, "instructions")
    ]
    return {"template.txt": str(Template(**recipe.template)), "prompts.txt": "\n".join(prompts)}


def summary_csv(figures: Mapping[str, object]) -> str:
    """Return the figures that deserve no chart, as the table that a run attaches."""
    return pd.Series(figures, name="value", dtype=object).to_csv(index_label="figure")


def cost_metrics(spending: Spending) -> dict[str, float | None]:
    if not spending.calls:
        return {}
    return {"total_tokens": spending.input_tokens + spending.output_tokens, "total_dollars": spending.cost}
