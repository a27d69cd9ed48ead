"""Prints a panel's scores on held-out answers."""

import shlex

from narriva.arm_names import arm_names
from narriva.cli.panel_output import describe_engine, print_iterations_run, print_run_details
from narriva.cli.terminal import Result, print_table, print_text
from narriva.plurals import counted

_QUESTION_KINDS = {"known": "others answered them", "new": "nobody's answers to them were seen"}


def print_demo(evaluation: Result, first_persona: str) -> None:
    print_text(f"A synthetic survey: no real person gave these answers. The first persona:\n\n{first_persona}\n")
    print_evaluation(evaluation)
    panel = shlex.quote(evaluation["panel"])
    print_text(f"\nNext: `narriva show {panel} synthetic-002`, `narriva ui`, or `narriva compile YOUR.csv`.")


def print_evaluation(evaluation: Result) -> None:
    scored = counted(evaluation["respondents"]["scored"], "respondent")
    print_text(f"{scored} of {evaluation['panel']} ({describe_engine(evaluation)}), with 95% intervals.")
    for kind, meaning in _QUESTION_KINDS.items():
        if scores := evaluation[kind]:
            print_text(f"\n{scores['answers']:,} held-out answers to {kind} questions ({meaning}):")
            _print_scores_beside_baselines(scores, evaluation["engine"])
    if evaluation["iterations"]:
        print_iterations_run(evaluation)
    if evaluation["blend"] and not (evaluation["blend"]["known"] or evaluation["blend"]["new"]):
        print_text("There were too few calibration answers to fit a mix, so the personas' scores are the model's own.")
    if evaluation["without_flagged"]:
        _print_scores_without_flagged(evaluation)
    for slider in evaluation["sliders"]:
        _print_slider(slider, evaluation["engine"])
    reduction = evaluation["token_reduction"]
    direction = "fewer" if reduction >= 0 else "more"
    print_text(
        f"\nA persona has about {evaluation['persona_tokens']:,.0f} tokens, "
        f"{abs(reduction):.0%} {direction} than the raw answers."
    )
    if edited := evaluation["respondents"]["edited"]:
        print_text(f"{edited:,} personas have edits or rules, which may reflect the held-out answers.")
    print_run_details(evaluation)


def _print_scores_beside_baselines(scores: Result, engine: str) -> None:
    arms = {"Persona": scores}
    for arm, label in arm_names(engine).items():
        if arm in scores["baselines"]:
            arms[label] = scores["baselines"][arm]
    for iteration, iteration_scores in scores["iterations"].items():
        arms[f"After {iteration.replace('_', ' ')}"] = iteration_scores

    is_weighted = scores["tv_complement_weighted"] != scores["tv_complement"]
    tvd_heading = "1 - TVD, weighted" if is_weighted else "1 - TVD"
    tvd_metric = "tv_complement_weighted" if is_weighted else "tv_complement"
    _print_score_table(arms, {"Accuracy": "accuracy", tvd_heading: tvd_metric, "Log loss": "log_loss"})
    print_text(
        f"The median question has {scores['median_answers_per_question']:g} of these answers. At that size, "
        f"exactly right probabilities would score a 1 - TVD of about {scores['tv_ceiling']:.3f}."
    )


def _print_slider(slider: Result, engine: str) -> None:
    print_text(
        f"\n{slider['answers']:,} held-out answers on sliders with the bins {' | '.join(slider['bins'])}. "
        f"Their mean is {slider['mean']:.1f}."
    )
    rows = []
    for arm, label in {"persona": "Persona", **arm_names(engine)}.items():
        if scores := slider["arms"].get(arm):
            correlation = "none" if scores["correlation"] is None else _format_with_interval(scores, "correlation")
            rows.append([label, _format_with_interval(scores, "mean"), correlation])
    print_table(["", "Predicted mean", "Correlation"], rows)


def _print_scores_without_flagged(evaluation: Result) -> None:
    reasons = " or ".join(f"{reason} ({count:,})" for reason, count in evaluation["flagged"].items())
    print_text(f"\nAll held-out answers, with and without those who {reasons}:")
    unflagged = evaluation["without_flagged"]
    arms = {"Everybody": evaluation, "Without them": unflagged, "Crowd, without them": unflagged["baselines"]["crowd"]}
    _print_score_table(arms, {"Accuracy": "accuracy", "1 - TVD": "tv_complement_weighted"})


def _print_score_table(arms: dict[str, Result], metric_by_heading: dict[str, str]) -> None:
    """Print a row for each arm and a column for each metric."""
    rows = []
    for label, scores in arms.items():
        cells = [_format_with_interval(scores, metric) for metric in metric_by_heading.values()]
        rows.append([label, *cells])
    print_table(["", *metric_by_heading], rows)


def _format_with_interval(scores: Result, metric: str) -> str:
    low, high = scores["intervals"][metric]
    return f"{scores[metric]:.3f} ({low:.2f}-{high:.2f})"
