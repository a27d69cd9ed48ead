"""The log of model calls: what each cost, and what came back. Prompts are kept only as a hash, the call's `key`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from narriva.result import Result
from narriva.storage import schema
from narriva.storage.database import Database

_UNCONFIRMED = "unconfirmed"
"""Sent, or perhaps sent. It is charged at the most that it could cost, until a reply or an error says otherwise."""
_WAITING = "waiting"
"""In a batch file that has no results yet."""
_WITHDRAWN = "withdrawn"
"""In a batch file that was deleted without results. Its charge is kept, in case they come, but is not counted."""
_ANSWERED, _UNUSABLE, _REJECTED = "answered", "unusable", "rejected"
_HISTORY_OVERFLOWED = "finish = 'overflow' AND stage IN ('generate', 'feedback')"
"""The condition for a call whose prompt was then sent with half as many of the person's answers."""


class Reply(NamedTuple):
    text: str
    finish: str = "stop"
    """Or `length`, `refused`, or `overflow` where the prompt did not fit."""


class Applied(NamedTuple):
    """The settings that really went to the model."""

    temperature: float | None
    max_tokens: int
    schema: bool


class Charge(NamedTuple):
    input_tokens: int
    output_tokens: int
    cost: float | None
    """None where the model's price is unknown."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Booking(NamedTuple):
    """A call's row in the log, and what it stands charged with until its true cost is known."""

    number: int
    charge: Charge


class BatchedCall(NamedTuple):
    """A call that went into a batch file, and has no result yet."""

    respondent: str
    key: str
    model: str
    file: str
    is_waiting: bool
    is_withdrawn: bool
    booking: Booking


@dataclass(frozen=True, eq=False, repr=False)
class Spending(Result):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """None if any call had no known price."""
    failed_calls: int
    unconfirmed_calls: int
    """Calls whose usage no server reported. They are counted at the most that they could cost."""
    shortened_histories: int
    """Respondents of whose answers the model was shown only a part, because all of them did not fit its window."""


