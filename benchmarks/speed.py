"""Times every command and its Python twin, with peak memory, on made-up surveys of several shapes.

    python -m benchmarks.speed [SHAPE ...] [--only COMMAND ...]
    python -m benchmarks.speed --large      # compile 100,000 by 100, beside per-question logistic regression
    python -m benchmarks.speed --typical    # compile, evaluate, report and a first simulate, on 4,000 by 110

A shape is `one`, `wide`, a number of respondents who each answer 100 questions, or one such as `4000x110`. A command's
time includes starting Python; a twin's is taken after `import narriva` has loaded that function. Memory is the peak
over all processes.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, suppress
from typing import NamedTuple

import pandas as pd
import psutil

import narriva
from benchmarks import surveys
from benchmarks.learners import logistic_regression
from narriva.metrics.cases import Cases
from narriva.surveys.splits import split
from narriva.surveys.survey import Survey


class Measurement(NamedTuple):
    seconds: float
    gigabytes: float
    output: str | None
    """What the process printed, or None if it failed."""


def jobs(respondent: str, question: str) -> dict[str, tuple[str, str]]:
    """Return, for each command, its arguments and the Python call that does the same.

    The command uses the panel `a` and the call the panel `b`, so that neither finds its work already done.
    """
    quoted_question = shlex.quote(question)
    return {
        "--help": ("", ""),
        "inspect": ("survey.csv", "inspect('survey.csv')"),
        "compile": ("survey.csv --out a", "compile('survey.csv', 'b')"),
        "evaluate": ("a", "evaluate('b')"),
        "show": (f"a {respondent}", f"show('b', '{respondent}')"),
        "predict": ("a asks.csv", "predict('b', 'asks.csv')"),
        "export": ("a --out a.jsonl", "export('b', 'b.jsonl')"),
        "load": ("a a.jsonl", "load('b', 'b.jsonl')"),
        "report": ("a", "report('b')"),
        "simulate": ("a pilot.csv", "simulate('b', 'pilot.csv')"),
        "decide": (f"a {respondent} {quoted_question}", f"decide('b', '{respondent}', {question!r})"),
        "record": (
            f"a {respondent} {quoted_question} --answer Never",
            f"open_person('b', '{respondent}').record({question!r}, 'Never')",
        ),
        "review": (f"a {respondent}", f"open_person('b', '{respondent}').worth_asking()"),
        "sweep": ("survey.csv --trials 4 --out c", "sweep('survey.csv', 4, out='d')"),
        "experiment": (
            "in-study survey.csv --limit 200 --out e",
            "experiment('in-study', 'survey.csv', 'f', limit=200)",
        ),
        "forget": (f"a {respondent}", f"forget('b', '{respondent}')"),
    }


def measure_python(*arguments: str) -> Measurement:
    """Run Python with these arguments, and measure its time and the peak memory of all its processes."""
    with tempfile.TemporaryFile("w+") as output:
        peak_bytes = 0
        start = time.perf_counter()
        process = psutil.Popen([sys.executable, *arguments], stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            # A process may end between being listed and being measured.
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in family))
            time.sleep(0.02 if time.perf_counter() - start < 3 else 0.2)
        seconds = time.perf_counter() - start
        output.seek(0)
        return Measurement(seconds, peak_bytes / 1e9, None if process.returncode else output.read())


def time_call(call: str) -> float | None:
    """Return the seconds that `narriva.<call>` takes once its function is imported, or None if it fails."""
    function = call.partition("(")[0]
    program = [
        "import narriva, time",
        f"narriva.{function}",
        "start = time.perf_counter()",
        f"narriva.{call}",
        "print(time.perf_counter() - start)",
    ]
    output = measure_python("-c", "; ".join(program)).output
    return float(output) if output else None


def write_inputs(shape: str) -> Survey:
    """Write survey.csv, asks.csv and pilot.csv into the current folder, and return the survey."""
    if shape == "wide":
        table = surveys.wide(1000)
    elif shape == "one":
        table = surveys.wide(1, questions=100, answers_each=100)
    else:
        respondents, _, questions = shape.partition("x")
        table = surveys.tall(int(respondents), questions=int(questions or 100))
    table.to_csv("survey.csv", index=False)
    survey = narriva.read_survey("survey.csv")
    question = survey.questions[0]
    asks = pd.DataFrame({"respondent": survey.respondents[:1000], "question": question.text})
    asks.to_csv("asks.csv", index=False)
    pilot = pd.DataFrame([{"question": f"{question.text} today", "options": "|".join(question.options)}])
    pilot.to_csv("pilot.csv", index=False)
    return survey


def timings(shape: str, only: list[str], with_twins: bool) -> Iterator[tuple[str, str]]:
    """Run each command on a survey of this shape, and yield its name and its figures as text."""
    survey = write_inputs(shape)
    for name, (arguments, call) in jobs(survey.respondents[0], survey.questions[0].text).items():
        if only and name not in only:
            continue
        command = measure_python("-m", "narriva", name, *shlex.split(arguments))
        figures = "refused" if command.output is None else f"{command.seconds:7.2f} s {command.gigabytes:5.2f} GB"
        if call and with_twins:
            call_seconds = time_call(call)
            if call_seconds is not None:
                figures += f"  twin {call_seconds:.2f} s"
        if name == "compile":
            figures += f"  {len(survey.respondents) / command.seconds:.0f} a second"
        yield name, figures
    if shape not in ("one", "wide") and (not only or "logistic" in only):
        parts = split(survey)
        start = time.perf_counter()
        logistic_regression(parts.generation, Cases.of(parts.evaluation))
        yield "logistic", f"{time.perf_counter() - start:7.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=["one", "300", "3000", "30000", "wide"])
    parser.add_argument("--only", nargs="+", default=[])
    parser.add_argument("--no-twins", action="store_true")
    presets = parser.add_mutually_exclusive_group()
    presets.add_argument("--large", action="store_true")
    presets.add_argument("--typical", action="store_true")
    arguments = parser.parse_args()
    if arguments.large:
        arguments.shapes, arguments.only = ["100000"], ["compile", "logistic"]
    if arguments.typical:
        arguments.shapes, arguments.only = ["4000x110"], ["compile", "evaluate", "report", "simulate"]
    with_twins = not (arguments.no_twins or arguments.large or arguments.typical)
    for shape in arguments.shapes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for name, figures in timings(shape, arguments.only, with_twins):
                print(f"{shape:>7} {name:<11} {figures}", flush=True)


if __name__ == "__main__":
    main()
