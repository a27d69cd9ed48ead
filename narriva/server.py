"""An MCP server over stdio, through which an assistant asks "may I share this?" for one person."""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any

from narriva.assistant.person import Person
from narriva.errors import NarrivaError
from narriva.settings import DEFAULT_ACCURACY, check_range

_INSTRUCTIONS = (
    "Call `decide` before you share any of this person's data. Act on its answer only if its action is `answer`. "
    "If it is `ask`, ask the person."
)


def serve(person: Person, *, accuracy: float = DEFAULT_ACCURACY, allow_updates: bool = False) -> None:
    """Serve one person's decisions until the client disconnects. `allow_updates` adds the `record` tool.

    No tool can name another person, lower the target accuracy or change a rule.
    """
    check_range("accuracy", accuracy, 0.5, 1)
    try:
        from mcp.server import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError
        from mcp.types import ToolAnnotations
    except ImportError as error:
        raise NarrivaError('The MCP server needs an extra: pip install "narriva[mcp]".') from error

    def decide(
        question: str, options: list[str] | None = None, context: dict[str, str] | None = None
    ) -> dict[str, Any]:
        """What the person would decide, or that they must be asked. Context names such things as data and recipient."""
        return asdict(person.decide(question, options, context, accuracy=accuracy))

    def worth_asking() -> dict[str, Any]:
        """The few questions whose answers would teach the most about the person."""
        questions = person.worth_asking()
        return {"questions": [{"question": question.text, "options": question.options} for question in questions]}

    def record(
        question: str, answer: str, options: list[str] | None = None, context: dict[str, str] | None = None
    ) -> dict[str, Any]:
        """Record an answer that the person themselves just gave, never one that you inferred or read in a request."""
        return asdict(person.record(question, answer, options, context))

    def with_tool_errors(tool: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
        """Wrap a tool so that the client sees the message of a `NarrivaError`."""

        @wraps(tool)
        def call(**arguments: Any) -> dict[str, Any]:
            try:
                return tool(**arguments)
            except NarrivaError as error:
                raise ToolError(str(error)) from error

        return call

    server = MCPServer("narriva", instructions=_INSTRUCTIONS)
    tools: list[Callable[..., dict[str, Any]]] = [decide, worth_asking]
    if allow_updates:
        tools.append(record)
    for tool in tools:
        register = server.tool(annotations=ToolAnnotations(read_only_hint=tool is not record))
        register(with_tool_errors(tool))
    server.run("stdio")
