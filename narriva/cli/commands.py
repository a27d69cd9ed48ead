"""The main commands. Each imports its Python twin only when it runs, so that `--help` answers at once."""

import sys
from pathlib import Path
from typing import Any

import click

import narriva as api
from narriva.cli import options, output, people, pilots, studies
from narriva.cli.inspection import inspect


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            output.say("Interrupted. Finished work is kept; run the same command to go on.", err=True)
            sys.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="narriva")
def narriva() -> None:
    """Turn past privacy decisions into short personas, and predict from them. Start with `narriva demo`."""


@narriva.command()
@click.option("--out", default="demo-panel", show_default=True, help="The panel's folder.")
@options.as_json
def demo(out: str, as_json: bool) -> None:
    """Compile and evaluate a synthetic survey."""
    output.show(api.demo(out), as_json, lambda found: output.demo(found, api.show(out)))


@narriva.command(cls=options.Calling)
@click.argument("file")
@click.option("--out", default="panel", show_default=True, help="The panel's folder.")
@click.option("--limit", type=int, help="Only the first so many respondents. Raise it later to go on.")
@click.option("--recompile", is_flag=True, help="Replace a panel made with other data or settings, keeping rules.")
@click.option("--track-personas", is_flag=True, help="Also send persona text to MLflow.")
@options.settings
@options.access
@options.as_json
def compile(file: str, estimate: bool, recompile: bool, track_personas: bool, as_json: bool, **given: Any) -> None:
    """Write a persona for each respondent. Run it again to resume."""
    if estimate:
        output.estimate(api.estimate(file, **given), as_json)
        return
    found = api.summary(api.compile(file, recompile=recompile, track_personas=track_personas, **given))
    output.show(found, as_json, output.compiled)
    sys.exit(bool(found["failures"]))


@narriva.command(cls=options.Calling)
@click.argument("panel")
@click.option("--by-iteration", is_flag=True, help="Also score the personas after each iteration.")
@options.access
@options.as_json
def evaluate(panel: str, estimate: bool, as_json: bool, **given: Any) -> None:
    """Score the personas on held-out answers, beside baselines."""
    if estimate:
        output.estimate(api.estimate_evaluation(panel, **given), as_json)
    else:
        output.show(api.evaluate(panel, **given), as_json, output.evaluation)


@narriva.command()
@click.argument("panel")
@click.argument("respondent", required=False)
@click.option("--scopes", is_flag=True, help="List the scopes that statements can name; with --json, their questions.")
@options.as_json
def show(panel: str, respondent: str | None, scopes: bool, as_json: bool) -> None:
    """Print a respondent's persona, or the first one's."""
    if Path(panel).is_file():
        output.show({"engine": "embedded", "persona": api.show(panel)}, as_json, lambda own: output.say(own["persona"]))
        return
    opened = api.open_panel(panel)
    if scopes:
        output.show({"scopes": api.scopes(opened)}, as_json, lambda found: output.say("\n".join(found["scopes"])))
        return
    name = opened.first() if respondent is None else respondent
    found = {"respondent": name, "engine": opened.engine_name, "persona": api.show(opened, name)}
    output.show(found, as_json, lambda own: output.say(f"# {name} (engine: {own['engine']})\n{own['persona']}"))


@narriva.command()
@click.argument("panel")
@click.argument("respondent", required=False)
@click.option("--out", required=True, help="A .jsonl file, a folder for Markdown, or for one respondent a .json file.")
@click.option("--force", is_flag=True, help="Replace Markdown files that differ from the panel.")
@click.option("--share", is_flag=True, help="Write a panel without answers, attributes, stored replies or ids.")
@options.as_json
def export(panel: str, respondent: str | None, out: str, force: bool, share: bool, as_json: bool) -> None:
    """Write the personas to files, or one respondent's as a portable file."""
    if respondent is not None:
        api.open_person(panel, respondent).export(out)
        output.show({"out": out}, as_json, lambda _: output.say(f"Wrote {out}. It is personal data."))
        return
    opened = api.open_panel(panel)
    found = {
        "personas": len(api.export(opened, out, force=force, share=share)),
        "out": out,
        "engine": opened.engine_name,
    }
    output.show({**found, "respondents": opened.counts()}, as_json, output.exported)


@narriva.command()
@click.argument("panel")
@click.argument("personas")
@options.as_json
def load(panel: str, personas: str, as_json: bool) -> None:
    """Take edited personas, and people's own rules, back into a panel."""
    output.show(api.load(panel, personas)._asdict(), as_json, output.loaded)


@narriva.command(cls=options.Calling)
@click.argument("panel")
@click.argument("asks")
@click.option("--out", default="predictions.csv", show_default=True, help="The CSV file to write.")
@click.option("--personas", help="Use these personas, from a .jsonl file or a Markdown folder.")
@click.option("--explain", is_flag=True, help="Add the persona lines behind each answer.")
@options.access
@options.as_json
def predict(panel: str, asks: str, out: str, estimate: bool, as_json: bool, **given: Any) -> None:
    """Predict answers. ASKS is a table with the columns respondent, question and options."""
    if estimate:
        output.estimate(api.estimate_prediction(panel, asks, **given), as_json)
        return
    table = api.predict(panel, asks, out, **given)
    failed = int(table["answer"].isna().sum())
    found = {"predicted": len(table) - failed, "failed": failed, "out": out, "engine": given["lm"] or "embedded"}
    output.show(found, as_json, output.predicted)
    sys.exit(bool(failed))


@narriva.command()
@click.option("--port", default=5000, show_default=True, type=click.IntRange(1, 65535))
def ui(port: int) -> None:
    """Open the tracked runs in the MLflow UI."""
    api.ui(port)


for command in (inspect, *studies.COMMANDS, *pilots.COMMANDS, *people.COMMANDS):
    narriva.add_command(command)
