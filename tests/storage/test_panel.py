import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

import narriva
from tests.commands import command
from tests.storage.files import query
from tests.tables import asks_for, small_table


def saved_so_far():
    with suppress(sqlite3.Error), closing(sqlite3.connect("file:panel/panel.sqlite?mode=ro", uri=True)) as database:
        return database.execute("SELECT COUNT(iterations) FROM records").fetchone()[0]
    return 0


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_after_ctrl_c_or_a_kill_the_same_command_resumes_to_the_same_result(compiled, how):
    small_table(40).to_csv("survey.csv", index=False)
    with subprocess.Popen(
        command("compile", "survey.csv"),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while saved_so_far() < 2 and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(how)
        assert "Traceback" not in process.communicate()[1]
    assert 2 <= saved_so_far() < 40
    assert narriva.compile("survey.csv").personas() == compiled.personas()


@pytest.mark.slow
def test_raising_the_limit_goes_on_to_the_same_result(compiled):
    assert narriva.compile(small_table(40), limit=3).counts()["compiled"] == 3
    assert narriva.compile(small_table(40)).personas() == compiled.personas()


@pytest.mark.parametrize(
    ("table", "options", "difference"),
    [
        (small_table(39), {}, "other data"),
        (small_table(40), {"seed": 1}, "seed 0"),
        (small_table(40), {"lm": "hosted_vllm/unused", "api_base": "http://127.0.0.1:1"}, "the embedded engine"),
    ],
)
def test_other_data_or_settings_are_refused_and_nothing_changes(panel, compiled, table, options, difference):
    with pytest.raises(narriva.NarrivaError, match=f"was compiled with .*{difference}"):
        narriva.compile(table, panel.path, **options)
    assert panel.personas() == compiled.personas()


def test_a_folder_with_other_things_in_it_is_left_alone():
    Path("thesis.txt").write_text("Years of work.")
    with pytest.raises(narriva.NarrivaError, match="is not a panel"):
        narriva.compile(small_table(), ".")
    assert [path.name for path in Path().iterdir()] == ["thesis.txt"]


def test_a_pickle_in_a_panel_is_never_loaded(panel):
    np.savez(panel.path / "population.npz", described=np.array([{"any": "object"}]))
    with pytest.raises(narriva.NarrivaError, match="missing or damaged"):
        narriva.evaluate(panel.path)


def test_a_newer_or_damaged_panel_is_a_clear_error(panel):
    query(panel.path, "PRAGMA user_version = 99")
    with pytest.raises(narriva.NarrivaError, match="newer Narriva"):
        narriva.compile(small_table(40), panel.path)
    (panel.path / "panel.sqlite").write_text("Not a database. " * 99)
    with pytest.raises(narriva.NarrivaError, match=r"panel\.sqlite cannot be used"):
        narriva.show(panel.path)


def test_only_one_command_writes_at_a_time(panel):
    with panel.folder.writing(), pytest.raises(narriva.NarrivaError, match="Another command"):
        narriva.compile(small_table(40), panel.path)


def test_a_panel_names_its_model_but_never_picks_a_destination(server, model):
    panel = narriva.compile(small_table(), candidates=1, iterations=1, **model)
    assert not any(b"127.0.0.1" in path.read_bytes() for path in panel.path.iterdir())
    with pytest.raises(narriva.NarrivaError, match=r"Name a model again.*openai/gpt-4o-mini"):
        narriva.predict(panel, asks_for(small_table(), "synthetic-001"))
