"""The MCP server's tools."""

from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any, Literal

from anyio.to_thread import run_sync
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import (
    CallToolResult,
    ElicitRequest,
    ElicitRequestFormParams,
    ElicitResult,
    InputRequiredResult,
    TextContent,
    Tool,
    ToolAnnotations,
)
from pydantic import BaseModel, Field, ValidationError

from narriva.assistant.decision import ASK, Decision, asking
from narriva.assistant.person import Person
from narriva.errors import NarrivaError
from narriva.server.arguments import DecideArguments, NoArguments, RecordArguments, with_known_values
from narriva.server.consent import ConsentForm
from narriva.settings import DEFAULT_ACCURACY

_INSTRUCTIONS = (
    "Call `decide` before you share any of this person's data, once for each kind of data and each recipient. "
    "Share only if its `outcome` is `share`. If its `action` is `ask`, the person has not decided."
)
_FIRST_PROTOCOL_WITH_ROUNDS = "2026-07-28"
"""From this version on, a server returns its question and the client repeats the call with the reply."""


class DecideResult(BaseModel):
    outcome: Literal["share", "withhold"] | None = Field(description="Share only if this is `share`.")
    action: Literal["answer", "ask"]
    answer: str | None
    basis: Literal["rule", "earlier answer", "inference", "reply"] | None
    reason: str
    because: list[str]
    confidence: float
    likeliest: str | None = Field(description="A guess, which permits nothing.")
    engine: str


class SurveyQuestion(BaseModel):
    question: str
    options: list[str]


class WorthAskingResult(BaseModel):
    questions: list[SurveyQuestion]


class RecordResult(BaseModel):
    added: list[str]
    removed: list[str]
    set_aside: int
    against_rules: list[str]
    without_flow: bool = Field(description="Whether the answer could be tied to no `data` and `recipient`.")


class PersonServer(MCPServer[None]):
    """Lists and calls its tools itself, since their schemas grow with the person's answers."""

    def __init__(self, person: Person, *, accuracy: float = DEFAULT_ACCURACY, allow_updates: bool = False) -> None:
        super().__init__("narriva", instructions=_INSTRUCTIONS, version=version("narriva"))
        self._person = person
        self._accuracy = accuracy
        self._allow_updates = allow_updates

    async def list_tools(self) -> list[Tool]:
        tools = [
            Tool(
                name="decide",
                description="Whether to share the person's data, withhold it, or ask them. The decision is logged. "
                "Where it can, the server asks them itself and records their reply.",
                input_schema=with_known_values(DecideArguments, self._person).model_json_schema(),
                output_schema=DecideResult.model_json_schema(),
                annotations=ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False),
            ),
            Tool(
                name="worth_asking",
                description="The few questions whose answers would teach the most about the person.",
                input_schema=NoArguments.model_json_schema(),
                output_schema=WorthAskingResult.model_json_schema(),
                annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False),
            ),
        ]
        if self._allow_updates:
            record = Tool(
                name="record",
                description="Record a refusal that the person just gave, in place of any earlier answer. "
                "A yes cannot be recorded this way.",
                input_schema=with_known_values(RecordArguments, self._person).model_json_schema(),
                output_schema=RecordResult.model_json_schema(),
                annotations=ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False),
            )
            tools.append(record)
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        context = context or Context(mcp_server=self)
        result: BaseModel
        try:
            if name == "decide":
                flow = with_known_values(DecideArguments, self._person).model_validate(arguments)
                decision = await self._decide(flow, context)
                if isinstance(decision, InputRequiredResult):
                    return decision
                result = DecideResult(**asdict(decision))
            elif name == "worth_asking":
                NoArguments.model_validate(arguments)
                result = await run_sync(self._worth_asking)
            elif name == "record" and self._allow_updates:
                refusal = with_known_values(RecordArguments, self._person).model_validate(arguments)
                result = await run_sync(self._record, refusal)
                await _announce_new_values(refusal, context)
            else:
                raise ToolError(f"There is no tool {name}.")
        except (NarrivaError, ValidationError) as error:
            raise ToolError(str(error)) from error
        text = TextContent(type="text", text=result.model_dump_json())
        return CallToolResult(content=[text], structured_content=result.model_dump())

    async def _decide(self, flow: DecideArguments, context: Context[None, Any]) -> Decision | InputRequiredResult:
        # The SDK seals the state and binds it to the arguments, so a reply counts only for the form that was shown.
        form = ConsentForm.of(self._person, flow)
        reply: object = (context.input_responses or {}).get("consent")
        if not (form and reply and context.request_state == form.message):
            decision = await run_sync(self._ask_gate, flow)
            if decision.action != ASK or not _can_elicit(context):
                return decision
            if form is None:
                return replace(decision, reason=f"{decision.reason} {_how_to_name(flow)}".strip())
            schema = _reply_schema(form)
            if (context.protocol_version or "") >= _FIRST_PROTOCOL_WITH_ROUNDS:
                request = ElicitRequest(params=ElicitRequestFormParams(message=form.message, requested_schema=schema))
                return InputRequiredResult(input_requests={"consent": request}, request_state=form.message)
            reply = await context.session.elicit_form(form.message, schema, context.request_id)
            # They may have added a rule while the form was open.
            form = ConsentForm.of(self._person, flow)
            if form is None:
                return await run_sync(self._ask_gate, flow)
        if not isinstance(reply, ElicitResult) or reply.action != "accept":
            return asking("They were asked, and gave no answer. Do not share it.")
        decision = await run_sync(form.settle, self._person, (reply.content or {}).get("answer"))
        await _announce_new_values(flow, context)
        return decision

    def _ask_gate(self, flow: DecideArguments) -> Decision:
        return self._person.decide(
            flow.question, flow.options, flow.context, accuracy=self._accuracy, listed=flow.is_listed
        )

    def _worth_asking(self) -> WorthAskingResult:
        questions = self._person.worth_asking()
        return WorthAskingResult(
            questions=[SurveyQuestion(question=question.text, options=list(question.options)) for question in questions]
        )

    def _record(self, refusal: RecordArguments) -> RecordResult:
        if refusal.unnamed:
            raise NarrivaError(f"Nothing can be recorded under `other`. {_how_to_name(refusal)}")
        change = self._person.record(refusal.question, refusal.answer, refusal.options, refusal.context, trusted=False)
        return RecordResult(**asdict(change))


def _how_to_name(flow: DecideArguments) -> str:
    return " ".join(f"Name the {field} in `other_{field}`." for field in flow.unnamed)


def _can_elicit(context: Context[None, Any]) -> bool:
    elicitation = context.client_capabilities.elicitation if context.client_capabilities else None
    # A client that names no mode supports forms.
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def _reply_schema(form: ConsentForm) -> dict[str, Any]:
    answer = {"type": "string", "title": "May it be shared?", "enum": form.replies}
    return {"type": "object", "properties": {"answer": answer}, "required": ["answer"]}


async def _announce_new_values(flow: DecideArguments, context: Context[None, Any]) -> None:
    """Tell the client to list the tools again, if the answer just recorded may have added to their lists."""
    if flow.is_listed and not flow.purpose:
        return
    if (context.protocol_version or "") >= _FIRST_PROTOCOL_WITH_ROUNDS:
        await context.notify_tools_changed()
    else:
        await context.session.send_tool_list_changed()
