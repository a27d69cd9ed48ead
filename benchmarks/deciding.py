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
from benchmarks.accuracy import Rows, split
from narriva import plots
from narriva.metrics.comparison import mean_row
from narriva.people.person import Person

NEWCOMERS, STEP = 40, 5
_NOT_CONTEXT = ("respondent", "question", "options", "answer", "split")


def _asked(row: dict[str, str]) -> dict[str, Any]:
    context = {name: value for name, value in row.items() if name not in _NOT_CONTEXT}
    return {"question": row["question"], "options": row["options"], "context": context}


def _decided(person: Person, row: dict[str, str]) -> dict[str, Any]:
    start, decision = time.perf_counter(), person.decide(**_asked(row))
    granted = (decision.answer or "").startswith("Yes")
    return {
        "milliseconds": 1000 * (time.perf_counter() - start),
        "decided": decision.action == "answer",
        "right": decision.answer == row["answer"] if decision.answer else np.nan,
        "granted_wrongly": granted and decision.answer != row["answer"],
        "granted_against_a_no": granted and row["answer"].startswith("No"),
    }


def _panel(rows: Rows, name: str) -> narriva.Panel:
    return narriva.compile(pd.DataFrame(rows).drop(columns="split", errors="ignore"), name, holdout="none")


def held_out(rows: Rows, hide: str, seed: int) -> pd.DataFrame:
    shown, hidden = split(rows, hide, seed)
    panel = _panel(shown, f"panel-{seed}")
    people = {name: narriva.open_person(panel, name, new=True) for name in {row["respondent"] for row in hidden}}
    table = pd.DataFrame(_decided(people[row["respondent"]], row) for row in hidden)
    first_time = ~pd.Series([row["question"] for row in hidden]).duplicated()
    return table.assign(milliseconds=table["milliseconds"].where(first_time))


def replay(rows: Rows) -> pd.DataFrame:
    table, rng = pd.DataFrame(rows), np.random.default_rng(0)
    newcomers = rng.permutation(table["respondent"].unique())[:NEWCOMERS]
    panel, found = _panel([row for row in rows if row["respondent"] not in newcomers], "panel"), []
    for name in newcomers:
        person, own, place = narriva.open_person(panel, name, new=True), table[table["respondent"] == name], 0
        for request in rng.permutation(own["request"].unique()):
            asked: Rows = own[own["request"] == request].to_dict("records")
            found += [_decided(person, row) | {"person": name, "known": place} for row in asked]
            for row in asked:
                person.record(answer=row["answer"], **_asked(row))
            place += len(asked)
    return pd.DataFrame(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--hide", default="marked")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--replay", type=lambda name: Path(name).resolve())
    given = parser.parse_args()
    rows = pd.read_csv(given.table, dtype=str, keep_default_na=False).to_dict("records")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        tables = {0: replay(rows)} if given.replay else {own: held_out(rows, given.hide, own) for own in given.seeds}
    everything = pd.concat(tables).astype({"right": float})
    for name, table in {**tables, "all": everything}.items():
        scores = table[["decided", "right", "granted_wrongly", "granted_against_a_no"]].astype(float).mean().round(4)
        print(name, len(table), scores.to_dict(), f"median {table['milliseconds'].median():.1f} ms")
    if given.replay:
        each = 1 - everything.groupby([everything["known"] // STEP * STEP, "person"])["decided"].mean()
        curve = pd.DataFrame(
            {known: mean_row("asked", own.to_numpy()) for known, own in each.groupby(level=0) if len(own) >= 10}
        ).T
        print(curve["asked"].round(2).to_dict())
        with plots.drawing(given.replay, title="Share of decisions that a newcomer is asked about (95% intervals)") as [
            axes
        ]:
            plots.band(axes, curve.index, curve, "asked", "")
            axes.set(xlabel="Answers recorded so far", ylim=(0, 1.02))


if __name__ == "__main__":
    main()
