"""The table with one record for each person."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, NamedTuple, TypedDict, Unpack

from narriva.personas.journal import Journal
from narriva.personas.persona import Iteration, Persona
from narriva.personas.rules import Rule
from narriva.storage import format2, schema
from narriva.storage.database import Database
from narriva.storage.person_record import LogEntry, PersonRecord

_PAGE = 2_000
"""Records read at once. A large panel's would not all fit in memory."""


class Changes(TypedDict, total=False):
    iterations: tuple[Iteration, ...]
    template: str | None
    failure: str | None
    edit: Persona | None
    rules: tuple[Rule, ...]
    journal: Journal | None
    log: tuple[LogEntry, ...]


class _Codec(NamedTuple):
    """Turns a field of `PersonRecord` into plain JSON values, and back. An empty field is stored as NULL."""

    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


def _encode_persona(persona: Persona) -> dict[str, Any]:
    return {"narrative": persona.narrative, "statements": persona.statements}


def _encode_iterations(iterations: tuple[Iteration, ...]) -> list[dict[str, Any]]:
    return [{"persona": _encode_persona(persona), "score": score} for persona, score in iterations]


def _decode_iterations(stored: list[dict[str, Any]]) -> tuple[Iteration, ...]:
    return tuple(Iteration(Persona(**entry["persona"]), entry["score"]) for entry in stored)


_CODECS = {
    "iterations": _Codec(_encode_iterations, _decode_iterations),
    "template": _Codec(str, str),
    "failure": _Codec(str, str),
    "edit": _Codec(_encode_persona, lambda stored: Persona(**stored)),
    "rules": _Codec(lambda rules: [rule.line for rule in rules], lambda lines: Persona.parse("\n".join(lines)).rules),
    "journal": _Codec(Journal.to_dict, Journal.from_dict),
    "log": _Codec(lambda log: list(map(vars, log)), lambda stored: tuple(LogEntry(**entry) for entry in stored)),
}
_SELECT = f"SELECT respondent, {', '.join(_CODECS)} FROM records"


class Records:
    """A folder of format 2 is read as it is, and converted when a record is first changed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def __iter__(self) -> Iterator[tuple[str, PersonRecord]]:
        """Every respondent who has a record, with it."""
        if self._database.format < schema.FORMAT:
            yield from format2.read_records(self._database).items()
            return
        last = ""
        while rows := self._database.run(f"{_SELECT} WHERE respondent > ? ORDER BY respondent LIMIT ?", last, _PAGE):
            for respondent, *columns in rows:
                yield respondent, _decode(columns)
            last = rows[-1][0]

    def get(self, respondent: str) -> PersonRecord:
        """Their record, which is empty if nothing is stored."""
        with self._database.transaction(writing=False):
            if self._database.format < schema.FORMAT:
                return format2.read_records(self._database, respondent).get(respondent, PersonRecord())
            rows = self._database.run(f"{_SELECT} WHERE respondent = ?", respondent)
        return _decode(rows[0][1:]) if rows else PersonRecord()

    def update(self, respondent: str, **changes: Unpack[Changes]) -> None:
        """Set some fields of a record, and leave the others, which another process may be changing."""
        with self._database.transaction():
            self._upgrade()
            self._write(respondent, dict(changes))

    @contextmanager
    def batching(self, size: int) -> Iterator[Callable[[str, Changes], None]]:
        """Yield a function like `update` that stores `size` changes at once. However the block ends, all are stored."""
        batch: list[tuple[str, Changes]] = []

        def store() -> None:
            with self._database.transaction():
                for respondent, changes in batch:
                    self.update(respondent, **changes)
            batch.clear()

        def update(respondent: str, changes: Changes) -> None:
            batch.append((respondent, changes))
            if len(batch) >= size:
                store()

        try:
            yield update
        finally:
            if batch:
                store()

    def delete(self, respondent: str) -> None:
        with self._database.transaction():
            self._upgrade()
            self._database.run("DELETE FROM records WHERE respondent = ?", respondent)

    def replace_all(self, records: Mapping[str, PersonRecord]) -> None:
        with self._database.transaction():
            self._upgrade()
            self._database.run("DELETE FROM records")
            self._write_all(records)

    def _write_all(self, records: Mapping[str, PersonRecord]) -> None:
        for respondent, record in records.items():
            self._write(respondent, {field.name: getattr(record, field.name) for field in fields(record)})

    def _write(self, respondent: str, changes: dict[str, Any]) -> None:
        values = [json.dumps(_CODECS[name].encode(value)) if value else None for name, value in changes.items()]
        columns = ", ".join(changes)
        marks = ", ".join("?" for _ in changes)
        self._database.run(
            f"INSERT INTO records (respondent, {columns}) VALUES (?, {marks})"
            f" ON CONFLICT (respondent) DO UPDATE SET ({columns}) = ({marks})",
            *(respondent, *values, *values),
        )

    def _upgrade(self) -> None:
        if self._database.format == schema.FORMAT:
            return
        records = format2.read_records(self._database)
        format2.drop_records(self._database)
        self._database.run(schema.RECORDS)
        self._write_all(records)
        self._database.run(f"PRAGMA user_version = {schema.FORMAT}")


def _decode(columns: list[str | None]) -> PersonRecord:
    stored = {name: text for name, text in zip(_CODECS, columns, strict=True) if text is not None}
    return PersonRecord(**{name: _CODECS[name].decode(json.loads(text)) for name, text in stored.items()})
