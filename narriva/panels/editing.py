"""Takes edited personas back into a panel, and keeps what has changed there since they were exported."""

from dataclasses import dataclass, replace
from pathlib import Path

from narriva.errors import NarrivaError
from narriva.jobs.predicting import check_persona, program_of
from narriva.personas.files import FiledPersona, read_personas
from narriva.personas.persona import Persona
from narriva.result import Result
from narriva.storage.exports import Base
from narriva.storage.panel import Panel

_MOST_FAULTS_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Loaded(Result):
    changed: list[str]
    """The respondents whose personas changed."""
    remarks: list[str]


def load_edits(panel: Panel, source: Path, *, force: bool) -> Loaded:
    """Store all the changed personas or, if any cannot be read or would undo something, none."""
    filed = read_personas(source)
    backend = program_of(panel).backend
    changed, remarks, faults = {}, [], []
    with panel.folder.writing(), panel.folder.transaction():
        for name, entry in filed.items():
            if was_forgotten(panel, name):
                remarks.append(f'"{name}" was forgotten, so their persona in {entry.file} was passed over. Delete it.')
                continue
            try:
                current = panel.persona(name)
                persona = entry.persona if force else _merged(panel, name, entry)
                if str(persona) != str(current):
                    remarks += check_persona(backend, name, persona, panel.questions)
                    changed[name] = persona
            except NarrivaError as fault:
                faults.append(str(fault))
        if faults:
            raise NarrivaError("\n".join([*faults[:_MOST_FAULTS_SHOWN], "Nothing was loaded."]))
        panel.save_edits(changed)
        for name in changed:
            panel.folder.exports.note_loaded(name, filed[name].persona, filed[name].stamp, filed[name].file)
    return Loaded(list(changed), remarks)


def was_forgotten(panel: Panel, name: str) -> bool:
    """Whether the name is a forgotten person's, and has not passed to somebody else."""
    return name not in panel.manifest.respondents and panel.folder.roster.times_forgotten(name) > 0


def is_loaded(panel: Panel, name: str, entry: FiledPersona) -> bool:
    """Whether `load` would accept this persona and find nothing in it to take."""
    try:
        return was_forgotten(panel, name) or str(_merged(panel, name, entry)) == str(panel.persona(name))
    except NarrivaError:
        return False


def _merged(panel: Panel, name: str, entry: FiledPersona) -> Persona:
    """The panel's persona with the changes that were made in the file."""
    current, given = panel.persona(name), entry.persona
    base = panel.folder.exports.base(name, entry.stamp, entry.file)
    if str(given) == str(current):
        return current
    if base is None:
        _check_nothing_is_undone(panel, name, entry)
        return given
    text, in_panel, in_file = given, panel.folder.exports.same_texts(name, current), Base.of(given)
    if in_file.text_digest == base.text_digest:
        text = current
    elif base.text_digest not in in_panel and in_file.text_digest not in in_panel:
        raise _conflict(entry, f'the persona of "{name}" was edited both there and, since its export, in the panel')
    kept = [rule for rule in current.rules if rule.line in in_file.rule_lines or rule.line not in base.rule_lines]
    added = [rule for rule in given.rules if rule.line not in base.rule_lines and rule not in kept]
    return replace(text, rules=(*kept, *added))


def _check_nothing_is_undone(panel: Panel, name: str, entry: FiledPersona) -> None:
    """For a file that is not from this compile of the panel, so that its edits cannot be told from its age."""
    record, given = panel.records.get(name), entry.persona
    if panel.manifest.names_reused:
        raise _conflict(entry, f'"{name}" may have been somebody else when it was written')
    if missing := [rule.line for rule in record.rules if rule not in given.rules]:
        raise _conflict(entry, f'it lacks a rule of "{name}": `{missing[0]}`')
    if record.edit and str(record.edit) != str(given.without_rules()):
        raise _conflict(entry, f'it would replace an edit to the persona of "{name}"')


def _conflict(entry: FiledPersona, reason: str) -> NarrivaError:
    return NarrivaError(f"{entry.file}: {reason}. Export again and edit that, or take the file as it is with --force.")
