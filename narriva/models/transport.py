"""How the gateway gets a reply that it has not stored: from a live server, batch files, or a rehearsal."""

from abc import ABC, abstractmethod

from narriva.errors import CallFailed
from narriva.models.calls import Call
from narriva.models.model import Model
from narriva.storage.calls import Charge, Reply


class Transport(ABC):
    is_concurrent = False
    """Whether calls wait on a server, so that threads help."""
    rechecks_overflows = False
    """Whether to send a prompt again that once did not fit. The window may have grown, or the verdict been wrong."""

    @abstractmethod
    def fetch(self, respondent: str, model: Model, call: Call) -> tuple[Reply, Charge]:
        """The reply to a call, and what it cost."""

    def stop(self) -> None:  # noqa: B027
        """Send nothing further. Most transports have nothing in flight."""


class StoredOnly(Transport):
    """Sends nothing, so that only the replies already bought are used."""

    def fetch(self, respondent: str, model: Model, call: Call) -> tuple[Reply, Charge]:
        raise CallFailed("No reply is stored.")
