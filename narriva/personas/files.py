"""Personas in files: one JSON Lines file for programs, or a folder of Markdown for people."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from narriva.documents import read_json_lines
from narriva.errors import NarrivaError, about
from narriva.outputs import write_private
from narriva.personas.persona import RULES_HEADING, Persona
from narriva.personas.rules import EXAMPLE
from narriva.seeds import digest
from narriva.text import read_text, tidy

_OWNER = re.compile(r'<!-- respondent: (".*") -->')
_STAMP = re.compile(r"<!-- stamp: (\w+) -->")
_OUR_COMMENTS = ("<!-- respondent: ", "<!-- stamp: ", "<!-- Add your own rules")
_OUR_FIELDS = {"respondent", "persona", "evidence", "engine", "template", "stamp"}
_ADVICE = f"<!-- Add your own rules below, one to a line. They outrank everything above. For example: {EXAMPLE} -->"


class FiledPersona(NamedTuple):
    persona: Persona
    file: Path
    stamp: str
    """Stands for the persona as it was exported. It is empty in a file that somebody else wrote."""
    has_more: bool = False
    """Whether somebody has added notes that are no part of the persona."""


IsLoaded = Callable[[str, FiledPersona], bool]
"""Tells whether the panel has all the edits in a respondent's filed persona."""


def stamp_of(respondent: str, persona: Persona) -> str:
    return digest(respondent, str(persona))[:12]


def read_personas(path: Path) -> dict[str, FiledPersona]:
    """From a `.jsonl` file, a Markdown file, or a folder of Markdown files."""
    files = _markdown_files(path) if path.is_dir() else [path]
    filed: dict[str, FiledPersona] = {}
    for file in files:
        entries = [_read_markdown(file)] if file.suffix.lower() == ".md" else _read_json_lines(file)
        for respondent, entry in entries:
            if filed.setdefault(respondent, entry).persona != entry.persona:
                raise NarrivaError(f'{file} has a second, different persona for "{respondent}".')
    if not filed:
        raise NarrivaError(f"{path} holds no personas.")
    return filed


def write_markdown(
    personas: Mapping[str, Persona], folder: Path, is_loaded: IsLoaded, *, force: bool
) -> dict[str, Path]:
    """Write and return a file for each persona. One with edits that the panel lacks is replaced only by `force`."""
    paths = dict(zip(personas, _file_names(list(personas), folder), strict=True))
    for respondent, path in paths.items():
        if path.exists() and not force:
            _check_replaceable(path, respondent, is_loaded)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    for respondent, path in paths.items():
        write_private(path, _markdown(respondent, personas[respondent]))
    return paths


def markdown_owners(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each Markdown file in the folder that says whose persona it is, with that name."""
    for path in _markdown_files(folder):
        with suppress(NarrivaError, OSError, ValueError):
            if owner := _OWNER.search(read_text(path)):
                yield path, json.loads(owner[1])


def is_as_written(path: Path) -> bool:
    """Whether this Markdown file has the name and the very text that an export gave it."""
    try:
        owner, entry = _read_markdown(path)
    except NarrivaError:
        return False
    return path in _file_names([owner], path.parent) and read_text(path) == _markdown(owner, entry.persona)


def _markdown(respondent: str, persona: Persona) -> str:
    owner = json.dumps(respondent, ensure_ascii=False).replace(">", "\\u003e")
    rules = "".join(f"- {rule.line}\n" for rule in persona.rules)
    heading = f"<!-- respondent: {owner} -->\n<!-- stamp: {stamp_of(respondent, persona)} -->"
    return f"{heading}\n{persona.without_rules()}\n\n{RULES_HEADING}\n{_ADVICE}\n{rules}"


def _markdown_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.[mM][dD]") if file.name[0] != ".")


def _check_replaceable(path: Path, respondent: str, is_loaded: IsLoaded) -> None:
    owner, entry = _read_markdown(path)
    is_as_exported = entry.stamp == stamp_of(owner, entry.persona)
    if not is_as_exported and not (owner == respondent and is_loaded(owner, entry)):
        raise NarrivaError(f"{path} differs from the panel. Keep it with `narriva load`, or replace it with --force.")
    if entry.has_more:
        raise NarrivaError(f"{path} has comments, which a panel does not keep. Move them, or replace it with --force.")


def _file_names(respondents: list[str], folder: Path) -> Iterator[Path]:
    """Names that stay inside the folder and apart from each other, also where letter case is ignored."""
    taken = set()
    for respondent in respondents:
        name = re.sub(r"[^\w-]", "_", respondent)[:60]
        if name != respondent or name.casefold() in taken:
            name = f"{name}-{digest(respondent)[:8]}"
        taken.add(name.casefold())
        yield folder / f"{name}.md"


def _read_markdown(path: Path) -> tuple[str, FiledPersona]:
    text = read_text(path)
    with about(path):
        if not text.strip():
            raise NarrivaError("it is empty. To clear a persona, keep its first line.")
        try:
            respondent = json.loads(owner[1]) if (owner := _OWNER.search(text)) else path.stem
        except ValueError as error:
            raise NarrivaError("its `respondent` line is damaged.") from error
        stamp = _STAMP.search(text)
        comments = re.findall(r"^[ \t]*(<!--.*?-->)", text, flags=re.DOTALL | re.MULTILINE)
        has_more = any(not comment.startswith(_OUR_COMMENTS) for comment in comments)
        return respondent, FiledPersona(Persona.parse(text), path, stamp[1] if stamp else "", has_more)


def _read_json_lines(path: Path) -> Iterator[tuple[str, FiledPersona]]:
    for number, record in read_json_lines(path):
        with about(f"{path}, line {number}"):
            if "respondent" not in record or not isinstance(record.get("persona"), str):
                raise NarrivaError('it needs a "respondent" and a "persona" text.')
            persona = Persona.parse(record["persona"], statements=str(record.get("evidence") or ""))
            entry = FiledPersona(persona, path, str(record.get("stamp", "")), bool(record.keys() - _OUR_FIELDS))
            yield tidy(str(record["respondent"])), entry
