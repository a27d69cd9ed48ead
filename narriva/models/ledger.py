"""Every call that was sent, what it cost and what came back. The cap is kept here."""

import math
import threading
from typing import TYPE_CHECKING, Any, NamedTuple

from narriva.database import Database
from narriva.errors import CapReached
from narriva.models.calls import Applied, Call, Outcome, Reply, Tokens
from narriva.models.prices import Price

if TYPE_CHECKING:
    from narriva.models.model import Model

SCHEMA = """
CREATE TABLE IF NOT EXISTS calls (
    id INTEGER PRIMARY KEY, respondent TEXT, key TEXT, stage TEXT, model TEXT, served_by TEXT, temperature REAL,
    max_tokens INTEGER, schema INTEGER, status TEXT, input_tokens INTEGER, output_tokens INTEGER, cost REAL, file TEXT
);
CREATE TABLE IF NOT EXISTS replies (
    respondent TEXT, key TEXT, call INTEGER, text TEXT, finish TEXT, PRIMARY KEY (respondent, key)
);
CREATE TABLE IF NOT EXISTS setbacks (respondent TEXT, key TEXT, count INTEGER, PRIMARY KEY (respondent, key));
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


class Ledger:
    def __init__(self, database: Database, max_cost: float | None = None, max_tokens: int | None = None) -> None:
        self.database = database
        self.max_cost, self.max_tokens = (math.inf if cap is None else cap for cap in (max_cost, max_tokens))
        self.cost, self.tokens = database.run("SELECT TOTAL(cost), TOTAL(input_tokens + output_tokens) FROM calls")[0]
        self._in_flight: set[int] = set()
        self._settled = threading.Condition()

    def reply(self, respondent: str, key: str) -> Reply | None:
        rows = self.database.run("SELECT text, finish FROM replies WHERE respondent = ? AND key = ?", respondent, key)
        return Reply(*rows[0]) if rows else None

    def reserve(self, respondent: str, model: "Model", call: Call, applied: Applied, file: str | None = None) -> int:
        """Book the most that a call could cost, before it is sent. Near the cap, wait for calls in flight."""
        most = Tokens(call.most_input_tokens, applied.max_tokens, cache_write=call.most_input_tokens)
        cost = model.price.of(most) if model.price else None
        with self._settled:
            while problem := self._past_cap(cost or 0, most.input + most.output):
                if not self._in_flight:
                    raise CapReached(problem)
                self._settled.wait()
            [[number]] = self.database.run(
                "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, '', ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(respondent, call.key(model.name), call.stage, model.name, *applied),
                *(WAITING if file else UNCONFIRMED, most.input, most.output, cost, file),
            )
            self.cost, self.tokens = self.cost + (cost or 0), self.tokens + most.input + most.output
            if not file:
                self._in_flight.add(number)
        return int(number)

    def settle(self, number: int, price: Price | None, outcome: Outcome) -> None:
        """Store a reply and its true cost together."""
        with self._settled, self.database.transaction():
            self._charge(number, ANSWERED, price, outcome.tokens)
            self.database.run("UPDATE calls SET served_by = ? WHERE id = ?", outcome.served_by, number)
            self.database.run(
                "INSERT OR IGNORE INTO replies SELECT respondent, key, id, ?, ? FROM calls WHERE id = ?",
                *(*outcome.reply, number),
            )

    def reject(self, number: int, price: Price | None) -> None:
        """The server turned the call down, which costs nothing."""
        with self._settled:
            self._charge(number, REJECTED, price, Tokens(0, 0))

    def land(self, number: int) -> None:
        """The call is no longer in flight, whatever became of it."""
        with self._settled:
            self._in_flight.discard(number)
            self._settled.notify_all()

    def mark_unusable(self, respondent: str, key: str) -> None:
        self.database.run(
            "UPDATE calls SET status = ? WHERE id = (SELECT call FROM replies WHERE respondent = ? AND key = ?)",
            *(UNUSABLE, respondent, key),
        )

    def setbacks(self, respondent: str, key: str) -> int:
        rows = self.database.run("SELECT count FROM setbacks WHERE respondent = ? AND key = ?", respondent, key)
        return int(rows[0][0]) if rows else 0

    def add_setback(self, respondent: str, key: str) -> None:
        self.database.run(
            "INSERT INTO setbacks VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1", respondent, key
        )

    def spending(self) -> Spending:
        [[calls, input_tokens, output_tokens, cost, priced, failed, unconfirmed]] = self.database.run(
            "SELECT COUNT(*), TOTAL(input_tokens), TOTAL(output_tokens), TOTAL(cost), COUNT(cost),"
            " TOTAL(status IN (?, ?)), TOTAL(status IN (?, ?)) FROM calls",
            *(UNUSABLE, REJECTED, UNCONFIRMED, WAITING),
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

    def _charge(self, number: int, status: str, price: Price | None, tokens: Tokens | None) -> None:
        [[*booked, booked_cost]] = self.database.run(
            "SELECT input_tokens, output_tokens, cost FROM calls WHERE id = ?", number
        )
        used, cost = (tokens[:2], price.of(tokens) if price else None) if tokens else (booked, booked_cost)
        self.database.run(
            "UPDATE calls SET status = ?, input_tokens = ?, output_tokens = ?, cost = ? WHERE id = ?",
            *(status, *used, cost, number),
        )
        self.cost += (cost or 0) - (booked_cost or 0)
        self.tokens += sum(used) - sum(booked)

    def _past_cap(self, cost: float, tokens: int) -> str | None:
        resume = "Finished work is kept; run the same command with a higher"
        if cost and self.cost + cost > self.max_cost:
            spent = f"${self.cost:.4f} is spent on this panel, and the next call could cost ${cost:.4f}"
            return f"Stopped at the cap of ${self.max_cost:g}: {spent}. {resume} --max-cost."
        if self.tokens + tokens > self.max_tokens:
            spent = f"{self.tokens:,.0f} are spent on this panel, and the next call could take {tokens:,}"
            return f"Stopped at the cap of {self.max_tokens:,} tokens: {spent}. {resume} --max-tokens."
        return None
