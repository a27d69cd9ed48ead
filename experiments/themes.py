"""Section 6: what sets the most and the least predictive personas apart, as a model reads them."""

from typing import Any

import pandas as pd
from scipy.stats import binomtest

from narriva import plots
from narriva.errors import NarrivaError
from narriva.experiments.lab import Finding, Lab
from narriva.metrics.comparison import accuracy_by_respondent, with_verdicts
from narriva.metrics.population import newcombe
from narriva.programs.coding import ApplyThemes, FindThemes
from narriva.seeds import digest

MOST_IN_A_GROUP = 60
_MOST_SHOWN = 12
_GROUPS = ("most_predictive", "least_predictive")


def run(lab: Lab) -> Finding:
    generation, hidden = lab.split.generation, lab.split.evaluation
    people = lab.sample(generation, hidden)
    if len(people) < 4:
        raise NarrivaError("This study needs four or more respondents with held-out answers.")
    cast = lab.cast(generation, people)
    cases, chances, _ = lab.compare({"persona": lab.predict(cast, hidden)}, hidden, generation)
    ranked = list(accuracy_by_respondent(cases, chances["persona"]).sort_values(ascending=False, kind="stable").index)
    size = min(MOST_IN_A_GROUP, max(2, len(ranked) // 3))
    groups = ranked[:size], ranked[-size:]

    # Themes come from some personas and are counted on the others, each read without its score.
    shown = [group[::2][:_MOST_SHOWN] for group in groups]
    texts, lm = [[cast.step(name)[0] for name in own] for own in shown], lab.recipe.lms["feedback"]
    key = digest("themes", cast.key, texts)
    themes = lab.each("Finding themes", key, lambda _: FindThemes(lm)(*texts).themes, [""])[""]
    rest = [name for group, own in zip(groups, shown, strict=True) for name in group if name not in own]
    codes = lab.each("Coding", digest(key), lambda name: ApplyThemes(lm)(themes, cast.step(name)[0]).shown, rest)
    coded = [[codes[name] for name in group if name in codes] for group in groups]
    rows = [
        {key: value for group, own in zip(_GROUPS, coded, strict=True) for key, value in _share(group, own, n).items()}
        for n in range(len(themes))
    ]
    table = pd.DataFrame(rows, pd.Index(themes, name="theme (model-labelled)"))

    def draw(axes: list[Any]) -> None:
        plots.bars(axes[0], table, _GROUPS[0], "Most predictive (model-labelled)")
        plots.bars(axes[1], table, _GROUPS[1], "Least predictive (model-labelled)", [""] * len(table))

    note = f"Themes and codes are model-labelled, on {len(coded[0])} and {len(coded[1])} personas. Nobody checked them."
    return Finding(table, draw, 2, _gaps(table), notes=[note])


def _share(name: str, codes: list[list[bool]], theme: int) -> dict[str, float]:
    if not codes:
        raise NarrivaError("Every persona of one group failed to be coded. Run the same command again.")
    found = binomtest(sum(own[theme] for own in codes), len(codes))
    low, high = found.proportion_ci(method="wilson")
    return {name: found.statistic, f"{name}_low": low, f"{name}_high": high}


def _gaps(table: pd.DataFrame) -> pd.DataFrame:
    gap, low, high = newcombe(*(table[[group, f"{group}_low", f"{group}_high"]].to_numpy().T for group in _GROUPS))
    rows = {"arm": table.index, "against": _GROUPS[1], "score": "share", "difference": gap}
    return with_verdicts(pd.DataFrame({**rows, "difference_low": low, "difference_high": high}))
