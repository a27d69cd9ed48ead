"""The codebook: what was inferred about a file, as YAML that a person edits and passes back."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from narriva.errors import NarrivaError, about, hint
from narriva.surveys.column import ATTRIBUTE, EXCLUDED, ID, JOIN, LONG, QUESTION, WEIGHT, Column, Export
from narriva.surveys.inference import piping, rows
from narriva.surveys.inference.options import take_as_options
from narriva.surveys.question import ATTITUDE, DOMAINS, MAX_OPTIONS
from narriva.text import fold, read_yaml, tidy

_USES = (QUESTION, ATTRIBUTE, ID, WEIGHT, EXCLUDED)
_NOTHING = ("", "null", "~")
_KEYS = (
    "use",
    "text",
    "options",
    "ordered",
    "recode",
    "domain",
    "domain_by",
    "sensitive",
    "context",
    "follows",
    "passes",
)
_PREAMBLE = """\
# A Narriva codebook. Edit it, then add --codebook to any command that reads this survey.
# Whatever you delete is inferred again. For each column:
#   use        question, attribute (for subgroups only), id, weight or excluded
#   text       the wording; ${NAME} stands for each respondent's value in the column NAME
#   options    in scale order, with `ordered: false` if they are no scale
#   recode     {Agree: Yes, Strongly agree: Yes, Neutral: null} merges or renames options; null drops those answers
#   domain     behaviour, attitude or demographic; demographics stay out of personas
#   sensitive  a topic, or null; sensitive questions go to a remote model only with --sensitive
#   context    {recipient: a bank, condition: "${Group}"}
#   follows    the columns that decided whether this one was asked
#   passes     the right answer, if this is an attention check

# Row filters, such as {Finished: [True]}: keep only, or drop, the rows with one of these values.
keep_rows: {}
drop_rows: {}

