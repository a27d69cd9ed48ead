"""The commands that pilot a questionnaire."""

from typing import Any

import click

import narriva as api
from narriva.cli import options, output
from narriva.cli.output import Found, say

_CONTRASTS = (
    "A simulated difference between wordings is a hypothesis, not a finding: the embedded engine compares words, and "
    "mostly misses what a change of meaning does."
)


@click.command(cls=options.Calling)
@click.argument("panel")
@click.argument("questions")
@click.option("--out", default="pilot", show_default=True, help="The folder for the table and the plot.")
@click.option("--by", multiple=True, metavar="ATTRIBUTE", help="Also give shares for each subgroup.")
@click.option("--limit", type=int, help="Personas to sample.  [default: 5,000, or 200 with a model]")
@click.option("--synthetic", is_flag=True, help="Also write made-up responses, marked as such.")
@click.option(
    "--follow-up", "follow_up_size", type=int, metavar="N", help="Draw people to ask for real; see `correct`."
)
@options.access
@options.as_json
def simulate(panel: str, questions: str, estimate: bool, as_json: bool, **given: Any) -> None:
    """Pilot a questionnaire: a CSV with the columns question and options, YAML, or a Qualtrics QSF."""
    writing = {name: given.pop(name) for name in ("out", "synthetic", "follow_up_size")}
    if estimate:
        output.estimate(api.estimate_simulation(panel, questions, **given), as_json)
    else:
        output.show(api.simulate(panel, questions, **writing, **given), as_json, _simulation)


@click.command()
@click.argument("pilot")
@click.argument("answers", required=False)
@options.as_json
def correct(pilot: str, answers: str | None, as_json: bool) -> None:
    """Correct a pilot with real answers: its follow-up.csv filled in, or another file like it."""
    output.show(api.correct(pilot, answers), as_json, _correction)


COMMANDS = (simulate, correct)


def _simulation(found: Found) -> None:
    say(f"Simulated by {found['personas']:,} personas (engine: {found['engine']}), weighted, with 95% intervals.")
    if hidden := found["hidden_questions"]:
        say(f"For new questions they include the simulator's error on {hidden:,} hidden questions of the survey.")
    for number, own in enumerate(found["questions"], 1):
        _heading(number, own)
        if own["shares"]:
            parts = [("Everybody", own), *((part["group"], part) for part in own["subgroups"])]
            _shares(own, [(f"{name} (n = {part['base']:,})", part) for name, part in parts])
    if found["contrasts"]:
        say("\nSide by side:")
        for own in found["contrasts"]:
            place = max(range(len(own["difference"])), key=lambda n: abs(own["difference"][n]))
            option, verdict = (
                found["questions"][own["question"]]["options"][place],
                "beyond" if own["beyond_error"] else "within",
            )
            gap = f"{own['difference'][place]:+.0%} ({own['low'][place]:+.0%} to {own['high'][place]:+.0%})"
            say(
                f'  {own["question"] + 1} against {own["against"] + 1}: most on "{option}", {gap}; {verdict} the error.'
            )
        say(_CONTRASTS if found["engine"] == "embedded" else _CONTRASTS.partition(":")[0] + ".")
    notes = [f"Left out {tag}: {reason}" for tag, reason in found["left_out"].items()]
    notes += [f"{found['failed']:,} personas failed, and are left out. Run again to retry."] * bool(found["failed"])
    say("\n".join(["", *notes, f"Wrote {', '.join(found['files'])}."]))
    output.spending(found["spending"])


def _correction(found: Found) -> None:
    say("Real answers, sharpened by the frozen predictions, with 95% intervals.")
    for number, own in enumerate(found["questions"], 1):
        _heading(number, own)
        if own["shares"]:
            _shares(own, [("Corrected", own), (f"The {own['base']:,} answers alone", {"shares": own["alone"]})])
            say(f"  Worth about {own['worth']:,.0f} real respondents; the answers alone, {own['effective_base']:,.0f}.")
    if any(own["base"] < found["sample"] for own in found["questions"]):
        say("\nSome who were drawn did not answer. If they differ from those who did, the result is biased.")
    say(f"\nWrote {', '.join(found['files'])}.")


def _heading(number: int, own: Found) -> None:
    context = "".join(
        f"\n   {name}: {value[:100]}" for name, value in own["context"].items() if value not in own["text"]
    )
    say(f"\n{number}. {own['text']}{' (asked in the survey)' * own.get('known', False)}{context}")
    if own.get("reason"):
        say(f"  {'' if own['shares'] else 'No shares. '}{own['reason']}")


def _shares(question: Found, parts: list[tuple[str, Found]]) -> None:
    def cell(part: Found, place: int) -> str:
        return f"{part['shares'][place]:.0%}" + (
            f" ({part['low'][place]:.0%}-{part['high'][place]:.0%})" if "low" in part else ""
        )

    for start in range(0, len(parts), 4):
        some = parts[start : start + 4]
        rows = [
            [option[:50], *(cell(part, place) for _, part in some)] for place, option in enumerate(question["options"])
        ]
        output.table(["", *(name for name, _ in some)], rows)
