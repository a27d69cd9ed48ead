"""The commands that pilot a questionnaire."""

from typing import Any

import click

import narriva as api
from narriva.cli import options
from narriva.cli.command_classes import ModelCommand
from narriva.cli.cost_output import print_estimate, print_spending
from narriva.cli.terminal import MAX_COLUMNS, Result, print_result, print_table, print_text, print_written_files


@click.command(cls=ModelCommand)
@click.argument("panel")
@click.argument("questions")
@click.option("--out", default="pilot", show_default=True, help="The folder for the page, the table and the plot.")
@click.option("--by", multiple=True, metavar="ATTRIBUTE", help="Also give shares for each subgroup.")
@click.option("--limit", type=int, help="Personas to sample.  [default: 5,000, or 200 with a model]")
@click.option("--synthetic", is_flag=True, help="Also write made-up responses, marked as such.")
@click.option(
    "--follow-up", "follow_up_size", type=int, metavar="N", help="Draw people to ask for real; see `correct`."
)
@options.force
@options.model_calls
@options.as_json
def simulate(panel: str, questions: str, estimate: bool, as_json: bool, **arguments: Any) -> None:
    """Pilot a questionnaire: a CSV with the columns question and options, YAML, or a Qualtrics QSF."""
    # An estimate writes nothing, so it does not take these.
    output_arguments = {name: arguments.pop(name) for name in ("out", "force", "synthetic", "follow_up_size")}
    if estimate:
        print_estimate(api.estimate_simulation(panel, questions, **arguments), as_json)
    else:
        print_result(api.simulate(panel, questions, **output_arguments, **arguments), as_json, _print_simulation)


@click.command()
@click.argument("pilot")
@click.argument("answers", required=False)
@options.force
@options.as_json
def correct(pilot: str, answers: str | None, force: bool, as_json: bool) -> None:
    """Correct a pilot with real answers: its follow-up.csv filled in, or another file like it."""
    print_result(api.correct(pilot, answers, force=force), as_json, _print_correction)


COMMANDS = (simulate, correct)


def _print_simulation(simulation: Result) -> None:
    print_text("Weighted shares, with 95% intervals.")
    if not all(question["asked"] for question in simulation["questions"]):
        informed = f"; question model: {simulation['question_lm']}" if simulation["question_lm"] else ""
        print_text(
            f"Estimates are from {simulation['personas']:,} personas (engine: {simulation['engine']}{informed})."
        )
    if hidden := simulation["hidden_questions"]:
        print_text(f"Their intervals include the simulator's error on {hidden:,} hidden questions of the survey.")
    for number, question in enumerate(simulation["questions"], 1):
        _print_question_heading(number, question)
        if question["shares"]:
            columns = [(f"Everybody (n = {question['base']:,})", question)]
            for subgroup in question["subgroups"]:
                columns.append((f"{subgroup['group']} (n = {subgroup['base']:,})", subgroup))
            _print_shares(question["options"], columns)
    if simulation["contrasts"]:
        _print_contrasts(simulation)
    print_text("")
    for tag, reason in simulation["left_out"].items():
        print_text(f"Left out {tag}: {reason}")
    if simulation["failed"]:
        print_text(f"{simulation['failed']:,} personas failed, and are left out. Run again to retry.")
    print_written_files(simulation["files"])
    print_spending(simulation["spending"])


def _print_contrasts(simulation: Result) -> None:
    print_text("\nSide by side:")
    for contrast in simulation["contrasts"]:
        question = simulation["questions"][contrast["question"]]
        print_text(f"  {_describe_contrast(contrast, question['options'])}")
    if all(contrast["asked"] for contrast in simulation["contrasts"]):
        return
    warning = "A simulated difference between wordings is a hypothesis, not a finding"
    if simulation["engine"] == "embedded" and not simulation["question_lm"]:
        warning += ": the embedded engine compares words, and mostly misses what a change of meaning does"
    print_text(f"{warning}.")


def _describe_contrast(contrast: Result, labels: list[str]) -> str:
    """Return a sentence on the option whose share differs most between two wordings."""
    sizes = [abs(difference) for difference in contrast["difference"]]
    largest = sizes.index(max(sizes))
    pair = f"{contrast['question'] + 1} against {contrast['against'] + 1}"
    gap = (
        f"{contrast['difference'][largest]:+.0%} ({contrast['low'][largest]:+.0%} to {contrast['high'][largest]:+.0%})"
    )
    verdict = "beyond" if contrast["beyond_error"] else "within"
    if contrast["asked"]:
        pair += ", in real answers"
    return f'{pair}: most on "{labels[largest]}", {gap}; {verdict} the error.'


def _print_correction(correction: Result) -> None:
    print_text("Real answers, sharpened by the frozen predictions, with 95% intervals.")
    for number, question in enumerate(correction["questions"], 1):
        _print_question_heading(number, question)
        if question["shares"]:
            answers_alone = (f"The {question['base']:,} answers alone", {"shares": question["alone"]})
            _print_shares(question["options"], [("Corrected", question), answers_alone])
            print_text(
                f"  Worth about {question['worth']:,.0f} real respondents; "
                f"the answers alone, {question['effective_base']:,.0f}."
            )
    if any(question["base"] < correction["sample"] for question in correction["questions"]):
        print_text("\nSome who were drawn did not answer. If they differ from those who did, the result is biased.")
    print_text("")
    print_written_files(correction["files"])


def _print_question_heading(number: int, question: Result) -> None:
    remark = " (asked in the survey: real answers)" if question.get("asked") else ""
    print_text(f"\n{number}. {question['text']}{remark}")
    for name, value in question["context"].items():
        if value not in question["text"]:
            print_text(f"   {name}: {value[:100]}")
    if question.get("reason"):
        prefix = "" if question["shares"] else "No shares. "
        print_text(f"  {prefix}{question['reason']}")
    for wording in question.get("basis", ()):
        print_text(f"  Rests on: {wording}")


def _print_shares(labels: list[str], columns: list[tuple[str, Result]]) -> None:
    """Print a row for each option. A column is a heading and a group's shares; many columns take several tables."""
    for start in range(0, len(columns), MAX_COLUMNS):
        headings, groups = zip(*columns[start : start + MAX_COLUMNS], strict=True)
        rows = []
        for index, label in enumerate(labels):
            cells = [_format_share(group, index) for group in groups]
            rows.append([label[:50], *cells])
        print_table(["", *headings], rows)


def _format_share(group: Result, index: int) -> str:
    """Return the share of the option at `index`, with its interval if it has one."""
    text = f"{group['shares'][index]:.0%}"
    if "low" in group:
        text += f" ({group['low'][index]:.0%}-{group['high'][index]:.0%})"
    return text
