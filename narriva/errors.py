"""The errors that a user can act on. Each message is a sentence that names the cause."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class NarrivaError(Exception):
    """Bad input or a refusal. The command line prints the message alone."""


class CallFailed(NarrivaError):
    """A model gave no usable reply. One respondent fails, and the run goes on."""


class RunStopped(NarrivaError):
    """No further model call can succeed. Finished work is kept, and the same command resumes."""


class CapReached(RunStopped):
    """The next call could pass the spending cap."""


class Pending(NarrivaError):
    """Requests wait in a batch file. This is not a failure."""

    def __init__(self, message: str, files: Iterable[Path] = ()) -> None:
        super().__init__(message)
        self.files = list(files)


@contextmanager
def about(place: object) -> Iterator[None]:
    """Prefix the message of any `NarrivaError` raised in the block with `place`, such as a file or a row."""
    try:
        yield
    except NarrivaError as error:
        error.args = (f"{place}: {error}",)
        raise


def closest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the known name that is most similar to `name`, ignoring case, or None if none is close."""
    folded = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def hint(name: str, known: Iterable[str]) -> str:
    """Return a "Did you mean" sentence to append to an error about an unknown name, or "" if no name is close."""
    match = closest(name, known)
    return f' Did you mean "{match}"?' if match else ""
