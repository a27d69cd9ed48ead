import subprocess
import sys
from pathlib import Path

import pytest
from mlflow.utils import autologging_utils

from narriva.models.autologging import without_autologging

# Autologging patches classes for good, so it gets a process of its own.
SCRIPT = """
import sys
import contextlib, narriva, dspy, mlflow, pandas
from narriva.optimizers.teleprompter import PersonaOptimizer
from tests.tables import small_table

mlflow.set_tracking_uri("sqlite:///own.db")
own = [mlflow.set_experiment("own").experiment_id]
mlflow.dspy.autolog(log_traces_from_compile=True, log_compiles=True, log_evals=True)

def logged():
    mlflow.flush_trace_async_logging()
    return len(mlflow.search_traces(locations=own)), len(mlflow.search_runs(own))

table = small_table(8)
questions = pandas.DataFrame({"question": ["May a shop keep your face?"], "options": ["Allow|Deny"]})
model = {"lm": "openai/gpt-4o-mini", "api_base": sys.argv[1], "max_cost": 100}
for name, options in {"embedded": {}, "model": model}.items():
    small = {"candidates": 1, "iterations": 1, **options}
    # The scripted model cannot name domains, but the failed calls would be traced too.
    with contextlib.suppress(narriva.errors.CallFailed):
        narriva.inspect(table, **options)
    panel = narriva.compile(table, name, **small)
    narriva.evaluate(panel, **options)
    narriva.predict(panel, questions.assign(respondent=table.respondent[0]), **options)
    narriva.simulate(panel, questions, **options)
    narriva.decide(panel, table.respondent[0], table.question[0], **options)
    narriva.sweep(table, 1, out=name + "-sweep", limit=2, **options)
    narriva.experiment("in-study", table, name + "-study", limit=2, **small)
    assert logged() == (0, 0), (name, logged())

class Echo(dspy.Module):
    def forward(self, word):
        return dspy.Prediction(word=word)

Echo()(word="mine")
dspy.LabeledFewShot().compile(Echo(), trainset=[dspy.Example(word="mine")])
assert logged() == (1, 1), logged()
"""


@pytest.mark.slow
def test_commands_log_nothing_by_autolog_and_the_users_own_work_is_logged_afterwards(server, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    finished = subprocess.run([sys.executable, "-c", SCRIPT, server.url], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]
    stored = b"".join(path.read_bytes() for path in [Path("own.db"), *Path("mlruns").rglob("*")] if path.is_file())
    assert b"data_fingerprint" in stored
    assert not any(text in stored for text in (b"Ask me each time", b"weather app", b"keep your face"))


def test_autologging_stays_off_until_the_last_of_overlapping_commands_ends():
    with without_autologging():
        with without_autologging():
            pass
        assert autologging_utils._AUTOLOGGING_GLOBALLY_DISABLED
    assert not autologging_utils._AUTOLOGGING_GLOBALLY_DISABLED
