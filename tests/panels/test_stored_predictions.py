import pytest

import narriva
from narriva.evaluation import arms
from tests.tables import small_table

pytestmark = pytest.mark.slow


@pytest.fixture
def panel(untracked):
    return narriva.compile(small_table(12), limit=10)


@pytest.fixture
def runs(monkeypatch):
    """An entry for each time that predictions are made."""
    entries, run_arms = [], arms.run_arms

    def counted(*arguments):
        entries.append(1)
        return run_arms(*arguments)

    monkeypatch.setattr(arms, "run_arms", counted)
    return entries


def test_a_second_evaluation_and_a_report_reuse_the_predictions(panel, runs):
    first = narriva.evaluate(panel)
    assert narriva.evaluate(panel.path) == first
    assert not first.iterations
    assert narriva.evaluate(panel.path, by_iteration=True).iterations
    narriva.report(panel.path)
    assert len(runs) == 1


def test_an_edit_a_rule_more_people_and_a_damaged_file_each_lead_to_new_predictions(panel, runs):
    name = panel.first()
    question = panel.split.evaluation.asked(name)[0]
    changes = [
        lambda: panel.save_edits({name: list(panel.personas().values())[1]}),
        lambda: narriva.open_person(panel.path, name).add_rule(f'On "{question.text}": never "{question.options[0]}".'),
        lambda: narriva.compile(small_table(12)),
        lambda: (panel.path / "predictions.npz").write_text("damaged"),
    ]
    narriva.evaluate(panel.path)
    for expected, change in enumerate(changes, 2):
        change()
        narriva.evaluate(panel.path)
        assert len(runs) == expected


def test_forgetting_and_recompiling_delete_the_predictions(panel):
    stored = panel.path / "predictions.npz"
    for change in (
        lambda: narriva.compile(small_table(12), seed=1, recompile=True),
        lambda: narriva.forget(panel.path, panel.first()),
    ):
        narriva.evaluate(panel.path)
        assert stored.exists()
        change()
        assert not stored.exists()


def test_an_evaluation_that_began_before_somebody_was_forgotten_stores_nothing(panel):
    assert panel.split
    narriva.forget(panel.path, panel.first())
    narriva.evaluate(panel)
    assert not (panel.path / "predictions.npz").exists()
