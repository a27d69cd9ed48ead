"""How much `decide` settles by itself, and how often it is then wrong.

    python -m benchmarks.deciding TABLE --hide answers|requests|marked [--seeds 1 2 3] [--plot PLOT.png]
    python -m benchmarks.deciding TABLE --replay [--plot PLOT.png]

The panel is compiled from the shown rows alone, so thresholds are fixed before a hidden answer is seen. A replay
takes 40 people out of the panel, and gives their decisions one by one in the table's order, recording each answer.
A grant is wrong if the person said any no, and a withholding if they said any yes.
"""

import argparse
import tempfile
import time
from contextlib import chdir
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narriva
from benchmarks.accuracy import Rows, read_rows, split, survey_table
from narriva import plots
from narriva.assistant.person import Person
from narriva.settings import DEFAULT_ACCURACY

NEWCOMERS = 40
BIN_WIDTH = 10
PLOTTED_ACCURACIES = (0.85, 0.9, 0.93, DEFAULT_ACCURACY, 0.97, 0.99)
_NOT_CONTEXT = ("respondent", "question", "options", "answer", "split")


def _question_arguments(row: dict[str, str]) -> dict[str, Any]:
    """Return the row's question as arguments for `decide` or `record`."""
    context = {name: value for name, value in row.items() if name not in _NOT_CONTEXT}
    return {"question": row["question"], "options": row["options"], "context": context}


def _decide(person: Person, row: dict[str, str], accuracy: float = DEFAULT_ACCURACY) -> dict[str, Any]:
    start = time.perf_counter()
    decision = person.decide(**_question_arguments(row), accuracy=accuracy)
    milliseconds = 1000 * (time.perf_counter() - start)
    return {"outcome": decision.outcome, "basis": decision.basis, "real": row["answer"], "ms": milliseconds}


def scores(decisions: pd.DataFrame) -> dict[str, float]:
    granted, withheld = (decisions[decisions["outcome"] == outcome] for outcome in ("share", "withhold"))
    return {
        "decisions": len(decisions),
        "decided": (len(granted) + len(withheld)) / len(decisions),
        "granted": len(granted) / len(decisions),
        "wrong_grants": granted["real"].str.startswith("No").mean(),
        "wrong_withholdings": withheld["real"].str.startswith("Yes").mean(),
        "grants_to_ask_me": granted["real"].str.contains("ask me").mean(),
        "median_ms": decisions["ms"].median(),
    }


def decide_held_out(rows: Rows, hide: str, seed: int, accuracies: tuple[float, ...]) -> pd.DataFrame:
    """Return a decision for each hidden row at each target accuracy."""
    shown, hidden = split(rows, hide, seed)
    panel = narriva.compile(survey_table(shown), f"panel-{seed}", holdout="none")
    decisions = []
    for respondent, their_rows in groupby(sorted(hidden, key=itemgetter("respondent")), itemgetter("respondent")):
        person = narriva.open_person(panel, respondent, new=True)
        for row in their_rows:
            decisions += [_decide(person, row, accuracy) | {"accuracy": accuracy} for accuracy in accuracies]
    return pd.DataFrame(decisions).assign(seed=seed)


def replay(rows: Rows) -> pd.DataFrame:
    """Return a decision for each row of each newcomer, with the number of answers `recorded` before it."""
    respondents = list(dict.fromkeys(row["respondent"] for row in rows))
    newcomers = np.random.default_rng(0).permutation(respondents)[:NEWCOMERS].tolist()
    others = [row for row in rows if row["respondent"] not in newcomers]
    panel = narriva.compile(survey_table(others), "panel", holdout="none")
    decisions = []
    for respondent in newcomers:
        person = narriva.open_person(panel, respondent, new=True)
        for recorded, row in enumerate(row for row in rows if row["respondent"] == respondent):
            decisions.append(_decide(person, row) | {"recorded": recorded})
            person.record(answer=row["answer"], **_question_arguments(row))
    return pd.DataFrame(decisions)


def _scores_by(decisions: pd.DataFrame, key: "str | pd.Series[Any]") -> pd.DataFrame:
    return pd.DataFrame({name: scores(group) for name, group in decisions.groupby(key)}).T


def plot_trade_off(by_accuracy: pd.DataFrame, path: Path) -> None:
    with plots.drawing(path, title="Share decided against wrong grants, at each target accuracy") as [axes]:
        axes.plot(100 * by_accuracy["wrong_grants"], 100 * by_accuracy["decided"], marker="o", label="Decided")
        axes.plot(100 * by_accuracy["wrong_grants"], 100 * by_accuracy["granted"], marker="o", label="Granted")
        for accuracy, point in by_accuracy.iterrows():
            place = 100 * point["wrong_grants"], 100 * point["decided"]
            axes.annotate(f"{accuracy}", place, xytext=(0, 7), textcoords="offset points", ha="center")
        axes.set(xlabel="Grants that the person would have refused (%)", ylabel="Share of requests (%)", ylim=(0, 50))
        axes.legend()


def plot_replay(by_recorded: pd.DataFrame, path: Path) -> None:
    with plots.drawing(path, title="Share of a newcomer's requests that are settled without asking") as [axes]:
        for name in ("decided", "granted"):
            axes.plot(by_recorded.index + BIN_WIDTH / 2, 100 * by_recorded[name], marker="o", label=name.capitalize())
        axes.set(xlabel="Answers recorded so far", ylabel="Share of requests (%)", ylim=(0, 50))
        axes.legend()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--hide", default="answers")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--replay", action="store_true")
    parser.add_argument("--plot", type=lambda name: Path(name).resolve())
    arguments = parser.parse_args()
    rows = read_rows(arguments.table)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if arguments.replay:
            decisions = replay(rows)
            curve = _scores_by(decisions, decisions["recorded"] // BIN_WIDTH * BIN_WIDTH)
        else:
            accuracies = PLOTTED_ACCURACIES if arguments.plot else (DEFAULT_ACCURACY,)
            decisions = pd.concat(decide_held_out(rows, arguments.hide, seed, accuracies) for seed in arguments.seeds)
            curve = _scores_by(decisions, "accuracy")
            decisions = decisions[decisions["accuracy"] == DEFAULT_ACCURACY]
            print(_scores_by(decisions, "seed").round(3).to_string())
    print(curve.round(3).to_string())
    print(_scores_by(decisions, "basis").round(3).to_string())
    print({name: round(float(value), 3) for name, value in scores(decisions).items()})
    if arguments.plot and arguments.replay:
        plot_replay(curve, arguments.plot)
    elif arguments.plot:
        plot_trade_off(curve, arguments.plot)


if __name__ == "__main__":
    main()
