"""Each fault gets one clear line, and loses nothing."""

import resource
from pathlib import Path

import pytest

import narriva
from tests.commands import run
from tests.storage.files import contents
from tests.tables import small_table

QUESTION = "May a bank use your photos to show adverts?"


def one_line(done):
    assert (done.returncode, done.stderr.count("\n"), done.stderr[:7]) == (1, 1, "Error: "), done.stderr
    return done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("room", [20_000, 400_000])
def test_a_full_disk_stops_a_compile_which_then_resumes_to_the_same_result(compiled, room):
    small_table(40).to_csv("survey.csv", index=False)
    # Past this size, the system refuses each write, as it does on a full disk.
    done = run("compile", "survey.csv", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "disk" in one_line(done) or "too large" in done.stderr
    assert narriva.compile("survey.csv").personas() == compiled.personas()


@pytest.mark.slow
def test_a_read_only_panel_can_be_used_and_refuses_changes(panel, run_read_only):
    before = contents(panel.path)
    assert run_read_only("decide", panel.path, "synthetic-001", QUESTION).returncode == 0
    assert "readonly" in one_line(run_read_only("record", panel.path, "synthetic-001", QUESTION, "--answer", "Deny"))
    assert "Permission denied" in one_line(run_read_only("forget", panel.path, "synthetic-001"))
    assert contents(panel.path) == before


@pytest.mark.parametrize("name", ["panel.sqlite", "answers.npz", "population.npz"])
@pytest.mark.parametrize("damage", ["cut short", "deleted", "swapped"])
def test_a_damaged_file_is_named(panel, name, damage):
    path = panel.path / name
    other = panel.path / ("answers.npz" if name != "answers.npz" else "population.npz")
    path.write_bytes(other.read_bytes() if damage == "swapped" else path.read_bytes()[: path.stat().st_size // 3])
    if damage == "deleted":
        path.unlink()
    with pytest.raises(narriva.NarrivaError, match=f"{name}|is not a panel"):
        narriva.evaluate(panel.path)


def test_a_compile_never_starts_afresh_over_a_panel_that_lost_its_database(panel):
    (panel.path / "panel.sqlite").unlink()
    with pytest.raises(narriva.NarrivaError, match="is not a panel"):
        narriva.compile(small_table(), panel.path)
    assert Path(panel.path / "answers.npz").exists()
