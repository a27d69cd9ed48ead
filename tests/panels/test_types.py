import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from click.testing import CliRunner

import narriva
from narriva import NarrivaError
from narriva.assistant.homes import InPanel
from narriva.cli.commands import narriva as command_line
from narriva.embedded import typology
from narriva.metrics.suppression import cells_to_hide
from narriva.personas.persona import Iteration
from narriva.tracking import Tracker
from tests.panels.people import EVERYBODY, QUICK, compile_people, edit_export
from tests.tables import asks_for

pytestmark = pytest.mark.slow
SIZES = (75, 45, 30)
KINDS = np.repeat(range(3), SIZES)


def planted_table():
    """Each kind of people allows its own third of the questions. The last kind has three times the weight."""
    rng, rows = np.random.default_rng(0), []
    topics = product(("location", "health", "photos"), ("banks", "shops", "police", "friends", "schools", "games"))
    for number, (data, recipient) in enumerate(topics):
        allows = rng.random(len(KINDS)) < np.where(number // 6 == KINDS, 0.93, 0.07)
        for person, kind in enumerate(KINDS):
            question = f"May {recipient} see your {data}?"
            rows.append((f"P{person}", question, "Yes|No", "Yes" if allows[person] else "No", 3 if kind == 2 else 1))
    return pd.DataFrame(rows, columns=["respondent", "question", "options", "answer", "weight"])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tracker, "_connect", lambda tracker: None)
        return narriva.compile(planted_table(), tmp_path_factory.mktemp("planted") / "panel", **QUICK)


@pytest.fixture
def planted(original):
    return narriva.open_panel(shutil.copytree(original.path, "panel"))


def trait_names():
    return [trait["name"] for trait in narriva.traits("panel")]


def type_names(panel="panel", **options):
    return [kind["name"] for kind in narriva.types(panel, **options).types]


def printed(*arguments):
    return CliRunner().invoke(command_line, arguments, catch_exceptions=False).output


