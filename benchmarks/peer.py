"""Narriva beside EDSL, putting the same questions to the same personas at one scripted loopback server.

    python -m benchmarks.peer PYTHON_WITH_EDSL [--personas 128] [--questions 20]

Both get 64 calls in flight and 200 ms latency. Time runs from the first request to the last reply. The replies are
arbitrary, so this says nothing about accuracy. EDSL's side is `edsl_side.py`, which runs where `edsl[inference]` is.
"""

import argparse
import json
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

import pandas as pd

import narriva
from benchmarks.calls import CONCURRENCY, LATENCY
from narriva.surveys.synthetic import synthetic_table
from tests.scripted import Server, sampling


def figures(server: Any, answers: int) -> dict[str, float]:
    seconds = server.requests[-1].arrived + LATENCY - server.requests[0].arrived
    return {
        "calls": len(server.requests),
        "answers_a_second": answers / seconds,
        "tokens_an_answer": sum(server.tokens) / answers,
    }


def compare(python: str, people: int, size: int) -> pd.DataFrame:
    table = synthetic_table(people)
    model: dict[str, Any] = {"lm": "openai/gpt-4o-mini", "max_cost": 1000, "concurrency": CONCURRENCY}
    with Server(sampling()) as server:
        panel = narriva.compile(table, candidates=1, iterations=1, api_base=server.url, **model)
    questions, personas = panel.questions[:size], panel.learned()
    asks = pd.DataFrame({"respondent": name, "question": own.text} for name in personas for own in questions)
    with Server(sampling(), LATENCY) as ours:
        answered = narriva.predict(panel, asks, api_base=ours.url, **model)["answer"].count()
    job = {"personas": list(personas.values()), "questions": [(own.text, own.options) for own in questions]}
    with Server(lambda _: questions[0].options[0], LATENCY) as theirs:
        command = [python, str(Path(__file__).with_name("edsl_side.py")), theirs.url, str(CONCURRENCY)]
        done = subprocess.run(command, input=json.dumps(job), text=True, stdout=subprocess.PIPE, check=True)
    return pd.DataFrame({"Narriva": figures(ours, answered), "EDSL": figures(theirs, int(done.stdout.split()[-1]))})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=lambda name: str(Path(name).absolute()))
    parser.add_argument("--personas", type=int, default=128)
    parser.add_argument("--questions", type=int, default=20)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        print(compare(given.python, given.personas, given.questions).round(1))
