"""Where a person is kept: in a panel, or in one portable file. Two processes can record into either at once."""

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from narriva.embedded.engine import Engine
from narriva.embedded.population import Population
from narriva.errors import NarrivaError
from narriva.personas.journal import Journal
from narriva.personas.persona import Persona
from narriva.personas.rules import Rule
from narriva.storage.panel import Panel
from narriva.storage.portable import PortableFile

Rules = tuple[Rule, ...]


class Home(Protocol):
    @property
    def engine(self) -> Engine | None:
        """What a survey says about people in general, if there is one behind this person."""

    @property
    def narrative(self) -> str:
        """A language model's prose about them, if there is any. Recorded answers do not change it."""

    def stamp(self) -> object:
        """Changes whenever another process writes."""

    def load(self) -> tuple[Journal, Rules]: ...

    def surveyed(self, journal: Journal) -> None:
        """Fill in the person's survey answers, which deciding does not need."""

    def save(self, journal: Journal, rules: Rules) -> None: ...

    def locked(self) -> AbstractContextManager[object]: ...


class InPanel:
    """Recorded answers stay apart from the compiled persona, so that the panel's scores still mean what they did."""

    def __init__(self, panel: Panel, respondent: str, *, create: bool) -> None:
        self.panel = panel
        self.respondent = respondent
        self._tenure = self._current_tenure()
        self._forgotten = panel.manifest.forgotten
        if panel.engine is None:
            raise NarrivaError(f"{panel.path} has no population model. Compile it to the end, and without --paper.")
        record = panel.records.get(respondent)
        if not create and not record.journal and not record.rules:
            panel.persona(respondent)  # Raises with the reason why they have none.

    @property
    def engine(self) -> Engine | None:
        return self.panel.engine

    @property
    def narrative(self) -> str:
        persona = self.panel.records.get(self.respondent).persona
        return persona.narrative if persona else ""

    def stamp(self) -> object:
        return self.panel.folder.revision()

    def load(self) -> tuple[Journal, Rules]:
        if self._current_tenure() != self._tenure:
            raise NarrivaError(
                f'"{self.respondent}" was forgotten, or {self.panel.path} was recompiled, since they were opened.'
            )
        if self.panel.manifest.forgotten != self._forgotten:
            # The population model was fitted again, without somebody.
            self._forgotten = self.panel.manifest.forgotten
            self.panel.reload()
        record = self.panel.records.get(self.respondent)
        journal = record.journal or Journal()
        compiled = record.learned.statements if record.learned else ""
        if not journal.recorded:
            journal.written = compiled
        journal.take_edits(compiled, record.edit.statements if record.edit else compiled)
        return journal, record.rules

    def surveyed(self, journal: Journal) -> None:
        generation = self.panel.split.generation
        journal.surveyed = generation.history(self.respondent) if self.respondent in generation.rows else []

    def save(self, journal: Journal, rules: Rules) -> None:
        # The panel has their survey answers and their edits already.
        stored = replace(journal, surveyed=[], added=[], muted=[]) if journal.recorded else None
        self.panel.records.update(self.respondent, journal=stored, rules=rules)

    def locked(self) -> AbstractContextManager[object]:
        return self.panel.folder.transaction()

    def _current_tenure(self) -> tuple[str, int]:
        """A value that changes when the name may no longer be this person's."""
        return self.panel.manifest.id, self.panel.folder.roster.times_forgotten(self.respondent)


def save_person(file: PortableFile, journal: Journal, rules: Rules, population: Population | None) -> None:
    file.write(Persona(statements=journal.statements, rules=rules), journal, population)


class InFile:
    narrative = ""

    def __init__(self, path: Path, *, create: bool, population: Population | None = None) -> None:
        if not path.exists() and not create:
            raise NarrivaError(
                f"There is no {path}. Name a panel or a persona's file, or start one with `record --new`."
            )
        self._file = PortableFile(path)
        self._population = population or (self._file.read_population() if path.exists() else None)

    @cached_property
    def engine(self) -> Engine | None:
        return Engine(self._population) if self._population else None

    def stamp(self) -> object:
        return self._file.revision()

    def load(self) -> tuple[Journal, Rules]:
        if not self._file.path.exists():
            return Journal(), ()
        persona, journal = self._file.read_person()
        journal.take_edits(journal.statements, persona.body)
        return journal, persona.rules

    def surveyed(self, journal: Journal) -> None:
        """The file holds them."""

    def save(self, journal: Journal, rules: Rules) -> None:
        save_person(self._file, journal, rules, self._population)

    def locked(self) -> AbstractContextManager[object]:
        return self._file.locked()
