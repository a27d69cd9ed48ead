import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.commands import command
from tests.scripted import Server, arbitrary

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def released():
    """Copies what release 0.2.0 wrote into the working folder, and returns what that release read from each file."""
    shutil.copytree(FORMATS / "0.2.0", ".", dirs_exist_ok=True)
    return json.loads(Path("expected.json").read_text())


@pytest.fixture
def embedded_panel():
    """Copies an embedded panel of format 2 and a portable file likewise, and returns what was read from them."""
    shutil.copytree(FORMATS / "2", "2")
    return json.loads(Path("2/expected.json").read_text())


@pytest.fixture
def server():
    """Replies depend on the prompt alone, as those in the stored files did."""
    with Server(arbitrary) as running:
        yield running


@pytest.fixture
def run_read_only():
    """Returns a function that makes a folder read-only, and runs a command which has to respect that."""
    is_root = os.geteuid() == 0
    if is_root and not shutil.which("setpriv"):
        pytest.skip("root ignores permissions")
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if is_root else []
    folders = set()

    def run(name, folder, *arguments):
        folders.add(folder := Path(folder).resolve())
        for path in (*folder.iterdir(), folder):
            path.chmod(0o555)
        return subprocess.run([*unprivileged, *command(name, folder, *arguments)], capture_output=True, text=True)

    yield run
    for folder in folders:
        folder.chmod(0o755)
