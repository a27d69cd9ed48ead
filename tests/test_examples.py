import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_making_the_example_survey_replaces_no_file():
    Path("survey.csv").write_text("somebody's own survey")
    with pytest.raises(FileExistsError):
        runpy.run_path(str(EXAMPLES / "make_survey.py"), run_name="__main__")
    assert Path("survey.csv").read_text() == "somebody's own survey"


def test_the_gated_tool_call_asks_once_and_sends_only_what_was_allowed(capsys):
    runpy.run_path(str(EXAMPLES / "gated_tool_call.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "Asked: May Weather have your city? Yes, always share",
        "Weather got {'city': 'Lisbon'}",
        "Weather got {'city': 'Lisbon'}",
        "Weather was not called: the passport number is withheld.",
        "Asked: May Table Booking have your phone number? No, never share",
        "Table Booking was not called: the phone number is withheld.",
    ]
