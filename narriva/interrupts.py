"""Lets a command that is told to end tidy up first, as it does after Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Terminated(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number


@contextmanager
def raising_on_termination() -> Iterator[None]:
    """Within the block, SIGTERM or a closed terminal raises `Terminated`, unless the program handles or ignores it."""
    # Only the main thread can handle signals.
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in _ENDING_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, _raise)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def _raise(signal_number: int, _frame: object) -> None:
    raise Terminated(signal_number)
