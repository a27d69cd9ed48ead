"""A population model of release 0.2.0 is fitted again where its answers are at hand, and converted elsewhere."""

from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import block_diag, helmert

import narriva
from narriva.embedded import alignment
from narriva.embedded.engine import Engine
from narriva.embedded.population import Population
from narriva.jobs.checkpoints import Checkpoints
from narriva.settings import Settings
from narriva.storage.folder import Folder
from narriva.surveys.question import Answer
from tests.storage.files import contents

pytestmark = pytest.mark.usefixtures("released", "embedded_panel")


@pytest.fixture
def old_arrays():
    return dict(np.load("2/panel/population.npz"))


def test_a_panel_is_refitted_once_and_its_stored_files_stay(monkeypatch):
    before = contents("model-panel")
    first = narriva.open_panel("model-panel").engine.population
    monkeypatch.setattr(alignment, "fit_calibrated", lambda *_, **__: pytest.fail("It was fitted again."))
    assert np.array_equal(narriva.open_panel("model-panel").engine.population.slopes, first.slopes)
    assert before.items() < contents("model-panel").items()


def test_forgetting_leaves_no_model_that_held_them():
    panel = narriva.open_panel("model-panel")
    assert panel.engine.population.n_respondents == 12
    narriva.forget(panel, "synthetic-002")
    assert [path.name for path in panel.path.glob("population*")] == ["population.npz"]
    assert panel.engine.population.n_respondents == 11
    for persona in panel.personas().values():
        panel.engine.check(persona.statements)


def test_a_refit_that_ends_after_somebody_was_forgotten_is_not_kept(monkeypatch):
    refit = alignment.refit_covariance_model

    def refit_while_forgetting(*arguments):
        patch.undo()
        narriva.forget(folder, "synthetic-002")
        return refit(*arguments)

    folder = Path("model-panel").resolve()
    with monkeypatch.context() as patch:
        patch.setattr(alignment, "refit_covariance_model", refit_while_forgetting)
        assert narriva.open_panel(folder).engine
    assert [path.name for path in folder.glob("population*")] == ["population.npz"]


def test_a_studys_model_is_refitted_with_its_scopes():
    [path] = Path("sweep").glob("population-*.npz")
    folder, generation = Folder(Path("sweep")), narriva.open_panel("model-panel").split.generation
    population = Checkpoints(folder).engine(generation, Settings()).population
    assert population.named_scopes == folder.load_population(path.stem).named_scopes != ()


def test_a_conversion_keeps_the_shares_the_trials_and_most_of_the_covariance(old_arrays):
    population = Population.from_arrays(old_arrays)
    assert population.crowd.ravel() == pytest.approx(old_arrays["shares"])
    assert np.array_equal(population.trials[:, :3], old_arrays["trials"])
    contrasts = block_diag(*map(helmert, population.n_options))
    loadings = contrasts @ population.share_loadings.reshape(-1, len(population.traits))
    covariance = old_arrays["covariance"]
    assert np.linalg.norm(covariance - loadings @ loadings.T) < 0.4 * np.linalg.norm(covariance)


@pytest.mark.parametrize(("changes", "has_traits"), [({"asked": 30}, True), ({"respondents": 1}, False)])
def test_a_model_that_was_extended_or_made_for_one_person_writes_and_predicts(old_arrays, changes, has_traits):
    population = Population.from_bytes(Population.from_arrays(old_arrays | changes).to_bytes())
    engine, questions = Engine(population), population.questions
    persona = engine.write([Answer(question, 0) for question in questions[:-1]], 1600)
    assert engine.choose(persona, questions[-1:]) == [0]
    assert bool(population.traits) == has_traits
    assert np.count_nonzero(population.answer_counts) == population.n_surveyed == changes.get("asked", len(questions))
