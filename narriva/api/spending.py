"""Cap what DSPy modules spend when they are used by themselves."""

from contextlib import AbstractContextManager
from typing import Unpack

from narriva.api.options import SpendingOptions, spelled_out
from narriva.models.cap import Cap, open_cap
from narriva.settings import Settings


@spelled_out
def capped(**options: Unpack[SpendingOptions]) -> AbstractContextManager[Cap]:
    """Put one cap, and one `concurrency`, over all of Narriva's model calls within a `with` block, in every thread."""
    return open_cap(Settings.of(options))
