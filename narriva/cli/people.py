"""The commands that serve one person. Each takes a panel and a respondent, or a persona's file alone."""

from dataclasses import asdict
from typing import Any

import click

import narriva as api
from narriva.cli import options, output
from narriva.cli.output import Found, say

_accuracy = click.option(
    "--accuracy", default=0.95, show_default=True, help="The share of its answers that must be right."
)
_new = click.option("--new", is_flag=True, help="Begin a newcomer to the panel, or a new file.")


def _who_and_what(words: tuple[str, ...]) -> tuple[str | None, str]:
    if len(words) > 2:
        raise click.UsageError("Put the question or the rule in quotes.")
    return words[0] if len(words) == 2 else None, words[-1]


@click.command(cls=options.Calling)
@click.argument("panel")
@click.argument("words", nargs=-1, required=True, metavar="[RESPONDENT] QUESTION")
@options.asked
@_accuracy
@options.model
@options.sensitive
@options.as_json
def decide(panel: str, words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Answer for a person, or say that they must be asked."""
    output.show(asdict(api.decide(panel, *_who_and_what(words), **given)), as_json, _decision)


@click.command()
@click.argument("panel")
@click.argument("words", nargs=-1, required=True, metavar="[RESPONDENT] QUESTION")
@click.option("--answer", required=True, help="What the person answered.")
@options.asked
@_new
@options.as_json
def record(panel: str, words: tuple[str, ...], new: bool, as_json: bool, **given: Any) -> None:
    """Take a person's real answer into their persona, and show what changed."""
    respondent, question = _who_and_what(words)
    output.show(asdict(api.open_person(panel, respondent, new=new).record(question, **given)), as_json, _change)


@click.command()
@click.argument("panel")
@click.argument("words", nargs=-1, required=True, metavar="[RESPONDENT] RULE")
@click.option("--remove", is_flag=True, help="Remove the rule.")
@_new
def rule(panel: str, words: tuple[str, ...], remove: bool, new: bool) -> None:
    """Add a person's own rule, such as: On location: always "No"."""
    respondent, line = _who_and_what(words)
    person = api.open_person(panel, respondent, new=new)
    (person.remove_rule if remove else person.add_rule)(line)
    say(person.persona)


@click.command()
@click.argument("panel")
@click.argument("respondent", required=False)
@options.as_json
def review(panel: str, respondent: str | None, as_json: bool) -> None:
    """List a person's inconsistencies, and the questions most worth asking next."""
    person = api.open_person(panel, respondent)
    pairs = [
        [{"question": own.question.text, "answer": own.label} for own in pair] for pair in person.inconsistencies()
    ]
    worth = [{"question": own.text, "options": own.options} for own in person.worth_asking()]
    output.show({"inconsistencies": pairs, "worth_asking": worth}, as_json, _review)


@click.command(cls=options.Calling)
@click.argument("panel")
@click.argument("respondent", required=False)
@click.option("--allow-updates", is_flag=True, help="Let the assistant record the person's answers.")
@_accuracy
@_new
@options.model
@options.sensitive
def serve(panel: str, respondent: str | None, allow_updates: bool, accuracy: float, **given: Any) -> None:
    """Serve one person to an assistant, by MCP over stdio."""
    # Standard input is the protocol's, so nobody can be asked to confirm a cost.
    given["confirm"] = None
    api.serve(api.open_person(panel, respondent, **given), accuracy=accuracy, allow_updates=allow_updates)


@click.command()
@click.argument("panel")
@click.argument("respondent")
@options.as_json
def forget(panel: str, respondent: str, as_json: bool) -> None:
    """Remove a person's answers, persona, replies and part in the population model."""
    output.show(api.forget(panel, respondent)._asdict(), as_json, _forgotten)


COMMANDS = (decide, record, rule, review, serve, forget)


def _decision(found: Found) -> None:
    guess = f" (confidence {found['confidence']:.2f}; engine: {found['engine']})" * bool(found["likeliest"])
    leaning = f'; likeliest is "{found["likeliest"]}"' * bool(found["likeliest"])
    say(f"Answer: {found['answer']}{guess}" if found["action"] == "answer" else f"Ask them{leaning}{guess}")
    say("\n".join([found["reason"], *(f"  {line}" for line in found["because"])]))


def _change(found: Found) -> None:
    lines = [f"- {line}" for line in found["removed"]] + [f"+ {line}" for line in found["added"]]
    say("\n".join(["Recorded." if lines else "Recorded. The persona reads as before.", *lines]))
    if found["set_aside"]:
        say(f"They seem to have changed their mind: {found['set_aside']:,} older answers no longer count.")
    for line in found["against_rules"]:
        say(f"This answer goes against their rule, which still holds: {line}")


def _review(found: Found) -> None:
    say("Answers that do not fit together:" if found["inconsistencies"] else "No answers clearly conflict.")
    for pair in found["inconsistencies"]:
        say("".join(f"\n  {own['question']} {own['answer']}" for own in pair))
    if found["worth_asking"]:
        say("\nMost worth asking next:\n" + "\n".join(f"  {own['question']}" for own in found["worth_asking"]))


def _forgotten(found: Found) -> None:
    say(f'"{found["respondent"]}" is forgotten.')
    say(
        "\n".join(f"Still holds their data: {copy}." for copy in found["remaining"]) or "Nothing of theirs was tracked."
    )
    say("Your survey file, and any export, report, pilot or study folder, are yours to clear.")
