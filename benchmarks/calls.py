"""Counts calls and tokens at a scripted server: the default, the full search and `--paper`, beside their estimates.

    python -m benchmarks.calls FILE [--limit N] [--rate]

Replies are of full length and arbitrary, so these figures say nothing about accuracy. They also make most first
candidates look poor, as a very weak model would.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tests.scripted import Server, sampling

LATENCY = 0.2
CONCURRENCY = 64
MODES = {"default": [], "full search": ["--no-early-stop"], "paper": ["--paper"]}


def run_compile(server: Any, file: Path, *flags: str) -> Any:
    """Run `narriva compile` against the server in a temporary folder, and return its JSON."""
    command = [sys.executable, "-m", "narriva", "compile", str(file.resolve()), "--json", *flags]
    model_flags = ["--lm", "openai/gpt-4o-mini", "--api-base", server.url, "--max-cost", "1000"]
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.run(command + model_flags, cwd=folder, stdout=subprocess.PIPE, check=True)
    return json.loads(process.stdout)


def count_usage(file: Path, *flags: str) -> dict[str, Any]:
    """Return the calls and tokens that the server counted, and the estimate's ratio to each."""
    with Server(sampling()) as server:
        estimate = run_compile(server, file, "--estimate", *flags)
        run_compile(server, file, *flags)
    input_tokens, output_tokens = server.tokens
    usage = {"calls": len(server.requests), "input_tokens": input_tokens, "output_tokens": output_tokens}
    ratios = {f"estimated_{name}_ratio": round(estimate[name] / value, 3) for name, value in usage.items()}
    return {**usage, "tokens": input_tokens + output_tokens, **ratios}


def busy_seconds(requests: Sequence[Any]) -> float:
    """Return the time from the first of a server's requests to its reply to the last."""
    return float(requests[-1].arrived + LATENCY - requests[0].arrived)


def call_rate(file: Path, *flags: str) -> float:
    """Return the calls a second as a share of the ideal rate, which is concurrency / latency."""
    with Server(sampling(), LATENCY) as server:
        run_compile(server, file, "--concurrency", str(CONCURRENCY), "--no-early-stop", *flags)
    # The population and the types are fitted between these calls and the loop's.
    requests = [request for request in server.requests if request.kind not in ("describe", "names")]
    return len(requests) / busy_seconds(requests) / (CONCURRENCY / LATENCY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--limit")
    parser.add_argument("--rate", action="store_true", help="measure the call rate instead")
    arguments = parser.parse_args()
    limit = ["--limit", arguments.limit] if arguments.limit else []
    if arguments.rate:
        print(f"Share of the ideal call rate: {call_rate(arguments.file, *limit):.3f}")
        return
    usage = {name: count_usage(arguments.file, *flags, *limit) for name, flags in MODES.items()}
    print(json.dumps(usage, indent=1))


if __name__ == "__main__":
    main()
