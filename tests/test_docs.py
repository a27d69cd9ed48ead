"""The manual's examples run, with the embedded engine and with every socket blocked."""

import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from narriva.cli.commands import narriva as group

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_RUNNER = """
import json, os, sys

def no_sockets(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("A socket was used:", event, arguments, file=sys.stderr)
        os._exit(3)

sys.addaudithook(no_sockets)
import pandas as pd
from narriva.cli.commands import narriva

for kind, example in json.load(sys.stdin):
    print(example, file=sys.stderr)
    if kind == "python":
        exec(example, {})
        continue
    if example[0] == "correct":
        pd.read_csv("pilot/follow-up.csv").assign(answer="Deny").to_csv("pilot/follow-up.csv", index=False)
    try:
        narriva(example)
    except SystemExit as end:
        assert not end.code
"""


def examples(page):
    for kind, block in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL):
        lines = (
            [shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines()]
            if kind == "sh"
            else []
        )
        yield from [(kind, block)] if kind == "python" else [(kind, own[1:]) for own in lines if own[:1] == ["narriva"]]


def needs_more_than_this_machine(kind, example):
    """A model, a cluster, a browser or an assistant. Other tests set those up."""
    return any(
        word in example
        for word in (["dask"] if kind == "python" else ["--lm", "--question-lm", "--scheduler", "ui", "serve"])
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_in_the_manual_parses_and_every_link_leads_somewhere(page):
    for kind, example in examples(page):
        if kind == "python":
            compile(example, page.name, "exec")
        else:
            group.commands[example[0]].make_context(example[0], example[1:], click.Context(group))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings]


def test_the_reference_lists_every_command():
    text = (ROOT / "docs/reference.md").read_text()
    assert [name for name in group.commands if not re.search(f"^\\| `{name}\\b", text, re.MULTILINE)] == []


@pytest.mark.parametrize(
    "names",
    [
        ["example", "traits", "researchers", "surveys", "studies", "personas"],
        ["assistants", "reference"],
    ],
    ids=lambda names: names[0],
)
@pytest.mark.slow
def test_the_examples_run_and_call_nobody(names):
    runpy.run_path(str(ROOT / "examples/make_survey.py"), run_name="__main__")
    pages = [ROOT / f"docs/{name}.md" for name in names]
    for file, block in (
        own
        for page in pages
        for own in re.findall(r"`([\w-]+\.csv)`:\n\n```csv\n(.*?)```", page.read_text(), re.DOTALL)
    ):
        Path(file).write_text(block)
    runnable = [own for page in pages for own in examples(page) if not needs_more_than_this_machine(*own)]
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("MLFLOW", "LITELLM"))}
    done = subprocess.run(
        [sys.executable, "-c", _RUNNER], input=json.dumps(runnable), text=True, capture_output=True, env=environment
    )
    assert (done.returncode, len(runnable) > 8) == (0, True), done.stderr[-2000:]
