"""Clears a panel for other data or settings. What belongs to a person follows them to their name in the new file."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import replace

from narriva.errors import NarrivaError
from narriva.storage.folder import Folder
from narriva.storage.manifest import Recipe
from narriva.storage.panel import Panel
from narriva.storage.person_record import PersonRecord
from narriva.surveys.identity import answers_by_name, has_ids, ids_changed_hands, may_be_made_up
from narriva.surveys.survey import Survey, is_forgotten


def make_way(folder: Folder, survey: Survey, recipe: Recipe, *, recompile: bool) -> None:
    """Get the folder ready for this recipe. People's own rules and recorded answers stay, and so do paid replies."""
    manifest, stored = folder.manifest, folder.manifest.recipe
    if stored == recipe:
        manifest.marks = manifest.marks or folder.roster.marks_in(survey)
        return
    if stored is not None and not recompile:
        raise NarrivaError(
            f"{folder.path} was compiled with {' and '.join(stored.differences(recipe))}. Choose another --out, or add "
            "--recompile to replace its personas and any edits to them; people's own rules are kept."
        )
    with folder.transaction():
        _start_over(folder, survey, Panel(folder).split.survey if stored else None)


def _start_over(folder: Folder, survey: Survey, old_survey: Survey | None) -> None:
    manifest, roster = folder.manifest, folder.roster
    old_names = [name for name in (old_survey.respondents if old_survey else manifest.marks) if not is_forgotten(name)]
    marks = roster.marks_in(survey)
    # Release 0.2.0 stored no marks, but a name that was not made up is an id.
    old_marks = manifest.marks or {name: roster.mark_of_id(name) for name in old_names if not may_be_made_up(name)}
    new_names = _pair(old_marks, marks)
    is_renumbered = old_survey is not None and ids_changed_hands(old_survey, old_marks, survey, marks)
    if old_survey and 2 * len(new_names) <= len(old_names):
        # The file has other ids, or has been saved in another form.
        by_answers = _pair(*answers_by_name(old_survey, survey))
        if 2 * len(by_answers) > len(old_names):
            new_names, is_renumbered = by_answers, False
    if is_renumbered:
        new_names = {}
    if old_survey:
        _check_nobody_returns(folder, old_survey, strangers=len(marks) - len(new_names))

    belongings = {name: _belongings(record) for name, record in folder.records if record.rules or record.journal}
    if is_renumbered and (owners := belongings.keys() & old_names):
        raise NarrivaError(
            f'The answers show that ids in this file have passed to other people, and "{min(owners)}" has rules or '
            f"recorded answers in {folder.path}. Nothing was changed. Give everybody the id that they had, or choose "
            "another --out."
        )
    for name in belongings.keys() - new_names.keys():
        _check_name_can_stay(name, folder, survey, marks, was_surveyed=name in old_names or name in old_marks)
    moved = [name for name in old_names if new_names.get(name) != name]
    for name in moved:
        # No name would lead to these replies any more, so they could not be erased later.
        is_stranded = is_renumbered or may_be_made_up(name) or name in new_names or name in marks
        if is_stranded and folder.calls.mentions(name):
            folder.calls.erase(name)
    reuses_a_name = any(name in marks for name in moved) or _reuses_forgotten_name(folder, marks)

    manifest.clear()
    folder.results.clear()
    folder.delete_predictions()
    logs = {name: PersonRecord(log=record.log) for name, record in folder.records if record.log and name in new_names}
    folder.records.replace_all({new_names.get(name, name): record for name, record in (logs | belongings).items()})
    absent = {name: old_marks[name] for name in belongings if name in old_marks and name not in new_names}
    manifest.marks = absent | marks
    roster.note_forgotten_rows(survey)
    manifest.renamed = {name: new_names[name] for name in belongings if new_names.get(name, name) != name}
    manifest.names_reused = manifest.names_reused or reuses_a_name


def _belongings(record: PersonRecord) -> PersonRecord:
    # The journal's statements were for another population model, and are written again when next read.
    journal = replace(record.journal, written="") if record.journal else None
    return PersonRecord(rules=record.rules, journal=journal, log=record.log)


def _pair(old: Mapping[str, Hashable], new: Mapping[str, Hashable]) -> dict[str, str]:
    """The new name for each old one whose value singles one person out on both sides."""
    groups: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, values in enumerate((old, new)):
        for name, value in values.items():
            groups[value][side].append(name)
    pairs = {before[0]: after[0] for before, after in groups.values() if len(before) == len(after) == 1}
    if all(before == after for before, after in pairs.items()):
        # Where nobody has moved, people with identical rows have not swapped places either.
        pairs |= {name: name for before, after in groups.values() if before == after for name in before}
    return pairs


def _check_nobody_returns(folder: Folder, old_survey: Survey, strangers: int) -> None:
    """Somebody who was forgotten without a mark could be behind any row that is not recognised."""
    marked = sum(marker.in_survey and bool(marker.identity) for marker in folder.manifest.forgotten)
    if strangers and sum(map(is_forgotten, old_survey.respondents)) > marked:
        raise NarrivaError(
            f"Somebody was forgotten in {folder.path}, and may be among the {strangers:,} rows of this file that the "
            "panel does not know. Recompile once without those rows; after that, new ones can be added."
        )


def _check_name_can_stay(
    name: str, folder: Folder, survey: Survey, marks: Mapping[str, str], *, was_surveyed: bool
) -> None:
    """Raise unless a person who was not found in the new file can keep their rules and answers under their name."""
    is_their_id = marks.get(name) == folder.roster.mark_of_id(name) and not was_surveyed
    is_taken = name in marks and not is_their_id
    has_a_mark = name in folder.manifest.marks or not may_be_made_up(name)
    may_be_in_the_file = was_surveyed and not (has_ids(survey) and has_a_mark)
    if is_taken or may_be_in_the_file:
        raise NarrivaError(
            f'"{name}" has rules or recorded answers in {folder.path}, and no row of this file is surely theirs. '
            f"Nothing was changed. Choose another --out; or keep them with `narriva export {folder.path} {name} --out "
            f"FILE.json`, and then `narriva forget {folder.path} {name}`."
        )


def _reuses_forgotten_name(folder: Folder, marks: Mapping[str, str]) -> bool:
    forgotten_names = {marker.name for marker in folder.manifest.forgotten}
    return bool(forgotten_names) and any(folder.roster.mark_of_id(name) in forgotten_names for name in marks)
