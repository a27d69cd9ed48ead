"""The command that shows how a survey file is understood."""

from collections import defaultdict
from itertools import groupby
from textwrap import shorten
from typing import Any

import click

import narriva as api
from narriva.cli import options, output
from narriva.cli.output import Found, dropped_and_flagged, say

_WIDTH = 116
_MOST_LISTED = 12


@click.command(cls=options.Calling)
@click.argument("file")
@click.option("--write-codebook", metavar="FILE", help="Write what was inferred as YAML, to edit and pass back.")
@click.option("--trace", metavar="FILE", help="Write a CSV that ties each name in a panel to a row of the file.")
@options.reading
@options.model
@options.as_json
def inspect(file: str, as_json: bool, **given: Any) -> None:
    """Show how a survey file is understood. With --lm, a model suggests domains from the wording."""
    output.show(api.inspect(file, **given), as_json, _inspection)


def _inspection(found: Found) -> None:
    questions = found["questions"]
    weight = f'weighted by "{found["weight"]}"' if found["weight"] else "no weights"
    used = sum(question["in_personas"] for question in questions)
    say(f"{found['format']}: {found['respondents']:,} respondents, {weight}.")
    say(f"{len(questions):,} closed questions, of which {used:,} go into personas. Counts are unweighted.")
    for stem, grid in groupby(questions, lambda question: question["stem"]):
        if stem:
            say(f"\n{_cut(stem, 2 * _WIDTH)}")
        for question in grid:
            say("\n" * (not stem) + _question(question, "  " * bool(stem)))
    reasons = defaultdict(list)
    for entry in found["excluded"]:
        reasons[entry["reason"]].append(_cut(entry["column"], 40))
    say("\nNot questions:" if reasons else "")
    for reason, names in reasons.items():
        more = f" and {len(names) - _MOST_LISTED} more (--json lists all)" * (len(names) > _MOST_LISTED)
        say(f"  {reason}: {'; '.join(names[:_MOST_LISTED])}{more}")
    silent = [
        f"Respondents with no answer that a persona could use: {count:,}."
        for count in [found["without_answers"]]
        if count
    ]
    say("\n".join(["", *dropped_and_flagged(found), *silent, *found["notes"]]).rstrip())


def _question(question: Found, indent: str) -> str:
    remarks = [
        question["domain"] + ", model-labelled" * (question["domain_by"] == "model-labelled"),
        question["kind"] * (question["kind"] != "single choice"),
        "unordered" * (not question["ordered"] and len(question["options"]) > 2),
        f"sensitive: {question['sensitive']}" * bool(question["sensitive"]),
        f"attention check, passed by {question['attention_check']}" * bool(question["attention_check"]),
        "not in personas" * (not question["in_personas"]),
        f"follows {', '.join(_cut(name, 40) for name in question['follows'])}" * bool(question["follows"]),
    ]
    item = question["text"].removeprefix(question["stem"]).strip(" -")
    name = f"{question['id']}: " * (len(question["id"]) < 40 and question["id"] != question["text"])
    pairs = [f"{_cut(option, 60)} ({n:,})" for option, n in zip(question["options"], question["counts"], strict=True)]
    lines = [f"{name}{_cut(item, 2 * _WIDTH)} ({'; '.join(filter(None, remarks))})"]
    lines += [
        f"  {factor}: {_cut(value, _WIDTH)}" for factor, value in question["context"].items() if value not in item
    ]
    lines += ["  " + " | ".join(pairs[:_MOST_LISTED]) + " | …" * (len(pairs) > _MOST_LISTED)]
    return "\n".join(indent + line for line in lines)


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else shorten(text, width, placeholder=" …")
