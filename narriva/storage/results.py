"""Finished parts of long jobs, by job and respondent, so that the same command resumes."""

import json
from typing import Any

from narriva.storage.database import Database

EVERYBODY = ""
"""Stands in for the respondent where a result belongs to no single one."""
AUDIT = "audit "
"""Begins the name under which a pilot keeps an engine's measured error."""
ESTIMATE = "estimate "
"""Begins the name under which a question model's estimate of one question is kept."""


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, job: str) -> dict[str, Any]:
        """The job's result for each respondent."""
        rows = self._database.run("SELECT respondent, value FROM results WHERE key = ?", job)
        return {respondent: json.loads(value) for respondent, value in rows}

    def get_one(self, job: str, respondent: str) -> Any:
        """One respondent's result, or None."""
        rows = self._database.run("SELECT value FROM results WHERE key = ? AND respondent = ?", job, respondent)
        return json.loads(rows[0][0]) if rows else None

    def put(self, job: str, respondent: str, value: object) -> None:
        """Store a value as JSON, in which arrays become lists."""
        text = json.dumps(value, default=lambda array: array.tolist())
        self._database.run("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", job, respondent, text)

    def jobs(self, prefix: str) -> list[str]:
        """The names of the stored jobs that start with `prefix`."""
        return [job for (job,) in self._database.run("SELECT DISTINCT key FROM results") if job.startswith(prefix)]

    def mentions(self, respondent: str) -> bool:
        return bool(self._database.run("SELECT 1 FROM results WHERE respondent = ? LIMIT 1", respondent))

    def erase(self, respondent: str) -> None:
        """Delete their results, and those worked out from everybody, which are worked out again when next needed.

        A question model's estimates stay. An audit does not: its exact totals would give the person's answers away.
        """
        self._database.run(
            "DELETE FROM results WHERE respondent IN (?, ?) AND key NOT LIKE ?", respondent, EVERYBODY, f"{ESTIMATE}%"
        )

    def delete(self, job: str) -> None:
        self._database.run("DELETE FROM results WHERE key = ?", job)

    def clear(self) -> None:
        self._database.run("DELETE FROM results")
