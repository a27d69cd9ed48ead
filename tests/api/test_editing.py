import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from narriva.personas.statements import readings, sentences
from narriva.personas.trait_lines import TYPICAL, parse_trait_line, single_lines
from narriva.text import fold
from tests.tables import OPTIONS, asks_for, chances, small_table

NAME, FILE = "synthetic-001", Path("personas/synthetic-001.md")
ASKS = asks_for(small_table(40), NAME)
RULE = 'On location: always "Allow"'


def add(panel, line):
    narriva.export(panel, "personas")
    FILE.write_text(FILE.read_text() + line + "\n")
    return narriva.load(panel, "personas")


def effects(panel, edit):
    """For each statement, what an edit does to the mean probabilities of the questions in its scope."""
    engine = panel.engine
    for text in [persona.statements for persona in panel.learned().values()]:
        for line in (line for line in sentences(text) if not parse_trait_line(line)):
            said = next(readings(line))
            place = list(map(fold, OPTIONS)).index(said.counts[0][0])
            asked = [engine.population.questions[row] for rows in engine.scopes.resolve(said.scope) for row in rows]
            before, after = (
                np.mean(panel.engine.predict(own, asked), axis=0) for own in (text, edit(text, line, said, place))
            )
            yield said, place, before, after


@pytest.mark.slow
def test_changing_a_statements_option_moves_its_scope_toward_that_option(compiled):
    def edit(text, line, said, place):
        return text.replace(line, f'{said.scope}: "{OPTIONS[place - 1]}" ({said.total} of {said.total}).')

    moves = np.array([(after - before)[place - 1] for _, place, before, after in effects(compiled, edit)])
    assert (moves > 0).all()
    assert np.median(moves) > 0.3


def test_deleting_a_unanimous_statement_weakens_its_option(compiled):
    deleted = effects(compiled, lambda text, line, *_: text.replace(line, ""))
    moves = np.array(
        [(after - before)[place] for said, place, before, after in deleted if said.counts[0][1] == said.total]
    )
    assert (moves < 0.01).mean() > 0.9
    assert moves.mean() < -0.01


@pytest.mark.parametrize("option", OPTIONS)
def test_an_added_statement_needs_no_counts(compiled, option):
    personas = {NAME: f'Usually answers "Deny" (20 of 40).\nOn Photos: usually "{option}"'}
    assert narriva.predict(compiled, ASKS[ASKS.data == "Photos"], personas=personas).answer.mode()[0] == option


@pytest.mark.parametrize(
    ("line", "scope"),
    [
        ('Usually answers "Deny" (19 of 37).', "data == data"),
        ('Only ever answers "Deny" (9 of 9).', "data == data"),
        ('On Photos: "Deny" (3 of 5), then "Allow" (2).', "data == 'Photos'"),
        ('When recipient is "a bank": "Deny" (8 of 9), far more than most.', "recipient == 'a bank'"),
        ('On Photos, when recipient is "a bank": "Deny" (3 of 3).', "data == 'Photos' and recipient == 'a bank'"),
        ("* on photos: “deny”", "data == 'Photos'"),
    ],
)
def test_each_documented_form_of_statement_is_read(compiled, line, scope):
    opposite = line.replace("Allow", "Ask me each time").replace("Deny", "Allow").replace("deny", "allow")
    denying, allowing = (
        chances(narriva.predict(compiled, ASKS.query(scope), personas={NAME: text})) for text in (line, opposite)
    )
    assert denying[:, 2].mean() > allowing[:, 2].mean() + 0.1


@pytest.mark.slow
def test_a_changed_level_and_an_added_statement_outlive_recorded_answers(panel):
    name = panel.engine.population.traits[0].name
    lines = [f"{name}: typical.", 'On Photos: "Deny" (3 of 5), then "Allow" (2).']
    narriva.export(panel, "personas")
    FILE.write_text(FILE.read_text().replace("## Habits", "\n".join([*lines, "## Habits"])))
    narriva.load(panel, "personas")
    person = narriva.open_person(panel.path, NAME)
    for question in panel.questions[:12]:
        person.record(question.text, "Allow")
    shown = narriva.show(panel.path, NAME)
    assert set(lines) <= set(sentences(shown))
    singles = [single for line in sentences(shown) for single in single_lines(line)]
    assert [parsed for parsed in map(parse_trait_line, singles) if parsed and parsed[0] == fold(name)] == [
        (fold(name), TYPICAL)
    ]


def test_an_unedited_export_loads_as_no_change(panel):
    narriva.export(panel, "personas")
    narriva.export(panel, "personas.jsonl")
    assert narriva.load(panel, "personas") == narriva.load(panel, "personas.jsonl") == {"changed": [], "remarks": []}


def test_an_edit_saved_by_a_windows_editor_is_loaded(panel):
    narriva.export(panel, "personas")
    line = sentences(narriva.show(panel))[1]
    FILE.write_bytes(FILE.read_text().replace(f"- {line}\n", "").replace("\n", "\r\n").encode("utf-16"))
    assert narriva.load(panel, "personas").changed == [NAME]
    assert line not in narriva.show(panel, NAME)


