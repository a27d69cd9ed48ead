"""Personas in files: one JSON Lines file for programs, or a folder of Markdown for people."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from narriva.errors import NarrivaError, about
from narriva.personas.persona import RULES_HEADING, Persona
from narriva.personas.rules import EXAMPLE
from narriva.seeds import digest
from narriva.text import read_json_lines, read_text, tidy

_OWNER = re.compile(r'<!-- respondent: (".*") -->')
_ADVICE = f"<!-- Add your own rules below, one to a line. They outrank everything above. For example: {EXAMPLE} -->"


def read_personas(path: Path) -> dict[str, Persona]:
    """From a `.jsonl` file, a Markdown file, or a folder of Markdown files."""
    files = sorted(file for file in path.glob("*.[mM][dD]") if file.name[0] != ".") if path.is_dir() else [path]
    personas: dict[str, Persona] = {}
    for file in files:
        entries = [_read_markdown(file)] if file.suffix.lower() == ".md" else _read_json_lines(file)
        for respondent, persona in entries:
            if personas.setdefault(respondent, persona) != persona:
                raise NarrivaError(f'{file} has a second, different persona for "{respondent}".')
    if not personas:
        raise NarrivaError(f"{path} holds no personas.")
    return personas


def write_markdown(personas: Mapping[str, Persona], folder: Path, *, force: bool) -> None:
    """A file that says something else may hold edits that were never loaded, so it is not replaced unasked."""
    paths = dict(zip(personas, _file_names(list(personas), folder), strict=True))
    for respondent, path in paths.items():
        if path.exists() and not force and not _holds(path, respondent, personas[respondent]):
            raise NarrivaError(
                f"{path} differs from the panel. Keep it with `narriva load`, or replace it with --force."
            )
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    for respondent, path in paths.items():
        persona = personas[respondent]
        owner = json.dumps(respondent, ensure_ascii=False).replace(">", "\\u003e")
        rules = "".join(f"- {rule.line}\n" for rule in persona.rules)
        body = f"<!-- respondent: {owner} -->\n{persona.without_rules()}\n\n{RULES_HEADING}\n{_ADVICE}\n{rules}"
        path.write_text(body, encoding="utf-8")


def _holds(path: Path, respondent: str, persona: Persona) -> bool:
    owner, saved = _read_markdown(path)
    return owner == respondent and str(saved) == str(persona)


def _file_names(respondents: list[str], folder: Path) -> Iterator[Path]:
    """Names that stay inside the folder and apart from each other, also where letter case is ignored."""
    taken = set()
    for respondent in respondents:
        name = re.sub(r"[^\w-]", "_", respondent)[:60]
        if name != respondent or name.casefold() in taken:
            name = f"{name}-{digest(respondent)[:8]}"
        taken.add(name.casefold())
        yield folder / f"{name}.md"


def _read_markdown(path: Path) -> tuple[str, Persona]:
    text = read_text(path)
    with about(path):
        if not text.strip():
            raise NarrivaError("it is empty. To clear a persona, keep its first line.")
        try:
            respondent = json.loads(owner[1]) if (owner := _OWNER.search(text)) else path.stem
        except ValueError as error:
            raise NarrivaError("its `respondent` line is damaged.") from error
        return respondent, Persona.parse(text)


def _read_json_lines(path: Path) -> Iterator[tuple[str, Persona]]:
    for number, record in read_json_lines(path):
        with about(f"{path}, line {number}"):
            if "respondent" not in record or not isinstance(record.get("persona"), str):
                raise NarrivaError('it needs a "respondent" and a "persona" text.')
            persona = Persona.parse(record["persona"], statements=str(record.get("evidence") or ""))
            yield tidy(str(record["respondent"])), persona
