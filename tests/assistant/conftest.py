import shutil

import pytest

import narriva
from tests.assistant.flows import RECIPIENTS, decide, flow, survey_question


@pytest.fixture(scope="session")
def generous_file(compiled, tmp_path_factory):
    """A newcomer who agreed to all that they were asked, which was never about Calendar, Location or Health records."""
    folder = tmp_path_factory.mktemp("generous")
    person = narriva.open_person(shutil.copytree(compiled.path, folder / "panel"), "generous", new=True)
    for data in ("Photos", "Contacts", "Purchases"):
        for recipient in RECIPIENTS:
            person.record(survey_question(data, recipient), "Allow")
    person.export(folder / "generous.json")
    granted = decide(person, flow())
    assert (granted.outcome, granted.basis) == ("share", "inference")
    return folder / "generous.json"


@pytest.fixture
def generous(generous_file):
    """Inference grants them `flow()`."""
    return narriva.open_person(shutil.copy(generous_file, "generous.json"))


@pytest.fixture
def newcomer(panel):
    return narriva.open_person(panel, "newcomer", new=True)


@pytest.fixture
def alone():
    """A person with no survey behind them."""
    return narriva.open_person("alone.json", new=True)
