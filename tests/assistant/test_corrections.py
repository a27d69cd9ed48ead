"""A codebook shows the class of each kind of data and the meaning of each option, and can correct them."""

from pathlib import Path

import pytest
import yaml

import narriva
from tests.assistant.flows import APP, WHO, decide, flow, outcome
from tests.panels.people import QUICK
from tests.tables import small_table

GRANTS_ORDINARY_DATA = 'When purpose is "provide its service": always "Allow".'


@pytest.fixture
def table():
    """Everybody allows everything, and `WHO` was not asked about three kinds of data."""
    table = small_table(12).assign(answer="Allow")
    is_hidden = (table["respondent"] == WHO) & table["data"].isin(["Calendar", "Location", "Health records"])
    return table[~is_hidden]


def write_codebook(table, **corrections):
    narriva.inspect(table, write_codebook="book.yaml")
    book = yaml.safe_load(Path("book.yaml").read_text())
    corrected = {section: book[section] | entries for section, entries in corrections.items()}
    Path("book.yaml").write_text(yaml.safe_dump(book | corrected))
    return book


def every_home(panel):
    """People from the panel, from a portable file, and from a sharing copy."""
    person = narriva.open_person(panel.path, WHO)
    person.export("me.json")
    narriva.export(panel, "shared", share=True)
    return person, narriva.open_person("me.json"), narriva.open_person("shared", "S1")


@pytest.mark.slow
def test_a_corrected_class_reaches_the_panel_a_portable_file_and_a_sharing_copy(table):
    requests = [flow("Location"), flow("GPS coordinates"), flow("Health records"), flow("Calendar")]
    before = narriva.open_person(narriva.compile(table, "panel", **QUICK), WHO)
    before.add_rule(GRANTS_ORDINARY_DATA)
    assert [outcome(before, context) for context in (flow("Location"), flow("Health records"))] == ["share", "ask"]
    book = write_codebook(table, data_classes={"Location": "unclassed", "Health records": "ordinary"})
    assert book["data_classes"]["Location"] == "ordinary" != book["data_classes"]["Health records"]
    with pytest.raises(narriva.NarrivaError, match="--recompile"):
        narriva.compile(table, "panel", codebook="book.yaml", **QUICK)
    for person in every_home(narriva.compile(table, "panel", codebook="book.yaml", recompile=True, **QUICK)):
        person.add_rule(GRANTS_ORDINARY_DATA)
        assert [outcome(person, context) for context in requests] == ["ask", "ask", "share", "share"]


@pytest.mark.slow
def test_a_corrected_meaning_reaches_the_panel_a_portable_file_and_a_sharing_copy(table):
    table = table.assign(options="Green|Amber|Deny", answer="Green")
    write_codebook(table, option_meanings={"Green": "share"})
    for person in every_home(narriva.compile(table, "panel", codebook="book.yaml", **QUICK)):
        person.record("", "Green", context=flow())
        assert decide(person, flow()).answer == "Green"
        assert decide(person, flow(), options="Yes|No").answer == "Yes"
        person.record("", "Amber", context=flow())
        assert outcome(person, flow()) == "ask"


def test_an_unknown_class_is_refused(table):
    write_codebook(table, data_classes={"Location": "harmless"})
    with pytest.raises(narriva.NarrivaError, match="data_classes: Location"):
        narriva.inspect(table, codebook="book.yaml")


@pytest.mark.slow
def test_classes_of_data_that_the_survey_lacks_reach_every_home(table):
    narriva.compile(table, "panel", **QUICK)
    write_codebook(table, data_classes={"Salary": "credentials", "Shoe size": "safety", "Zorb": "ordinary"})
    with pytest.raises(narriva.NarrivaError, match="--recompile"):
        narriva.compile(table, "panel", codebook="book.yaml", **QUICK)
    requests = [flow("Shoe size"), flow("Exact shoe size"), flow("Zorb"), flow("Zorb key")]
    requests += [flow(data, APP, None) for data in ("Salary", "Last year's salary", "Debts")]
    for person in every_home(narriva.compile(table, "panel", codebook="book.yaml", recompile=True, **QUICK)):
        person.add_rule(GRANTS_ORDINARY_DATA)
        person.add_rule(f'When recipient is "{APP}": always "Allow".')
        assert [outcome(person, context) for context in requests] == [
            "ask",
            "ask",
            "share",
            "ask",
            "ask",
            "ask",
            "share",
        ]
    narriva.inspect(table, codebook="book.yaml", write_codebook="again.yaml")
    assert yaml.safe_load(Path("again.yaml").read_text())["data_classes"]["shoe size"] == "safety"
