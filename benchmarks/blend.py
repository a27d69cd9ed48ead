"""Mixes a strong model's recorded probabilities with the embedded engine's, and scores all three.

    python -m benchmarks.blend FOLDER

FOLDER holds data/agent_permissions/decisions.csv, and reference/ with predictions.csv and hidden_questions.txt.
The mix is learned on a quarter of the recorded answers and scored on the rest, four times over.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from narriva import read_survey
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.programs.blend import Blend, Case
from narriva.settings import Settings
from narriva.text import tidy

FOLDS = 4


def cases(folder: Path, kind: str) -> list[Case]:
    """For `new`, the hidden questions are hidden from everyone; for `known`, only from those who were predicted."""
    survey = read_survey(folder / "data/agent_permissions/decisions.csv")
    recorded = pd.read_csv(folder / "reference/predictions.csv")
    texts = list(map(tidy, (folder / "reference/hidden_questions.txt").read_text(encoding="utf-8").splitlines()))
    hidden = np.isin([question.text for question in survey.questions], texts)
    people = np.isin(survey.respondents, recorded["respondent"]) | (kind == "new")
    generation = survey.only(~np.outer(people, hidden))
    engine, found = Engine(fit_calibrated(generation, Settings.length)), []
    engine.predictor.prepare(survey.questions)
    for respondent, rows in recorded.groupby("respondent"):
        persona = engine.one_pass(generation.history(str(respondent)), Settings.length)
        given = {answer.question.text: answer for answer in survey.history(str(respondent))}
        answers = [given[tidy(text)] for text in rows["question"]]
        embedded = engine.predict(persona, [answer.question for answer in answers])
        for answer, model, own in zip(answers, rows["probabilities"], embedded, strict=True):
            found.append(Case(np.array(model.split("|"), dtype=float), own, answer.choice, kind == "new"))
    return found


def compare(folder: Path, kind: str) -> dict[str, dict[str, float]]:
    every = cases(folder, kind)
    folds = np.random.default_rng(0).permutation(len(every)) % FOLDS
    rows = []
    for fold in range(FOLDS):
        blend = Blend.fit([case for case, own in zip(every, folds, strict=True) if own == fold])
        for case in (case for case, own in zip(every, folds, strict=True) if own != fold):
            arms = {"model": case.model, "embedded": case.embedded, "mix": blend.apply(*case[:2], new=case.new)}
            rows += [(arm, p.argmax() == case.choice, -np.log(max(p[case.choice], 1e-4))) for arm, p in arms.items()]
    means = pd.DataFrame(rows, columns=["arm", "accuracy", "log_loss"]).groupby("arm").mean()
    return {str(arm): {str(name): float(value) for name, value in own.items()} for arm, own in means.iterrows()}


if __name__ == "__main__":
    for kind in ("new", "known"):
        print(f"{kind} questions\n{pd.DataFrame(compare(Path(sys.argv[1]), kind)).round(3)}")
