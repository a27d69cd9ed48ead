import numpy as np
import pandas as pd
import pytest

import narriva
from narriva.embedded.engine import Engine
from narriva.embedded.exceptions import exception
from narriva.embedded.features import features_of
from narriva.embedded.fitting import fit_population
from narriva.personas.statements import NOTHING, readings, sentences, tally
from narriva.personas.trait_lines import LEVELS, TYPICAL, parse_trait_line, single_lines
from narriva.surveys.question import Answer, Question
from narriva.text import fold
from tests.tables import OPTIONS, mixed_table, noise_table, small_table

AGREEMENT = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
TOPICS = ["banks", "doctors", "insurers", "employers", "schools", "shops", "airlines", "charities"]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return narriva.compile(mixed_table(), tmp_path_factory.mktemp("mixed") / "panel")


@pytest.fixture(params=["compiled", "mixed"])
def either(request):
    return request.getfixturevalue(request.param)


def texts_of(panel):
    return [persona.statements for persona in panel.learned().values()]


def table_of(choices, options=AGREEMENT):
    """A survey from choices of shape (n_people, n_questions)."""
    rows = [
        (f"R{person}", f"I trust {TOPICS[question]}.", "|".join(options), options[choice])
        for (person, question), choice in np.ndenumerate(choices)
    ]
    return pd.DataFrame(rows, columns=["respondent", "question", "options", "answer"])


@pytest.mark.slow
def test_every_statement_names_a_topic_and_is_true(either):
    """Recounts each statement from the survey, with none of the engine's matrices."""
    engine, checked = either.engine, 0
    for respondent, persona in either.personas().items():
        history = either.split.generation.history(respondent)
        for line in sentences(persona.statements):
            if parse_trait_line(line):
                continue
            said = next(readings(line))
            assert said.scope
            texts = {
                engine.population.questions[row].text for rows in engine.scopes.resolve(said.scope) for row in rows
            }
            offered = [answer for answer in history if said.counts[0][0] in answer.question.scale]
            given = [fold(answer.label) for answer in offered if answer.question.text in texts]
            assert said.total == len(given)
            assert said.counts == tuple((label, given.count(label)) for label, _ in said.counts)
            assert said.counts[0][1] == max(map(given.count, given))
            checked += 1
    assert checked > 30


def test_people_at_a_higher_level_chose_the_option_in_the_traits_name_more_often(mixed):
    name = fold(mixed.engine.population.traits[0].name)
    shares = {level: [] for level in range(len(LEVELS))}
    for respondent, persona in mixed.personas().items():
        lines = [single for line in sentences(persona.statements) for single in single_lines(line)]
        level = dict(filter(None, map(parse_trait_line, lines)))[name]
        for answer in mixed.split.generation.history(respondent):
            if any(f'("{label}")' in name for label in answer.question.labels):
                shares[level].append(f'("{fold(answer.label)}")' in name)
    low, high = shares[0] + shares[1], shares[5] + shares[6]
    assert np.mean(low) <= np.mean(shares[TYPICAL]) <= np.mean(high)
    assert np.mean(high) > np.mean(low) + 0.4


def test_at_most_one_line_in_ten_rests_on_one_answer(either):
    lines, on_one_answer = np.array([tally(text) for text in texts_of(either)]).T
    assert lines.all()
    assert (10 * on_one_answer <= lines).all()


def test_only_a_very_unlikely_answer_is_an_exception(compiled):
    engine, question = compiled.engine, compiled.questions[0]
    persona = 'Only ever answers "Deny" (900 of 900).'
    assert exception(engine, persona, [Answer(question, 2)]) == ""
    said = next(readings(exception(engine, persona, [Answer(question, 2), Answer(question, 0)])))
    assert (said.counts, said.total) == ((("allow", 1),), 1)
    assert engine.scopes.resolve(said.scope) == [(0,)]


@pytest.mark.slow
def test_a_second_fit_in_one_process_gives_exactly_the_same_model():
    survey = narriva.read_survey(small_table(12))
    features_of.cache_clear()
    first = fit_population(survey)
    Engine(first).write(survey.history("synthetic-001"), 700)
    assert np.array_equal(fit_population(survey).crowd, first.crowd)


def test_a_scope_covers_what_its_name_says(compiled):
    photos = [question.text for question in compiled.questions if "photos" in question.text]
    assert narriva.scopes(compiled)['When data is "Photos"'] == photos


def test_on_mixed_scales_and_split_forms_personas_beat_the_crowd(mixed):
    scores = narriva.evaluate(mixed)
    assert scores.intervals["accuracy"][0] > scores.baselines["crowd"]["accuracy"] + 0.05


