"""Every call that was sent, what it cost and what came back. The cap is kept here."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from narriva.database import Database
from narriva.errors import CapReached
from narriva.models.calls import Applied, Call, Outcome, Reply, Tokens
from narriva.models.prices import Price

if TYPE_CHECKING:
    from narriva.models.model import Model

SCHEMA = """
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, respondent TEXT, key TEXT, stage TEXT, model TEXT, temperature REAL, max_tokens INTEGER,
    schema INTEGER, file TEXT, status TEXT, input_tokens INTEGER, output_tokens INTEGER, cost REAL,
    metered INTEGER, served_by TEXT, reply TEXT, finish TEXT
);
CREATE INDEX calls_by_request ON calls (respondent, key);
CREATE TABLE setbacks (respondent TEXT, key TEXT, count INTEGER, PRIMARY KEY (respondent, key));
"""
# A call is `unconfirmed`, and charged at the most it could cost, until a reply or an error says otherwise.
UNCONFIRMED, WAITING, ANSWERED, UNUSABLE, REJECTED = "unconfirmed", "waiting", "answered", "unusable", "rejected"


class Spending(NamedTuple):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """None if any call had no known price."""
    failed_calls: int
    unconfirmed_calls: int
    """Calls whose usage no server reported. They are counted at the most that they could cost."""


class Booking(NamedTuple):
    """What a call stands charged with until its true cost is known."""

    number: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class Ledger:
    """Each step of a call is one statement: under many threads, every further one costs calls a second."""

    def __init__(self, database: Database, max_cost: float | None = None, max_tokens: int | None = None) -> None:
        self.database = database
        self.max_cost, self.max_tokens = (math.inf if cap is None else cap for cap in (max_cost, max_tokens))
        self.cost, self.tokens = database.run("SELECT TOTAL(cost), TOTAL(input_tokens + output_tokens) FROM calls")[0]
        self.setbacks = {(respondent, key): count for respondent, key, count in database.run("SELECT * FROM setbacks")}
        """For each task, how many earlier runs gave it up."""
        self._in_flight, self._settled = 0, threading.Condition()

    def reply(self, respondent: str, key: str) -> Reply | None:
        query = "SELECT reply, finish FROM calls WHERE respondent = ? AND key = ? AND finish IS NOT NULL LIMIT 1"
        return next((Reply(*row) for row in self.database.run(query, respondent, key)), None)

    def usage(self, respondent: str, key: str) -> tuple[float, float]:
        """The tokens and dollars of a stored reply."""
        totals = "SELECT TOTAL(input_tokens + output_tokens), TOTAL(cost) FROM calls"
        [usage] = self.database.run(
            f"{totals} WHERE respondent = ? AND key = ? AND finish IS NOT NULL", respondent, key
        )
        return usage[0], usage[1]

    @contextmanager
    def reserved(
        self, respondent: str, model: "Model", call: Call, applied: Applied, file: str | None = None
    ) -> Iterator[Booking]:
        """Book the most that a call could cost, before it is sent. Near the cap, wait for calls in flight."""
        most = Tokens(call.most_input_tokens, applied.max_tokens, cache_write=call.most_input_tokens)
        cost = model.price.of(most) if model.price else None
        with self._settled:
            while problem := self._past_cap(cost or 0, most.input + most.output):
                if not self._in_flight:
                    raise CapReached(problem)
                self._settled.wait()
            self._count(cost or 0, most.input + most.output)
            self._in_flight += 1
        try:
            number = self.database.insert(
                "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, NULL, NULL, NULL)",
                *(respondent, call.key(model.name), call.stage, model.name, *applied),
                *(file, WAITING if file else UNCONFIRMED, most.input, most.output, cost),
            )
            yield Booking(number, most.input, most.output, cost)
        finally:
            with self._settled:
                self._in_flight -= 1
                self._settled.notify_all()

    def settle(self, booking: Booking, price: Price | None, outcome: Outcome | None) -> None:
        """Store a reply and its true cost together. No outcome means that the server turned the call down, for free."""
        tokens = outcome.tokens if outcome else Tokens(0, 0)
        final = Booking(booking.number, *tokens[:2], price.of(tokens) if price else None) if tokens else booking
        self.database.run(
            "UPDATE calls SET (input_tokens, output_tokens, cost, metered, status, served_by, reply, finish)"
            " = (?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
            *final[1:],
            tokens is not None,
            *((ANSWERED, outcome.served_by, *outcome.reply) if outcome else (REJECTED, None, None, None)),
            final.number,
        )
        self._count((final.cost or 0) - (booking.cost or 0), sum(final[1:3]) - sum(booking[1:3]))

    def mark_unusable(self, respondent: str, key: str) -> None:
        self.database.run(
            "UPDATE calls SET status = ? WHERE respondent = ? AND key = ? AND status = ?",
            UNUSABLE,
            respondent,
            key,
            ANSWERED,
        )

    def add_setback(self, respondent: str, key: str) -> None:
        count = self.setbacks.get((respondent, key), 0) + 1
        self.database.run("INSERT OR REPLACE INTO setbacks VALUES (?, ?, ?)", respondent, key, count)

    def spending(self) -> Spending:
        [[calls, input_tokens, output_tokens, cost, priced, failed, unconfirmed]] = self.database.run(
            "SELECT COUNT(*), TOTAL(input_tokens), TOTAL(output_tokens), TOTAL(cost), COUNT(cost),"
            " TOTAL(status IN (?, ?)), TOTAL(NOT metered) FROM calls",
            *(UNUSABLE, REJECTED),
        )
        known = cost if priced == calls else None
        return Spending(calls, int(input_tokens), int(output_tokens), known, int(failed), int(unconfirmed))

    def applied(self) -> list[dict[str, Any]]:
        """For each stage, the model versions and settings that really answered."""
        names = ("stage", "model", "served_by", "temperature", "schema", "max_tokens", "calls")
        rows = self.database.run(
            "SELECT stage, model, served_by, temperature, schema, MAX(max_tokens), COUNT(*) FROM calls"
            " WHERE status = ? GROUP BY 1, 2, 3, 4, 5 ORDER BY MIN(id)",
            ANSWERED,
        )
        return [{**dict(zip(names, row, strict=True)), "schema": bool(row[4])} for row in rows]

    def _count(self, cost: float, tokens: int) -> None:
        with self._settled:
            self.cost, self.tokens = self.cost + cost, self.tokens + tokens

    def _past_cap(self, cost: float, tokens: int) -> str | None:
        resume = "Finished work is kept; run the same command with a higher"
        if cost and self.cost + cost > self.max_cost:
            spent = f"${self.cost:.4f} is spent on this panel, and the next call could cost ${cost:.4f}"
            return f"Stopped at the cap of ${self.max_cost:g}: {spent}. {resume} --max-cost."
        if self.tokens + tokens > self.max_tokens:
            spent = f"{self.tokens:,.0f} are spent on this panel, and the next call could take {tokens:,}"
            return f"Stopped at the cap of {self.max_tokens:,} tokens: {spent}. {resume} --max-tokens."
        return None
