import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import membership
from benchmarks.membership import N_REAL
from narriva import selective, workers
from narriva.embedded.coarsening import coarsened, reworded
from narriva.embedded.engine import Engine
from narriva.embedded.fitting import fit_population
from narriva.embedded.population import Population, Trait
from narriva.programs.program import PersonaProgram
from narriva.surveys.survey import Survey

NAMED_FOR_A_TOSS = 'How did coin0 fall ("Heads")'


@pytest.fixture(scope="module")
def survey():
    return membership.planted_survey(200, "own scale", np.random.default_rng(0))[0]


@pytest.fixture(scope="module")
def fitted(survey):
    return fit_population(survey, n_traits=3)


@pytest.fixture(scope="module")
def named_for_a_toss(fitted):
    return replace(
        fitted, traits=(Trait(NAMED_FOR_A_TOSS), Trait("Trust", (NAMED_FOR_A_TOSS + " 2",)), fitted.traits[2])
    )


@pytest.mark.slow
@pytest.mark.parametrize("design", membership.DESIGNS)
def test_the_fitted_model_gives_its_members_coin_tosses_away_and_the_coarse_one_does_not(design):
    edges = membership.measure(30, design, n_surveys=20).groupby("model").mean()
    assert edges.loc["fitted"].min() > 3
    assert edges.loc["coarse"].max() < 3


def test_nothing_is_stored_about_a_coin_toss_not_even_the_sign_of_a_zero(fitted):
    coarse = coarsened(fitted)
    assert (coarse.crowd[N_REAL:, :2] == 0.5).all()
    assert (coarse.intercepts[N_REAL:, 0] == coarse.intercepts[N_REAL:, 1]).all()
    assert (coarse.noise[N_REAL:] == 1).all()
    assert not any(coarse.loadings[N_REAL:].tobytes())
    assert not coarse.slopes[N_REAL:].any()


def test_personas_predict_real_questions_nearly_as_before(survey, fitted):
    fine, coarse, real = Engine(fitted), Engine(coarsened(fitted)), fitted.questions[:N_REAL]
    for name in survey.respondents[:10]:
        persona = fine.write(survey.history(name), 1600)
        before, after = fine.predict(persona, real), coarse.predict(reworded(persona, fitted), real)
        assert np.abs(np.concatenate(before) - np.concatenate(after)).mean() < 0.04


def test_a_coarse_model_and_one_persons_model_are_left_alone(survey, fitted):
    stored = Population.from_bytes(coarsened(fitted).to_bytes())
    alone = fit_population(Survey.of_one(survey.history("R0")))
    assert coarsened(stored) is stored
    assert coarsened(alone) is alone


def test_counts_do_not_show_that_one_person_skipped_a_question(fitted):
    skipped = replace(fitted, answer_counts=fitted.answer_counts - np.eye(len(fitted.questions))[0])
    assert (coarsened(skipped).answer_counts == 200).all()


def test_trials_lose_their_order_and_never_lower_a_threshold(fitted):
    confidences = np.random.default_rng(0).uniform(0.5, 1, 400)
    trials = selective.trial_table((confidence, confidence > 0.7, False) for confidence in confidences)
    forward, backward = (coarsened(replace(fitted, trials=table)).trials for table in (trials, trials[::-1]))
    assert np.array_equal(forward, backward)
    before, after = (selective.threshold(table, 0.9, selective.Kind.GRANT, new=False) for table in (trials, forward))
    assert before <= after < before + 0.02


def test_a_name_that_cites_a_dropped_question_is_replaced_and_other_names_stay(fitted, named_for_a_toss):
    assert coarsened(named_for_a_toss).traits == (Trait("Unnamed trait 1"), Trait("Trust"), fitted.traits[2])
    text = f"- {NAMED_FOR_A_TOSS}: far lower than most.\n- Typical on: {NAMED_FOR_A_TOSS} 2."
    assert reworded(text, named_for_a_toss) == "- Unnamed trait 1: far lower than most.\n- Typical on: Trust."


def test_a_saved_or_pickled_program_has_the_coarse_model_and_a_persona_to_match(named_for_a_toss):
    program = PersonaProgram(engine=Engine(named_for_a_toss), persona=f"{NAMED_FOR_A_TOSS}: higher than most.")
    loaded = PersonaProgram()
    loaded.load_state(program.dump_state())
    for saved in (loaded, pickle.loads(pickle.dumps(program))):
        assert saved.state.engine.population.is_coarse
        assert saved.persona == "Unnamed trait 1: higher than most."


def test_copies_and_workers_keep_the_fitted_model(fitted):
    program = PersonaProgram(engine=Engine(fitted))
    for state in (program.deepcopy().state, copy.copy(program.state), pickle.loads(workers._pickled(program)).state):
        assert np.array_equal(state.engine.population.loadings, fitted.loadings)