@pytest.mark.slow
def test_raising_a_level_moves_an_ordered_scale_step_by_step():
    rng = np.random.default_rng(0)
    trust = rng.normal(size=(200, 1)) + rng.normal(0, 0.6, (200, len(TOPICS)))
    engine = narriva.compile(table_of(np.digitize(trust, [-1.3, -0.4, 0.4, 1.3])), holdout="none").engine
    name, question = engine.population.traits[0].name, engine.population.questions[0]
    assert question.ordered
    assert '("Strongly ' in name
    shares = np.array([engine.predict(f"{name}: {level}.", [question])[0] for level in LEVELS])
    shares = shares if "Strongly agree" in name else shares[:, ::-1]
    assert (np.diff(shares.cumsum(axis=1)[:, :-1], axis=0) < 1e-3).all()
    lowest, typical, highest = shares.argmax(axis=1)[[0, TYPICAL, -1]]
    assert lowest < typical == 2 < highest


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
    assert narriva.summary(compiled).generation_accuracy == pytest.approx(fits.mean(axis=0))


@pytest.mark.slow
def test_on_pure_noise_evaluation_stays_at_chance_and_personas_have_nothing_to_say():
    panel = narriva.compile(noise_table(100))
    found = narriva.evaluate(panel)
    assert found.accuracy == pytest.approx(1 / 3, abs=0.05)
    assert found.log_loss == pytest.approx(np.log(3), abs=0.02)
    assert found.persona_characters < 150
    assert set(texts_of(panel)) == {NOTHING}


def test_the_length_is_settable():
    assert 100 < max(map(len, texts_of(narriva.compile(small_table(8), length=300)))) <= 300


def test_temperature_changes_the_candidates(compiled):
    history = compiled.split.generation.history("synthetic-001")
    cold, warm = ({compiled.engine.write(history, 700, heat, seed) for seed in range(5)} for heat in (0, 1.5))
    assert len(cold) == 1
    assert len(warm) > 1


def test_confidence_falls_on_a_question_unlike_any_seen(compiled):
    texts = ["May a bank use your photos to show adverts?", "May a bank sell your photos?", "Pineapple on pizza?"]
    texts.append("May a gym use your steps?")
    known, similar, unlike, faintly_like = compiled.engine.predict(
        'Only ever answers "Deny" (40 of 40).', [Question.of(text, OPTIONS) for text in texts]
    )
    assert known[2] > similar[2] > 0.95
    assert 0.6 > faintly_like[2] > unlike[2]
    assert unlike.max() < 0.4


@pytest.mark.parametrize("text", ["May a bank use your photos to show adverts?", "May a bank sell your photos?"])
def test_the_order_of_options_does_not_matter(compiled, text):
    asked = [Question.of(text, OPTIONS), Question.of(text, OPTIONS[1:] + OPTIONS[:1])]
    straight, turned = compiled.engine.predict(narriva.show(compiled), asked)
    assert np.roll(straight, -1) == pytest.approx(turned, abs=1e-4)


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_one_respondent_with_few_answers_still_compiles(rows):
    assert narriva.show(narriva.compile(small_table(1).head(rows)))


def test_one_person_alone_is_described_by_the_words_of_their_questions():
    table = small_table(1)
    table = table.assign(answer=np.where(table.data == "Photos", "Deny", "Allow"))
    panel = narriva.compile(table[["respondent", "question", "options", "answer"]], holdout="none")
    assert 'mention "photos": "Deny"' in narriva.show(panel)
    asked = [Question.of(f"May a school use your {data}?", OPTIONS) for data in ("photos", "contacts")]
    assert panel.engine.choose(narriva.show(panel), asked) == [2, 0]


@pytest.mark.parametrize("is_unanimous", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (3, 2), (4, 8), (5, 1), (5, 8), (30, 1), (30, 3)], ids=str)
def test_a_tiny_or_unanimous_survey_gives_personas_that_load_and_predict(shape, is_unanimous):
    choices = np.full(shape, 3) if is_unanimous else np.random.default_rng(0).integers(5, size=shape)
    panel = narriva.compile(table_of(choices), holdout="none", candidates=1, iterations=1)
    asked = [*panel.questions, Question.of("I trust lawyers.", AGREEMENT)]
    for text in texts_of(panel):
        assert "(1 of 1)" not in text
        shares = np.array(panel.engine.predict(text, asked))
        assert (shares > 0).all()
        assert shares.sum(axis=1) == pytest.approx(1, abs=1e-4)
        if is_unanimous and choices.size >= 5:
            assert (shares[:-1].argmax(axis=1) == 3).all()


@pytest.mark.slow
def test_a_survey_may_list_the_same_options_in_several_orders():
    table = small_table(12)
    turned = table.assign(options=table.options.where(table.data != "Photos", "|".join(OPTIONS[::-1])))
    panel = narriva.compile(turned.assign(answer=np.where(table.data == "Photos", "Deny", "Allow")))
    predictions = narriva.predict(panel, turned.drop(columns="answer").head(200))
    assert ((predictions.answer == "Deny") == (predictions.data == "Photos")).all()
