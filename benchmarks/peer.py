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
from benchmarks.calls import CONCURRENCY, LATENCY, busy_seconds
from narriva.surveys.synthetic import synthetic_table
from tests.scripted import Server, sampling


def throughput(server: Any, answers: int) -> dict[str, float]:
    """Return the calls, speed and tokens with which a tool got so many answers from the server."""
    return {
        "calls": len(server.requests),
        "answers_a_second": answers / busy_seconds(server.requests),
        "tokens_an_answer": sum(server.tokens) / answers,
    }


def compare(edsl_python: str, persona_count: int, question_count: int) -> pd.DataFrame:
    """Return a column of figures for Narriva and one for EDSL."""
    table = synthetic_table(persona_count)
    model: dict[str, Any] = {"lm": "openai/gpt-4o-mini", "max_cost": 1000, "concurrency": CONCURRENCY}
    with Server(sampling()) as server:
        panel = narriva.compile(table, candidates=1, iterations=1, api_base=server.url, **model)
    questions = panel.questions[:question_count]
    personas = {name: persona.narrative for name, persona in panel.learned().items()}

    asks = pd.DataFrame({"respondent": name, "question": question.text} for name in personas for question in questions)
    with Server(sampling(), LATENCY) as narriva_server:
        narriva_answers = narriva.predict(panel, asks, api_base=narriva_server.url, **model)["answer"].count()

    job = {
        "personas": list(personas.values()),
        "questions": [(question.text, question.options) for question in questions],
    }
    with Server(lambda _: questions[0].options[0], LATENCY) as edsl_server:
        command = [edsl_python, str(Path(__file__).with_name("edsl_side.py")), edsl_server.url, str(CONCURRENCY)]
        process = subprocess.run(command, input=json.dumps(job), text=True, stdout=subprocess.PIPE, check=True)
    edsl_answers = int(process.stdout.split()[-1])
    return pd.DataFrame(
        {"Narriva": throughput(narriva_server, narriva_answers), "EDSL": throughput(edsl_server, edsl_answers)}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=lambda name: str(Path(name).absolute()))
    parser.add_argument("--personas", type=int, default=128)
    parser.add_argument("--questions", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        print(compare(arguments.python, arguments.personas, arguments.questions).round(1))
