"""Made-up surveys of any size, for timing. Nothing in Narriva was tuned to their answers."""

from itertools import product

import numpy as np
import pandas as pd

_THINGS = ["location", "contacts", "photos", "messages", "calendar", "purchases", "searches", "voice", "files", "steps"]
_ASKERS = ["bank", "doctor", "employer", "insurer", "landlord", "school", "shop", "neighbour", "council", "police"]
_PURPOSES = [
    "safety",
    "adverts",
    "research",
    "billing",
    "support",
    "planning",
    "scoring",
    "training",
    "audits",
    "games",
]
_KEPT = ["a day", "a year"]
SCALE = np.array(["Never", "Rarely", "Often", "Always"], dtype=object)


def tall(respondents: int, seed: int = 0, *, questions: int = 100) -> pd.DataFrame:
    """Return a survey of up to 110 questions that everybody answered, as grids of ten with a column for each item.

    Its latent traits are a general openness, and a leaning on each asker and on each thing.
    """
    askers = [*_ASKERS, "library"]
    levels = np.array(list(product(range(len(askers)), range(len(_THINGS)))))[:questions]
    texts = [
        f"How often would you let your {askers[asker]} see this? - Your {_THINGS[thing]}" for asker, thing in levels
    ]
    choices = _draw_choices(levels, respondents, np.random.default_rng(seed))
    table = pd.DataFrame(SCALE[choices], columns=texts)
    table.insert(0, "id", np.arange(respondents))
    return table


def wide(respondents: int, questions: int = 2000, answers_each: int = 40, seed: int = 0) -> pd.DataFrame:
    """Return a survey of many vignettes, of which each person saw a few, with a row for each answer."""
    rng = np.random.default_rng(seed)
    factors = {"asker": _ASKERS, "data": _THINGS, "purpose": _PURPOSES, "kept": _KEPT}
    level_ranges = [range(len(labels)) for labels in factors.values()]
    levels = rng.permutation(list(product(*level_ranges)))[:questions]
    vignettes = pd.DataFrame()
    for column, (factor, labels) in enumerate(factors.items()):
        vignettes[factor] = np.array(labels)[levels[:, column]]
    vignettes["question"] = [
        f"May your {asker} use your {data} for {purpose}, and keep it for {kept}?"
        for asker, data, purpose, kept in vignettes.to_numpy()
    ]
    seen = rng.random((respondents, len(vignettes))).argsort(axis=1)[:, :answers_each]
    choices = np.take_along_axis(_draw_choices(levels, respondents, rng), seen, axis=1)
    names = np.repeat([f"P{number}" for number in range(respondents)], seen.shape[1])
    return vignettes.iloc[seen.ravel()].assign(respondent=names, options="|".join(SCALE), answer=SCALE[choices.ravel()])


def _draw_choices(levels: np.ndarray, respondents: int, rng: np.random.Generator) -> np.ndarray:
    """Return positions in SCALE, of shape (respondents, questions). `levels` has the shape (questions, factors).

    Each person has a general openness, and a leaning on each level of each factor.
    """
    general_openness = rng.normal(0, 0.8, (respondents, 1))
    noise = rng.normal(0, 0.5, (respondents, len(levels)))
    openness = general_openness + noise
    for factor_levels in levels.T:
        level_count = factor_levels.max() + 1
        mean_leanings = rng.normal(0, 0.4, level_count)
        leanings = rng.normal(mean_leanings, 0.5, (respondents, level_count))
        openness += leanings[:, factor_levels]
    return np.digitize(openness, [-0.9, 0, 0.9])
