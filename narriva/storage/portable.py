"""The portable file: one person as JSON, with the persona on top for them to read and edit."""

import base64
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from narriva.documents import parse_json
from narriva.embedded.population import Population
from narriva.errors import NarrivaError, about
from narriva.flows.taxonomy import CLASSES
from narriva.outputs import write_private
from narriva.personas.journal import Journal
from narriva.personas.persona import Persona
from narriva.storage.person_record import LogEntry
from narriva.text import fold, read_text

FORMAT = 2
_NOTICE = "One person's persona and answers: personal data. You may edit the lines under `persona`."


class PortableFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._log = path.with_name(f"{path.stem}.log.json")

    def revision(self) -> object:
        """A value that changes whenever the file is written."""
        if not self.path.exists():
            return False
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino

    def locked(self) -> AbstractContextManager[object]:
        return FileLock(self.path.with_name(f".{self.path.name}.lock"))

    def read_person(self) -> tuple[Persona, Journal]:
        with self._reporting_damage():
            stored = self._read()
            return Persona.parse("\n".join(stored["persona"])), Journal.from_dict(stored["record"])

    def read_population(self) -> Population | None:
        with self._reporting_damage():
            packed = self._read()["population"]
            return Population.from_bytes(base64.b64decode(packed)) if packed else None

    def read_data_classes(self) -> dict[str, str]:
        """A codebook's classes, by folded name, for data that the survey does not ask about."""
        with self._reporting_damage():
            classes = dict(self._read().get("data_classes", {}))
            if unknown := [stated for stated in classes.values() if stated not in CLASSES]:
                raise ValueError(f"{unknown[0]!r} is no class of data")
            return {fold(name): stated for name, stated in classes.items()}

    def write(
        self, persona: Persona, journal: Journal, population: Population | None, data_classes: Mapping[str, str]
    ) -> None:
        """Replace the file in one step. Only its owner can read it."""
        stored = {
            "narriva": FORMAT,
            "notice": _NOTICE,
            "persona": persona.text.splitlines(),
            "data_classes": dict(data_classes),
            "record": journal.to_dict(),
            "population": base64.b64encode(population.to_bytes()).decode() if population else None,
        }
        if not self.path.exists():
            # A log that was left behind is somebody else's.
            self._log.unlink(missing_ok=True)
        write_private(self.path, json.dumps(stored, indent=1, ensure_ascii=False))

    def read_log(self) -> list[LogEntry]:
        """The latest decisions. They are kept beside the file, so that a decision need not rewrite it."""
        with self._reporting_damage():
            return [LogEntry(**entry) for entry in parse_json(read_text(self._log))] if self._log.exists() else []

    def write_log(self, log: Sequence[LogEntry]) -> None:
        write_private(self._log, json.dumps(list(map(vars, log)), ensure_ascii=False))

    def _read(self) -> Any:
        stored = parse_json(read_text(self.path))
        if stored["narriva"] > FORMAT:
            raise NarrivaError("it is from a newer Narriva. Upgrade.")
        return stored

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        with about(self.path):
            try:
                yield
            except (ValueError, TypeError, LookupError, EOFError, zipfile.BadZipFile) as error:
                raise NarrivaError(f"it is not a persona's file, or an edit has damaged it ({error}).") from error
