import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from narriva.cli.commands import narriva as group
from tests.commands import flags, run
from tests.tables import asks_for, small_table


def narriva(*arguments, **options):
    result = CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


@pytest.fixture
def survey():
    small_table(6).to_csv("survey.csv", index=False)
    asks_for(small_table(6), "synthetic-002").to_csv("asks.csv", index=False)


@pytest.mark.slow
def test_the_main_job_keeps_to_the_contract(survey):
    assert "Compiled 6 personas into p (engine: embedded" in narriva(
        "compile", "survey.csv", "--out", "p", "--holdout", "questions"
    )
    found = narriva("evaluate", "p", "--json")
    assert 0 < found["accuracy"] < 1
    assert 0 < found["tv_complement"] < 1
    assert set(found["baselines"]) == {"crowd", "own_most_common", "raw_examples", "no_persona"}
    assert (found["known"], found["new"]["answers"]) == (None, sum(question["n"] for question in found["questions"]))
    assert "new questions" in narriva("evaluate", "p", "--by-iteration")
    narriva("export", "p", "--out", "p.jsonl")
    second = json.loads(Path("p.jsonl").read_text().splitlines()[1])
    assert second["persona"] in narriva("show", "p", second["respondent"])
    narriva("predict", "p", "asks.csv", "--personas", "p.jsonl", "--out", "out.csv")
    row = pd.read_csv("out.csv").iloc[0]
    chances = dict(zip(row.options.split("|"), map(float, row.probabilities.split("|")), strict=True))
    assert chances[row.answer] == row.confidence == max(chances.values())
    assert narriva("load", "p", "p.jsonl") == "Personas changed: 0.\n"
    assert 'When data is "Photos"' in narriva("show", "p", "--scopes").splitlines()
    assert "  narriva compile survey.csv" in narriva("sweep", "survey.csv", "--trials", 2)


@pytest.mark.slow
def test_the_commands_say_what_a_model_costs_and_what_was_applied(survey, server, model):
    estimate = narriva("compile", "survey.csv", "--estimate", "--json", *flags(model))
    assert all(estimate[name] > 0 for name in ("calls", "input_tokens", "output_tokens", "cost"))
    assert server.url in narriva("compile", "survey.csv", "--estimate", *flags(model))
    assert not server.requests
    said = narriva("compile", "survey.csv", *flags(model))
    assert f"{len(server.requests)} calls" in said
    assert "temperature 1.5" in said
    assert "No persona" in narriva("evaluate", "panel", *flags(model))


def test_waiting_for_a_batch_is_not_a_failure(survey):
    found = narriva("compile", "survey.csv", "--lm", "hosted_vllm/mine", "--batch", "files", "--json")
    assert found["pending"] == ["files/001-describe.jsonl"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compile", "missing.csv"], "missing.csv cannot be read"),
        (["compile", "survey.csv", "--template", "pmt"], "needs a language model"),
        (["compile", "survey.csv", "--candidates", "0"], "candidates must be a whole number"),
        (["show", "nowhere"], "nowhere is not a panel"),
    ],
)
@pytest.mark.slow
def test_an_error_is_one_sentence(survey, arguments, message):
    done = run(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr


def test_help_loads_no_heavy_library():
    probe = "import sys, narriva.cli; print({'numpy', 'pandas', 'dspy', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


@pytest.mark.slow
def test_the_demo_says_it_is_synthetic_tracks_into_mlruns_and_opens_no_socket():
    guard = "import sys; sys.addaudithook(lambda e, a: e in ('socket.connect', 'socket.getaddrinfo') and sys.exit(e))"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MLFLOW", "LITELLM"))}
    program = [sys.executable, "-c", f"{guard}; from narriva.cli import main; main()", "demo", "--json"]
    done = subprocess.run(program, capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    found = json.loads(done.stdout)
    assert found["synthetic"]
    assert found["accuracy"] > found["baselines"]["crowd"]["accuracy"] + 0.1
    assert Path("mlruns/mlflow.db").is_file()
