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


def tall(respondents: int, seed: int = 0) -> pd.DataFrame:
    """A wide table: ten grids of ten items, answered by everybody."""
    pairs = list(product(range(10), repeat=2))
    names = [f"How often would you let your {_ASKERS[a]} see this? - Your {_THINGS[t]}" for a, t in pairs]
    choices = _choices(np.array(pairs), respondents, np.random.default_rng(seed))
    return pd.DataFrame(
        {"id": np.arange(respondents), **{name: SCALE[own] for name, own in zip(names, choices.T, strict=True)}}
    )


def wide(respondents: int, questions: int = 2000, each: int = 40, seed: int = 0) -> pd.DataFrame:
    """A long table of vignettes, of which each person saw a few."""
    rng, factors = np.random.default_rng(seed), {"asker": _ASKERS, "data": _THINGS, "purpose": _PURPOSES, "kept": _KEPT}
    levels = rng.permutation(list(product(*(range(len(own)) for own in factors.values()))))[:questions]
    asks = pd.DataFrame({name: np.array(own)[levels[:, place]] for place, (name, own) in enumerate(factors.items())})
    asks["question"] = [f"May your {a} use your {d} for {p}, and keep it for {k}?" for a, d, p, k in asks.to_numpy()]
    seen = rng.random((respondents, len(asks))).argsort(axis=1)[:, :each]
    answers = np.take_along_axis(_choices(levels, respondents, rng), seen, axis=1)
    people = np.repeat([f"P{number}" for number in range(respondents)], seen.shape[1])
    return asks.iloc[seen.ravel()].assign(respondent=people, options="|".join(SCALE), answer=SCALE[answers.ravel()])


def _choices(levels: np.ndarray, respondents: int, rng: np.random.Generator) -> np.ndarray:
    """Each person has a general openness, and a leaning on each level of each factor."""
    openness = rng.normal(0, 0.8, (respondents, 1)) + rng.normal(0, 0.5, (respondents, len(levels)))
    for own in levels.T:
        openness += rng.normal(rng.normal(0, 0.4, own.max() + 1), 0.5, (respondents, own.max() + 1))[:, own]
    return np.digitize(openness, [-0.9, 0, 0.9])
