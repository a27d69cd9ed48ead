import numpy as np
import pandas as pd
import pytest

from benchmarks.blend import compare
from narriva.blend import Blend, CalibrationCase


def cases(seed, model_power, embedded_power):
    """Each engine sees one of two independent cues, and states it with the given overconfidence."""
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(2, 3000, 3))
    choices = (first + second + rng.gumbel(size=first.shape)).argmax(axis=1)
    model, embedded = (
        np.exp(c) / np.exp(c).sum(1, keepdims=True) for c in (first * model_power, second * embedded_power)
    )
    return [CalibrationCase(*row, new=False) for row in zip(model, embedded, choices, strict=True)]


def loss(predictions, own):
    return -np.mean([np.log(chances[case.choice]) for chances, case in zip(predictions, own, strict=True)])


def test_the_mix_beats_both_engines_on_answers_it_never_saw():
    blend, fresh = Blend.fit(cases(0, 2, 1)), cases(1, 2, 1)
    mixed = loss([blend.apply(case.model, case.embedded, new=False) for case in fresh], fresh)
    assert (
        mixed < min(loss([case.model for case in fresh], fresh), loss([case.embedded for case in fresh], fresh)) - 0.05
    )
    assert blend.known[0] == pytest.approx(0.5, abs=0.1)


def test_an_engine_that_is_worse_than_useless_is_ignored():
    assert Blend.fit(cases(0, -1, 1)).known[0] == 0


def test_what_was_learned_on_known_questions_is_not_used_on_new_ones():
    blend, model = Blend.fit(cases(0, 1, 1)), np.array([0.7, 0.2, 0.1])
    assert blend.apply(model, model[::-1], new=True).tolist() == blend.apply(model, None, new=False).tolist()


@pytest.mark.slow
def test_on_a_strong_models_probabilities_the_mix_is_no_worse_than_the_better_engine(shared):
    scores = pd.DataFrame(compare(shared, "new"))
    assert scores.loc["log_loss", "mix"] <= scores.loc["log_loss"].drop("mix").min()
    assert scores.loc["accuracy", "mix"] >= scores.loc["accuracy"].drop("mix").max() - 0.01
