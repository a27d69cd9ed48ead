"""How much `decide` answers by itself, and how often it is then right.

    python -m benchmarks.deciding TABLE --hide marked|requests|answers [--seeds 1 2 3]
    python -m benchmarks.deciding TABLE --replay PLOT.png

The panel is compiled from the shown rows alone, so thresholds are fixed before a hidden answer is seen. A replay
takes 40 people out of the panel, and gives their decisions a request at a time, recording the answers after it.
"""

import argparse
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narriva
from benchmarks.accuracy import Rows, read_rows, split, survey_table
from narriva import plots
from narriva.metrics.comparison import mean_row
from narriva.people.person import Person

NEWCOMERS = 40
BIN_WIDTH = 5
MIN_PEOPLE_IN_BIN = 10
_NOT_CONTEXT = ("respondent", "question", "options", "answer", "split")


def _question_arguments(row: dict[str, str]) -> dict[str, Any]:
    """Return the row's question as arguments for `decide` or `record`."""
    context = {name: value for name, value in row.items() if name not in _NOT_CONTEXT}
    return {"question": row["question"], "options": row["options"], "context": context}


def _score_decision(person: Person, row: dict[str, str]) -> dict[str, Any]:
    """Decide the row's question, and return how long that took and how it compares with the real answer."""
    start = time.perf_counter()
    decision = person.decide(**_question_arguments(row))
    granted = (decision.answer or "").startswith("Yes")
    return {
        "milliseconds": 1000 * (time.perf_counter() - start),
        "decided": decision.action == "answer",
        "right": decision.answer == row["answer"] if decision.answer else np.nan,
        "granted_wrongly": granted and decision.answer != row["answer"],
        "granted_against_a_no": granted and row["answer"].startswith("No"),
    }


def _compile_panel(rows: Rows, folder: str) -> narriva.Panel:
    return narriva.compile(survey_table(rows), folder, holdout="none")


def decide_held_out(rows: Rows, hide: str, seed: int) -> pd.DataFrame:
    """Return a scored decision for each hidden row. Only the first decision on each question is timed."""
    shown, hidden = split(rows, hide, seed)
    panel = _compile_panel(shown, f"panel-{seed}")
    respondents = {row["respondent"] for row in hidden}
    people = {respondent: narriva.open_person(panel, respondent, new=True) for respondent in respondents}
    decisions = pd.DataFrame(_score_decision(people[row["respondent"]], row) for row in hidden)
    is_first = ~pd.Series([row["question"] for row in hidden]).duplicated()
    return decisions.assign(milliseconds=decisions["milliseconds"].where(is_first))


def replay(rows: Rows) -> pd.DataFrame:
    """Return a scored decision for each row of each newcomer, with the number of answers `recorded` before it."""
    table = pd.DataFrame(rows)
    rng = np.random.default_rng(0)
    newcomers = rng.permutation(table["respondent"].unique())[:NEWCOMERS]
    panel = _compile_panel([row for row in rows if row["respondent"] not in newcomers], "panel")
    decisions = []
    for respondent in newcomers:
        person = narriva.open_person(panel, respondent, new=True)
        answers = table[table["respondent"] == respondent]
        recorded = 0
        for request in rng.permutation(answers["request"].unique()):
            request_rows: Rows = answers[answers["request"] == request].to_dict("records")
            for row in request_rows:
                decisions.append(_score_decision(person, row) | {"person": respondent, "recorded": recorded})
            for row in request_rows:
                person.record(answer=row["answer"], **_question_arguments(row))
            recorded += len(request_rows)
    return pd.DataFrame(decisions)


def asking_curve(decisions: pd.DataFrame) -> pd.DataFrame:
    """Return the share of decisions that people are asked about, for each bin of answers recorded so far."""
    bins = decisions["recorded"] // BIN_WIDTH * BIN_WIDTH
    share_asked = 1 - decisions.groupby([bins, "person"])["decided"].mean()
    points = {}
    for recorded, shares in share_asked.groupby(level=0):
        if len(shares) >= MIN_PEOPLE_IN_BIN:
            points[recorded] = mean_row("asked", shares.to_numpy())
    return pd.DataFrame(points).T


def plot_asking_curve(curve: pd.DataFrame, path: Path) -> None:
    title = "Share of decisions that a newcomer is asked about (95% intervals)"
    with plots.drawing(path, title=title) as [axes]:
        plots.band(axes, curve.index, curve, "asked", "")
        axes.set(xlabel="Answers recorded so far", ylim=(0, 1.02))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--hide", default="marked")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--replay", type=lambda name: Path(name).resolve())
    arguments = parser.parse_args()
    rows = read_rows(arguments.table)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if arguments.replay:
            tables = {0: replay(rows)}
        else:
            tables = {seed: decide_held_out(rows, arguments.hide, seed) for seed in arguments.seeds}
    all_decisions = pd.concat(tables).astype({"right": float})
    for name, table in [*tables.items(), ("all", all_decisions)]:
        scores = table[["decided", "right", "granted_wrongly", "granted_against_a_no"]].astype(float).mean().round(4)
        print(name, len(table), scores.to_dict(), f"median {table['milliseconds'].median():.1f} ms")
    if arguments.replay:
        curve = asking_curve(all_decisions)
        print(curve["asked"].round(2).to_dict())
        plot_asking_curve(curve, arguments.replay)


if __name__ == "__main__":
    main()
