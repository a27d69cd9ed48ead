"""Prints what was compiled into a panel, exported from it, loaded into it or predicted with it."""

from collections import defaultdict

from narriva.cli.cost_output import print_spending
from narriva.cli.doubts import print_doubts
from narriva.cli.terminal import Result, print_text
from narriva.plurals import counted

_MAX_FAILURES_LISTED = 5
_MISSING_RESPONDENTS = {
    "forgotten": "Respondents who were forgotten, and stay out",
    "without_answers": "Respondents with no generation answers, and so no persona",
    "unfinished": "Respondents not compiled yet",
    "failed": "Respondents who failed to compile (run the compile command again to retry)",
    "prediction_failed": "Respondents whose predictions failed, left out of every score (run again to retry)",
}


def print_compilation(summary: Result) -> None:
    compiled = summary["respondents"]["compiled"]
    print_text(f"Compiled {counted(compiled, 'persona')} into {summary['panel']} ({describe_engine(summary)}).")
    if summary["generation_accuracy"]:
        _print_fit(summary)
    if summary["templates_chosen"]:
        templates = ", ".join(f"{name} {count:,}" for name, count in summary["templates_chosen"].items())
        print_text(f"Templates chosen on calibration answers: {templates}.")
    _print_excluded_columns(summary["excluded_columns"])
    for line in describe_dropped_and_flagged(summary):
        print_text(line)
    for old, new in summary["renamed"].items():
        print_text(f'"{old}" is "{new}" in this file, and has kept their rules and recorded answers.')
    print_run_details(summary)
    print_text(
        "The panel holds people's answers: it is personal data. `narriva export --share` makes a copy without them."
    )
    print_doubts(summary["doubts"])


def print_export(export: Result) -> None:
    print_text(
        f"Wrote {counted(export['personas'], 'persona')} to {export['out']} (engine: {export['engine']}). "
        "They are personal data."
    )
    _print_missing_respondents(export["respondents"])


def print_loaded_personas(loaded: Result) -> None:
    print_text(f"Personas changed: {len(loaded['changed']):,}.")
    for remark in loaded["remarks"]:
        print_text(remark)


def print_prediction_summary(summary: Result) -> None:
    print_text(
        f"Wrote {counted(summary['predicted'], 'prediction')} to {summary['out']} (engine: {summary['engine']})."
    )
    if failed := summary["failed"]:
        print_text(f"{failed:,} more failed; the column `error` says why. Run the same command to try them again.")


def print_run_details(summary: Result) -> None:
    """Print the spending, the temperatures that the model applied, and who is missing or failed."""
    print_spending(summary["spending"])
    temperatures = {applied["temperature"] for applied in summary["applied"] if applied["stage"] == "generate"}
    for temperature in temperatures:
        if temperature is None:
            print_text("Personas were written at the model's own temperature.")
        else:
            print_text(f"Personas were written at temperature {temperature:g}.")
    _print_missing_respondents(summary["respondents"])
    for respondent, reason in list(summary["failures"].items())[:_MAX_FAILURES_LISTED]:
        print_text(f"  {respondent}: {reason}")


def describe_engine(summary: Result) -> str:
    """Return a phrase such as "engine: openai/gpt-6-luna; template: basic"."""
    if summary.get("predict_lm"):
        models = summary["predict_lm"]
    else:
        distinct_models = dict.fromkeys(summary["models"].values())
        models = ", ".join(distinct_models)
    informed = f"; question model: {summary['question_lm']}" if summary.get("question_lm") else ""
    return f"engine: {models or 'embedded'}{informed}; template: {summary['template']}"


def describe_dropped_and_flagged(summary: Result) -> list[str]:
    """Return a line for each reason why rows were dropped or respondents were flagged."""
    dropped = [f"Rows dropped ({reason}): {count:,}." for reason, count in summary["dropped_rows"].items()]
    flagged = [
        f"Respondents who {reason}, kept and flagged: {count:,}." for reason, count in summary["flagged"].items()
    ]
    return dropped + flagged


def _print_fit(summary: Result) -> None:
    accuracies = [f"{accuracy:.3f}" for accuracy in summary["generation_accuracy"]]
    answers = "a sample of the generation answers" if summary["is_probed"] else "the generation answers"
    if len(set(accuracies)) == 1:
        fit = f"Accuracy on {answers}: {accuracies[0]}."
    else:
        fit = f"Accuracy on {answers}, by iteration: {', '.join(accuracies)}."
    print_text(f"{fit} That is only fit; `narriva evaluate` measures prediction.")
    if summary["is_probed"]:
        print_iterations_run(summary)
    sentence = f"Personas average {summary['persona_characters']:,.0f} characters"
    if summary["single_answer_share"] is not None:
        sentence += f"; {summary['single_answer_share']:.0%} of statements give away one answer"
    print_text(f"{sentence}.")


def print_iterations_run(summary: Result) -> None:
    if went_on := sum(summary["stopped_after"][1:]):
        print_text(f"The loop went past its first iteration for {counted(went_on, 'respondent')}.")
    else:
        print_text("No second iteration ran for anybody.")


def _print_excluded_columns(reason_by_column: Result) -> None:
    columns_by_reason = defaultdict(list)
    for column, reason in reason_by_column.items():
        columns_by_reason[reason].append(column)
    for reason, (first, *others) in columns_by_reason.items():
        more = f" and {len(others)} more" if others else ""
        print_text(f'Left out "{first[:60]}"{more}: {reason}.')


def _print_missing_respondents(counts: Result) -> None:
    for status, description in _MISSING_RESPONDENTS.items():
        if counts.get(status):
            print_text(f"{description}: {counts[status]:,}.")
