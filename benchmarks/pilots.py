"""How far a pilot can be trusted, on questions that are taken out of a real survey before it is compiled.

    python -m benchmarks.pilots shares TABLE [--hide questions|scenarios] [--seeds 1 2 3]
    python -m benchmarks.pilots contrasts EXPORT

`shares` hides a fifth of the questions or scenarios. `contrasts` hides, in turn, wordings that the survey
randomised, and compares the predicted difference in mean answer with the real one.
"""

import argparse
import json
import math
import tempfile
from collections import Counter, defaultdict
from contextlib import chdir
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import narriva
from narriva.arrays import Flags, Floats
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.metrics import baselines
from narriva.metrics.cases import Cases
from narriva.metrics.correction import correct
from narriva.settings import Settings
from narriva.surveys.splits import GENERATION, split
from narriva.surveys.survey import Survey

FOLLOWED_UP = 50
DRAWS = 200
CONTRAST_ROUNDS = 5


class MeanAnswer(NamedTuple):
    """A question's mean answer on a scale from 0 to 1, and the standard error of the real one."""

    real: float
    predicted: float
    standard_error: float


def score_shares(survey: Survey, hide: str, seed: int) -> pd.DataFrame:
    """Pilot the hidden questions, and return a row of scores for each that was given shares."""
    hidden = split(survey, hide, seed).roles[0] != GENERATION
    real = survey.asking(hidden)
    questionnaire = pd.DataFrame(
        {"question": question.text, "options": "|".join(question.options), **dict(question.context)}
        for question in real.questions
    )
    panel = narriva.compile(survey.asking(~hidden), f"panel-{seed}", holdout="none")
    simulated = narriva.simulate(panel, questionnaire, f"pilot-{seed}", follow_up_size=FOLLOWED_UP)["questions"]
    frozen = np.load(f"pilot-{seed}/frozen.npz")
    respondent_rows = [survey.rows[name] for name in json.loads(str(frozen["described"]))["respondents"]]
    real_shares = real.cells.split(real.cells.normalise(real.counts))
    crowd_shares = _crowd_shares(survey, hidden)

    rng = np.random.default_rng(seed)
    rows = []
    for index, (question, truth) in enumerate(zip(simulated, real_shares, strict=True)):
        if not question["shares"]:
            continue
        low, high = np.array(question["low"]), np.array(question["high"])
        scores = {
            "covered": np.mean((low <= truth) & (truth <= high)),
            "width": np.mean(high - low),
            "tv_complement": _tv_complement(truth, question["shares"]),
            "no_persona": _tv_complement(truth, crowd_shares[index]),
        }
        choices = real.answers[respondent_rows, index]
        probabilities = frozen[f"chances_{index + 1}"]
        answered = choices >= 0
        rows.append(scores | _score_follow_ups(choices[answered], probabilities[answered], rng))
    return pd.DataFrame(rows).assign(given_shares=len(rows) / len(simulated))


def _crowd_shares(survey: Survey, hidden: Flags) -> list[Floats]:
    """Return the shares that the crowd baseline, which uses no persona, predicts for each hidden question."""
    columns = np.flatnonzero(hidden)
    cases = Cases(survey, np.zeros_like(columns), columns)
    return cases.cells.split(baselines.crowd(survey.only(~hidden), cases))


def _tv_complement(real: Floats, predicted: Floats) -> float:
    return float(1 - abs(real - predicted).sum() / 2)


def _score_follow_ups(choices: Any, probabilities: Floats, rng: np.random.Generator) -> dict[str, Any]:
    """Return the mean scores of the corrected shares, over many follow-up samples.

    Those who answered stand for the population. They are drawn with replacement, since there may be only 50 or so.
    """
    chosen = np.eye(probabilities.shape[1])[choices]
    truth = chosen.mean(axis=0)
    # The predictions are repeated so that the rest of the population is at least four times the sample.
    repeats = math.ceil(4 * FOLLOWED_UP / len(probabilities))
    others = np.tile(probabilities, (repeats, 1))
    corrections = [
        correct(chosen[sample], probabilities[sample], np.ones(FOLLOWED_UP), others, np.ones(len(others)))
        for sample in rng.integers(len(choices), size=(DRAWS, FOLLOWED_UP))
    ]
    return {
        "corrected_covered": np.mean([(result.low <= truth) & (truth <= result.high) for result in corrections]),
        "corrected_error": np.mean([abs(result.shares - truth) for result in corrections]),
        "error_of_the_50_alone": np.mean([abs(result.alone - truth) for result in corrections]),
        "worth": np.mean([result.worth for result in corrections]),
    }


