"""Where a person is kept: in a panel, or in one portable file. Two processes can record into either at once."""

import base64
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock

from narriva.embedded.engine import Engine
from narriva.embedded.population import Population
from narriva.errors import NarrivaError, about
from narriva.panels.panel import Panel
from narriva.people.record import Record
from narriva.personas.persona import Persona
from narriva.personas.rules import Rule
from narriva.text import read_text

FILE_FORMAT = 1
Rules = tuple[Rule, ...]


class Home(Protocol):
    @property
    def engine(self) -> Engine | None:
        """What a survey says about people in general, if there is one behind this person."""

    def stamp(self) -> object:
        """Changes whenever another process writes."""

    def load(self) -> tuple[Record, Rules]: ...

    def surveyed(self, record: Record) -> None:
        """Fill in the person's survey answers, which deciding does not need."""

    def save(self, record: Record, rules: Rules) -> None: ...

    def locked(self) -> AbstractContextManager[object]: ...


class InPanel:
    """Recorded answers stay apart from the compiled persona, so that the panel's scores still mean what they did."""

    def __init__(self, panel: Panel, respondent: str, *, create: bool) -> None:
        self.panel, self.respondent, self._database = panel, respondent, panel.folder.database
        if panel.engine is None:
            raise NarrivaError(f"{panel.path} has no population model. Compile it to the end, and without --paper.")
        if not create and not panel.folder.person(respondent):
            panel.persona(respondent)

    @property
    def engine(self) -> Engine | None:
        return self.panel.engine

    def stamp(self) -> object:
        return self._database.run("PRAGMA data_version"), self._database.run("SELECT total_changes()")

    def load(self) -> tuple[Record, Rules]:
        stored, name = self.panel.folder.person(self.respondent), self.respondent
        record = Record.from_dict(stored) if stored else Record()
        compiled, edited = self.panel.statements(name)
        record.written = record.written if record.recorded else compiled
        record.take_edits(compiled, edited)
        return record, self.panel.rules(name)

    def surveyed(self, record: Record) -> None:
        generation = self.panel.split.generation
        record.surveyed = generation.history(self.respondent) if self.respondent in generation.rows else []

    def save(self, record: Record, rules: Rules) -> None:
        self.panel.folder.put_person(self.respondent, replace(record, surveyed=[], added=[], muted=[]).to_dict())
        self.panel.save_rules(self.respondent, rules)

    def locked(self) -> AbstractContextManager[object]:
        self.panel.folder.upgrade()
        return self._database.transaction()


class InFile:
    """JSON, with the persona on top for a person to read and edit."""

    def __init__(self, path: Path, *, create: bool, population: Population | None = None) -> None:
        self.path, self._population = path, population
        if not path.exists() and not create:
            raise NarrivaError(
                f"There is no {path}. Name a panel or a persona's file, or start one with `record --new`."
            )

    @cached_property
    def engine(self) -> Engine | None:
        with self._checked():
            return Engine(Population.from_bytes(base64.b64decode(own))) if (own := self._packed) else None

    def stamp(self) -> object:
        return self.path.exists() and ((own := self.path.stat()).st_mtime_ns, own.st_size, own.st_ino)

    def load(self) -> tuple[Record, Rules]:
        if not self.path.exists():
            return Record(), ()
        with self._checked():
            fields = self._read()
            record, persona = Record.from_dict(fields["record"]), Persona.parse("\n".join(fields["persona"]))
        record.take_edits(record.statements, persona.learned)
        return record, persona.rules

    def surveyed(self, record: Record) -> None:
        """The file holds them."""

    def save(self, record: Record, rules: Rules) -> None:
        fields = {
            "narriva": FILE_FORMAT,
            "notice": "One person's persona and answers: personal data. You may edit the lines under `persona`.",
            "persona": Persona(record.statements, rules).text.splitlines(),
            "record": record.to_dict(),
            "population": self._packed,
        }
        partial = self.path.with_name(f".{self.path.name}.partial")
        with open(partial, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            json.dump(fields, file, indent=1, ensure_ascii=False)
        partial.replace(self.path)

    def locked(self) -> AbstractContextManager[object]:
        return FileLock(self.path.with_name(f".{self.path.name}.lock"))

    @cached_property
    def _packed(self) -> str | None:
        if self._population:
            return base64.b64encode(self._population.to_bytes()).decode()
        return self._read()["population"] if self.path.exists() else None

    def _read(self) -> Any:
        fields = json.loads(read_text(self.path))
        if fields["narriva"] > FILE_FORMAT:
            raise NarrivaError("it is from a newer Narriva. Upgrade.")
        return fields

    @contextmanager
    def _checked(self) -> Iterator[None]:
        with about(self.path):
            try:
                yield
            except (ValueError, TypeError, LookupError, EOFError, zipfile.BadZipFile) as error:
                raise NarrivaError(f"it is not a persona's file, or an edit has damaged it ({error}).") from error
