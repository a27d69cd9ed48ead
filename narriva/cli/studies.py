"""The commands for studies, sweeps and reports."""

from typing import Any

import click

import narriva as api
from narriva.cli import options, output
from narriva.cli.output import Found, say, spending, table
from narriva.settings import STUDIES

_MOST_COLUMNS = 4


@click.command(cls=options.Calling)
@click.argument("file")
@click.option("--trials", default=10, show_default=True, help="Settings to try.")
@click.option("--jobs", default=2, show_default=True, help="Trials to run side by side.")
@options.ranges
@click.option("--limit", type=int, help="Respondents to sample.  [default: 50]")
@click.option("--out", default="sweep", show_default=True, help="The folder for results and finished work.")
@options.settings
@options.access
@options.as_json
def sweep(file: str, estimate: bool, as_json: bool, **given: Any) -> None:
    """Search B, I and temperature on calibration answers. Run it again to resume."""
    if estimate:
        output.estimate(api.estimate_sweep(file, **given), as_json)
        return
    table = api.sweep(file, **given)
    output.show({"trials": table.to_dict("records"), **{str(k): v for k, v in table.attrs.items()}}, as_json, _sweep)


@click.command(cls=options.Calling)
@click.argument("name", metavar="NAME", type=click.Choice(STUDIES))
@click.argument("file")
@click.option("--target", metavar="FILE", help="For cross-study, the survey to predict.  [default: half of FILE]")
@click.option("--target-codebook", metavar="FILE", help="The target's codebook.")
@click.option("--limit", type=int, help="Respondents to sample.")
@click.option("--out", default="study", show_default=True, help="The folder for tables, figures and finished work.")
@options.settings
@options.access
@options.as_json
def experiment(name: str, file: str, estimate: bool, as_json: bool, **given: Any) -> None:
    """Run a study of the paper. Run it again to resume.

    NAME is in-study, tokens, domains, cross-study or iterations; or, with a language model, theories or themes.
    """
    if estimate:
        output.estimate(api.estimate_experiment(name, file, **given), as_json)
    else:
        output.show(api.experiment(name, file, **given).to_dict(), as_json, _study)


@click.command()
@click.argument("panel")
@click.option("--out", default="report.html", show_default=True, help="The page to write.")
@click.option("--personas", is_flag=True, help="Add a searchable list of personas, which are personal data.")
@options.as_json
def report(panel: str, out: str, personas: bool, as_json: bool) -> None:
    """Write one self-contained page of scores, charts and methods."""
    found = {"out": str(api.report(panel, out, personas=personas))}
    output.show(found, as_json, lambda own: output.say(f"Wrote {own['out']}."))


COMMANDS = (sweep, experiment, report)


def _study(found: Found) -> None:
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


def _sweep(found: Found) -> None:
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