@pytest.mark.parametrize("engine", ["embedded", "language model"])
@pytest.mark.slow
def test_a_rule_outranks_what_was_learned_is_named_and_survives_recompiling(model, engine):
    options = model if engine == "language model" else {}
    table, located = small_table(6), (ASKS.data == "Location").to_numpy()
    panel = narriva.compile(table.assign(answer="Deny"), candidates=1, iterations=1, **options)
    assert add(panel, RULE).changed == [NAME]
    panel = narriva.compile(table, candidates=2, iterations=1, recompile=True, **options)
    found = narriva.predict(panel, ASKS, explain=True, **options)
    assert (chances(found)[located] == [1, 0, 0]).all()
    assert set(found.because[located]) == {RULE}
    assert (chances(found)[~located] < 1).all()
    assert all(line in narriva.show(panel) for lines in found.because for line in lines.splitlines())
    assert (found.because[~located] != "").mean() > 0.5


def test_the_line_that_drives_a_prediction_is_named_first(compiled):
    lines = ['On Photos: "Allow" (9 of 9).', 'On Calendar: "Deny" (9 of 9).']
    found = narriva.predict(compiled, ASKS, personas={NAME: "\n".join(lines)}, explain=True)
    denied = found[(found.data == "Calendar") & (found.answer == "Deny")]
    assert len(denied) >= 8
    assert {because.splitlines()[0] for because in denied.because} == {lines[1]}


@pytest.mark.parametrize(
    ("line", "suggestion"),
    [
        ('On Fotos: "Deny" (3 of 3).', 'Did you mean "On Photos"'),
        ('On Photos: "Denny" (3 of 3).', 'Did you mean "Deny"'),
        ('On Photos: "Deny" (4 of 3).', "no more than the total"),
        ('On photos: always "Denny"', 'Did you mean "Deny"'),
        ("Hates adverts.", "Write a statement such as"),
    ],
)
def test_a_line_that_cannot_be_read_is_reported_with_a_suggestion(panel, line, suggestion):
    before = narriva.show(panel)
    Path("edited.jsonl").write_text(json.dumps({"respondent": NAME, "persona": f"{before}\n{line}"}))
    with pytest.raises(narriva.NarrivaError, match=suggestion):
        narriva.load(panel, "edited.jsonl")
    with pytest.raises(narriva.NarrivaError, match=suggestion):
        narriva.predict(panel, ASKS, personas="edited.jsonl")
    assert narriva.show(panel) == before


@pytest.mark.parametrize("text", ["Outlook: careful.", "Outlook: careful.\nWhat matters: who asks."])
def test_a_language_models_persona_is_reported_as_such(compiled, text):
    with pytest.raises(narriva.NarrivaError, match="If a language model wrote it"):
        narriva.predict(compiled, ASKS, personas={NAME: text})


def test_an_export_does_not_replace_edits_that_were_never_loaded(panel):
    narriva.export(panel, "personas")
    FILE.write_text(FILE.read_text() + RULE)
    with pytest.raises(narriva.NarrivaError, match="differs from the panel"):
        narriva.export(panel, "personas")
    narriva.export(panel, "personas", force=True)
    assert RULE not in FILE.read_text()


def test_any_respondent_name_makes_a_safe_file_that_loads_back():
    names = dict(zip(small_table().respondent.unique(), ["../up -->", "Ann", "ann"], strict=True))
    panel = narriva.compile(small_table().replace(names), candidates=1, iterations=1)
    narriva.export(panel, "personas")
    assert len({path.name.casefold() for path in Path("personas").iterdir()}) == 3
    assert narriva.load(panel, "personas").changed == []


def test_predictions_hold_no_formula_and_never_replace_their_input(compiled):
    pd.DataFrame({"respondent": [NAME], "question": ["=1+1"], "options": ["@a|@b"]}).to_csv("asks.csv", index=False)
    narriva.predict(compiled, "asks.csv", "out.csv")
    assert pd.read_csv("out.csv").loc[0, ["question", "options", "answer"]].tolist() == ["'=1+1", "'@a|@b", "'@a"]
    with pytest.raises(narriva.NarrivaError, match="an input of this command"):
        narriva.predict(compiled, "asks.csv", "asks.csv")


def test_a_known_question_needs_only_its_wording(compiled):
    bare = narriva.predict(compiled, ASKS[["respondent", "question"]])
    assert bare.probabilities.equals(narriva.predict(compiled, ASKS).probabilities)
    with pytest.raises(narriva.NarrivaError, match='no persona for "synthetic-01"'):
        narriva.predict(compiled, ASKS.assign(respondent="synthetic-01"))


def test_predictions_repeat_their_input_exactly_so_that_the_two_can_be_joined(compiled):
    asks = ASKS.assign(question=ASKS.question.str.replace(" use ", "  use\n"), row=range(len(ASKS)))
    asks.to_csv("asks.csv", index=False)
    found = narriva.predict(compiled, "asks.csv", "out.csv")
    assert pd.read_csv("out.csv")[asks.columns].equals(pd.read_csv("asks.csv"))
    assert found.probabilities.equals(narriva.predict(compiled, ASKS).probabilities)
    assert narriva.predict(compiled, asks).row.equals(asks.row)
