"""The flags that several commands share. Each has the name of the Python argument that it sets."""

from collections.abc import Callable
from typing import Any

import click

from narriva.settings import HOLDOUTS, REASONING_EFFORTS, Settings

Decorator = Callable[[Any], Any]


def _combine(*decorators: Decorator) -> Decorator:
    """Return one decorator that adds all these options, in this order."""

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _field_option(flag: str, help_text: str, **attributes: Any) -> Decorator:
    """Return an option whose default is that of the field of the same name in `Settings`."""
    positive_flag = flag.partition("/")[0]
    field = positive_flag.removeprefix("--").replace("-", "_")
    return click.option(flag, default=getattr(Settings, field), show_default=True, help=help_text, **attributes)


def _parse_price(_context: click.Context, _parameter: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    if not text:
        return None
    try:
        return tuple(float(number) for number in text.split(","))
    except ValueError as error:
        raise click.BadParameter("give two numbers, such as 0.15,0.60") from error


def _parse_ranges(_context: click.Context, _parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, list[Any]]:
    ranges: dict[str, list[Any]] = {}
    try:
        for pair in pairs:
            name, values = pair.split("=")
            if name == "template":
                ranges[name] = values.split(",")
            elif name == "temperature":
                ranges[name] = [float(bound) for bound in values.split(":")]
            else:
                ranges[name] = [int(bound) for bound in values.split(":")]
    except ValueError as error:
        raise click.BadParameter("give one such as candidates=1:4 or template=basic,pmt") from error
    return ranges


def _parse_context(_context: click.Context, _parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("give a name and a value, such as data=Location")
    context: dict[str, str] = {}
    for pair in pairs:
        name, value = pair.split("=", 1)
        if name in context:
            raise click.BadParameter(f'"{name}" is given twice. Give each name once, and ask about one flow at a time')
        context[name] = value
    return context


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
force = click.option("--force", is_flag=True, help="Replace a file that Narriva did not write, or that was edited.")
count = click.option("--count", type=int, help="How many types.  [default: chosen on held-out fit]")
ranges = click.option(
    "--range", "ranges", multiple=True, callback=_parse_ranges, metavar="NAME=LOW:HIGH",
    help="For candidates, iterations, temperature, length or traits; or template=A,B. Repeat it for several.",
)  # fmt: skip
reading = _combine(
    click.option("--codebook", metavar="FILE", help="An edited codebook from `narriva inspect`."),
    click.option("--qsf", metavar="FILE", help="The Qualtrics questionnaire, if it is not beside the export."),
    click.option("--demographics", is_flag=True, help="Let demographics into personas."),
)
settings = _combine(
    reading,
    _field_option("--holdout", "What to keep back for evaluation.", type=click.Choice(HOLDOUTS)),
    click.option("--template", help="basic, calculus, bounded, pmt, best or a YAML file; evidence without a model."),
    _field_option("--candidates", "Most personas written in each iteration (B)."),
    _field_option("--iterations", "Most iterations (I)."),
    _field_option("--temperature", "For writing personas, from 0 to 2."),
    _field_option("--early-stop/--no-early-stop", "Start with one candidate, and buy more only while they help."),
    _field_option("--length", "Most characters in a persona."),
    click.option("--traits", type=int, help="Most traits to learn.  [default: chosen on held-out fit]"),
    _field_option("--seed", "Decides the split and all sampling."),
    click.option("--paper", is_flag=True, help="Run the paper's Algorithm 1 as written, at its full cost."),
    click.option("--generate-lm", metavar="MODEL", help="Another model for writing personas."),
    click.option("--predict-lm", metavar="MODEL", help="Another model for predicting."),
    click.option("--feedback-lm", metavar="MODEL", help="Another model for feedback."),
)
question_details = _combine(
    click.option("--options", metavar='"A|B"', help="The options.  [default: those that the person usually has]"),
    click.option(
        "--context", multiple=True, callback=_parse_context, metavar="NAME=VALUE", help="Such as data=Location."
    ),
)
sensitive = click.option("--sensitive", is_flag=True, help="Let a remote model see answers on health and the like.")
model = _combine(
    click.option("--lm", metavar="MODEL", help="A model, such as openai/gpt-6-luna or ollama_chat/NAME."),
    click.option("--api-base", metavar="URL", help="The address of that model's server."),
    click.option("--max-cost", type=float, metavar="DOLLARS", help="Hard cap on all that the panel ever spends."),
    click.option("--max-tokens", type=int, help="The same cap, in tokens."),
    click.option(
        "--price", callback=_parse_price, metavar="IN,OUT", help="Dollars per million input and output tokens."
    ),
    click.option("--reasoning-tokens", type=int, help="Room for reasoning in each reply."),
    click.option("--reasoning-effort", type=click.Choice(REASONING_EFFORTS), help="How much a model reasons."),
    click.option("--predict-temperature", type=float, help="For scoring and predicting, from 0 to 2."),
)
question_model = click.option(
    "--question-lm", metavar="MODEL", help="A model that reads the questionnaire, and never sees a person."
)
estimate = click.option("--estimate", is_flag=True, help="Show calls, cost and where data would go. Send nothing.")
batch = click.option(
    "--batch", metavar="FOLDER", help="Write batch files there, and read their results, in place of calls."
)
persona_model_calls = _combine(
    model,
    estimate,
    sensitive,
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
    _field_option("--concurrency", "Calls in flight at once."),
    click.option("--requests-per-minute", type=float, help="Most calls a minute."),
    click.option("--tokens-per-minute", type=float, help="Most tokens a minute."),
    _field_option("--timeout", "Seconds to wait for a reply.", type=float),
    batch,
)
model_calls = _combine(persona_model_calls, question_model)
