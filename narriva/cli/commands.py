"""The main commands. `api` imports a function only when it is first used, so that `--help` answers at once."""

import sys
from pathlib import Path
from typing import Any

import click

import narriva as api
from narriva.cli import assistant, options, pilots, studies
from narriva.cli.command_classes import InterruptibleGroup, ModelCommand
from narriva.cli.cost_output import print_estimate
from narriva.cli.evaluation_output import print_demo, print_evaluation
from narriva.cli.inspection import inspect
from narriva.cli.panel_output import (
    print_compilation,
    print_export,
    print_loaded_personas,
    print_prediction_summary,
)
from narriva.cli.terminal import print_result
from narriva.cli.trait_output import print_traits, print_types
from narriva.settings import DEFAULT_UI_PORT


@click.group(cls=InterruptibleGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="narriva")
def narriva() -> None:
    """Turn past privacy decisions into short personas, and predict from them. Start with `narriva demo`."""


@narriva.command()
@click.option("--out", default="demo-panel", show_default=True, help="The panel's folder.")
@options.as_json
def demo(out: str, as_json: bool) -> None:
    """Compile and evaluate a synthetic survey."""
    print_result(api.demo(out), as_json, lambda evaluation: print_demo(evaluation, api.show(out)))


@narriva.command(cls=ModelCommand)
@click.argument("file")
@click.option("--out", default="panel", show_default=True, help="The panel's folder.")
@click.option("--limit", type=int, help="Only a random sample of so many respondents. Raise it later to go on.")
@click.option("--recompile", is_flag=True, help="Replace a panel made with other data or settings, keeping rules.")
@click.option("--track-personas", is_flag=True, help="Also send persona text to MLflow.")
@options.settings
@options.model_calls
@options.as_json
def compile(file: str, estimate: bool, recompile: bool, track_personas: bool, as_json: bool, **arguments: Any) -> None:
    """Write a persona for each respondent. Run it again to resume."""
    if estimate:
        print_estimate(api.estimate(file, **arguments), as_json)
        return
    summary = api.summary(api.compile(file, recompile=recompile, track_personas=track_personas, **arguments))
    print_result(summary, as_json, print_compilation)
    sys.exit(1 if summary["failures"] else 0)


@narriva.command(cls=ModelCommand)
@click.argument("panel")
@click.option("--by-iteration", is_flag=True, help="Also score the personas after each iteration.")
@options.model_calls
@options.as_json
def evaluate(panel: str, estimate: bool, as_json: bool, **arguments: Any) -> None:
    """Score the personas on held-out answers, beside baselines."""
    if estimate:
        print_estimate(api.estimate_evaluation(panel, **arguments), as_json)
    else:
        print_result(api.evaluate(panel, **arguments), as_json, print_evaluation)


@narriva.command()
@click.argument("panel")
@click.argument("respondent", required=False)
@click.option("--scopes", is_flag=True, help="List the scopes that statements can name; with --json, their questions.")
@click.option("--traits", is_flag=True, help="List the traits, with their leading questions and loadings.")
@options.as_json
def show(panel: str, respondent: str | None, scopes: bool, traits: bool, as_json: bool) -> None:
    """Print a respondent's persona, or the first one's."""
    if traits:
        if scopes or respondent is not None:
            raise click.UsageError("--traits is about the whole panel. Give it without a respondent or --scopes.")
        print_result({"traits": api.traits(panel)}, as_json, print_traits)
        return
    if Path(panel).is_file():
        persona = api.show(panel)
        print_result({"engine": "embedded", "persona": persona}, as_json, persona)
        return
    opened = api.open_panel(panel)
    if scopes:
        questions_by_scope = api.scopes(opened)
        print_result({"scopes": questions_by_scope}, as_json, "\n".join(questions_by_scope))
        return
    if respondent is None:
        respondent = opened.first()
    engine = opened.engine_name
    persona = api.show(opened, respondent)
    result = {"respondent": respondent, "engine": engine, "persona": persona}
    print_result(result, as_json, f"# {respondent} (engine: {engine})\n{persona}")


@narriva.command()
@click.argument("panel")
@options.count
@options.as_json
def types(panel: str, count: int | None, as_json: bool) -> None:
    """Find a few kinds of people, each with a share and a persona."""
    print_result(api.types(panel, count=count), as_json, print_types)


@narriva.command()
@click.argument("panel")
@click.argument("respondent", required=False)
@click.option(
    "--out",
    required=True,
    help="A .jsonl file or a folder for Markdown; a .csv, .parquet, .sav or .dta table with trait levels and types; "
    "or for one respondent a .json file.",
)
@options.count
@options.force
@click.option("--share", is_flag=True, help="Write a panel without answers, attributes, stored replies or ids.")
@options.as_json
def export(
    panel: str, respondent: str | None, out: str, count: int | None, force: bool, share: bool, as_json: bool
) -> None:
    """Write the personas to files, or one respondent's as a portable file."""
    if respondent is not None:
        if share:
            raise click.UsageError("One person's file holds their answers, so it cannot take --share.")
        api.open_person(panel, respondent).export(out, force=force)
        print_result({"out": out}, as_json, f"Wrote {out}. It is personal data.")
        return
    opened = api.open_panel(panel)
    personas = api.export(opened, out, force=force, share=share, count=count)
    result = {"personas": len(personas), "out": out, "engine": opened.engine_name, "respondents": opened.counts()}
    print_result(result, as_json, print_export)


@narriva.command()
@click.argument("panel")
@click.argument("personas")
@click.option("--force", is_flag=True, help="Take the files as they are, even if that undoes later rules or edits.")
@options.as_json
def load(panel: str, personas: str, force: bool, as_json: bool) -> None:
    """Take edited personas, and people's own rules, back into a panel."""
    print_result(api.load(panel, personas, force=force), as_json, print_loaded_personas)


@narriva.command(cls=ModelCommand)
@click.argument("panel")
@click.argument("asks")
@click.option(
    "--out", default="predictions.csv", show_default=True, help="A .csv, .tsv, .jsonl, .parquet, .sav or .dta file."
)
@options.force
@click.option("--personas", help="Use these personas, from a .jsonl file or a Markdown folder.")
@click.option("--explain", is_flag=True, help="Add the persona lines behind each answer.")
@options.model_calls
@options.as_json
def predict(panel: str, asks: str, out: str, force: bool, estimate: bool, as_json: bool, **arguments: Any) -> None:
    """Predict answers. ASKS is a table with the columns respondent, question and options."""
    if estimate:
        print_estimate(api.estimate_prediction(panel, asks, **arguments), as_json)
        return
    predictions = api.predict(panel, asks, out, force=force, **arguments)
    failed = int(predictions["answer"].isna().sum())
    engine = arguments["lm"] or "embedded"
    summary = {"predicted": len(predictions) - failed, "failed": failed, "out": out, "engine": engine}
    print_result(summary, as_json, print_prediction_summary)
    sys.exit(1 if failed else 0)


@narriva.command()
@click.option("--port", default=DEFAULT_UI_PORT, show_default=True, type=click.IntRange(1, 65535))
def ui(port: int) -> None:
    """Open the tracked runs in the MLflow UI."""
    api.ui(port)


for command in (inspect, *studies.COMMANDS, *pilots.COMMANDS, *assistant.COMMANDS):
    narriva.add_command(command)
