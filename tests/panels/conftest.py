import os

import pytest

from narriva.tracking import Tracker


@pytest.fixture(autouse=True)
def untracked(monkeypatch):
    monkeypatch.setattr(Tracker, "_connect", lambda tracker: None)


@pytest.fixture(autouse=True)
def usual_umask():
    """Under a strict umask every file would be private, whatever Narriva did."""
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)
