"""The command line. It parses, calls the Python twin, and shows the result."""

import io
import logging
import sys
import warnings

from narriva.cli.commands import narriva
from narriva.cli.output import say
from narriva.errors import NarrivaError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}", err=True)
    # DSPy remarks on each cut-off reply. Narriva asks again, and counts them.
    logging.getLogger("dspy.clients.lm").setLevel(logging.ERROR)
    try:
        narriva()
    except NarrivaError as error:
        say(f"Error: {error}", err=True)
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error.filename or 'A file'} cannot be used: {error.strerror or error}.", err=True)
        sys.exit(1)