columns:
"""


def codebook_text(export: Export) -> str:
    return _PREAMBLE + "".join(f"  {line}\n" for column in export.columns for line in _entry(column))


def apply_codebook(export: Export, path: Path) -> None:
    book = read_yaml(path)
    with about(path):
        book = _mapping(book, "a codebook", ("keep_rows", "drop_rows", "columns"))
        columns, named = export.by_name, export.used_as(ID)
        entries = _mapping(book.get("columns"), "`columns`", columns)
        filters = [(key, _mapping(book.get(key), f"`{key}`", columns)) for key in ("keep_rows", "drop_rows")]
        for key, name, values in ((key, *pair) for key, own in filters for pair in own.items()):
            with about(f'{key}, column "{name}"'):
                _filter(export, columns[name], _list(values), keep=key == "keep_rows")
        for name, entry in entries.items():
            with about(f'column "{name}"'):
                _edit(columns[name], _mapping(entry, "a column", _KEYS), export)
        for column in (columns[name] for name in entries if columns[name].use == QUESTION):
            if export.format != LONG and (lost := piping.resolve(column, export)):
                raise NarrivaError(f'column "{column.name}" pipes in "{lost}", which is no question or attribute.')
        if export.used_as(ID) != named:
            rows.name_respondents(export)


def _entry(column: Column) -> Iterator[str]:
    entry: dict[str, Any] = {"use": column.use}
    if column.use == QUESTION:
        entry |= {"text": column.text, "options": list(column.options), "ordered": bool(column.ordered)}
        entry |= {"domain": column.domain} | ({"domain_by": column.domain_by} if column.domain_by != "wording" else {})
        more = {"sensitive": column.sensitive, "context": column.context, "passes": column.passes}
        entry |= {key: value for key, value in (more | {"follows": sorted(column.follows)}).items() if value}
    counts = f"{column.kind or 'counts'}: {', '.join(map(str, column.counts()))}"
    yield f"# {tidy(column.reason) or counts}"
    yield from yaml.safe_dump({column.name: entry}, sort_keys=False, allow_unicode=True, width=10**6).splitlines()


def _edit(column: Column, entry: Mapping[str, Any], export: Export) -> None:
    if (use := _one_of(entry.get("use", column.use), _USES, "use")) != column.use:
        _change_use(column, use, export)
    column.text = _text(entry.get("text", column.text))
    column.stem = column.stem if column.text.startswith(column.stem) else ""
    recode = {_option(old, column): _text(new) for old, new in _mapping(entry.get("recode"), "`recode`").items()}
    options = [recode.get(label, label) for label in map(_text, _list(entry.get("options", list(column.options))))]
    if recode or options != list(column.options):
        _change_options(column, recode, list(dict.fromkeys(filter(None, options))))
    if "ordered" in entry:
        column.ordered = _one_of(entry["ordered"], ("true", "false"), "ordered") == "true"
    if "domain" in entry:
        domain = _one_of(str(entry["domain"]).replace("behavior", "behaviour"), DOMAINS, "domain")
        column.domain_by = _text(entry.get("domain_by", "wording" if domain == column.domain else "codebook"))
        column.domain = domain
    if "sensitive" in entry:
        column.sensitive = "" if fold(topic := _text(entry["sensitive"])) in ("false", "no") else topic
    if "context" in entry:
        column.context = {name: _text(value) for name, value in _mapping(entry["context"], "`context`").items()}
    if "follows" in entry:
        column.follows = set(_mapping(dict.fromkeys(_list(entry["follows"])), "`follows`", export.by_name))
    if "passes" in entry:
        column.passes = _text(entry["passes"]) and _option(entry["passes"], column)


def _change_use(column: Column, use: str, export: Export) -> None:
    for other in export.used_as(use) if use in (ID, WEIGHT) else ():
        other.leave_out(f"the codebook names another {use}")
    if use in (QUESTION, ATTRIBUTE) and not column.options:
        if len(column.cells.counts) > MAX_OPTIONS:
            raise NarrivaError(f"it has {len(column.cells.counts):,} different answers; the limit is {MAX_OPTIONS}.")
        take_as_options(column)
    column.use, column.reason = use, "" if use == QUESTION else f"{use}, by the codebook"
    column.domain = column.domain or ATTITUDE


def _change_options(column: Column, recode: dict[str, str], options: list[str]) -> None:
    spelling = {fold(option): option for option in options} | {"": ""}

    def renamed(answer: str) -> str:
        if fold(label := recode.get(answer, answer)) not in spelling:
            raise NarrivaError(
                f'the answer "{label}" is not in `options`. Add it, or `recode` it.{hint(label, options)}'
            )
        return spelling[fold(label)]

    if len(options) < 2:
        raise NarrivaError("a question needs two or more options.")
    column.cells = column.cells.relabel(
        lambda label: JOIN.join(dict.fromkeys(filter(None, map(renamed, label.split(JOIN)))))
    )
    column.options, column.recode = tuple(options), recode
    column.passes = recode.get(column.passes, column.passes)


def _filter(export: Export, column: Column, values: list[str], *, keep: bool) -> None:
    known = {fold(label): label for label in (*column.options, *column.cells.counts, "")}
    for value in (value for value in values if fold(_text(value)) not in known):
        raise NarrivaError(f'no row has the value "{value}".{hint(value, column.options)}')
    matching = column.cells.among([known[fold(_text(value))] for value in values])
    rows.drop(export, matching != keep, f'the codebook\'s filter on "{column.name}"')


def _option(label: str, column: Column) -> str:
    for option in (option for option in column.options if fold(option) == fold(label)):
        return option
    raise NarrivaError(f'"{label}" is not one of its options.{hint(label, column.options)}')


def _mapping(value: Any, what: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    if value is None or value in _NOTHING:
        return {}
    if not isinstance(value, dict):
        raise NarrivaError(f"{what} must be `name: value` lines.")
    found = {tidy(key): own for key, own in value.items()}
    for key in (key for key in found if keys is not None and key not in keys):
        raise NarrivaError(f'{what} has the unknown name "{key}".{hint(key, keys or ())}')
    return found


def _list(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [_text(own) and tidy(own) for own in values]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise NarrivaError(f"{str(value)[:80]} should be plain text. Put it in quotes.")
    return "" if value in _NOTHING else tidy(value)


def _one_of(value: Any, allowed: Collection[str], key: str) -> str:
    if (given := fold(_text(value))) not in allowed:
        raise NarrivaError(f'`{key}` must be one of {", ".join(allowed)}, not "{value}".')
    return given
