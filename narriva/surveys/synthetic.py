"""A made-up survey with planted habits, for the demo and for benchmarks. No real person answered it."""

from itertools import product

import numpy as np
import pandas as pd

_OPTIONS = ("Allow", "Ask me each time", "Deny")
_DATA = {"Location": 0.5, "Contacts": 0.4, "Health records": 1.0, "Photos": 0.1, "Purchases": -0.5, "Calendar": -0.7}
_RECIPIENTS = {"a weather app": -0.4, "your doctor": -1.0, "your employer": 0.5, "an online shop": 0.2, "a bank": 0.0}
_PURPOSES = {"provide its service": -0.6, "show adverts": 0.8}


def synthetic_table(respondents: int = 120, seed: int = 0) -> pd.DataFrame:
    """A long table. Each person has a general caution and a leaning on each data type, recipient and purpose."""
    rng = np.random.default_rng(seed)
    flows = pd.DataFrame(list(product(_DATA, _RECIPIENTS, _PURPOSES)), columns=["data", "recipient", "purpose"])
    caution = rng.normal(0, 0.9, (respondents, 1)) + rng.normal(0, 0.35, (respondents, len(flows)))
    for name, mean_leanings in (("data", _DATA), ("recipient", _RECIPIENTS), ("purpose", _PURPOSES)):
        leanings = rng.normal(list(mean_leanings.values()), 0.6, (respondents, len(mean_leanings)))
        caution += leanings[:, pd.factorize(flows[name])[0]]
    wording = [f"May {who} use your {data.lower()} to {why}?" for data, who, why in flows.itertuples(index=False)]
    people = pd.DataFrame({"respondent": [f"synthetic-{number:03}" for number in range(1, respondents + 1)]})
    table = people.merge(flows.assign(question=wording, options="|".join(_OPTIONS)), how="cross")
    table["answer"] = np.array(_OPTIONS)[np.digitize(caution.ravel(), [-0.5, 0.6])]
    answered = rng.random(len(table)) < 0.85
    return table[answered]
