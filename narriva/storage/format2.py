"""Reads people from a panel of format 2, which spread each person over six tables."""

import json
from collections import defaultdict
from typing import Any

from narriva.personas.journal import Journal
from narriva.personas.persona import Iteration, Persona
from narriva.storage.database import Database
from narriva.storage.manifest import Manifest
from narriva.storage.person_record import PersonRecord

_EMBEDDED_TEMPLATE = "evidence"


def read_records(database: Database, respondent: str | None = None) -> dict[str, PersonRecord]:
    """The record of one respondent, or of all."""

    def select(columns: str, table: str, condition: str = "1", order: str = "respondent") -> list[Any]:
        query = f"SELECT respondent, {columns} FROM {table} WHERE {condition}"
        if respondent is None:
            return database.run(f"{query} ORDER BY {order}")
        return database.run(f"{query} AND respondent = ? ORDER BY {order}", respondent)

    def persona(text: str, evidence: str) -> Persona:
        return Persona(narrative=text, statements=evidence) if has_narratives else Persona(statements=text)

    people: dict[str, dict[str, Any]] = defaultdict(dict)
    with database.transaction(writing=False):
        recipe = Manifest(database).recipe
        has_narratives = bool(recipe and recipe.models)
        texts = select("template, text, accuracy", "personas", order="iteration")
        # Beside a narrative, the statements were a further row under the embedded engine's template.
        beside = {name: text for name, template, text, _ in texts if template == _EMBEDDED_TEMPLATE}
        for name, template, text, score in texts:
            if not has_narratives or template != _EMBEDDED_TEMPLATE:
                earlier = people[name].get("iterations", ())
                people[name]["iterations"] = (*earlier, Iteration(persona(text, beside.get(name, "")), score))
        for name, text, evidence in select("text, evidence", "edits"):
            people[name]["edit"] = persona(text, evidence)
        for name, text in select("text", "rules"):
            people[name]["rules"] = Persona.parse(text).rules
        for name, reason in select("reason", "failures"):
            people[name]["failure"] = reason
        for name, journal in select("record", "people"):
            people[name]["journal"] = Journal.from_dict(json.loads(journal))
        for name, template in select("value", "results", "key = 'template'"):
            people[name]["template"] = json.loads(template)
    return {name: PersonRecord(**fields) for name, fields in people.items()}


def drop_records(database: Database) -> None:
    for table in ("personas", "edits", "rules", "failures", "people"):
        database.run(f"DROP TABLE {table}")
    database.run("DELETE FROM results WHERE key = 'template'")