def score_contrasts(survey: Survey) -> pd.DataFrame:
    """Return the real and predicted difference for each pair of wordings, as a share of the scale's length."""
    groups = wording_groups(survey)
    if len(groups) == 1:
        # A lone group is hidden a pair at a time, so that the rest of it can teach the scale.
        rounds = [[list(pair)] for pair in combinations(groups[0], 2)]
    else:
        rounds = [groups[start::CONTRAST_ROUNDS] for start in range(min(CONTRAST_ROUNDS, len(groups)))]
    rows = []
    for hidden_groups in rounds:
        hidden = np.isin(np.arange(len(survey.questions)), np.concatenate(hidden_groups))
        means = _mean_answers(survey, hidden)
        for group in hidden_groups:
            group_means = [means[column] for column in group if column in means]
            for first, second in combinations(group_means, 2):
                rows.append(
                    {
                        "real": first.real - second.real,
                        "predicted": first.predicted - second.predicted,
                        "error": np.hypot(first.standard_error, second.standard_error),
                    }
                )
    return pd.DataFrame(rows)


def wording_groups(survey: Survey) -> list[list[int]]:
    """Return the columns of each scale question that has several variants, which share an id or else a text."""
    id_counts = Counter(question.id for question in survey.questions)
    groups: dict[object, list[int]] = defaultdict(list)
    for column, question in enumerate(survey.questions):
        name = question.id if id_counts[question.id] > 1 else question.text
        groups[name, question.options].append(column)
    return [columns for columns in groups.values() if len(columns) > 1 and survey.questions[columns[0]].is_scale]


def _mean_answers(survey: Survey, hidden: Flags) -> dict[int, MeanAnswer]:
    """Return, by column, the mean answer to each hidden question that the engine can predict."""
    shown = survey.asking(~hidden).sample(300, np.random.default_rng(0))
    engine = Engine(fit_calibrated(shown, Settings.length))
    columns = [int(column) for column in np.flatnonzero(hidden) if not engine.why_unrelated(survey.questions[column])]
    if not columns:
        return {}
    questions = [survey.questions[column] for column in columns]
    personas = [engine.write(shown.history(name), Settings.length) for name in shown.respondents]
    predictions = [engine.predict(persona, questions) for persona in personas]
    means = {}
    for index, column in enumerate(columns):
        predicted_shares = np.mean([prediction[index] for prediction in predictions], axis=0)
        scale = np.linspace(0, 1, len(predicted_shares))
        choices = survey.answers[:, column]
        real = scale[choices[choices >= 0]]
        means[column] = MeanAnswer(real.mean(), predicted_shares @ scale, real.std() / np.sqrt(len(real)))
    return means


def print_shares(survey: Survey, hide: str, seeds: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        tables = {seed: score_shares(survey, hide, seed) for seed in seeds}
    all_questions = pd.concat(tables)
    summary = pd.DataFrame({seed: table.mean() for seed, table in tables.items()})
    print(summary.assign(all=all_questions.mean()).round(4), f"\n{len(all_questions)} questions")


def print_pairs(pairs: pd.DataFrame) -> None:
    clear = pairs[pairs["real"].abs() > 2 * pairs["error"]]
    right_signs = (clear["real"] * clear["predicted"] > 0).sum()
    print(f"{len(pairs)} pairs; correlation {pairs['real'].corr(pairs['predicted']):.2f}")
    print(f"Mean size: real {pairs['real'].abs().mean():.3f}, predicted {pairs['predicted'].abs().mean():.3f}")
    print(f"Right sign in {right_signs} of the {len(clear)} beyond sampling error")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["shares", "contrasts"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--hide", choices=["questions", "scenarios"], default="questions")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    arguments = parser.parse_args()
    survey = narriva.read_survey(arguments.file)
    if arguments.what == "shares":
        print_shares(survey, arguments.hide, arguments.seeds)
    else:
        print_pairs(score_contrasts(survey))


if __name__ == "__main__":
    main()
