"""How studies and sweeps read in a terminal."""

from typing import Any

from narriva.cli.output import Found, say, spending, table

_MOST_COLUMNS = 4


def study(found: Found) -> None:
    say(f"{found['name']} (engine: {found['engine']}), with 95% intervals:")
    label, *names = [name for name in found["table"][0] if not name.endswith(("_low", "_high"))]
    for start in range(0, len(names), _MOST_COLUMNS):
        some = names[start : start + _MOST_COLUMNS]
        rows = [[row[label], *(_cell(row, name) for name in some)] for row in found["table"]]
        say("")
        table([label * (label != "arm"), *some], [row for row in rows if any(row[1:])])
    if found["differences"]:
        say("")
        rows = [
            [
                f"{row['arm']} less {row['against']}",
                row["score"],
                _cell(row, "difference", "+"),
                "within noise" * (not row["beyond_noise"]),
            ]
            for row in found["differences"]
        ]
        table(["Differences", "", "", ""], rows)
    say("\n".join(["", *found["notes"], f"Wrote {', '.join(found['files'])}."]))
    if found["failures"]:
        first = next(iter(found["failures"].values()))
        say(f"{len(found['failures']):,} respondents failed, and are left out; run again to retry. The first: {first}")
    spending(found["spending"])


def sweep(found: Found) -> None:
    cost, first = found["cost"], found["trials"][0]
    searched = list(first)[1 : list(first).index("calibration_accuracy")]
    rows = [
        [
            *(str(trial[name]) for name in ("trial", *searched)),
            f"{trial[cost]:,.4g}" if trial[cost] < 1000 else f"{trial[cost]:,.0f}",
            f"{trial['calibration_accuracy']:.3f} ± {trial['standard_error']:.3f}",
            _verdict(trial, found["best"]),
        ]
        for trial in sorted(found["trials"], key=lambda trial: trial[cost])
    ]
    say(f"Calibration accuracy ± one standard error, by cost for one respondent (engine: {found['engine']}):")
    table(
        [name.replace("_", " ").capitalize() for name in ("trial", *searched, cost, "accuracy", "against the best")],
        rows,
    )
    if found["within_noise"]:
        say(f"\nOn {first['respondents']:,} respondents, all differences are within noise. Try a higher --limit.")
    say(f"\nTrial {found['recommended']['trial']} is the cheapest that is as good as the best:\n  {found['command']}")
    say(f"Wrote {', '.join(found['files'])}.")
    spending(found["spending"])


def _verdict(trial: Found, best: Found) -> str:
    failed = f"; {trial['failed']} failed" * bool(trial["failed"])
    if trial["pruned"]:
        return f"pruned after {trial['respondents']} respondents{failed}"
    noise = ", within noise" * trial["as_good_as_best"]
    return ("best" if trial["trial"] == best["trial"] else _cell(trial, "gap", "+") + noise) + failed


def _cell(row: Found, name: str, sign: str = "") -> str:
    def shown(value: Any) -> str:
        return f"{value:{sign},.0f}" if abs(value) >= 10 or isinstance(value, int) else f"{value:{sign}.3f}"

    if row[name] is None:
        return ""
    low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
    return shown(row[name]) + (f" ({shown(low)} to {shown(high)})" if low is not None else "")
