"""The command that shows how a survey file is understood."""

from collections import defaultdict
from itertools import groupby
from textwrap import shorten
from typing import Any

import click

import narriva as api
from narriva.cli import options
from narriva.cli.command_classes import ModelCommand
from narriva.cli.cost_output import print_estimate
from narriva.cli.doubts import print_doubts
from narriva.cli.panel_output import (
    describe_dropped_and_flagged,
)
from narriva.cli.terminal import Result, print_result, print_text

_WIDTH = 116
_MAX_LISTED = 12


@click.command(cls=ModelCommand)
@click.argument("file")
@click.option("--write-codebook", metavar="FILE", help="Write what was inferred as YAML, to edit and pass back.")
@click.option("--trace", metavar="FILE", help="Write a CSV that ties each name in a panel to a row of the file.")
@options.reading
@options.model
@options.question_model
@options.estimate
@options.batch
@options.as_json
def inspect(
    file: str, write_codebook: str | None, trace: str | None, estimate: bool, as_json: bool, **arguments: Any
) -> None:
    """Show how a survey file is understood. With --question-lm or --lm, a model describes it from the wording."""
    if estimate:
        print_estimate(api.estimate_inspection(file, **arguments), as_json)
    else:
        print_result(
            api.inspect(file, write_codebook=write_codebook, trace=trace, **arguments), as_json, _print_inspection
        )


def _print_inspection(inspection: Result) -> None:
    questions = inspection["questions"]
    weighting = f'Weighted by "{inspection["weight"]}"' if inspection["weight"] else "No weights"
    in_personas = sum(question["in_personas"] for question in questions)
    print_text(inspection["summary"])
    print_text(
        f"Questions in personas: {in_personas:,}. Other columns: {len(inspection['excluded']):,}. "
        f"{weighting}; the counts below are unweighted."
    )
    print_doubts(inspection["doubts"])
    _print_questions(questions)
    _print_excluded_columns(inspection["excluded"])
    notes = describe_dropped_and_flagged(inspection)
    if inspection["without_answers"]:
        notes.append(f"Respondents with no answer that a persona could use: {inspection['without_answers']:,}.")
    notes += inspection["notes"]
    print_text("\n".join(["", *notes]).rstrip())


def _print_questions(questions: list[Result]) -> None:
    """Print each question. Those of a grid are indented under the wording that they share."""
    for stem, grid in groupby(questions, lambda question: question["stem"]):
        if stem:
            print_text(f"\n{_truncate(stem, 2 * _WIDTH)}")
            for question in grid:
                _print_question(question, indent="  ")
        else:
            for question in grid:
                print_text("")
                _print_question(question, indent="")


def _print_question(question: Result, indent: str) -> None:
    wording = question["text"].removeprefix(question["stem"]).strip(" -")
    heading = f"{_truncate(wording, 2 * _WIDTH)} ({_describe_properties(question)})"
    if len(question["id"]) < 40 and question["id"] != question["text"]:
        heading = f"{question['id']}: {heading}"
    print_text(indent + heading)
    for factor, value in question["context"].items():
        if value not in wording:
            print_text(f"{indent}  {factor}: {_truncate(value, _WIDTH)}")
    print_text(f"{indent}  {_describe_options(question)}")


def _describe_properties(question: Result) -> str:
    """Return the question's domain, followed by whatever is unusual about it."""
    domain = question["domain"]
    if question["domain_by"] == "model-labelled":
        domain += ", model-labelled"
    properties = [domain] if domain else []
    if question["kind"] != "single choice":
        properties.append(question["kind"])
    if not question["ordered"] and len(question["options"]) > 2:
        properties.append("unordered")
    if question["sensitive"]:
        properties.append(f"sensitive: {question['sensitive']}")
    if question["topic"]:
        properties.append(f"topic: {question['topic']}")
    if question["model_labelled"]:
        properties.append(f"model-labelled: {', '.join(question['model_labelled'])}")
    if question["attention_check"]:
        properties.append(f"attention check, passed by {question['attention_check']}")
    if not question["in_personas"]:
        properties.append("not in personas")
    if question["follows"]:
        earlier_questions = ", ".join(_truncate(name, 40) for name in question["follows"])
        properties.append(f"follows {earlier_questions}")
    return "; ".join(properties)


def _describe_options(question: Result) -> str:
    """Return the options, each with the number of people who chose it."""
    counts = zip(question["options"], question["counts"], strict=True)
    entries = [f"{_truncate(option, 60)} ({count:,})" for option, count in counts]
    if len(entries) > _MAX_LISTED:
        entries = [*entries[:_MAX_LISTED], "…"]
    return " | ".join(entries)


def _print_excluded_columns(excluded: list[Result]) -> None:
    columns_by_reason = defaultdict(list)
    for entry in excluded:
        columns_by_reason[entry["reason"]].append(_truncate(entry["column"], 40))
    print_text("")
    if excluded:
        print_text("Not questions:")
    for reason, columns in columns_by_reason.items():
        line = f"  {reason}: {'; '.join(columns[:_MAX_LISTED])}"
        if len(columns) > _MAX_LISTED:
            line += f" and {len(columns) - _MAX_LISTED} more (--json lists all)"
        print_text(line)


def _truncate(text: str, width: int) -> str:
    # `shorten` also collapses white space, which should not happen to text that fits.
    return text if len(text) <= width else shorten(text, width, placeholder=" …")
