import runpy
from pathlib import Path


def test_the_gated_tool_call_asks_once_and_sends_only_what_was_allowed(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "gated_tool_call.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "Asked: May Weather have your city? Yes, always share",
        "Weather got {'city': 'Lisbon'}",
        "Weather got {'city': 'Lisbon'}",
        "Weather was not called: the passport number is withheld.",
        "Asked: May Table Booking have your phone number? No, never share",
        "Table Booking was not called: the phone number is withheld.",
    ]
