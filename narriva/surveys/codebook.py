"""The codebook: what was inferred about a file, as YAML that a person edits and passes back."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from narriva.documents import read_yaml
from narriva.errors import NarrivaError, about, hint
from narriva.flows.meanings import Meaning
from narriva.flows.taxonomy import CLASSES
from narriva.surveys.column import ATTRIBUTE, EXCLUDED, ID, JOIN, LONG, QUESTION, WEIGHT, Column, Export, Suggestions
from narriva.surveys.doubts import UNREADABLE, Setting, open_doubts, remove_settled
from narriva.surveys.given_names import NAME_SECTIONS, names_in, names_text
from narriva.surveys.inference import domains, piping, rows
from narriva.surveys.inference.options import split_at, take_as_options
from narriva.surveys.inference.sensitivity import sensitive_topic
from narriva.surveys.permissions import data_classes, option_meanings, unsurveyed
from narriva.surveys.question import ATTITUDE, DOMAINS, MAX_OPTIONS, Question
from narriva.surveys.wording import TABLE_SUFFIXES
from narriva.text import fold, tidy

_USES = (QUESTION, ATTRIBUTE, ID, WEIGHT, EXCLUDED)
_YAML_NULLS = ("", "null", "~")
_COLUMN_KEYS = (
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
    "split",
    "topic",
    "model_labelled",
    "doubt",
)
_PREAMBLE = """\
# A Narriva codebook. Edit it, then add --codebook to any command that reads this survey.
# Whatever you delete is inferred again. For each column:
#   use        question, attribute (for subgroups only), id, weight or excluded
#   text       the wording; ${NAME} stands for each respondent's value in the column NAME
#   options    in scale order, with `ordered: false` if they are no scale
#   recode     {Agree: Yes, Strongly agree: Yes, Neutral: null} merges or renames options; null drops those answers
#   domain     behaviour, attitude, knowledge or demographic; demographics stay out of personas
#   sensitive  a topic, or null; sensitive questions go to a remote model only with --sensitive
#   context    {recipient: a bank, condition: "${Group}"}
#   follows    the columns that decided whether this one was asked
#   passes     the right answer, if this is an attention check
#   split      the separator between the answers in one cell of a select-all
#   topic      what it is about, for your own use
#   model_labelled  the keys whose values a model gave, as `domain_by` says of the domain; check those
#   doubt      what was only guessed; correct the entry, or delete this line if the guess is right

# Row filters, such as {Finished: [True]}: keep only, or drop, the rows with one of these values.
keep_rows: {}
drop_rows: {}

columns:
"""
_ON_PERMISSIONS = f"""
# For `narriva decide`, which infers a grant only for ordinary data.
#   data_classes     {", ".join(CLASSES)}
#   option_meanings  {", ".join(Meaning)}
"""
_SUGGESTIONS = "model_suggestions"
_ON_SUGGESTIONS = """
# Model-labelled, and without effect until you check them, delete what is wrong, and write `confirmed: true`.
#   not_sensitive    questions in a language that Narriva cannot check, whose answers may then go to a remote model
#   option_meanings  as `narriva decide` will then read these options, in every question
"""
_SECTIONS = (
    _SUGGESTIONS,
    "wording",
    "layout",
    "keep_rows",
    "drop_rows",
    "columns",
    "data_classes",
    "option_meanings",
    *NAME_SECTIONS,
)


def codebook_text(export: Export, questions: Sequence[Question]) -> str:
    """Return the codebook as YAML, with instructions for editing it. `questions` are those built from the export."""
    reasons: dict[str | None, list[str]] = defaultdict(list)
    for doubt in open_doubts(export):
        reasons[doubt.column].append(doubt.reason)
    text = _PREAMBLE
    for column in export.columns:
        text += "".join(f"  {line}\n" for line in _entry_lines(column, " ".join(reasons[column.name])))
    if export.wording_table:
        text += "\n" + yaml.safe_dump({"wording": str(export.wording_table)}, allow_unicode=True, width=10**6)
    if export.layout:
        text += export.layout.explained()
    if meanings := option_meanings(questions):
        classes = data_classes(questions) | unsurveyed(export.data_classes, questions)
        # Listed here, an option would overrule the suggestion for it once that is confirmed.
        meanings = {
            option: meaning
            for option, meaning in meanings.items()
            if fold(option) not in export.suggestions.option_meanings
        }
        sections = {"data_classes": classes, "option_meanings": meanings}
        text += _ON_PERMISSIONS + yaml.safe_dump(sections, sort_keys=False, allow_unicode=True, width=10**6)
    if suggested := {key: value for key, value in asdict(export.suggestions).items() if value}:
        section = {_SUGGESTIONS: {"confirmed": False, **suggested}}
        text += _ON_SUGGESTIONS + yaml.safe_dump(section, sort_keys=False, allow_unicode=True, width=10**6)
    return text + names_text(export.given_names)


def wording_table_of(path: Path) -> Path | None:
    """Return the table of codes and texts that the codebook names, or the codebook itself if it is such a table."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return path
    book = read_yaml(path)
    with about(path):
        name = _text(_mapping(book, "a codebook").get("wording", ""))
    return path.parent / name if name else None


