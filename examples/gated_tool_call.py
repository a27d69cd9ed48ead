"""An agent's tool call behind the gate. Run it with `python examples/gated_tool_call.py`; it needs no model.

The agent only chooses a tool and the fields to send. This code reads the flow from that call and fills in the values,
so the agent cannot describe one flow and make another.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import narriva

PROFILE = {"city": "Lisbon", "phone number": "555-0100", "passport number": "X0000000"}
TOOLS: dict[str, Callable[[dict[str, str]], str]] = {
    "Weather": lambda values: f"Weather got {values}",
    "Table Booking": lambda values: f"Table Booking got {values}",
}
ONCE, ALWAYS, NEVER = "Yes, but ask me next time", "Yes, always share", "No, never share"
Ask = Callable[[str], str]


def may_share(person: narriva.Person, flow: dict[str, str], ask: Ask) -> bool:
    decision = person.decide(context=flow)
    if decision.action != "ask":
        return decision.outcome == "share"
    question = f"May {flow['recipient']} have your {flow['data']}?"
    answer = ask(question)
    person.record(question, answer, [ONCE, ALWAYS, NEVER], flow)
    return answer in (ONCE, ALWAYS)


def call_tool(person: narriva.Person, tool: str, fields: list[str], ask: Ask) -> str:
    """Run the tool only if every field may go to it."""
    for field in fields:
        if not may_share(person, {"data": field, "recipient": tool}, ask):
            return f"{tool} was not called: the {field} is withheld."
    return TOOLS[tool]({field: PROFILE[field] for field in fields})


def scripted_user(question: str) -> str:
    """Stands in for your own dialog, which the agent must not be able to answer."""
    answer = ALWAYS if "city" in question else NEVER
    print(f"Asked: {question} {answer}")
    return answer


def main() -> None:
    agent_calls = [
        ("Weather", ["city"]),
        ("Weather", ["city"]),
        ("Weather", ["city", "passport number"]),
        ("Table Booking", ["phone number"]),
    ]
    with tempfile.TemporaryDirectory() as folder:
        person = narriva.open_person(Path(folder) / "me.json", new=True)
        person.add_rule(f'When data is "passport number": always "{NEVER}"')
        for tool, fields in agent_calls:
            print(call_tool(person, tool, fields, scripted_user))


if __name__ == "__main__":
    main()
