"""Prints a panel's traits and types."""

import textwrap
from itertools import groupby

from narriva.cli.terminal import Result, print_text
from narriva.text import fold

_WIDTH = 110


def print_traits(result: Result) -> None:
    traits = result["traits"]
    if not traits:
        print_text("This panel has no traits: none helped to predict hidden answers.")
        return
    print_text("Each trait's leading questions, with loadings from 0 to 1 and the option that higher levels favour.")
    for number, trait in enumerate(traits, 1):
        print_text(f"\n{number}. {trait['name']}")
        stems = {question["stem"] for question in trait["questions"]}
        shared_stem = stems.pop() if len(stems) == 1 else ""
        if shared_stem:
            print_text(textwrap.fill(shared_stem, _WIDTH, initial_indent=" " * 3, subsequent_indent=" " * 3))
        for question in trait["questions"]:
            wording = _wording(question).removeprefix(shared_stem).lstrip(" -")
            line = f'{question["loading"]:.2f}  {wording} -> "{question["leans_to"]}"'
            print_text(textwrap.fill(line, _WIDTH, initial_indent=" " * 3, subsequent_indent=" " * 9))
    _print_lines_to_paste("traits", [trait["name"] for trait in traits])


def print_types(result: Result) -> None:
    # `narriva --help` should not wait for scikit-learn to load.
    from narriva.embedded.typology import with_shares

    print_text(f"Types among {result['base']:,} people: {len(result['types'])}.")
    if not result["distinct"] and len(result["types"]) > 1:
        print_text("They are not distinct groups, so read them as slices of a continuum.")
    by_weight = " by the survey's weights" if result["weighted"] else ""
    for number, kind in enumerate(result["types"], 1):
        print_text(f"\n# {number}. {kind['name']}: {kind['people']:,} people, or {kind['share']:.0%}{by_weight}")
        print_text(with_shares(kind["persona"]))
        if kind["subgroups"]:
            print_text("Make-up, leaving out what could reveal a cell of under 10 people:")
        for attribute, cells in groupby(kind["subgroups"], key=lambda cell: cell["attribute"]):
            print_text(f"  {attribute}: " + "; ".join(f"{cell['group']} {cell['share']:.0%}" for cell in cells))
    _print_lines_to_paste("types", [kind["name"] for kind in result["types"]])


def _wording(question: Result) -> str:
    """The question's text, and any context that the text does not say."""
    text = question["text"]
    unsaid = [f"[{name}: {value}]" for name, value in question["context"].items() if fold(value) not in fold(text)]
    return " ".join([text, *unsaid])


def _print_lines_to_paste(section: str, names: list[str]) -> None:
    print_text("\nTo rename them, paste this into the codebook, edit the right side, and compile with --codebook:")
    print_text(f"{section}:")
    for name in names:
        quoted = "'" + name.replace("'", "''") + "'"
        print_text(f"  {quoted}: {quoted}")
