"""Keeps a command's work out of MLflow's autologging, which would record answers and personas."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dspy


class _SharedPause:
    """MLflow's switch for autologging is one for the whole process, so the last command to finish resets it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._switch = ExitStack()

    def __enter__(self) -> None:
        from mlflow.utils.autologging_utils import disable_autologging

        with self._lock:
            if not self._holders:
                self._switch.enter_context(disable_autologging())
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._switch.close()


_pause = _SharedPause()


@contextmanager
def without_autologging() -> Iterator[None]:
    """Within the block, MLflow traces no DSPy call and logs no `compile`. The user's other callbacks still run."""
    if "mlflow" not in sys.modules:
        # Nothing can have turned autologging on, and MLflow is slow to import.
        yield
        return
    from mlflow.dspy.callback import MlflowCallback

    others = [callback for callback in dspy.settings.callbacks if not isinstance(callback, MlflowCallback)]
    with _pause, dspy.context(callbacks=others):
        yield
