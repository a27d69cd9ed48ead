"""What each exported persona said, so that `load` can tell an edit in the file from a later change in the panel."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from narriva.personas.persona import Persona
from narriva.seeds import digest
from narriva.storage.results import Results

_RENAMED = "renamed"


class Base(NamedTuple):
    """The persona that a file's edits were made on."""

    text_digest: str
    rule_lines: list[str]

    @classmethod
    def of(cls, persona: Persona) -> "Base":
        return cls(digest(str(persona.without_rules())), [rule.line for rule in persona.rules])


class Exports:
    """An exported persona carries a *stamp*, under which its base is kept. A recompile drops them all."""

    def __init__(self, results: Results) -> None:
        self._results = results

    def note_exported(
        self, personas: Mapping[str, Persona], stamps: Mapping[str, str], files: Mapping[str, Path]
    ) -> None:
        for respondent, persona in personas.items():
            stamp, file = stamps[respondent], files[respondent]
            self._results.put(_exported(stamp), respondent, Base.of(persona))
            if self._results.get_one(_loaded(stamp, file), respondent):
                # The file that was loaded from there has just been replaced.
                self.note_loaded(respondent, persona, stamp, file)

    def note_loaded(self, respondent: str, persona: Persona, stamp: str, file: Path) -> None:
        """Further edits to the same file build on what was loaded from it."""
        self._results.put(_loaded(stamp, file), respondent, Base.of(persona))

    def note_renamed(self, respondent: str, before: Persona, after: Persona) -> None:
        """New names for traits are no edit, so a file from before them can still be loaded."""
        self._results.put(_RENAMED, respondent, [*self.same_texts(respondent, before), Base.of(after).text_digest])

    def same_texts(self, respondent: str, persona: Persona) -> list[str]:
        """The digests of the persona's text, under the traits' current and earlier names."""
        current, renamed = Base.of(persona).text_digest, self._results.get_one(_RENAMED, respondent) or []
        return renamed if current in renamed else [current]

    def base(self, respondent: str, stamp: str, file: Path) -> Base | None:
        for job in (_loaded(stamp, file), _exported(stamp)):
            if stored := self._results.get_one(job, respondent):
                return Base(*stored)
        return None


def _exported(stamp: str) -> str:
    return f"exported {stamp}"


def _loaded(stamp: str, file: Path) -> str:
    return f"loaded {digest(stamp, file.resolve())}"
