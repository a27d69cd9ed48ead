"""The flags that several commands share. Each has the name of the Python argument that it sets."""

import sys
from collections.abc import Callable
from typing import Any

import click

from narriva.cli import output
from narriva.errors import Pending
from narriva.settings import HOLDOUTS, Access, Settings

Decorator = Callable[[Any], Any]


class Calling(click.Command):
    """A command that may call a model, and so may ask before spending, or end waiting for a batch."""

    def invoke(self, context: click.Context) -> Any:
        context.params["confirm"] = _confirm if sys.stdin.isatty() else None
        try:
            return super().invoke(context)
        except Pending as waiting:
            found = {"pending": [str(file) for file in waiting.files], "message": str(waiting)}
            output.show(found, context.params["as_json"], lambda own: output.say(own["message"]))
            return None


def _all(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _defaulted(flag: str, source: type, text: str, **more: Any) -> Decorator:
    default = getattr(source, flag.removeprefix("--").partition("/")[0].replace("-", "_"))
    return click.option(flag, default=default, show_default=True, help=text, **more)


def _price(_context: click.Context, _parameter: click.Parameter, value: str | None) -> tuple[float, ...] | None:
    try:
        return tuple(map(float, value.split(","))) if value else None
    except ValueError as error:
        raise click.BadParameter("give two numbers, such as 0.15,0.60") from error


def _ranges(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, list[Any]]:
    def parsed(name: str, values: str) -> list[Any]:
        kind = str if name == "template" else float if name == "temperature" else int
        return list(map(kind, values.split("," if kind is str else ":")))

    try:
        return {name: parsed(name, values) for name, values in (own.split("=") for own in given)}
    except ValueError as error:
        raise click.BadParameter("give one such as candidates=1:4 or template=basic,pmt") from error


def _confirm(estimate: float) -> float:
    suggested = round(max(estimate * 1.5, 0.05), 2)
    click.echo(f"This is a paid model. A full run is estimated at ${estimate:.2f}, before any reasoning.", err=True)
    click.confirm(f"Spend up to ${suggested:.2f}?", abort=True, err=True)
    return suggested


def _context(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in given):
        raise click.BadParameter("give a name and a value, such as data=Location")
    return dict(pair.split("=", 1) for pair in given)


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
ranges = click.option(
    "--range", "ranges", multiple=True, callback=_ranges, metavar="NAME=LOW:HIGH",
    help="For candidates, iterations, temperature or length; or template=A,B. Repeat it for several.",
)  # fmt: skip
reading = _all(
    click.option("--codebook", metavar="FILE", help="An edited codebook from `narriva inspect`."),
    click.option("--qsf", metavar="FILE", help="The Qualtrics questionnaire, if it is not beside the export."),
    click.option("--demographics", is_flag=True, help="Let demographics into personas."),
)
settings = _all(
    reading,
    _defaulted("--holdout", Settings, "What to keep back for evaluation.", type=click.Choice(HOLDOUTS)),
    click.option("--template", help="basic, calculus, bounded, pmt, best or a YAML file; evidence without a model."),
    _defaulted("--candidates", Settings, "Personas written in each iteration (B)."),
    _defaulted("--iterations", Settings, "Most iterations (I)."),
    _defaulted("--temperature", Settings, "For writing personas, from 0 to 2."),
    _defaulted("--early-stop/--no-early-stop", Settings, "Stop when an iteration brings no gain."),
    _defaulted("--length", Settings, "Most characters in a persona."),
    _defaulted("--seed", Settings, "Decides the split and all sampling."),
    click.option("--paper", is_flag=True, help="Run the paper's Algorithm 1 as written, at its full cost."),
    click.option("--generate-lm", metavar="MODEL", help="Another model for writing personas."),
    click.option("--predict-lm", metavar="MODEL", help="Another model for predicting."),
    click.option("--feedback-lm", metavar="MODEL", help="Another model for feedback."),
)
asked = _all(
    click.option("--options", metavar='"A|B"', help="The options.  [default: those that the person usually has]"),
    click.option("--context", multiple=True, callback=_context, metavar="NAME=VALUE", help="Such as data=Location."),
)
sensitive = click.option("--sensitive", is_flag=True, help="Let a remote model see answers on health and the like.")
model = _all(
    click.option("--lm", metavar="MODEL", help="A model, such as openai/gpt-4o-mini or ollama_chat/NAME."),
    click.option("--api-base", metavar="URL", help="The address of that model's server."),
    click.option("--max-cost", type=float, metavar="DOLLARS", help="Hard cap on all that the panel ever spends."),
    click.option("--max-tokens", type=int, help="The same cap, in tokens."),
    click.option("--price", callback=_price, metavar="IN,OUT", help="Dollars per million input and output tokens."),
    click.option("--reasoning-tokens", type=int, help="Room for reasoning in each reply."),
)
access = _all(
    model,
    click.option("--estimate", is_flag=True, help="Show calls, cost and where data would go. Send nothing."),
    sensitive,
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
    _defaulted("--concurrency", Access, "Calls in flight at once."),
    click.option("--requests-per-minute", type=float, help="Most calls a minute."),
    click.option("--tokens-per-minute", type=float, help="Most tokens a minute."),
    _defaulted("--timeout", Access, "Seconds to wait for a reply.", type=float),
    click.option(
        "--batch", metavar="FOLDER", help="Write batch files there, and read their results, in place of calls."
    ),
)
