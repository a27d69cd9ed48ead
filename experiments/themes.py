"""Section 6: what sets the most and the least predictive personas apart, as a model reads them."""

from typing import Any

import pandas as pd
from scipy.stats import binomtest

from narriva import plots
from narriva.errors import NarrivaError
from narriva.experiments.lab import Finding, Lab
from narriva.metrics.comparison import accuracy_by_respondent, with_verdicts
from narriva.metrics.population import newcombe
from narriva.programs.themes import ApplyThemes, FindThemes
from narriva.seeds import digest
from narriva.storage.results import EVERYBODY

MOST_IN_A_GROUP = 60
_MOST_SHOWN = 12
_MOST, _LEAST = "most_predictive", "least_predictive"


def run(lab: Lab) -> Finding:
    generation, hidden = lab.split.generation, lab.split.evaluation
    respondents = lab.sample(generation, hidden)
    if len(respondents) < 4:
        raise NarrivaError("This study needs four or more respondents with held-out answers.")
    personas = lab.compile(generation, respondents)
    predictions, _ = lab.compare({"persona": lab.predict(personas, hidden)}, hidden, generation)
    accuracies = accuracy_by_respondent(predictions.cases, predictions.probabilities["persona"])
    ranked = list(accuracies.sort_values(ascending=False, kind="stable").index)
    size = min(MOST_IN_A_GROUP, max(2, len(ranked) // 3))
    groups = {_MOST: ranked[:size], _LEAST: ranked[-size:]}

    # Themes come from some personas and are counted on the others, each of which is read without its score.
    shown = {group: names[::2][:_MOST_SHOWN] for group, names in groups.items()}
    texts = [[personas.text(name) for name in names] for names in shown.values()]
    lm, job = lab.settings.lms["feedback"], digest("themes", personas.key, texts)
    find, apply = FindThemes(lm), ApplyThemes(lm)
    themes = lab.checkpoints.run_one("Finding themes", job, lambda _: find(*texts).themes, [EVERYBODY])[EVERYBODY]
    others = [name for group, names in groups.items() for name in names if name not in shown[group]]
    codes = lab.checkpoints.run_one(
        "Coding", digest(job), lambda name: apply(themes, personas.text(name)).shown, others
    )
    coded = {group: [codes[name] for name in names if name in codes] for group, names in groups.items()}
    rows = [_share(_MOST, coded[_MOST], theme) | _share(_LEAST, coded[_LEAST], theme) for theme in range(len(themes))]
    table = pd.DataFrame(rows, pd.Index(themes, name="theme (model-labelled)"))

    def draw(axes: list[Any]) -> None:
        plots.bars(axes[0], table, _MOST, "Most predictive (model-labelled)")
        plots.bars(axes[1], table, _LEAST, "Least predictive (model-labelled)", [""] * len(table))

    sizes = f"{len(coded[_MOST])} and {len(coded[_LEAST])}"
    note = f"Themes and codes are model-labelled, on {sizes} personas. Nobody checked them."
    return Finding(table, draw, 2, _gaps(table), notes=[note])


def _share(group: str, codes: list[list[bool]], theme: int) -> dict[str, float]:
    """The share of a group's personas that show a theme, with its Wilson interval."""
    if not codes:
        raise NarrivaError("Every persona of one group failed to be coded. Run the same command again.")
    test = binomtest(sum(persona_codes[theme] for persona_codes in codes), len(codes))
    low, high = test.proportion_ci(method="wilson")
    return {group: test.statistic, f"{group}_low": low, f"{group}_high": high}


def _gaps(table: pd.DataFrame) -> pd.DataFrame:
    most, least = (table[[group, f"{group}_low", f"{group}_high"]].to_numpy().T for group in (_MOST, _LEAST))
    gap, low, high = newcombe(most, least)
    rows = {"arm": table.index, "against": _LEAST, "score": "share", "difference": gap}
    return with_verdicts(pd.DataFrame({**rows, "difference_low": low, "difference_high": high}))
