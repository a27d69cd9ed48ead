"""Standard learners that see all of a respondent's generation answers, and write no persona."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from narriva.arrays import Floats
from narriva.metrics import baselines
from narriva.metrics.cases import Cases
from narriva.surveys.survey import Survey

_FOLDS = 10


def logistic_regression(generation: Survey, cases: Cases) -> Floats:
    """Return the cases' probabilities from one model for each question. A new question gets the crowd's.

    The features are the person's other answers, and the share of those answers that each label has.
    """
    cells = generation.cells
    indicators = _answer_indicators(generation)
    labels = pd.get_dummies(pd.Series(_option_labels(generation))).to_numpy(float)
    probabilities = baselines.crowd(generation, cases)
    for column in np.unique(cases.columns):
        answered = generation.answers[:, column] >= 0
        choices = generation.answers[answered, column]
        if len(np.unique(choices)) < 2:
            continue
        other_answers = indicators * (cells.owner != column)
        answer_counts = np.maximum(other_answers.sum(axis=1, keepdims=True), 1)
        features = np.hstack([other_answers, 4 * other_answers @ labels / answer_counts])
        model = LogisticRegression(C=0.3, max_iter=500).fit(features[answered], choices)
        asked = np.flatnonzero(cases.columns == column)
        # The model has no class for an option that nobody chose.
        probabilities[cases.cells.places(asked)] = 0
        predicted_cells = cases.cells.starts[asked, None] + model.classes_
        probabilities[predicted_cells] = model.predict_proba(features[cases.rows[asked]])
    return probabilities


def gradient_boosting(generation: Survey, cases: Cases) -> Floats:
    """Return the cases' probabilities from one model of whether an option is chosen.

    The features are out-of-fold shares: the crowd's and the person's, overall and in each context.
    """
    training_cases = Cases.of(generation)
    training = _option_rows(training_cases).assign(chosen=training_cases.indicators(training_cases.choices))
    rng = np.random.default_rng(0)
    if generation.unanswered[cases.columns].all():
        # Train as it will be tested: on questions that nobody is seen to answer.
        folds = rng.integers(_FOLDS, size=len(generation.questions))[training["question"]]
    else:
        folds = rng.integers(_FOLDS, size=len(training_cases.rows))[training_cases.cells.owner]
    fold_features = [_share_features(training[folds != fold], training[folds == fold]) for fold in range(_FOLDS)]
    features = pd.concat(fold_features).sort_index().dropna(axis=1, how="all")
    model = HistGradientBoostingClassifier(learning_rate=0.05, max_iter=300, random_state=0)
    model.fit(features, training["chosen"])
    test_features = _share_features(training, _option_rows(cases))[features.columns]
    return cases.cells.normalise(model.predict_proba(test_features)[:, 1])


def _answer_indicators(survey: Survey) -> Floats:
    """Return an array of shape (respondents, options of all questions), with 1 for each chosen option."""
    answers = Cases.of(survey)
    indicators = np.zeros((len(survey.respondents), len(survey.cells)))
    indicators[answers.rows, survey.cells.starts[answers.columns] + answers.choices] = 1
    return indicators


def _option_labels(survey: Survey) -> list[str]:
    """Return the label of every option of every question, in order."""
    return [label for question in survey.questions for label in question.labels]


def _option_rows(cases: Cases) -> pd.DataFrame:
    """Return a row for each option of each case, with its context, person, question and label."""
    people = cases.rows[cases.cells.owner]
    questions = cases.columns[cases.cells.owner]
    labels = np.array(_option_labels(cases.survey))[cases.survey_cells]
    contexts = pd.DataFrame([dict(question.context) for question in cases.survey.questions]).add_prefix("context ")
    return contexts.iloc[questions].reset_index(drop=True).assign(person=people, question=questions, label=labels)


def _share_features(seen: pd.DataFrame, asked: pd.DataFrame) -> pd.DataFrame:
    """Return, for each row of `asked`, how often its label was chosen in like rows of `seen`, and in how many."""
    contexts = [name for name in asked.columns if name.startswith("context ")]
    groupings = [[], ["question"], ["person"]]
    groupings += [[context] for context in contexts]
    groupings += [["person", context] for context in contexts]
    features = []
    for grouping in groupings:
        keys = [*grouping, "label"]
        shares = seen.groupby(keys)["chosen"].agg(["mean", "count"]).add_prefix(f"{keys} ")
        features.append(asked[keys].join(shares, on=keys)[shares.columns])
    return pd.concat(features, axis=1)