def apply_codebook(export: Export, path: Path) -> None:
    """Change the export in place, as the codebook's row filters and column entries say, and settle doubts."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return
    book = read_yaml(path)
    with about(path):
        book = _mapping(book, "a codebook", _SECTIONS)
        columns = export.by_name
        ids_before = export.used_as(ID)
        entries = _mapping(book.get("columns"), "`columns`", columns)
        stated: set[Setting] = {(section,) for section, value in book.items() if value}
        stated |= {("rows", name) for name in _apply_row_filters(export, book)}
        for name, entry in entries.items():
            with about(f'column "{name}"'):
                keys = _apply_entry(columns[name], _mapping(entry, "a column", _COLUMN_KEYS), export)
            columns[name].stated = set(keys)
            stated |= {("columns", name, key) for key in keys}
        remove_settled(export, stated)
        for name in entries:
            _resolve_piped_text(columns[name], export)
        if export.used_as(ID) != ids_before:
            rows.name_respondents(export)
        export.given_names = names_in(book)
        export.data_classes = _choices(book, "data_classes", CLASSES)
        export.option_meanings = _choices(book, "option_meanings", tuple(Meaning))
        with about(f"`{_SUGGESTIONS}`"):
            _apply_suggestions(export, book.get(_SUGGESTIONS))


def _apply_suggestions(export: Export, value: Any) -> None:
    """Confirmed suggestions count as the user's own, below any entry that says otherwise. Others are only kept."""
    section, columns = _mapping(value, "it", ("confirmed", "not_sensitive", "option_meanings")), export.by_name
    names = [name for name in _list(section.get("not_sensitive", [])) if name]
    _check_names(names, "`not_sensitive`", columns)
    meanings = _choices(section, "option_meanings", tuple(Meaning))
    if _one_of(section.get("confirmed", "false"), ("true", "false"), "confirmed") == "false":
        export.suggestions = Suggestions(names, meanings)
        return
    export.option_meanings = meanings | export.option_meanings
    for name in names:
        columns[name].cleared = not columns[name].sensitive


def _apply_entry(column: Column, entry: Mapping[str, Any], export: Export) -> list[str]:
    """Edit the column, and return the keys that the entry states. One that keeps its `doubt` states only changes."""
    inferred = _entry(column)
    _edit(column, entry, export)
    if "doubt" not in entry:
        return list(entry)
    edited = _entry(column)
    return [key for key in entry if edited.get(key) != inferred.get(key)]


def _choices(book: Mapping[str, Any], section: str, allowed: Collection[str]) -> dict[str, str]:
    """Return a section's entries by folded name, each of which must be one of `allowed`."""
    entries = _mapping(book.get(section), f"`{section}`")
    return {fold(name): _one_of(value, allowed, f"{section}: {name}") for name, value in entries.items()}


def _apply_row_filters(export: Export, book: Mapping[str, Any]) -> list[str]:
    """Drop the rows that the filters rule out, and return the names of the columns that they look at."""
    columns = export.by_name
    filters = {key: _mapping(book.get(key), f"`{key}`", columns) for key in ("keep_rows", "drop_rows")}
    for key, values_by_column in filters.items():
        for name, values in values_by_column.items():
            with about(f'{key}, column "{name}"'):
                _filter_rows(export, columns[name], _list(values), keep=key == "keep_rows")
            _settle_consent(columns[name], export)
    return [name for values_by_column in filters.values() for name in values_by_column]


