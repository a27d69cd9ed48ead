"""Measures whether a population model gives its members' answers away, before and after coarsening.

    python -m benchmarks.membership [--people 2000]

Each made-up survey has 30 questions that follow three traits, and four coin tosses. Each person's tosses are guessed
from their other answers. The table gives the points by which members are guessed better than outsiders, with a
standard error over surveys.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

from narriva.arrays import Floats, Ints
from narriva.embedded.coarsening import coarsened
from narriva.embedded.engine import Engine
from narriva.embedded.fitting import fit_population
from narriva.embedded.population import Population
from narriva.surveys.question import Answer, Question
from narriva.surveys.survey import MISSING, Survey

N_REAL, N_TOSSES, N_TRAITS = 30, 4, 3
DESIGNS = ("own scale", "shared scale", "sparse")
"""The tosses have options of their own, or those of real questions. In the last, 60% of answers are missing too."""
_YES_NO, _AGREEMENT = ("Yes", "No"), ("Disagree", "Neutral", "Agree")


def planted_survey(n_people: int, design: str, rng: np.random.Generator) -> tuple[Survey, Ints, Ints]:
    """Return a survey, and all answers of its members and of as many outsiders, each (n_people, n_questions)."""
    questions = [
        Question(f"View on topic{row % N_TRAITS} item{row}?", _AGREEMENT if row % 2 else _YES_NO, ordered=row % 2 == 1)
        for row in range(N_REAL)
    ]
    sides = ("Heads", "Tails") if design == "own scale" else _YES_NO
    questions += [Question(f"How did coin{number} fall?", sides) for number in range(N_TOSSES)]
    traits = rng.normal(size=(2 * n_people, N_TRAITS))[:, np.arange(N_REAL) % N_TRAITS]
    leanings = traits * rng.uniform(0.6, 1.6, N_REAL) + rng.normal(0.4, 0.6, N_REAL) + rng.normal(size=traits.shape)
    real = np.where(np.arange(N_REAL) % 2, np.digitize(leanings, (-0.6, 0.6)), leanings > 0)
    answers = np.column_stack([real, rng.integers(2, size=(2 * n_people, N_TOSSES))]).astype(np.int8)
    members, outsiders = answers[:n_people], answers[n_people:]
    given = members.copy()
    if design == "sparse":
        is_missing = np.arange(n_people) >= 0.4 * n_people
        given[rng.permuted(np.tile(is_missing[:, None], len(questions)), axis=0)] = MISSING
    return Survey(tuple(f"R{row}" for row in range(n_people)), tuple(questions), given), members, outsiders


def leanings_by_method(engine: Engine, answers: Ints) -> dict[str, Floats]:
    """Return how far each method favours a toss's second side, shape (n_people, n_tosses)."""
    population = engine.population
    real, tosses = population.questions[:N_REAL], population.questions[N_REAL:]
    histories = [list(map(Answer, real, row[:N_REAL].tolist())) for row in answers]
    predictions = np.array([engine.predict_from_answers(history, tosses) for history in histories])
    traits = np.array([engine.predictor.traits_of(np.arange(N_REAL), row[:N_REAL]) for row in answers])

    def difference(by_option: Floats) -> Floats:
        return np.asarray(by_option[N_REAL:, 1] - by_option[N_REAL:, 0])

    return {
        "predictions": predictions[:, :, 1] - predictions[:, :, 0],
        "shares": np.tile(difference(population.crowd), (len(answers), 1)),
        "loadings": traits @ difference(population.share_loadings).T,
        "logits": difference(population.intercepts) + traits @ difference(population.slopes).T,
    }


def edges(population: Population, survey: Survey, members: Ints, outsiders: Ints) -> dict[str, float]:
    """Return the points by which each method guesses members better than outsiders. A tie counts as half right."""
    answers = np.concatenate([members, outsiders])
    was_given = survey.answers[:, N_REAL:] != MISSING
    result = {}
    for method, leanings in leanings_by_method(Engine(population), answers).items():
        points = 50 + 50 * np.sign(leanings) * (2 * answers[:, N_REAL:] - 1)
        result[method] = float(points[: len(members)][was_given].mean() - points[len(members) :].mean())
    return result


def measure(n_people: int, design: str, n_surveys: int) -> pd.DataFrame:
    """Return each survey's edges, with a column for each method, indexed by the model: fitted or coarse."""
    rows = []
    for seed in range(n_surveys):
        rng = np.random.default_rng([seed, n_people, DESIGNS.index(design)])
        survey, members, outsiders = planted_survey(n_people, design, rng)
        fitted = fit_population(survey, seed)
        for model, population in (("fitted", fitted), ("coarse", coarsened(fitted))):
            rows.append({"model": model, **edges(population, survey, members, outsiders)})
    return pd.DataFrame(rows).set_index("model")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=2_000, help="members over all surveys of one size and design")
    n_members = parser.parse_args().people
    for n_people, design in product((30, 50, 200), DESIGNS):
        by_survey = measure(n_people, design, n_members // n_people)
        for model in ("fitted", "coarse"):
            table = by_survey[by_survey.index == model]
            means, errors = table.mean(), table.sem()
            cells = (f"{method} {means[method]:+5.1f} ± {errors[method]:.1f}" for method in table.columns)
            print(f"{n_people:3} {design:12} {model}", *cells, sep="   ", flush=True)


if __name__ == "__main__":
    main()
