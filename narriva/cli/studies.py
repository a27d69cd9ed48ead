"""The commands for studies, sweeps and reports."""

import math
from typing import Any

import click

import narriva as api
from narriva.cli import options
from narriva.cli.command_classes import ModelCommand
from narriva.cli.cost_output import print_estimate, print_spending
from narriva.cli.terminal import MAX_COLUMNS, Result, print_result, print_table, print_text, print_written_files
from narriva.settings import STUDIES


@click.command(cls=ModelCommand)
@click.argument("file")
@click.option("--trials", default=10, show_default=True, help="Settings to try.")
@click.option("--jobs", default=2, show_default=True, help="Trials to run side by side.")
@options.ranges
@click.option("--limit", type=int, help="Respondents to sample.  [default: 50]")
@click.option("--out", default="sweep", show_default=True, help="The folder for results and finished work.")
@options.force
@options.settings
@options.persona_model_calls
@options.as_json
def sweep(file: str, force: bool, estimate: bool, as_json: bool, **arguments: Any) -> None:
    """Search for the settings that do best on calibration answers. Run it again to resume."""
    if estimate:
        print_estimate(api.estimate_sweep(file, **arguments), as_json)
        return
    trials = api.sweep(file, force=force, **arguments)
    advice = {str(name): value for name, value in trials.attrs.items()}
    print_result({"trials": trials.to_dict("records"), **advice}, as_json, _print_sweep)


@click.command(cls=ModelCommand)
@click.argument("name", metavar="NAME", type=click.Choice(STUDIES))
@click.argument("file")
@click.option("--target", metavar="FILE", help="For cross-study, the survey to predict.  [default: half of FILE]")
@click.option("--target-codebook", metavar="FILE", help="The target's codebook.")
@click.option("--limit", type=int, help="Respondents to sample.")
@click.option("--out", default="study", show_default=True, help="The folder for tables, figures and finished work.")
@options.force
@options.settings
@options.model_calls
@options.as_json
def experiment(name: str, file: str, force: bool, estimate: bool, as_json: bool, **arguments: Any) -> None:
    """Run a study of the paper. Run it again to resume.

    NAME is in-study, tokens, domains, cross-study or iterations; or, with a language model, theories or themes.
    """
    if estimate:
        print_estimate(api.estimate_experiment(name, file, **arguments), as_json)
    else:
        print_result(api.experiment(name, file, force=force, **arguments).to_json_values(), as_json, _print_study)


@click.command()
@click.argument("panel")
@click.option("--out", default="report.html", show_default=True, help="The page to write.")
@click.option("--personas", is_flag=True, help="Add a searchable list of personas, which are personal data.")
@options.force
@options.as_json
def report(panel: str, out: str, personas: bool, force: bool, as_json: bool) -> None:
    """Write one self-contained page of scores, charts and methods."""
    path = api.report(panel, out, personas=personas, force=force)
    print_result({"out": str(path)}, as_json, f"Wrote {path}.")


COMMANDS = (sweep, experiment, report)


def _print_study(study: Result) -> None:
    print_text(f"{study['name']} (engine: {study['engine']}), with 95% intervals:")
    _print_study_table(study["table"])
    if study["differences"]:
        _print_differences(study["differences"])
    print_text("")
    for note in study["notes"]:
        print_text(note)
    print_written_files(study["files"])
    if study["failures"]:
        reasons = list(study["failures"].values())
        print_text(
            f"{len(reasons):,} respondents failed, and are left out; run again to retry. The first: {reasons[0]}"
        )
    print_spending(study["spending"])


def _print_study_table(records: list[Result]) -> None:
    """Print the table a few columns at a time, leaving out rows that have nothing in those columns."""
    label_column, *score_columns = [name for name in records[0] if not name.endswith(("_low", "_high"))]
    label_heading = "" if label_column == "arm" else label_column
    for start in range(0, len(score_columns), MAX_COLUMNS):
        columns = score_columns[start : start + MAX_COLUMNS]
        rows = []
        for record in records:
            cells = [_format_cell(record, column) for column in columns]
            if any(cells):
                rows.append([record[label_column], *cells])
        print_text("")
        print_table([label_heading, *columns], rows)


def _print_differences(differences: list[Result]) -> None:
    rows = []
    for difference in differences:
        pair = f"{difference['arm']} less {difference['against']}"
        verdict = "" if difference["beyond_noise"] else "within noise"
        rows.append([pair, difference["score"], _format_cell(difference, "difference", signed=True), verdict])
    print_text("")
    print_table(["Differences", "", "", ""], rows)


def _print_sweep(sweep: Result) -> None:
    print_text(f"Calibration accuracy ± one standard error, by cost for one respondent (engine: {sweep['engine']}):")
    _print_trials(sweep)
    print_text("\n".join(["", *sweep["notes"], f"  {sweep['command']}"]))
    print_written_files(sweep["files"])
    print_spending(sweep["spending"])


def _print_trials(sweep: Result) -> None:
    """Print a row for each trial, the cheapest first."""
    cost_column = sweep["cost"]
    columns = list(sweep["trials"][0])
    # The settings that were searched stand between the trial's number and its scores.
    searched = columns[1 : columns.index("calibration_accuracy")]
    rows = []
    for trial in sorted(sweep["trials"], key=lambda trial: trial[cost_column]):
        settings = [str(trial[name]) for name in searched]
        cost = trial[cost_column]
        cost_text = f"{cost:,.4g}" if cost < 1000 else f"{cost:,.0f}"
        accuracy = f"{trial['calibration_accuracy']:.3f} ± {trial['standard_error']:.3f}"
        rows.append([str(trial["trial"]), *settings, cost_text, accuracy, _compare_with_best(trial, sweep["best"])])
    headings = ["trial", *searched, cost_column, "accuracy", "against the best"]
    print_table([heading.replace("_", " ").capitalize() for heading in headings], rows)


def _compare_with_best(trial: Result, best: Result) -> str:
    """Return how the trial did beside the best one, in a few words."""
    if trial["pruned"]:
        verdict = f"pruned after {trial['respondents']} respondents"
    elif trial["trial"] == best["trial"]:
        verdict = "best"
    elif math.isclose(trial["calibration_accuracy"], best["calibration_accuracy"]):
        verdict = "tied"
    else:
        verdict = _format_cell(trial, "gap", signed=True)
        if trial["as_good_as_best"]:
            verdict += ", within noise"
    if trial["failed"]:
        verdict += f"; {trial['failed']} failed"
    return verdict


def _format_cell(record: Result, column: str, *, signed: bool = False) -> str:
    """Return the column's value with its interval, if it has one. A missing value gives an empty cell."""
    if record[column] is None:
        return ""
    text = _format_number(record[column], signed)
    low, high = record.get(f"{column}_low"), record.get(f"{column}_high")
    if low is not None and high is not None:
        text += f" ({_format_number(low, signed)} to {_format_number(high, signed)})"
    return text


def _format_number(value: float, signed: bool) -> str:
    sign = "+" if signed else ""
    if isinstance(value, int) or abs(value) >= 10:
        return f"{value:{sign},.0f}"
    return f"{value:{sign}z.3f}"