def test_planted_types_are_found_with_weighted_shares_and_personas_that_predict(planted):
    result = narriva.types(planted)
    assert result.distinct
    assert printed("types", "panel").count("by the survey's weights") == 3
    assert [kind["share"] for kind in result.types] == pytest.approx([75 / 210, 45 / 210, 90 / 210], abs=0.05)
    for place, kind in enumerate(result.types):
        answers = narriva.predict(planted, asks_for(planted_table(), "T"), personas={"T": kind["persona"]})["answer"]
        assert list(answers == "Yes") == [number // 6 == place for number in range(18)]
    assert json.loads(printed("types", "panel", "--json")) == result


def test_people_beyond_the_fitted_sample_get_their_type(planted, monkeypatch):
    monkeypatch.setattr(typology, "_MOST_FITTED", 110)
    table = narriva.export(planted, "all.csv", count=3)
    assert pd.crosstab(table["type"], KINDS).max().sum() >= 145


def test_a_sharing_copy_has_the_same_types_and_names(planted):
    narriva.rename(planted, types={type_names()[0]: "Walkers"})
    narriva.export(planted, "copy", share=True)
    assert type_names("copy") == type_names()
    assert type_names()[0] == "Walkers"


def test_types_on_context_have_counted_statements_that_the_engine_reads(compiled):
    for kind in narriva.types(compiled, count=2).types:
        assert " of 20)" in kind["persona"]
        compiled.engine.check(kind["persona"])
        assert kind["name"].startswith(('More "', 'Less "'))
    shown = printed("types", str(compiled.path))
    assert "(about " in shown
    assert " of 20)" not in shown


def test_expected_counts_are_shown_as_shares_and_quoted_wording_is_left_alone():
    line = '- On "Floor" (2) or "Room (3)": "Deny" (14 of 20), then "Ask" (1).'
    assert typology.with_shares(line) == '- On "Floor" (2) or "Room (3)": "Deny" (about 70%), then "Ask" (about 5%).'


def test_a_model_compiled_panel_has_types_and_keeps_its_narratives_when_renamed(model):
    table = planted_table()
    table = table[table["respondent"].str.endswith(("0", "5"))]
    panel = narriva.compile(table, "panel", **QUICK | model | {"sensitive": True})
    narratives = [persona.narrative for persona in panel.personas().values()]
    narriva.rename(panel, traits={trait_names()[0]: "Trust"})
    assert [persona.narrative for persona in panel.personas().values()] == narratives
    assert all("trust" in kind["persona"].lower() for kind in narriva.types(panel).types)


def test_no_type_is_smaller_than_ten(compiled):
    assert [kind["people"] for kind in narriva.types(compiled, count=4).types] == [10] * 4
    with pytest.raises(NarrivaError, match="fewer than 10"):
        narriva.types(compiled, count=5)
    few = compile_people(EVERYBODY, "no ids")
    with pytest.raises(NarrivaError, match="needs 10 people"):
        narriva.types(few)
    assert "type" not in narriva.export(few, "few.csv")


def test_make_up_hides_a_small_group_and_one_more(planted):
    areas = ("Isle",) * 3 + ("North", "South", "North", "South", "North", "South", "South") * 21
    planted.manifest.attributes = {"area": areas}
    for kind in narriva.types("panel").types:
        assert [cell["group"] for cell in kind["subgroups"]] == ["South"]
        assert kind["subgroups"][0]["share"] == pytest.approx(4 / 7, abs=0.08)


def test_no_hidden_cell_follows_from_the_totals():
    rng = np.random.default_rng(0)
    for _ in range(200):
        counts = rng.integers(0, 80, size=rng.integers(2, 6, size=2))
        hidden = cells_to_hide(counts, 10)
        assert (counts[~hidden] >= 10).all()
        assert hidden.any() == (counts < 10).any()
        rows, columns = np.nonzero(hidden)
        sums = np.vstack([rows == np.arange(5)[:, None], columns == np.arange(5)[:, None]]).astype(float)
        assert (np.diag(np.linalg.pinv(sums) @ sums) < 0.99).all()
        for axis in (0, 1):
            is_partly_hidden = hidden.any(axis) & ~hidden.all(axis)
            assert ((counts * hidden).sum(axis)[is_partly_hidden] >= 10).all()


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".sav", ".dta"])
def test_a_table_holds_personas_levels_and_types_and_replaces_nobodys_file(planted, suffix):
    narriva.rename(planted, traits={trait_names()[0]: "Trust"})
    planted.save_edits({"P0": type(planted.persona("P0"))(statements="Trust: far lower than most.")})
    out = Path(f"people{suffix}")
    out.write_text("Mine")
    with pytest.raises(NarrivaError, match="--force"):
        narriva.export(planted, out)
    narriva.export(planted, out, force=True)
    if suffix in (".sav", ".dta"):
        table, about = (pyreadstat.read_sav if suffix == ".sav" else pyreadstat.read_dta)(out)
        assert about.column_names_to_labels["trait_1_trust"] == "Trust"
        assert about.variable_value_labels["trait_1_trust"][-3] == "far lower"
        assert about.variable_value_labels["type"].keys() == {1, 2, 3}
    else:
        table = pd.read_csv(out) if suffix == ".csv" else pd.read_parquet(out)
    assert list(table["persona"]) == [persona.text for persona in planted.personas().values()]
    assert table["trait_1_trust"][0] == -3
    assert (table["type"] == KINDS + 1).mean() > 0.95
    assert out.stat().st_mode & 0o077 == 0


def test_a_traits_leading_questions_move_as_it_says(planted):
    for trait in narriva.traits(planted):
        question = trait["questions"][0]
        asks = pd.DataFrame({"respondent": ["far higher", "far lower"], "question": question["text"]})
        personas = {level: f"{trait['name']}: {level} than most." for level in asks["respondent"]}
        answers = narriva.predict(planted, asks, personas=personas)["answer"]
        assert list(answers) == [question["leans_to"], question["leans_from"]]
        assert 0.5 < question["loading"] <= 1


