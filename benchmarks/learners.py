"""Standard learners that see all of a respondent's generation answers, and write no persona."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from narriva.arrays import Floats
from narriva.metrics import baselines
from narriva.metrics.cases import Cases
from narriva.surveys.survey import Survey

_FOLDS = 10


def logistic_regression(generation: Survey, cases: Cases) -> Floats:
    """One model for each question, on the person's other answers and their shares. A new question gets the crowd."""
    given, cells = Cases.of(generation), generation.cells
    chosen = cells.starts[given.columns] + given.choices
    shape = len(generation.respondents), len(cells)
    answers = sparse.csr_array((np.ones(len(chosen)), (given.rows, chosen)), shape=shape).toarray()
    labels = pd.get_dummies(pd.Series([label for q in generation.questions for label in q.labels])).to_numpy(float)
    chances = baselines.crowd(generation, cases)
    for column in np.unique(cases.columns):
        known, asked = generation.answers[:, column] >= 0, np.flatnonzero(cases.columns == column)
        if len(np.unique(generation.answers[known, column])) > 1:
            others = answers * (cells.owner != column)
            features = np.hstack([others, 4 * others @ labels / np.maximum(others.sum(axis=1, keepdims=True), 1)])
            model = LogisticRegression(C=0.3, max_iter=500).fit(features[known], generation.answers[known, column])
            chances[cases.cells.places(asked)] = 0
            chances[cases.cells.starts[asked, None] + model.classes_] = model.predict_proba(features[cases.rows[asked]])
    return chances


def gradient_boosting(generation: Survey, cases: Cases) -> Floats:
    """One model for all cells, on out-of-fold shares: the crowd's and the person's, overall and in each context."""
    given = Cases.of(generation)
    every = _cells(given).assign(chosen=given.indicators(given.choices))
    folds = np.random.default_rng(0).integers(_FOLDS, size=len(given.rows))[given.cells.owner]
    if generation.unanswered[cases.columns].all():
        # Train as it will be tested: on questions that nobody is seen to answer.
        folds = np.random.default_rng(0).integers(_FOLDS, size=len(generation.questions))[every["question"]]
    train = pd.concat(_shares(every[folds != fold], every[folds == fold]) for fold in range(_FOLDS)).sort_index()
    train = train.dropna(axis=1, how="all")
    model = HistGradientBoostingClassifier(learning_rate=0.05, max_iter=300, random_state=0).fit(train, every["chosen"])
    return cases.cells.normalise(model.predict_proba(_shares(every, _cells(cases))[train.columns])[:, 1])


def _cells(cases: Cases) -> pd.DataFrame:
    questions, owner = cases.survey.questions, cases.cells.owner
    context = pd.DataFrame([dict(question.context) for question in questions]).add_prefix("context ")
    labels = np.array([label for question in questions for label in question.labels])[cases.survey_cells]
    table = context.iloc[cases.columns[owner]].reset_index(drop=True)
    return table.assign(person=cases.rows[owner], question=cases.columns[owner], label=labels)


def _shares(seen: pd.DataFrame, asked: pd.DataFrame) -> pd.DataFrame:
    contexts = [[name] for name in asked.columns if name.startswith("context ")]
    groups = [[], ["question"], ["person"], *contexts, *(["person", *context] for context in contexts)]
    columns = []
    for keys in ([*group, "label"] for group in groups):
        shares = seen.groupby(keys)["chosen"].agg(["mean", "count"]).add_prefix(f"{keys} ")
        columns.append(asked[keys].join(shares, on=keys)[shares.columns])
    return pd.concat(columns, axis=1)