def _settle_consent(column: Column, export: Export) -> None:
    if column in export.unclear_consent:
        export.unclear_consent.remove(column)


def _resolve_piped_text(column: Column, export: Export) -> None:
    if column.use != QUESTION or export.format == LONG:
        return
    if unresolved := piping.resolve(column, export):
        raise NarrivaError(f'column "{column.name}" pipes in "{unresolved}", which is no question or attribute.')


def _entry_lines(column: Column, doubt: str) -> Iterator[str]:
    """Yield a comment with the column's counts, or the reason why it is no question, and then its YAML."""
    # To write `use: excluded` would settle the doubt, although nobody has looked at it.
    entry = {} if column.reason == UNREADABLE else _entry(column)
    if doubt:
        entry["doubt"] = doubt
    counts = f"{column.kind or 'counts'}: {', '.join(map(str, column.counts()))}"
    yield f"# {tidy(column.reason) or counts}"
    yield from yaml.safe_dump({column.name: entry}, sort_keys=False, allow_unicode=True, width=10**6).splitlines()


def _entry(column: Column) -> dict[str, Any]:
    return {"use": column.use} | (_question_entry(column) if column.use == QUESTION else {})


def _question_entry(column: Column) -> dict[str, Any]:
    entry = {
        "text": column.text,
        "options": list(column.options),
        "ordered": bool(column.ordered),
        "domain": column.domain,
    }
    if column.domain_by != "wording":
        entry["domain_by"] = column.domain_by
    if column.cleared:
        entry["sensitive"] = None
    optional = {
        "sensitive": column.sensitive,
        "context": column.context,
        "passes": column.passes,
        "split": column.separator,
        "follows": sorted(column.follows),
        "topic": column.topic,
        "model_labelled": sorted(column.model_labelled),
    }
    return entry | {key: value for key, value in optional.items() if value}


def _edit(column: Column, entry: Mapping[str, Any], export: Export) -> None:
    """Apply one column's entry. Whatever the entry leaves out stays as it was inferred."""
    use = _one_of(entry.get("use", column.use), _USES, "use")
    if "split" in entry:
        _split(column, entry["split"])
    if use != column.use:
        _change_use(column, use, export)
    column.text = _text(entry.get("text", column.text))
    if not column.text.startswith(column.stem):
        column.stem = ""
    _edit_options(column, entry)
    if "domain" in entry:
        _edit_domain(column, entry)
    if "sensitive" in entry:
        topic = _text(entry["sensitive"])
        column.sensitive = "" if fold(topic) in ("false", "no") else topic
        column.cleared = not column.sensitive
    elif column.use == QUESTION and not column.sensitive:
        column.sensitive = sensitive_topic(column.name, column.text, column.options)
    if "context" in entry:
        column.context = {name: _text(value) for name, value in _mapping(entry["context"], "`context`").items()}
    if "follows" in entry:
        gates = [tidy(name) for name in _list(entry["follows"])]
        _check_names(gates, "`follows`", export.by_name)
        column.follows = set(gates)
    column.topic = _text(entry.get("topic", column.topic))
    column.model_labelled = set(_list(entry.get("model_labelled", []))) - {""}
    if "passes" in entry:
        column.passes = _option(entry["passes"], column) if _text(entry["passes"]) else ""


def _split(column: Column, separator: Any) -> None:
    if not isinstance(separator, str) or not separator:
        raise NarrivaError('`split` must be a separator in quotes, such as ";".')
    split_at(column, separator)
    column.domain = column.domain or domains.domain(column.name, column.text, column.options, on_a_common_scale=False)


def _edit_options(column: Column, entry: Mapping[str, Any]) -> None:
    recode = {_option(old, column): _text(new) for old, new in _mapping(entry.get("recode"), "`recode`").items()}
    listed = [_text(label) for label in _list(entry.get("options", list(column.options)))]
    options = [recode.get(label, label) for label in listed]
    if recode or options != list(column.options):
        _change_options(column, recode, _without_blanks_or_repeats(options))
    if "ordered" in entry:
        column.ordered = _one_of(entry["ordered"], ("true", "false"), "ordered") == "true"


