"""The command line.

Each command parses its flags, calls the Python function of the same name, and prints the result.
"""

import io
import logging
import sys
import warnings

from narriva.cli.commands import narriva
from narriva.cli.terminal import print_text
from narriva.errors import NarrivaError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    warnings.showwarning = lambda message, *_, **__: print_text(f"Warning: {message}", err=True)
    # DSPy warns about every truncated reply, but Narriva already retries and counts those.
    logging.getLogger("dspy.clients.lm").setLevel(logging.ERROR)
    try:
        narriva()
    except NarrivaError as error:
        print_text(f"Error: {error}", err=True)
        sys.exit(1)
    except OSError as error:
        print_text(f"Error: {error.filename or 'A file'} cannot be used: {error.strerror or error}.", err=True)
        sys.exit(1)