class CallLog:
    """Each step of a call is one statement, because under many threads every further one lowers the call rate."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @classmethod
    def in_memory(cls) -> "CallLog":
        database = Database()
        database.script(schema.CALLS)
        return cls(database)

    def book(
        self, respondent: str, key: str, stage: str, model: str, applied: Applied, charge: Charge, file: str | None
    ) -> Booking:
        """Log a call before it is sent, or written to the batch file `file`."""
        status = _WAITING if file else _UNCONFIRMED
        number = self._database.insert(
            "INSERT INTO calls (respondent, key, stage, model, file, status, temperature, max_tokens, schema,"
            " input_tokens, output_tokens, cost, metered) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
            *(respondent, key, stage, model, file, status, *applied, *charge),
        )
        return Booking(number, charge)

    def settle(self, number: int, charge: Charge, reply: Reply | None, served_by: str | None, *, metered: bool) -> None:
        """Store a reply and its true cost together. No reply means that the server turned the call down."""
        status = _ANSWERED if reply else _REJECTED
        text, finish = reply or (None, None)
        self._database.run(
            "UPDATE calls SET (input_tokens, output_tokens, cost, metered, status, served_by, reply, finish)"
            " = (?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
            *(*charge, metered, status, served_by, text, finish, number),
        )

    def reply(self, respondent: str, key: str) -> tuple[Reply, Charge] | None:
        """The latest stored reply to a request, and what it cost."""
        rows = self._database.run(
            "SELECT reply, finish, input_tokens, output_tokens, cost FROM calls"
            " WHERE respondent = ? AND key = ? AND finish IS NOT NULL ORDER BY id DESC LIMIT 1",
            *(respondent, key),
        )
        if not rows:
            return None
        text, finish, *charge = rows[0]
        return Reply(text, finish), Charge(*charge)

    def mark_unusable(self, respondent: str, key: str) -> None:
        self._database.run(
            "UPDATE calls SET status = ? WHERE respondent = ? AND key = ? AND status = ?",
            *(_UNUSABLE, respondent, key, _ANSWERED),
        )

    def setbacks(self) -> dict[tuple[str, str], int]:
        """By respondent and task, how many runs have used up their attempts on it."""
        rows = self._database.run("SELECT respondent, key, count FROM setbacks")
        return {(respondent, task): count for respondent, task, count in rows}

    def put_setbacks(self, respondent: str, task: str, count: int) -> None:
        self._database.run("INSERT OR REPLACE INTO setbacks VALUES (?, ?, ?)", respondent, task, count)

    def totals(self) -> tuple[float, float]:
        """The dollars and the tokens charged so far. A call of unknown price adds no dollars."""
        [(cost, tokens)] = self._database.run(
            "SELECT TOTAL(cost), TOTAL(input_tokens + output_tokens) FROM calls WHERE status != ?", _WITHDRAWN
        )
        return cost, tokens

    def spending(self) -> Spending:
        [(calls, input_tokens, output_tokens, cost, priced, failed, unconfirmed)] = self._database.run(
            "SELECT COUNT(*), TOTAL(input_tokens), TOTAL(output_tokens), TOTAL(cost), COUNT(cost),"
            " TOTAL(status IN (?, ?)), TOTAL(NOT metered) FROM calls WHERE status != ?",
            *(_UNUSABLE, _REJECTED, _WITHDRAWN),
        )
        known_cost = cost if priced == calls else None
        tokens = int(input_tokens), int(output_tokens)
        return Spending(calls, *tokens, known_cost, int(failed), int(unconfirmed), len(self.shortened()))

    def shortened(self) -> set[str]:
        """The respondents whose history did not fit the model's window."""
        return {name for (name,) in self._database.run(f"SELECT respondent FROM calls WHERE {_HISTORY_OVERFLOWED}")}

    def drop_overflows(self, respondent: str, apart_from: Collection[str]) -> None:
        """Forget that a respondent's history did not fit, in all calls but those with these keys."""
        rows = self._database.run(
            f"SELECT id, key FROM calls WHERE respondent = ? AND {_HISTORY_OVERFLOWED}", respondent
        )
        for number, key in rows:
            if key not in apart_from:
                self._database.run("UPDATE calls SET (reply, finish) = (NULL, NULL) WHERE id = ?", number)

    def applied(self) -> list[dict[str, Any]]:
        """For each stage, the model versions and settings that really answered."""
        names = ("stage", "model", "served_by", "temperature", "schema", "max_tokens", "calls")
        rows = self._database.run(
            "SELECT stage, model, served_by, temperature, schema, MAX(max_tokens), COUNT(*) FROM calls"
            " WHERE status = ? GROUP BY 1, 2, 3, 4, 5 ORDER BY MIN(id)",
            _ANSWERED,
        )
        uses = [dict(zip(names, row, strict=True)) for row in rows]
        return [use | {"schema": bool(use["schema"])} for use in uses]

    def batched(self) -> list[BatchedCall]:
        rows = self._database.run(
            "SELECT respondent, key, model, file, status, id, input_tokens, output_tokens, cost FROM calls"
            " WHERE status IN (?, ?, ?) AND file IS NOT NULL",
            *(_WAITING, _UNCONFIRMED, _WITHDRAWN),
        )
        return [
            BatchedCall(
                respondent, key, model, file, status == _WAITING, status == _WITHDRAWN, Booking(number, Charge(*charge))
            )
            for respondent, key, model, file, status, number, *charge in rows
        ]

    def keys_and_numbers(self) -> list[tuple[str, int]]:
        return self._database.run("SELECT key, id FROM calls")

    def batch_files(self, respondent: str | None = None) -> list[str]:
        """The batch files that were written: all of them, or those that hold a respondent's prompts."""
        rows = self._database.run(
            "SELECT DISTINCT file FROM calls WHERE file IS NOT NULL AND (?1 IS NULL OR respondent = ?1)", respondent
        )
        return [file for (file,) in rows]

    def answered_batch_files(self) -> set[str]:
        """The batch files of which some result has been read."""
        rows = self._database.run(
            "SELECT DISTINCT file FROM calls WHERE file IS NOT NULL AND status IN (?, ?, ?)",
            *(_ANSWERED, _UNUSABLE, _REJECTED),
        )
        return {file for (file,) in rows}

    def set_withdrawn(self, number: int, is_withdrawn: bool) -> None:
        status = _WITHDRAWN if is_withdrawn else _UNCONFIRMED
        self._database.run("UPDATE calls SET status = ? WHERE id = ?", status, number)

    def stop_waiting(self, file: str) -> None:
        """Let the calls of a batch file that have no result be asked again."""
        self._database.run("UPDATE calls SET status = ? WHERE status = ? AND file = ?", _UNCONFIRMED, _WAITING, file)

    def mentions(self, respondent: str) -> bool:
        return bool(self._database.run("SELECT 1 FROM calls WHERE respondent = ? LIMIT 1", respondent))

    def erase(self, respondent: str) -> None:
        """Blank their replies, and those that drew on many personas at once. What was spent stays counted."""
        self._database.run("DELETE FROM setbacks WHERE respondent = ?", respondent)
        self._database.run(
            "UPDATE calls SET (respondent, key, reply, finish) = ('', '', NULL, NULL)"
            " WHERE respondent = ? OR stage = 'themes'",
            respondent,
        )
