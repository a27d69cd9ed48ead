"""Keeps forgotten people out of a folder, though the survey file may still have their rows."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from narriva.errors import NarrivaError
from narriva.storage.folder import DATABASE, Folder
from narriva.storage.panel import Panel
from narriva.surveys.identity import has_ids, ids_changed_hands
from narriva.surveys.survey import Survey


def without_forgotten(survey: Survey, out: Path) -> Survey:
    """The survey with the rows of those who were forgotten in the folder `out` made blank."""
    if not (out / DATABASE).is_file():
        return survey
    folder = Folder(out, create=True)
    if not folder.manifest.forgotten:
        return survey
    marks = folder.roster.marks_in(survey)
    names = _forgotten_among(marks, folder)
    _check_recognisable(marks, folder)
    if has_ids(survey):
        _check_ids_stayed(survey, marks, folder)
    else:
        _check_no_row_was_edited(marks, names, folder)
    return survey.forgetting([survey.rows[name] for name in names])


def check_none_forgotten(survey: Survey, folder: Folder) -> None:
    """With the folder's lock held, make sure that nobody was forgotten since the survey was read."""
    if folder.manifest.forgotten and _forgotten_among(folder.roster.marks_in(survey), folder):
        raise NarrivaError(f"Somebody was forgotten in {folder.path} just now. Run the same command again.")


def enrol(survey: Survey, folder: Folder) -> None:
    """Note who is in the survey of a study or a sweep, so that any of them can be forgotten there."""
    check_none_forgotten(survey, folder)
    if folder.manifest.recipe:
        # The folder is a panel too, whose names must go on meaning the same people.
        marks, enrolled = folder.roster.marks_in(survey), folder.manifest.marks
        if any(enrolled.get(name, mark) != mark for name, mark in marks.items()):
            raise NarrivaError(f"{folder.path} is a panel of other people. Choose another --out.")
        return
    if any(marker.in_survey and not marker.identity for marker in folder.manifest.forgotten):
        raise _cannot_tell(folder)
    with folder.transaction():
        folder.roster.enrol(folder.roster.marks_in(survey))
        folder.roster.note_forgotten_rows(survey)


def _forgotten_among(marks: Mapping[str, str], folder: Folder) -> list[str]:
    names_by_mark = defaultdict(list)
    for name, mark in marks.items():
        names_by_mark[mark].append(name)
    markers, enrolled = folder.manifest.forgotten, folder.manifest.marks
    forgotten = []
    for mark, count in Counter(marker.identity for marker in markers).items():
        # Rows that are the same in every cell cannot be told apart. As many stay as there were others like them.
        staying = min(marker.others_alike for marker in markers if marker.identity == mark)
        names = sorted(names_by_mark[mark], key=lambda name: enrolled.get(name) != mark)
        forgotten += names[staying:][-count:]
    return forgotten


def _check_recognisable(marks: Mapping[str, str], folder: Folder) -> None:
    """A forgotten person who is not found has left the file only if most other people are still recognised."""
    in_file, enrolled = set(marks.values()), folder.manifest.marks.values()
    is_unseen = any(marker.in_survey and marker.identity not in in_file for marker in folder.manifest.forgotten)
    if is_unseen and 2 * sum(mark in in_file for mark in enrolled) < min(len(enrolled), len(marks)):
        raise _cannot_tell(folder)


def _check_ids_stayed(survey: Survey, marks: Mapping[str, str], folder: Folder) -> None:
    """A marker would keep out whoever has the forgotten person's id now. Only a panel has the answers to tell by."""
    manifest = folder.manifest
    if not manifest.recipe or manifest.shared:
        return
    forgotten = {marker.identity for marker in manifest.forgotten if marker.in_survey}
    if forgotten and ids_changed_hands(Panel(folder).split.survey, manifest.marks, survey, marks, forgotten):
        raise NarrivaError(
            f"Somebody was forgotten in {folder.path}, and the answers show that ids in this file have passed to other "
            "people. Nothing was changed. Delete the forgotten person's row; then give everybody else the id that "
            "they had, or choose another --out."
        )


def _check_no_row_was_edited(marks: Mapping[str, str], forgotten_names: list[str], folder: Folder) -> None:
    """Without ids, an edit to a forgotten person's row looks like one row leaving and another arriving."""
    recognised = Counter(marks[name] for name in forgotten_names)
    vanished = Counter(folder.manifest.forgotten_rows) - recognised
    unknown = Counter(marks.values()) - recognised - Counter(folder.manifest.marks.values())
    if vanished and unknown:
        raise NarrivaError(
            f"The row of somebody who was forgotten in {folder.path} has left the file or has been changed, so they "
            f"may be among its new or changed rows ({unknown.total():,}). Nothing was changed. Run this once without "
            "those rows; after that, add back all that are not the forgotten person's."
        )


def _cannot_tell(folder: Folder) -> NarrivaError:
    return NarrivaError(
        f"Somebody was forgotten in {folder.path}, and it cannot be told whether this file holds them, since its ids "
        "or its columns are not those that the folder knows. Delete their row from the file, and choose another --out."
    )
