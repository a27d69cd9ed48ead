from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import narriva
from narriva import NarrivaError, read_survey
from narriva.cli.inspection import inspect
from narriva.cli.panel_output import print_compilation
from narriva.surveys.column import Doubt
from narriva.surveys.doubts import build_around_faults, remove_settled
from narriva.surveys.reading import understand
from tests.surveys.exports import excluded, questions


def table(columns):
    return pd.DataFrame({"May a shop keep your address?": ["Allow", "Deny", "Deny"] * 20} | columns)


def drawn(labels, seed=0):
    return np.random.default_rng(seed).choice(labels, 60)


def written(text, name="book.yaml"):
    Path(name).write_text(text)
    return name


DOUBTFUL = [
    ("Q7", drawn([1, 2, 3]), "No real wording"),
    ("How do you rate adverts?", drawn(["Wary", "Relaxed", "Alarmed"]), "No order"),
    ("Which do you use?", drawn(["Maps", "Mail", "Chat", "Maps/Mail", "Mail/Chat"]), "join several"),
    ("trust_sum", drawn([3, 4, 5]), "computed"),
    ("consent", [1] * 55 + [2] * 5, "who refused"),
    ("weight", [1.5] * 59 + [-1], "cannot be read"),
]


@pytest.mark.parametrize(("name", "values", "reason"), DOUBTFUL)
def test_a_doubt_is_settled_by_its_lines_but_not_by_an_unedited_codebook(name, values, reason):
    source = table({name: values})
    [doubt] = narriva.inspect(source, write_codebook="all.yaml").doubts
    assert doubt["column"] == name
    assert reason in doubt["reason"]
    assert narriva.inspect(source, codebook="all.yaml").doubts == [doubt]
    if name in ("consent", "weight"):
        with pytest.raises(NarrivaError, match=reason):
            read_survey(source)
    else:
        assert read_survey(source).origin["doubts"] == [doubt]
    assert read_survey(source, codebook=written(doubt["codebook"])).origin["doubts"] == []


def test_a_plain_list_of_options_raises_no_doubt():
    assert narriva.inspect(table({"Which browser do you use?": drawn(["Kite", "Otter", "Fern"])})).doubts == []


def test_a_separator_in_a_codebook_makes_a_select_all():
    source = table({"Tools": ["Maps", "Mail", "Chat", "Maps/Mail", "Mail/Chat"] * 12})
    tools = questions(source, codebook=written("columns: {Tools: {use: question, split: /}}"))["Tools"]
    assert dict(zip(tools["options"], tools["counts"], strict=True)) == {"Maps": 24, "Mail": 36, "Chat": 24}


def test_a_doubt_that_stops_is_settled_only_by_what_it_asks_for():
    export = understand(table({}))
    export.doubts = [Doubt("id", "Ids repeat.", "drop_rows: {id: [7]}", stops=True)]
    remove_settled(export, {("columns", "id", "use"), ("drop_rows",)})
    assert export.doubts
    remove_settled(export, {("rows", "id")})
    assert not export.doubts


def test_a_column_that_cannot_be_built_is_left_out_with_its_cause():
    export = understand(table({"Do you mind?": drawn(["Yes", "No"])}))
    export.columns[1].options = ("Yes", "yes")
    assert len(build_around_faults(export, demographics=False).questions) == 1
    assert "repeated option" in export.doubts[0].reason


def test_many_wordless_columns_are_one_paragraph_before_the_questions():
    table({f"Q{n}": drawn([1, 2, 3], n) for n in range(30)}).to_csv("survey.csv", index=False)
    output = CliRunner().invoke(inspect, ["survey.csv"]).output
    assert output.startswith("wide table: 60 respondents, 31 closed questions, 30 doubts.")
    assert output.count("No real wording") == 1
    assert output.index("and 22 more") < output.index("May a shop")


@pytest.mark.slow
def test_compile_repeats_the_doubts(capsys):
    from narriva.panels.summary import summarize
    from narriva.storage.panel import open_panel

    narriva.compile(table({"Q7": drawn([1, 2, 3])}), "panel")
    print_compilation(summarize(open_panel("panel")))
    assert "No real wording" in capsys.readouterr().out


@pytest.mark.parametrize("header", ["", "Variable,Type,Question\n"])
@pytest.mark.parametrize("codebook", ["texts.csv", "book.yaml"])
def test_wording_from_a_table_decides_what_is_sensitive(header, codebook):
    written(f"{header}q1,a,Have you been diagnosed with asthma?\nQ2,b,What is your gender?\n", "texts.csv")
    written("wording: texts.csv")
    source = table({"Q1": drawn(["Yes", "No"]), "Q2": drawn([1, 2], 1)})
    by_id = questions(source, codebook=codebook)
    assert (by_id["Q1"]["sensitive"], by_id["Q2"]["domain"]) == ("health", "demographic")
    assert narriva.inspect(source, codebook=codebook).doubts == []


def test_a_table_that_names_no_column_is_refused():
    with pytest.raises(NarrivaError, match="names of the survey's columns"):
        narriva.inspect(table({}), codebook=written("code,text\nZ1,Why?\n", "texts.csv"))


@pytest.mark.parametrize("name", ["devices", "owner", "keen", "trust"])
def test_a_function_of_other_answers_is_left_out_whatever_its_name(name):
    owns = {f"Do you own gadget {n}?": drawn(["Yes", "No"], n + 1) for n in range(3)}
    ratings = {f"Do you trust firm {n}?": drawn([1, 2, 3], n + 5) for n in range(3)}
    count = sum(answers == "Yes" for answers in owns.values())
    computed = {
        "devices": count,
        "owner": np.where(count > 0, "Owner", "Other people"),
        "keen": (ratings["Do you trust firm 0?"] > 2) * 1,
        "trust": sum(ratings.values()),
    }
    source = table(owns | ratings | {"pets": drawn([0, 1, 2], 9), "cat": drawn([0, 1], 10), name: computed[name]})
    assert list(excluded(source)) == [name]


def test_subgroups_keep_the_order_of_their_scale():
    bands = ["Under 18", "18-24", "25-34", "65+"]
    stages = pd.Categorical(drawn(["Young", "Grown", "Old"]), ["Young", "Grown", "Old"], ordered=True)
    survey = read_survey(table({"Age group": drawn(bands), "What is your age bracket?": stages}))
    assert survey.groups("Age group") == bands
    assert survey.groups("What is your age bracket?") == ["Young", "Grown", "Old"]
