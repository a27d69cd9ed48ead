"""What commands do when they are interrupted, would spend money, or must wait for a batch."""

import sys
from typing import Any

import click

from narriva.cli.terminal import print_result, print_text
from narriva.errors import Pending
from narriva.interrupts import Terminated


class InterruptibleGroup(click.Group):
    """A group of commands that, on Ctrl-C or a signal to end, says how to resume."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except KeyboardInterrupt as interrupt:
            print_text("Interrupted. Finished work is kept; run the same command to go on.", err=True)
            sys.exit(128 + interrupt.signal_number if isinstance(interrupt, Terminated) else 130)


class ModelCommand(click.Command):
    """A command that may call a model, and so may ask before spending, or end waiting for a batch."""

    def invoke(self, context: click.Context) -> Any:
        context.params["confirm"] = _confirm_spending if sys.stdin.isatty() else None
        try:
            return super().invoke(context)
        except Pending as pending:
            result = {"pending": [str(file) for file in pending.files], "message": str(pending)}
            print_result(result, context.params["as_json"], str(pending))
            return None


def _confirm_spending(estimated_cost: float) -> float:
    """Suggest a cap in dollars and return it. Abort if the user declines."""
    cap = round(max(estimated_cost * 1.5, 0.05), 2)
    click.echo(
        f"This is a paid model. The longest run would cost about ${estimated_cost:.2f}, before any reasoning.",
        err=True,
    )
    click.confirm(f"Spend up to ${cap:.2f}?", abort=True, err=True)
    return cap
