"""An MCP server over stdio, through which an assistant asks "may I share this?" for one person."""

from narriva.assistant.person import Person
from narriva.errors import NarrivaError
from narriva.settings import DEFAULT_ACCURACY, check_range


def serve(person: Person, *, accuracy: float = DEFAULT_ACCURACY, allow_updates: bool = False) -> None:
    """Serve one person's decisions until the client disconnects. `allow_updates` adds the `record` tool.

    No tool can name another person, lower the target accuracy, change a rule or record a yes.
    """
    check_range("accuracy", accuracy, 0.5, 1)
    try:
        from narriva.server.tools import PersonServer
    except ImportError as error:
        raise NarrivaError('The MCP server needs an extra: pip install "narriva[mcp]".') from error
    PersonServer(person, accuracy=accuracy, allow_updates=allow_updates).run("stdio")
