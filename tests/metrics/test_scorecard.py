from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cityblock
from sdmetrics.single_column import TVComplement
from sklearn.metrics import log_loss

from narriva.metrics import baselines
from narriva.metrics.cases import Cases
from narriva.metrics.scorecard import Scorecard
from narriva.surveys.question import Question
from narriva.surveys.survey import Survey

QUESTIONS = tuple(Question(f"Q{n}", tuple("abcd"[:size]), ordered=n < 2) for n, size in enumerate((4, 3, 2)))
KNOWN = np.zeros(3, dtype=bool)


def scores_of(cases, chances, new):
    scorecard = Scorecard(cases, chances)
    return scorecard.summarize(scorecard.resample(new, 0))


def made(seed=0, size=60):
    """A survey with skips and weights, and arbitrary predictions for it."""
    rng = np.random.default_rng(seed)
    answers = np.where(rng.random((size, 3)) < 0.8, rng.integers([4, 3, 2], size=(size, 3)), -1)
    cases = Cases.of(Survey(tuple(map(str, range(size))), QUESTIONS, answers, rng.uniform(0.2, 3, size)))
    return cases, cases.cells.normalise(rng.random(len(cases.cells)))


@pytest.fixture(scope="module")
def scored():
    cases, chances = made()
    each = cases.cells.split(chances)
    table = pd.DataFrame({"person": cases.rows, "question": cases.columns, "real": cases.choices, "chances": each})
    table = table.assign(top=[own.argmax() for own in each], weight=cases.survey.weights[cases.rows])
    return scores_of(cases, chances, KNOWN), table, [own for _, own in table.groupby("question")]


def test_accuracy_and_log_loss_are_means_over_respondents(scored):
    scores, table, _ = scored
    assert scores["accuracy"] == pytest.approx((table.real == table.top).groupby(table.person).mean().mean())
    losses = [
        log_loss([real], [own], labels=range(len(own))) for real, own in zip(table.real, table.chances, strict=True)
    ]
    assert scores["log_loss"] == pytest.approx(pd.Series(losses).groupby(table.person).mean().mean())


def test_the_complement_from_top_answers_is_that_of_sdmetrics(scored):
    scores, _, questions = scored
    expected = np.mean([TVComplement.compute(own.real, own.top) for own in questions])
    assert (scores["tv_complement_top"], scores["tvd_top"]) == pytest.approx((expected, 1 - expected), abs=1e-5)


@pytest.mark.parametrize("suffix", ["", "_weighted"])
def test_total_variation_from_mean_probabilities_is_half_the_city_block_distance(scored, suffix):
    scores, _, questions = scored
    distances = []
    for own in questions:
        chances, weights = np.stack(own.chances), own.weight if suffix else None
        real = np.eye(chances.shape[1])[own.real]
        distances.append(cityblock(np.average(real, 0, weights), np.average(chances, 0, weights)) / 2)
    assert scores[f"tvd{suffix}"] == pytest.approx(np.mean(distances))


def test_distances_along_a_scale_use_ordered_questions_only(scored):
    scores, table, (*ordered, _) = scored
    assert scores["wasserstein_top"] == pytest.approx(
        np.mean([stats.wasserstein_distance(q.real, q.top) for q in ordered])
    )
    errors = [100 * abs(q.top.mean() - q.real.mean()) / (q.real.mean() + 1) for q in ordered]
    assert scores["mee_top"] == pytest.approx(np.mean(errors))
    own = table[table.question < 2]
    ranked = [
        ((np.cumsum(p) - (np.arange(len(p)) >= r)) ** 2).sum() / (len(p) - 1)
        for p, r in zip(own.chances, own.real, strict=True)
    ]
    assert scores["rps"] == pytest.approx(pd.Series(ranked, own.index).groupby(own.person).mean().mean())


def test_without_an_ordered_scale_those_scores_are_absent():
    cases, chances = made()
    unordered = replace(cases.survey, questions=tuple(replace(q, ordered=False) for q in QUESTIONS))
    scores = scores_of(Cases.of(unordered), chances, KNOWN)
    assert [scores[name] for name in ("mee", "wasserstein", "rps")] == [None] * 3


def test_the_interval_is_that_of_scipys_bootstrap(scored):
    scores, table, _ = scored
    own = (table.real == table.top).groupby(table.person).mean()
    expected = stats.bootstrap([own], np.mean, method="percentile", random_state=0).confidence_interval
    assert scores["intervals"]["accuracy"] == pytest.approx(list(expected), abs=0.012)


def test_an_interval_on_new_questions_includes_the_luck_of_which_were_asked():
    cases, _ = made(size=300)
    chances = cases.indicators(np.where(cases.columns == 0, cases.choices, (cases.choices + 1) % 2))
    known, new = (np.ptp(scores_of(cases, chances, flags)["intervals"]["accuracy"]) for flags in (KNOWN, ~KNOWN))
    assert new > 5 * known


def test_the_ceiling_is_what_right_probabilities_score_against_a_sample():
    cases = Cases.of(Survey(tuple(map(str, range(20))), QUESTIONS[2:] * 30, np.zeros((20, 30), dtype=int)))
    expected = 1 - stats.binom(20, 0.7).expect(lambda count: abs(count / 20 - 0.7))
    ceilings = Scorecard(cases, np.tile([0.7, 0.3], 600)).by_question["tv_ceiling"]
    assert ceilings.mean() == pytest.approx(expected, abs=0.004)


def test_the_baselines_follow_the_crowd_and_the_person():
    questions = tuple(Question(f"Q{n}", ("Yes", "No")) for n in range(4))
    generation = Survey(("a", "b", "c"), questions, np.array([[1, 1, -1, -1], [0, 0, 1, -1], [0, 0, 1, -1]]))
    cases = Cases.of(replace(generation, answers=np.array([[-1, -1, 0, 0], [-1, -1, -1, 0], [-1] * 4])))
    assert baselines.crowd(generation, cases)[:4] == pytest.approx([1 / 6, 5 / 6, 0.5, 0.5])
    assert cases.cells.argmax(baselines.own_most_common(generation, cases)).tolist() == [1, 1, 0]
