"""Counts calls and tokens at a scripted loopback server: the default loop beside `--paper`, and beside the estimate.

    python -m benchmarks.calls FILE [--limit N] [--rate]

Replies are of full length and arbitrary, so these figures say nothing about accuracy.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tests.scripted import Server, sampling

LATENCY, CONCURRENCY = 0.2, 64


def compile_at(server: Any, file: Path, *flags: str) -> Any:
    command = [sys.executable, "-m", "narriva", "compile", str(file.resolve()), "--no-early-stop", "--json", *flags]
    model = ["--lm", "openai/gpt-4o-mini", "--api-base", server.url, "--max-cost", "1000"]
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(subprocess.run(command + model, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)


def count(file: Path, *flags: str) -> dict[str, Any]:
    with Server(sampling()) as server:
        estimate = compile_at(server, file, "--estimate", *flags)
        compile_at(server, file, *flags)
    counted = dict(zip(("calls", "input_tokens", "output_tokens"), (len(server.requests), *server.tokens), strict=True))
    over = {f"estimated_{name}_ratio": round(estimate[name] / value, 3) for name, value in counted.items()}
    return {**counted, "tokens": sum(server.tokens), **over}


def call_rate(file: Path, *flags: str) -> float:
    """As a share of concurrency / latency, from the first request to the last reply."""
    with Server(sampling(), LATENCY) as server:
        compile_at(server, file, "--concurrency", str(CONCURRENCY), *flags)
    seconds = server.requests[-1].arrived + LATENCY - server.requests[0].arrived
    return float(len(server.requests) / seconds / (CONCURRENCY / LATENCY))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--limit")
    parser.add_argument("--rate", action="store_true", help="measure the call rate instead")
    given = parser.parse_args()
    limit = ["--limit", given.limit] if given.limit else []
    if given.rate:
        print(f"Share of the ideal call rate: {call_rate(given.file, *limit):.3f}")
        return
    default, paper = count(given.file, *limit), count(given.file, "--paper", *limit)
    fewer = {name: round(paper[name] / default[name], 1) for name in ("calls", "tokens")}
    print(json.dumps({"default": default, "paper": paper, "times_fewer": fewer}, indent=1))


if __name__ == "__main__":
    main()
