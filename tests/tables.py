"""Small made-up surveys."""

import numpy as np
import pandas as pd

from narriva.surveys.synthetic import synthetic_table

OPTIONS = ["Allow", "Ask me each time", "Deny"]


def small_table(respondents=3, seed=1):
    return synthetic_table(respondents, seed).reset_index(drop=True)


def noise_table(respondents, seed=0):
    table = small_table(respondents)
    return table.assign(answer=np.random.default_rng(seed).choice(OPTIONS, len(table)))


def mixed_table(respondents=150, seed=0):
    """A general-population survey: grids on different scales, lone questions, two forms, and no context."""
    rng = np.random.default_rng(seed)
    grids = {
        "How concerned are you about each of these?": ["Very", "Somewhat", "Not too", "Not at all"],
        "Is it acceptable for a company to do this?": ["Acceptable", "Unacceptable", "Not sure"],
        "": ["Yes", "No"],
    }
    topics = ["selling purchase records", "selling location records", "reading mail", "scanning faces", "sharing DNA"]
    traits, rows = rng.normal(size=(respondents, 2)), []
    for stem, options in grids.items():
        for number, topic in enumerate(topics):
            text = f"{stem} {topic.capitalize()}" if stem else f"Have you ever complained about {topic}?"
            score = traits[:, 0] + traits[:, 1] * (number < 2) + rng.normal(rng.normal(0, 0.4), 0.5, respondents)
            choices = np.digitize(score, np.linspace(-1.6, 1.6, len(options) + 1)[1:-1])
            asked = [person for person in range(respondents) if number < 3 or person % 2 == number % 2]
            rows += [(f"R{person}", text, "|".join(options), options[choices[person]]) for person in asked]
    return pd.DataFrame(rows, columns=["respondent", "question", "options", "answer"])


def asks_for(table, *respondents):
    """Every question of the table, for each of these respondents."""
    questions = table.drop_duplicates("question").drop(columns=["respondent", "answer"])
    return pd.concat([questions.assign(respondent=name) for name in respondents], ignore_index=True)


def chances(predictions):
    return np.array([list(map(float, row.split("|"))) for row in predictions["probabilities"]])
