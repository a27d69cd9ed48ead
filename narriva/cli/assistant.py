"""The commands that serve one person. Each takes a panel and a respondent, or a persona's file alone."""

from dataclasses import asdict
from functools import partial
from typing import Any

import click

import narriva as api
from narriva.cli import options
from narriva.cli.command_classes import ModelCommand
from narriva.cli.terminal import Result, print_result, print_text
from narriva.settings import DEFAULT_ACCURACY

_DECISIONS_SHOWN = 20
_accuracy_option = click.option(
    "--accuracy", default=DEFAULT_ACCURACY, show_default=True, help="The share of inferred grants that must be right."
)
_new_option = click.option("--new", is_flag=True, help="Begin a newcomer to the panel, or a new file.")


def _split_respondent(words: tuple[str, ...]) -> tuple[str | None, str]:
    """Return the respondent, or None if none was named, and the question or rule that follows."""
    if len(words) > 2:
        raise click.UsageError("Put the question or the rule in quotes.")
    if len(words) == 1:
        return None, words[0]
    return words[0], words[1]


@click.command(cls=ModelCommand)
@click.argument("panel")
@click.argument("words", nargs=-1, required=True, metavar="[RESPONDENT] QUESTION")
@options.question_details
@_accuracy_option
@options.model
@options.sensitive
@options.as_json
def decide(panel: str, words: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Answer for a person, or say that they must be asked."""
    respondent, question = _split_respondent(words)
    decision = api.decide(panel, respondent, question, **arguments)
    print_result(asdict(decision), as_json, _print_decision)


@click.command()
@click.argument("panel")
@click.argument("words", nargs=-1, required=True, metavar="[RESPONDENT] QUESTION")
@click.option("--answer", help="What the person answered.")
@click.option("--remove", is_flag=True, help="Take back their latest answer to this.")
@options.question_details
@_new_option
@options.as_json
def record(panel: str, words: tuple[str, ...], remove: bool, new: bool, as_json: bool, **arguments: Any) -> None:
    """Take a person's real answer into their persona, and show what changed."""
    respondent, question = _split_respondent(words)
    if remove == (arguments["answer"] is not None):
        raise click.UsageError("Give either --answer or --remove.")
    person = api.open_person(panel, respondent, new=new)
    change = person.retract(question, arguments["context"]) if remove else person.record(question, **arguments)
    print_result(asdict(change), as_json, partial(_print_change, "Taken back." if remove else "Recorded."))


@click.command()
@click.argument("panel")
@click.argument("words", nargs=-1, required=True, metavar="[RESPONDENT] RULE")
@click.option("--remove", is_flag=True, help="Remove the rule.")
@_new_option
def rule(panel: str, words: tuple[str, ...], remove: bool, new: bool) -> None:
    """Add a person's own rule, such as: On location: always "No"."""
    respondent, line = _split_respondent(words)
    person = api.open_person(panel, respondent, new=new)
    remarks = []
    if remove:
        person.remove_rule(line)
    else:
        remarks = person.add_rule(line)
    print_text(person.persona)
    for remark in remarks:
        print_text(f"\nNote: {remark}")


@click.command()
@click.argument("panel")
@click.argument("respondent", required=False)
@options.as_json
def review(panel: str, respondent: str | None, as_json: bool) -> None:
    """List the latest decisions for a person, their inconsistencies, and the questions most worth asking next."""
    person = api.open_person(panel, respondent)
    inconsistencies = []
    for pair in person.inconsistencies():
        inconsistencies.append([{"question": answer.question.text, "answer": answer.label} for answer in pair])
    worth_asking = [{"question": question.text, "options": question.options} for question in person.worth_asking()]
    decisions = [asdict(entry) for entry in person.log]
    review = {"decisions": decisions, "inconsistencies": inconsistencies, "worth_asking": worth_asking}
    print_result(review, as_json, _print_review)


@click.command(cls=ModelCommand)
@click.argument("panel")
@click.argument("respondent", required=False)
@click.option("--allow-updates", is_flag=True, help="Let the assistant itself record refusals.")
@_accuracy_option
@_new_option
@options.model
@options.sensitive
def serve(panel: str, respondent: str | None, allow_updates: bool, accuracy: float, **arguments: Any) -> None:
    """Serve one person to an assistant, by MCP over stdio."""
    # MCP uses standard input, so nobody can be asked to confirm a cost.
    arguments["confirm"] = None
    api.serve(api.open_person(panel, respondent, **arguments), accuracy=accuracy, allow_updates=allow_updates)


@click.command()
@click.argument("panel")
@click.argument("respondent")
@options.as_json
def forget(panel: str, respondent: str, as_json: bool) -> None:
    """Remove a person's answers, persona, replies and part in the population model."""
    print_result(api.forget(panel, respondent), as_json, _print_forgotten)


COMMANDS = (decide, record, rule, review, serve, forget)


def _print_decision(decision: Result) -> None:
    if decision["action"] == "answer":
        headline = f"{(decision['outcome'] or 'answer').capitalize()}: {decision['answer']}"
    elif decision["likeliest"]:
        headline = f'Ask them; likeliest is "{decision["likeliest"]}"'
    else:
        headline = "Ask them"
    if decision["likeliest"] and decision["basis"] in (None, "inference"):
        headline += f" (confidence {decision['confidence']:.2f}; engine: {decision['engine']})"
    print_text(headline)
    print_text(decision["reason"])
    for line in decision["because"]:
        print_text(f"  {line}")


def _print_change(headline: str, change: Result) -> None:
    if change["removed"] or change["added"]:
        print_text(headline)
    else:
        print_text(f"{headline} The persona reads as before.")
    for line in change["removed"]:
        print_text(f"- {line}")
    for line in change["added"]:
        print_text(f"+ {line}")
    if change["set_aside"]:
        print_text(f"Older answers that later ones have replaced: {change['set_aside']:,}.")
    if change["without_flow"]:
        print_text(
            "This answer could be tied to no flow, so another wording may miss it. "
            "Record it with --context data=... --context recipient=... to tie it to one."
        )
    for line in change["against_rules"]:
        print_text(f"This answer goes against their rule, which still holds: {line}")


def _print_review(review: Result) -> None:
    print_text("The latest decisions:" if review["decisions"] else "No decision has been made for them.")
    for entry in review["decisions"][-_DECISIONS_SHOWN:]:
        context = "".join(f" [{name}: {value}]" for name, value in entry["context"].items())
        print_text(f"\n  {entry['time']}  {entry['result']}: {entry['question']}{context}")
        for line in (entry["reason"], *entry["because"]):
            print_text(f"    {line}")
    print_text("")
    print_text("Answers that do not fit together:" if review["inconsistencies"] else "No answers clearly conflict.")
    for pair in review["inconsistencies"]:
        print_text("")
        for entry in pair:
            print_text(f"  {entry['question']} {entry['answer']}")
    if review["worth_asking"]:
        print_text("\nMost worth asking next:")
        for entry in review["worth_asking"]:
            print_text(f"  {entry['question']}")


def _print_forgotten(forgotten: Result) -> None:
    print_text(f'"{forgotten["respondent"]}" is forgotten.')
    for copy in forgotten["remaining"]:
        print_text(f"Still holds their data: {copy}.")
    if not forgotten["remaining"]:
        print_text("Nothing of theirs was tracked.")
    print_text("Your survey file, and any export, report, pilot or study folder, are yours to clear.")