def test_pasted_lines_rename_and_change_no_prediction(planted):
    old, asks = trait_names()[0], asks_for(planted_table(), "P0", "P80", "P149")
    before, people = narriva.predict(planted, asks), [kind["people"] for kind in narriva.types(planted).types]
    book = ""
    for arguments, section, name in ((["show", "--traits"], "traits:", "Trust"), (["types"], "types:", "Walkers")):
        first, *others = printed(*arguments, "panel").rpartition(f"{section}\n")[2].splitlines()
        book += "\n".join([section, first.partition("': ")[0] + f"': {name}", *others, ""])
    Path("book.yaml").write_text(book)
    for _ in range(2):
        panel = narriva.compile(planted_table(), "panel", codebook="book.yaml", **QUICK)
        assert panel.engine.population.traits[0] == ("Trust", (old,))
        assert type_names()[0] == "Walkers"
    assert all("Trust" in persona.statements for persona in panel.personas().values())
    assert narriva.predict(panel, asks).equals(before)
    assert [kind["people"] for kind in narriva.types(panel).types] == people


def test_a_file_from_before_a_renaming_still_takes_an_edit(planted):
    old = trait_names()[0]
    narriva.export(planted, "personas.jsonl")
    narriva.rename(planted, traits={old: "Trust"})
    narriva.rename(planted, traits={old: "Faith"})
    edit_export("personas.jsonl", "P0", lambda _: f"{old}: far higher than most.")
    assert narriva.load(planted, "personas.jsonl").changed == ["P0"]


def test_bad_names_are_refused_and_nothing_changes(planted):
    first, second, *_ = names = trait_names()
    for traits, types, message in [
        ({"Nothing": "Trust"}, {}, "no trait"),
        ({first: "Trust"}, {"Nobody": "Walkers"}, "no type"),
        ({first: "Trust", second: "trust"}, {}, "another trait"),
        ({first: second}, {}, "another trait"),
        ({first: "Trust", first.upper(): "Faith"}, {}, "twice"),
        ({first: " "}, {}, "1 to 80"),
        *(({first: name}, {}, "could not be read") for name in ("# Trust", "a; b", 'On x: always "No"', "<!-- a -->")),
    ]:
        with pytest.raises(NarrivaError, match=message):
            narriva.rename(planted, traits=traits, types=types)
    assert trait_names() == names


@pytest.mark.parametrize("out", ["personas", "personas.jsonl"])
def test_a_loaded_edit_does_not_stop_an_export_after_a_renaming(planted, out):
    old = trait_names()[0]
    narriva.export(planted, out)
    line = f"{old}: far higher than most."
    if out == "personas":
        Path("personas/P0.md").write_text("\n".join([*Path("personas/P0.md").read_text().splitlines()[:2], line]))
    else:
        edit_export(out, "P0", lambda _: line)
    narriva.load(planted, out)
    narriva.rename(planted, traits={old: "Trust"})
    narriva.export(planted, out)
    assert "Trust: far higher" in Path("personas/P0.md" if out == "personas" else out).read_text()


def test_two_levels_for_one_trait_are_refused_unless_one_is_typical(planted):
    name = trait_names()[0]
    planted.engine.check(f"{name}: lower than most.\nTypical on: {name}.\n{name}: lower.")
    with pytest.raises(NarrivaError, match="another level"):
        planted.engine.check(f"{name}: lower than most.\nA little higher on: {name}.")


def test_an_edit_under_an_earlier_name_outlives_a_new_answer(planted):
    old, persona = trait_names()[0], planted.persona("P0")
    narriva.rename(planted, traits={old: "Trust"})
    planted.save_edits({"P0": type(persona)(statements=f"Typical on: {trait_names()[1]}.\n{old}: far lower.")})
    planted.records.update("P0", iterations=(Iteration(type(persona)(statements="Typical on: Trust."), None),))
    journal, _ = InPanel(planted, "P0", create=False).load()
    assert "Trust: far lower than most." in journal.added
    journal.written = "Trust: higher than most."
    assert "higher" not in journal.statements


def test_a_name_that_no_type_has_any_more_is_remarked_on(planted):
    planted.manifest.type_names = {"Higher on nothing": ("Higher on nothing", "Walkers")}
    with pytest.warns(UserWarning, match='"Walkers" is not used'):
        assert "Walkers" not in type_names()
    with pytest.warns(UserWarning, match='"Walkers" is not used'):
        narriva.rename(planted, types={"Higher on nothing": "Walkers"})
