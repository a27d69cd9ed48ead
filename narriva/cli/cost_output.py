"""Prints what a run would cost, and what has been spent."""

from typing import TYPE_CHECKING

from narriva.cli.terminal import Result, print_result, print_text
from narriva.plurals import counted

if TYPE_CHECKING:
    from narriva import Estimate


def print_estimate(estimate: "Estimate", as_json: bool) -> None:
    print_result(estimate, as_json, _print_readable_estimate)


def print_spending(spending: Result) -> None:
    """Print the calls, tokens and cost so far, if any model was called."""
    if not spending.get("calls"):
        return
    calls = f"{counted(spending['calls'], 'call')} ({spending['failed_calls']:,} failed)"
    tokens = spending["input_tokens"] + spending["output_tokens"]
    cost = "at an unknown price" if spending["cost"] is None else f"${spending['cost']:.4f}"
    print_text(f"Spent so far: {calls}, {tokens:,} tokens, {cost}.")
    if unconfirmed := spending["unconfirmed_calls"]:
        print_text(f"That counts {counted(unconfirmed, 'call')} of unknown usage at the highest possible cost.")
    if shortened := spending["shortened_histories"]:
        print_text(
            f"Respondents whose history was shortened to fit the model's context window: {shortened:,}. "
            "A larger window would let the model see all of their answers."
        )


def _print_readable_estimate(estimate: Result) -> None:
    if estimate["destinations"]:
        _print_calls_and_cost(estimate)
        heading = "Questions, answers and personas go, without respondent ids or attributes, to:"
        if all(place.startswith("question:") for place in estimate["destinations"]):
            heading = "Questions go, without anybody's answers or persona, to:"
        _print_places(heading, estimate["destinations"])
    else:
        print_text("The embedded engine calls no model: nothing is sent, and nothing is charged.")
    if estimate["stored_in"]:
        _print_places("Copies are stored in:", estimate["stored_in"])
    if estimate["sample_prompt"]:
        print_text(f"\nOne of the prompts, exactly:\n\n{estimate['sample_prompt']}")


def _print_calls_and_cost(estimate: Result) -> None:
    if estimate["likely"]["calls"] < estimate["calls"]:
        _print_usage("Likely, if each respondent's first persona is kept: ", estimate["likely"])
        _print_usage("At most, with a whole search for each: ", estimate)
        print_text("Both count replies of full length and no retries.")
    else:
        _print_usage("", estimate)
        print_text("That is the most: a whole run with replies of full length, no early stop and no retries.")


def _print_usage(label: str, usage: Result) -> None:
    has_price = usage["cost"] is not None
    cost = _dollars(usage["cost"]) if has_price else "an unknown price"
    tokens = f"{usage['input_tokens']:,} input and {usage['output_tokens']:,} output tokens"
    print_text(f"{label}{counted(usage['calls'], 'call')}, {tokens}, at {cost}.")
    if reasoning_tokens := usage["most_reasoning_tokens"]:
        reasoning_cost = f" ({_dollars(usage['most_reasoning_cost'])})" if has_price else ""
        print_text(f"  This model can reason, which could add up to {reasoning_tokens:,} tokens{reasoning_cost}.")


def _dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:.2f}"


def _print_places(heading: str, places: list[str]) -> None:
    print_text(f"\n{heading}")
    print_text("\n".join(f"  {place}" for place in places))
