import pytest

from narriva.optimizers.sweep import Trial
from narriva.settings import Settings
from narriva.sweeps.advice import Advice, Base, as_text

PLENTY = Base(people=20, answers=100, questions=30, people_available=20)
USER_POINT = {"length": 1600, "traits": 2}


def trial(number, point, accuracy, cost):
    """Twenty people, whose accuracies lie on both sides of `accuracy` and differ from trial to trial."""
    outcomes = {
        f"P{person}": {"accuracy": accuracy + 0.05 * (-1) ** (person // number), "persona_characters": cost}
        | {"dollars": cost, "tokens": cost}
        for person in range(20)
    }
    return Trial(number, point, None, outcomes, attempted=20)


def advised(accuracy, cost, base=PLENTY, costs=("persona_characters",), **settings):
    """The advice where the user's settings score 0.6 at a cost of 400, and one other trial is as given."""
    trials = [trial(1, USER_POINT, 0.6, 400), trial(2, {"length": 2100, "traits": 8}, accuracy, cost)]
    return Advice(trials, base, costs, Settings(**settings), USER_POINT, "my survey.csv").table()


def test_trials_that_tie_are_said_to_and_the_users_settings_stand():
    table = advised(0.6, 100)
    assert table.attrs["command"] == "narriva compile 'my survey.csv'"
    assert "100 calibration answers to 30 questions, from 20 of 20 respondents" in as_text(table)
    assert "Trials 1 and 2 tie" in as_text(table)
    assert "cannot tell the settings apart" in as_text(table)


@pytest.mark.parametrize("base", [PLENTY._replace(questions=1), PLENTY._replace(people=5)])
def test_a_lead_on_one_question_or_a_few_people_changes_nothing(base):
    table = advised(0.9, 500, base, seed=3)
    assert table.attrs["within_noise"]
    assert table.attrs["command"] == "narriva compile 'my survey.csv' --seed 3"
    assert "too little" in as_text(table)


@pytest.mark.parametrize(("longest", "flags"), [(600, "--traits 8"), (1300, "--length 2100 --traits 8")])
def test_a_clear_lead_is_advised_with_its_length_only_if_that_was_needed(longest, flags):
    assert advised(0.9, longest).attrs["command"] == f"narriva compile 'my survey.csv' {flags}"


@pytest.mark.parametrize(("cost", "recommended"), [(380, 1), (200, 2)])
def test_a_models_settings_give_way_only_to_much_cheaper_ones(cost, recommended):
    assert advised(0.6, cost, costs=("dollars", "tokens")).attrs["recommended"]["trial"] == recommended


def test_a_higher_limit_is_suggested_only_if_somebody_was_left_out():
    assert "--limit" not in as_text(advised(0.6, 400))
    assert "--limit" in as_text(advised(0.6, 400, PLENTY._replace(people_available=21)))
