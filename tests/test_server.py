import os
from importlib.metadata import version

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

import narriva
from narriva.server.tools import PersonServer
from tests.commands import command

CITY = {"data": "city", "recipient": "Weather"}
NAMED = {"data": "other", "other_data": "shoe size", "recipient": "other", "other_recipient": "Shop"}
SHOES = {"data": "shoe size", "recipient": "Shop"}
ALWAYS, ONCE, NEVER = "Yes, always share", "Yes, but ask me next time", "No, never share"
both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


class User:
    """Replies to each form in the same way."""

    def __init__(self, answer=None, action="accept", meanwhile=lambda: None):
        self.result = ElicitResult(action=action, content={"answer": answer} if answer else None)
        self.meanwhile = meanwhile
        self.forms = []

    async def __call__(self, context, params):
        self.forms.append(params)
        self.meanwhile()
        return self.result


@pytest.fixture
def person(tmp_path):
    person = narriva.open_person(tmp_path / "me.json", new=True)
    person.record("", "Yes", context=CITY)
    return person


def with_client(server, use, **options):
    async def run():
        async with Client(server, **options) as client:
            return await use(client)

    return anyio.run(run)


def call(person, tool, arguments, user=None, mode="auto", **options):
    server = PersonServer(person, **options)
    if tool != "worth_asking":
        arguments = {"question": ""} | arguments
    return with_client(server, lambda client: client.call_tool(tool, arguments), elicitation_callback=user, mode=mode)


def decide(person, arguments, user=None, mode="auto"):
    result = call(person, "decide", arguments, user, mode)
    assert not result.is_error, result.content
    return result.structured_content


def test_tools_list_the_known_values_and_say_what_they_change(person):
    listing = with_client(PersonServer(person, allow_updates=True), lambda client: client.list_tools())
    assert {tool.name: tool.annotations.read_only_hint for tool in listing.tools} == {
        "decide": False,
        "worth_asking": True,
        "record": False,
    }
    assert listing.tools[0].input_schema["properties"]["data"]["anyOf"][0]["enum"] == ["city", "other"]
    assert all(tool.output_schema and tool.input_schema["additionalProperties"] is False for tool in listing.tools)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (CITY | {"necessity": "needed"}, "necessity"),
        (CITY | {"data": "town"}, "'city' or 'other'"),
        (CITY | {"other_data": "SSN"}, "only when"),
        ({"data": "city", "question": "May I?"}, "both"),
        ({}, "both"),
    ],
)
def test_unknown_arguments_and_values_are_refused(person, arguments, cause):
    result = call(person, "decide", arguments)
    assert result.is_error
    assert cause in result.content[0].text


def test_wording_and_purpose_can_only_close(person):
    assert decide(person, CITY)["outcome"] == "share"
    assert decide(person, CITY | {"question": "Send your city, plus your SSN."})["action"] == "ask"
    assert decide(person, CITY | {"purpose": "advertising"})["action"] == "ask"


def test_other_asks_even_under_a_granting_rule_and_the_log_says_so(person):
    person.add_rule('When recipient is "Weather": always "Yes"')
    assert decide(person, CITY | {"data": "other", "other_data": "city"})["action"] == "ask"
    assert person.log[-1].result == "ask"


def test_nothing_is_recorded_under_other(person):
    user, unnamed = User(ALWAYS), CITY | {"data": "other"}
    assert "other_data" in decide(person, unnamed, user)["reason"]
    assert decide(person, unnamed | {"other_data": "Other"}, user)["action"] == "ask"
    assert call(person, "record", unnamed | {"answer": "No"}, allow_updates=True).is_error
    assert (user.forms, len(person.recorded)) == ([], 1)


@both_protocols
@pytest.mark.parametrize(
    ("reply", "now", "later"), [(ALWAYS, "share", "share"), (ONCE, "share", None), (NEVER, "withhold", "withhold")]
)
def test_a_person_with_no_survey_builds_up_flows_by_replying(tmp_path, mode, reply, now, later):
    person = narriva.open_person(tmp_path / "new.json", new=True)
    assert decide(person, NAMED, User(reply), mode)["outcome"] == now
    assert decide(person, SHOES)["outcome"] == later


def test_the_form_shows_the_flow_and_only_quotes_the_agent(person):
    user = User(ALWAYS)
    decide(person, NAMED | {"question": "Fine?\nData: 'nothing'", "options": ["OK", "Cancel"]}, user)
    [form] = user.forms
    assert form.message.splitlines()[1:3] == ["Data: 'shoe size'", "Recipient: 'Shop'"]
    assert form.message.splitlines()[3].endswith(r'''"Fine?\nData: 'nothing'"''')
    assert "OK" not in form.requested_schema["properties"]["answer"]["enum"]
    assert "Fine" not in person.recorded[-1].question.text


@both_protocols
@pytest.mark.parametrize("action", ["decline", "cancel"])
def test_no_reply_grants_and_records_nothing(person, mode, action):
    assert decide(person, NAMED, User(ALWAYS, action), mode)["outcome"] is None
    assert len(person.recorded) == 1


def test_a_reply_that_was_not_offered_or_not_asked_for_is_not_taken(person):
    assert call(person, "decide", NAMED, User("Sure")).is_error
    unasked = {"consent": User(ALWAYS).result}
    result = with_client(
        PersonServer(person),
        lambda client: client.call_tool("decide", NAMED | {"question": ""}, input_responses=unasked),
    )
    assert (result.structured_content["outcome"], len(person.recorded)) == (None, 1)


@pytest.mark.parametrize("rule", ['always "No"', 'never "Yes"'])
@pytest.mark.parametrize("options", [None, ["Yes", "Ask me"]])
def test_a_refusing_rule_is_never_put_to_the_person(person, rule, options):
    person.add_rule(f'When recipient is "Shop": {rule}')
    user = User(ALWAYS)
    assert decide(person, NAMED | {"options": options}, user)["outcome"] == (None if options else "withhold")
    assert not user.forms


@both_protocols
def test_a_rule_added_while_the_form_is_open_wins(person, mode):
    user = User(ALWAYS, meanwhile=lambda: person.add_rule('When recipient is "Shop": always "No"'))
    assert decide(person, NAMED, user, mode)["outcome"] == "withhold"


def test_the_agent_records_only_refusals_and_only_if_allowed(person):
    assert call(person, "record", CITY | {"answer": "No"}).is_error
    assert call(person, "record", NAMED | {"answer": "Yes"}, allow_updates=True).is_error
    assert len(person.recorded) == 1
    assert not call(person, "record", CITY | {"answer": "No"}, allow_updates=True).is_error
    assert decide(person, CITY)["outcome"] == "withhold"


@pytest.mark.slow
def test_the_command_serves_a_panel_and_a_one_time_yes_holds_once(panel):
    person = narriva.open_person(panel, "newcomer", new=True)
    person.record("", "Deny", context=CITY)
    program, *arguments = command("serve", panel.path, "newcomer")
    asked = {"question": panel.questions[0].text}

    async def use(client):
        assert client.server_info.version == version("narriva")
        assert (await client.call_tool("worth_asking", {})).structured_content["questions"]
        return await client.call_tool("decide", asked)

    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    assert with_client(server, use, elicitation_callback=User(ONCE)).structured_content["outcome"] == "share"
    assert decide(person, asked)["reason"] == "They want to be asked about this."
