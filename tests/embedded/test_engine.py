import numpy as np
import pandas as pd
import pytest

import narriva
from narriva.personas.statements import NOTHING, readings, sentences
from narriva.surveys.question import Question
from narriva.text import fold
from tests.tables import OPTIONS, mixed_table, noise_table, small_table


def texts_of(panel):
    return [persona.statements for persona in panel.learned().values()]


def assert_true_of_the_generation_answers(panel):
    """Recounts each statement from the survey, with none of the engine's matrices."""
    covered = {fold(name): set(texts) for name, texts in narriva.scopes(panel).items()}
    checked = 0
    for respondent, persona in panel.personas().items():
        history = panel.split.generation.history(respondent)
        for line in sentences(persona.statements):
            said = next(s for s in readings(line) if not s.scope or s.scope in covered)
            offered = [a for a in history if said.counts[0][0] in a.question.scale]
            given = [fold(a.label) for a in offered if not said.scope or a.question.text in covered[said.scope]]
            assert (said.total, said.counts) == (
                len(given),
                tuple((label, given.count(label)) for label, _ in said.counts),
            )
            assert said.counts[0][1] == max(map(given.count, given))
            checked += 1
    assert checked > 100


def test_every_statement_is_true(compiled):
    assert_true_of_the_generation_answers(compiled)


def test_a_scope_covers_what_its_name_says(compiled):
    scopes = narriva.scopes(compiled)
    assert scopes["On Photos"] == [q.text for q in compiled.questions if "photos" in q.text]
    assert all("bank" in text and "photos" in text for text in scopes['On Photos, when recipient is "a bank"'])


def test_far_more_than_most_is_true_of_most_respondents(compiled):
    scopes, survey, checked = (
        {fold(k): set(v) for k, v in narriva.scopes(compiled).items()},
        compiled.split.generation,
        0,
    )
    for line in {line for text in texts_of(compiled) for line in sentences(text) if "than most" in line}:
        said = next(readings(line))
        columns = [not said.scope or question.text in scopes[said.scope] for question in survey.questions]
        own = survey.answers[:, columns][(survey.answers[:, columns] >= 0).any(axis=1)]
        shares = (own == list(map(fold, OPTIONS)).index(said.counts[0][0])).sum(axis=1) / (own >= 0).sum(axis=1)
        assert (shares < said.counts[0][1] / said.total).mean() > 0.5
        checked += 1
    assert checked > 10


def test_on_mixed_scales_and_split_forms_statements_are_true_and_personas_beat_the_crowd():
    panel = narriva.compile(mixed_table())
    assert_true_of_the_generation_answers(panel)
    found = narriva.evaluate(panel)
    assert found.intervals["accuracy"][0] > found.baselines["crowd"]["accuracy"] + 0.05


def test_personas_beat_their_baselines(compiled):
    found = narriva.evaluate(compiled)
    assert found.accuracy > max(found.baselines[arm]["accuracy"] for arm in ("crowd", "own_most_common")) + 0.08
    assert max(map(len, texts_of(compiled))) <= 1600


def test_each_iteration_s_persona_really_fits_the_generation_answers_no_worse_than_the_last(compiled):
    def fit(respondent, iteration):
        answers = compiled.split.generation.history(respondent)
        persona = compiled.records.get(respondent).after(iteration).persona
        predicted = compiled.engine.predict(persona.statements, [answer.question for answer in answers])
        return np.mean([row.argmax() == answer.choice for row, answer in zip(predicted, answers, strict=True)])

    fits = np.array([[fit(respondent, iteration) for iteration in (1, 2, 3)] for respondent in compiled.personas()])
    assert (np.diff(fits) >= 0).all()
    assert (np.diff(fits) > 0).any()
    assert narriva.summary(compiled).generation_accuracy == pytest.approx(fits.mean(axis=0))


@pytest.mark.slow
def test_on_pure_noise_evaluation_stays_at_chance_and_personas_have_nothing_to_say():
    panel = narriva.compile(noise_table(100))
    found = narriva.evaluate(panel)
    assert found.accuracy == pytest.approx(1 / 3, abs=0.05)
    assert found.log_loss == pytest.approx(np.log(3), abs=0.02)
    assert found.persona_characters < 150
    assert texts_of(panel).count(NOTHING) > 50


def test_the_length_is_settable():
    assert 200 < max(map(len, texts_of(narriva.compile(small_table(8), length=300)))) <= 300


def test_temperature_and_feedback_change_the_candidates(compiled):
    writer = compiled.engine.writer(history := compiled.split.generation.history("synthetic-001"), 1600)
    [cold] = set(writer.write(0, range(5)))
    assert len(set(writer.write(1.5, range(5)))) > 1
    feedback = writer.criticise(compiled.engine.row([a for a in history if "photos" in a.question.text]) >= 0)
    assert feedback.splitlines()[0].endswith("On Photos")
    assert writer.rewrite(cold, feedback, 0, [0]) != writer.rewrite(cold, "", 0, [0])


def test_confidence_falls_on_a_question_unlike_any_seen(compiled):
    texts = ["May a bank use your photos to show adverts?", "May a bank sell your photos?", "Pineapple on pizza?"]
    found = compiled.engine.predict(
        'Only ever answers "Deny" (40 of 40).', [Question.of(text, OPTIONS) for text in texts]
    )
    assert min(found[0][2], found[1][2]) > 0.75
    assert found[2].max() < 0.4


@pytest.mark.parametrize("text", ["May a bank use your photos to show adverts?", "May a bank sell your photos?"])
def test_the_order_of_options_does_not_matter(compiled, text):
    asked = [Question.of(text, OPTIONS), Question.of(text, OPTIONS[1:] + OPTIONS[:1])]
    straight, turned = compiled.engine.predict(narriva.show(compiled), asked)
    assert np.roll(straight, -1) == pytest.approx(turned, abs=1e-4)


def test_a_survey_past_the_limit_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr("narriva.embedded.fitting.MAX_CELLS", 100)
    with pytest.raises(narriva.NarrivaError, match="up to 100 options"):
        narriva.compile(small_table())


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_one_respondent_with_few_answers_still_compiles(rows):
    assert narriva.show(narriva.compile(small_table(1).head(rows)))


def test_an_option_that_only_one_question_offers_is_stated_with_that_question():
    table = small_table(30)
    cautious = table.groupby("respondent").answer.agg(lambda answers: (answers == "Deny").mean() > 0.35)
    lone = {"question": "Which lottery?", "options": "Safe|Risky", "answer": np.where(cautious, "Safe", "Risky")}
    few = table.groupby("respondent").head(4)[["respondent", *lone]]
    panel = narriva.compile(pd.concat([few, pd.DataFrame({"respondent": cautious.index, **lone})]), holdout="none")
    lines = [line for text in texts_of(panel) for line in sentences(text) if "Safe" in line or "Risky" in line]
    assert lines
    assert all(line.startswith('On "Which lottery?"') for line in lines)
