"""How results read in a terminal."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import click

from narriva.arms import arm_names

Found = Mapping[str, Any]
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, *, err: bool = False) -> None:
    """Survey and persona text cannot send commands to the terminal."""
    click.echo(_CONTROL.sub("", text), err=err)


def show(found: Found, as_json: bool, for_people: Callable[[Found], None]) -> None:
    if as_json:
        click.echo(json.dumps(found, allow_nan=False))
    else:
        for_people(found)


def demo(found: Found, persona: str) -> None:
    say(f"A synthetic survey: no real person gave these answers. The first persona:\n\n{persona}\n")
    evaluation(found)
    panel = shlex.quote(found["panel"])
    say(f"\nNext: `narriva show {panel} synthetic-002`, `narriva ui`, or `narriva compile YOUR.csv`.")


def compiled(found: Found) -> None:
    say(f"Compiled {found['respondents']['compiled']:,} personas into {found['panel']} ({_engine(found)}).")
    if found["generation_accuracy"]:
        steps = ", ".join(f"{accuracy:.3f}" for accuracy in found["generation_accuracy"])
        say(f"Accuracy on the generation answers, by iteration: {steps}. That is fit; `narriva evaluate` measures.")
        singles = found["single_answer_share"]
        share = "" if singles is None else f"; {singles:.0%} of statements give away one answer"
        say(f"Personas average {found['persona_characters']:,.0f} characters{share}.")
    if chosen := found["templates_chosen"]:
        say(f"Templates chosen on calibration answers: {', '.join(f'{name} {n:,}' for name, n in chosen.items())}.")
    for reason, count in Counter(found["excluded_columns"].values()).items():
        names = [name for name, own in found["excluded_columns"].items() if own == reason]
        say(f'Left out "{names[0][:60]}"{f" and {count - 1} more" * (count > 1)}: {reason}.')
    for line in dropped_and_flagged(found):
        say(line)
    _caveats(found)
    say("The panel holds people's answers: it is personal data. `narriva export --share` makes a copy without them.")


def dropped_and_flagged(found: Found) -> list[str]:
    lines = [f"Rows dropped ({reason}): {count:,}." for reason, count in found["dropped_rows"].items()]
    return lines + [f"Respondents who {why}, kept and flagged: {count:,}." for why, count in found["flagged"].items()]


def evaluation(found: Found) -> None:
    say(f"{found['respondents']['scored']:,} respondents of {found['panel']} ({_engine(found)}), with 95% intervals.")
    names = arm_names(found["engine"])
    for kind, meaning in (("known", "others answered them"), ("new", "nobody's answers to them were seen")):
        if part := found[kind]:
            say(f"\n{part['answers']:,} held-out answers to {kind} questions ({meaning}):")
            arms = {
                "Persona": part,
                **{names[arm]: part["baselines"][arm] for arm in names if arm in part["baselines"]},
            }
            arms |= {f"After {arm.replace('_', ' ')}": own for arm, own in part["iterations"].items()}
            suffix = "_weighted" if part["tv_complement_weighted"] != part["tv_complement"] else ""
            scores = {
                "Accuracy": "accuracy",
                f"1 - TVD{suffix.replace('_', ', ')}": f"tv_complement{suffix}",
                "Log loss": "log_loss",
            }
            table(["", *scores], [[name, *(_ranged(own, s) for s in scores.values())] for name, own in arms.items()])
            say(
                f"The median question has {part['median_answers_per_question']:g} of these answers. At that size, "
                f"exactly right probabilities would score a 1 - TVD of about {part['tv_ceiling']:.3f}."
            )
    if part := found["without_flagged"]:
        flagged = " or ".join(f"{reason} ({count:,})" for reason, count in found["flagged"].items())
        say(f"\nAll held-out answers, with and without those who {flagged}:")
        arms = {"Everybody": found, "Without them": part, "Crowd, without them": part["baselines"]["crowd"]}
        rows = [[name, _ranged(own, "accuracy"), _ranged(own, "tv_complement_weighted")] for name, own in arms.items()]
        table(["", "Accuracy", "1 - TVD"], rows)
    change = f"{abs(found['token_reduction']):.0%} {'fewer' if found['token_reduction'] >= 0 else 'more'}"
    say(f"\nA persona has about {found['persona_tokens']:,.0f} tokens, {change} than the raw answers.")
    if edited := found["respondents"]["edited"]:
        say(f"{edited:,} personas have edits or rules, which may reflect the held-out answers.")
    _caveats(found)


def estimate(found: Any, as_json: bool) -> None:
    show(asdict(found), as_json, _estimate)


def exported(found: Found) -> None:
    say(f"Wrote {found['personas']:,} personas to {found['out']} (engine: {found['engine']}). They are personal data.")
    _missing(found["respondents"])


def loaded(found: Found) -> None:
    say("\n".join([f"Personas changed: {len(found['changed']):,}.", *found["remarks"]]))


def predicted(found: Found) -> None:
    say(f"Wrote {found['predicted']:,} predictions to {found['out']} (engine: {found['engine']}).")
    if found["failed"]:
        say(f"{found['failed']:,} more failed; the column `error` says why. Run the same command to try them again.")


def _estimate(found: Found) -> None:
    if not found["destinations"]:
        say("The embedded engine calls no model: nothing is sent, and nothing is charged.")
    else:
        cost = "an unknown price" if found["cost"] is None else f"${found['cost']:.2f}"
        tokens = f"{found['input_tokens']:,} input and {found['output_tokens']:,} output tokens"
        say(f"{found['calls']:,} calls, {tokens}, at {cost}.")
        say("That is a whole run with replies of full length, no early stop and no retries.")
        if found["most_reasoning_tokens"]:
            extra = "" if found["cost"] is None else f" (${found['most_reasoning_cost']:.2f})"
            say(f"This model can reason, which could add up to {found['most_reasoning_tokens']:,} tokens{extra}.")
        say("\nQuestions, answers and personas go, without respondent ids or attributes, to:")
        say("\n".join(f"  {place}" for place in found["destinations"]))
    say("\nCopies are stored in:\n" + "\n".join(f"  {place}" for place in found["stored_in"]))
    if found["sample_prompt"]:
        say(f"\nOne of the prompts, exactly:\n\n{found['sample_prompt']}")


def _engine(found: Found) -> str:
    models = [found["predict_lm"]] if "predict_lm" in found else dict.fromkeys(found["models"].values())
    return f"engine: {', '.join(models) or 'embedded'}; template: {found['template']}"


def _caveats(found: Found) -> None:
    spending(found["spending"])
    temperatures = {use["temperature"] for use in found["applied"] if use["stage"] == "generate"}
    for temperature in temperatures:
        applied = "the model's own temperature" if temperature is None else f"temperature {temperature:g}"
        say(f"Personas were written at {applied}.")
    _missing(found["respondents"])
    for respondent, reason in list(found["failures"].items())[:5]:
        say(f"  {respondent}: {reason}")


def _missing(counts: Found) -> None:
    phrases = {
        "without_answers": "Respondents with no generation answers, and so no persona",
        "unfinished": "Respondents not compiled yet",
        "failed": "Respondents who failed to compile (run the compile command again to retry)",
        "prediction_failed": "Respondents whose predictions failed, left out of every score (run again to retry)",
    }
    for name in (name for name in phrases if counts.get(name)):
        say(f"{phrases[name]}: {counts[name]:,}.")


def spending(spent: Found) -> None:
    if spent.get("calls"):
        cost = "at an unknown price" if spent["cost"] is None else f"${spent['cost']:.4f}"
        tokens = spent["input_tokens"] + spent["output_tokens"]
        say(f"Spent so far: {spent['calls']:,} calls ({spent['failed_calls']:,} failed), {tokens:,} tokens, {cost}.")
        if spent["unconfirmed_calls"]:
            say(f"That counts {spent['unconfirmed_calls']:,} calls of unknown usage at the most they could cost.")


def _ranged(scores: Found, name: str) -> str:
    low, high = scores["intervals"][name]
    return f"{scores[name]:.3f} ({low:.2f}-{high:.2f})"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        say(("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))).rstrip())