def _edit_domain(column: Column, entry: Mapping[str, Any]) -> None:
    domain = _one_of(str(entry["domain"]).replace("behavior", "behaviour"), DOMAINS, "domain")
    decided_by = "wording" if domain == column.domain else "codebook"
    column.domain_by = _text(entry.get("domain_by", decided_by))
    column.domain = domain


def _change_use(column: Column, use: str, export: Export) -> None:
    if use in (ID, WEIGHT):
        for other in export.used_as(use):
            other.leave_out(f"the codebook names another {use}")
    if use in (QUESTION, ATTRIBUTE):
        _settle_consent(column, export)
    if use in (QUESTION, ATTRIBUTE) and not column.options:
        if len(column.cells.counts) > MAX_OPTIONS:
            raise NarrivaError(f"it has {len(column.cells.counts):,} different answers; the limit is {MAX_OPTIONS}.")
        take_as_options(column)
    column.use = use
    column.reason = "" if use == QUESTION else f"{use}, by the codebook"
    column.domain = column.domain or ATTITUDE


def _change_options(column: Column, recode: dict[str, str], options: list[str]) -> None:
    spelling = {fold(option): option for option in options} | {"": ""}

    def renamed(answer: str) -> str:
        label = recode.get(answer, answer)
        if fold(label) not in spelling:
            raise NarrivaError(
                f'the answer "{label}" is not in `options`. Add it, or `recode` it.{hint(label, options)}'
            )
        return spelling[fold(label)]

    def renamed_cell(cell: str) -> str:
        return JOIN.join(_without_blanks_or_repeats(renamed(answer) for answer in cell.split(JOIN)))

    if len(options) < 2:
        raise NarrivaError("a question needs two or more options.")
    column.cells = column.cells.relabel(renamed_cell)
    column.options = tuple(options)
    column.recode = recode
    column.passes = recode.get(column.passes, column.passes)


def _without_blanks_or_repeats(labels: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(label for label in labels if label))


def _filter_rows(export: Export, column: Column, values: list[str], *, keep: bool) -> None:
    """Keep only, or else drop, the rows in which the column has one of the values."""
    if column.vignettes:
        raise NarrivaError("it is a rating of vignettes, which has no single value for a respondent.")
    spelling = {fold(label): label for label in (*column.options, *column.cells.counts, "")}
    labels = []
    for value in values:
        label = spelling.get(fold(_text(value)))
        if label is None:
            raise NarrivaError(f'no row has the value "{value}".{hint(value, column.options)}')
        labels.append(label)
    matching = column.cells.among(labels)
    rows.drop(export, ~matching if keep else matching, f'the codebook\'s filter on "{column.name}"')


def _option(label: str, column: Column) -> str:
    """Return the column's spelling of an option."""
    for option in column.options:
        if fold(option) == fold(label):
            return option
    raise NarrivaError(f'"{label}" is not one of its options.{hint(label, column.options)}')


def _mapping(value: Any, what: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    """Return a YAML value as a dict, with only `keys` allowed if they are given. `what` names it in an error."""
    if value is None or value in _YAML_NULLS:
        return {}
    if not isinstance(value, dict):
        raise NarrivaError(f"{what} must be `name: value` lines.")
    mapping = {tidy(key): entry for key, entry in value.items()}
    if keys is not None:
        _check_names(mapping, what, keys)
    return mapping


def _check_names(names: Iterable[str], what: str, allowed: Collection[str]) -> None:
    for name in names:
        if name not in allowed:
            raise NarrivaError(f'{what} has the unknown name "{name}".{hint(name, allowed)}')


def _list(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [_text(element) for element in values]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise NarrivaError(f"{str(value)[:80]} should be plain text. Put it in quotes.")
    return "" if value in _YAML_NULLS else tidy(value)


def _one_of(value: Any, allowed: Collection[str], key: str) -> str:
    given = fold(_text(value))
    if given not in allowed:
        raise NarrivaError(f'`{key}` must be one of {", ".join(allowed)}, not "{value}".')
    return given
