"""Times every command and its Python twin, with peak memory, on made-up surveys of several shapes.

    python -m benchmarks.speed [SHAPE ...] [--only COMMAND ...]

A shape is `one`, `wide` or a number of respondents, who each answer 100 questions. A command's time includes starting
Python; a twin's is taken after `import narriva` has loaded that function. Memory is the peak over all processes.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path

import pandas as pd
import psutil

import narriva
from benchmarks import surveys
from benchmarks.learners import logistic_regression
from narriva.metrics.cases import Cases
from narriva.surveys.splits import split

_TWIN = (
    "import narriva, time; narriva.{0}; start = time.perf_counter(); narriva.{1}; print(time.perf_counter() - start)"
)


def jobs(who: str, question: str) -> dict[str, tuple[str, str]]:
    """For each command, its arguments and its twin. Each has its own panel, so that neither finds work done."""
    asked = shlex.quote(question)
    return {
        "--help": ("", ""),
        "inspect": ("survey.csv", "inspect('survey.csv')"),
        "compile": ("survey.csv --out a", "compile('survey.csv', 'b')"),
        "evaluate": ("a", "evaluate('b')"),
        "show": (f"a {who}", f"show('b', '{who}')"),
        "predict": ("a asks.csv", "predict('b', 'asks.csv')"),
        "export": ("a --out a.jsonl", "export('b', 'b.jsonl')"),
        "load": ("a a.jsonl", "load('b', 'b.jsonl')"),
        "report": ("a", "report('b')"),
        "simulate": ("a pilot.csv", "simulate('b', 'pilot.csv')"),
        "decide": (f"a {who} {asked}", f"decide('b', '{who}', {question!r})"),
        "record": (f"a {who} {asked} --answer Never", f"open_person('b', '{who}').record({question!r}, 'Never')"),
        "review": (f"a {who}", f"open_person('b', '{who}').worth_asking()"),
        "sweep": ("survey.csv --trials 4 --out c", "sweep('survey.csv', 4, out='d')"),
        "experiment": (
            "in-study survey.csv --limit 200 --out e",
            "experiment('in-study', 'survey.csv', 'f', limit=200)",
        ),
        "forget": (f"a {who}", f"forget('b', '{who}')"),
    }


def measured(*arguments: str) -> tuple[float, float, str | None]:
    """Seconds, gigabytes, and what it printed, unless it failed."""
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, *arguments], stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(own.memory_info().rss for own in (process, *process.children(recursive=True))))
            time.sleep(0.02 if time.perf_counter() - start < 3 else 0.2)
        output.seek(0)
        return time.perf_counter() - start, peak / 1e9, None if process.returncode else output.read()


def rows(shape: str, only: list[str], twins: bool) -> Iterator[str]:
    table = (
        surveys.wide(1000)
        if shape == "wide"
        else surveys.wide(1, 100, 100)
        if shape == "one"
        else surveys.tall(int(shape))
    )
    table.to_csv("survey.csv", index=False)
    survey = narriva.read_survey("survey.csv")
    question = survey.questions[0]
    pd.DataFrame({"respondent": survey.respondents[:1000], "question": question.text}).to_csv("asks.csv", index=False)
    pd.DataFrame([{"question": f"{question.text} today", "options": "|".join(question.options)}]).to_csv(
        "pilot.csv", index=False
    )
    for name, (arguments, twin) in jobs(survey.respondents[0], question.text).items():
        if name in only or not only:
            seconds, memory, printed = measured("-m", "narriva", name, *shlex.split(arguments))
            inside = measured("-c", _TWIN.format(twin.partition("(")[0], twin))[2] if twin and twins else None
            rate = f"  {len(survey.respondents) / seconds:.0f} a second" * (name == "compile")
            timed = "refused" if printed is None else f"{seconds:7.2f} s {memory:5.2f} GB"
            yield f"{shape:>7} {name:<11} {timed}" + (f"  twin {float(inside):.2f} s" if inside else "") + rate
    if shape.isdigit() and ("logistic" in only or not only):
        parts, start = split(survey), time.perf_counter()
        logistic_regression(parts.generation, Cases.of(parts.evaluation))
        yield f"{shape:>7} {'logistic':<11} {time.perf_counter() - start:7.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=["one", "300", "3000", "30000", "wide"])
    parser.add_argument("--only", nargs="+", default=[])
    parser.add_argument("--no-twins", action="store_true")
    given = parser.parse_args()
    for shape in given.shapes:
        with tempfile.TemporaryDirectory() as folder, chdir(Path(folder)):
            for row in rows(shape, given.only, not given.no_twins):
                print(row, flush=True)


if __name__ == "__main__":
    main()
