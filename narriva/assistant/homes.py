"""Where a person is kept: in a panel, or in one portable file. Two processes can record into either at once."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from narriva.embedded.coarsening import coarsened, reworded_journal
from narriva.embedded.engine import Engine
from narriva.embedded.standing import with_current_names
from narriva.errors import NarrivaError
from narriva.personas.journal import Journal
from narriva.personas.persona import Persona
from narriva.personas.rules import Rule
from narriva.storage.panel import Panel
from narriva.storage.person_record import LOGGED_DECISIONS, LogEntry
from narriva.storage.portable import PortableFile
from narriva.surveys.question import Question

Rules = tuple[Rule, ...]


class Home(Protocol):
    @property
    def engine(self) -> Engine | None:
        """What a survey says about people in general, if there is one behind this person."""

    @property
    def questions(self) -> tuple[Question, ...]:
        """That survey's questions."""

    @property
    def data_classes(self) -> Mapping[str, str]:
        """Its codebook's classes, by folded name, for data that it does not ask about."""

    @property
    def narrative(self) -> str:
        """A language model's prose about them, if there is any. Recorded answers do not change it."""

    def revision(self) -> object:
        """A value that changes whenever anybody writes."""

    def load(self) -> tuple[Journal, Rules]: ...

    def save(self, journal: Journal, rules: Rules) -> None: ...

    def log(self) -> list[LogEntry]:
        """The latest decisions, oldest first."""

    def add_to_log(self, entry: LogEntry) -> None: ...

    def locked(self) -> AbstractContextManager[object]: ...


class InPanel:
    """Recorded answers stay apart from the compiled persona, so that the panel's scores still mean what they did."""

    def __init__(self, panel: Panel, respondent: str, *, create: bool) -> None:
        self._panel = panel
        self._respondent = respondent
        self._tenure = self._current_tenure()
        self._forgotten = panel.manifest.forgotten
        record = panel.records.get(respondent)
        if not create and not (record.journal or record.rules or record.log):
            panel.persona(respondent)  # Raises with the reason why they have none.

    @property
    def engine(self) -> Engine | None:
        return self._panel.engine

    @property
    def questions(self) -> tuple[Question, ...]:
        return self._panel.questions

    @property
    def data_classes(self) -> Mapping[str, str]:
        return dict(self._panel.manifest.origin.get("data_classes", {}))

    @property
    def narrative(self) -> str:
        persona = self._panel.records.get(self._respondent).persona
        return persona.narrative if persona else ""

    def revision(self) -> object:
        return self._panel.folder.revision()

    def load(self) -> tuple[Journal, Rules]:
        panel, name = self._panel, self._respondent
        if self._current_tenure() != self._tenure:
            raise NarrivaError(f'"{name}" was forgotten, or {panel.path} was recompiled, since they were opened.')
        if panel.manifest.forgotten != self._forgotten:
            # The population model was fitted again, without somebody.
            self._forgotten = panel.manifest.forgotten
            panel.reload()
        record = panel.records.get(name)
        journal = record.journal or Journal()
        journal.compiled = record.learned.statements if record.learned else ""
        if not journal.recorded and not journal.withdrawn:
            journal.written = journal.compiled
        if record.edit:
            journal.take_edits(journal.compiled, with_current_names(self.engine, record.edit.statements))
        if name in panel.split.survey.rows:
            journal.surveyed, journal.held_out = panel.split.generation_and_held_out(name)
        return journal, record.rules

    def save(self, journal: Journal, rules: Rules) -> None:
        # The panel has their survey answers, their compiled persona and their edits already.
        stored = replace(journal, surveyed=[], held_out=[], compiled="", added=[], muted=[])
        has_news = journal.recorded or journal.withdrawn
        self._panel.records.update(self._respondent, journal=stored if has_news else None, rules=rules)

    def log(self) -> list[LogEntry]:
        return list(self._panel.records.get(self._respondent).log)

    def add_to_log(self, entry: LogEntry) -> None:
        if self._current_tenure() == self._tenure:
            self._panel.records.update(self._respondent, log=(*self.log(), entry)[-LOGGED_DECISIONS:])

    def locked(self) -> AbstractContextManager[object]:
        return self._panel.folder.transaction()

    def _current_tenure(self) -> tuple[str, int]:
        """A value that changes when the name may no longer be this person's."""
        return self._panel.manifest.id, self._panel.folder.roster.times_forgotten(self._respondent)


def save_person(file: PortableFile, journal: Journal, rules: Rules, home: Home) -> None:
    """Every portable file is written here, so none gets more than the coarse population model."""
    population = None
    if home.engine:
        population = coarsened(home.engine.population)
        journal = reworded_journal(journal, home.engine.population)
    file.write(Persona(statements=journal.statements, rules=rules), journal, population, home.data_classes)


class InFile:
    narrative = ""

    def __init__(self, path: Path, *, create: bool) -> None:
        if not path.exists() and not create:
            raise NarrivaError(
                f"There is no {path}. Name a panel or a persona's file, or start one with `record --new`."
            )
        self._file = PortableFile(path)
        population = self._file.read_population() if path.exists() else None
        self.engine = Engine(population) if population else None
        self.questions = population.questions if population else ()
        self.data_classes: Mapping[str, str] = {}

    def revision(self) -> object:
        return self._file.revision()

    def load(self) -> tuple[Journal, Rules]:
        if not self._file.path.exists():
            return Journal(), ()
        persona, journal = self._file.read_person()
        self.data_classes = self._file.read_data_classes()
        journal.take_edits(journal.statements, with_current_names(self.engine, persona.body))
        if not journal.recorded and not journal.withdrawn:
            journal.compiled = journal.written
        return journal, persona.rules

    def save(self, journal: Journal, rules: Rules) -> None:
        save_person(self._file, journal, rules, self)

    def log(self) -> list[LogEntry]:
        return self._file.read_log()

    def add_to_log(self, entry: LogEntry) -> None:
        if self._file.path.exists():
            self._file.write_log([*self.log(), entry][-LOGGED_DECISIONS:])

    def locked(self) -> AbstractContextManager[object]:
        return self._file.locked()
