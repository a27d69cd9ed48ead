"""Runs the real command line in a process of its own."""

import subprocess
import sys


def command(*arguments):
    return [sys.executable, "-m", "narriva", *map(str, arguments)]


def run(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)


def flags(options):
    return [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]
