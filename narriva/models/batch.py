"""Calls by way of files in OpenAI's batch format, with no live endpoint."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from dspy.lm15 import LM15Error, response_from_openai_chat

from narriva.errors import CapReached, NarrivaError, Pending
from narriva.models.calls import Call, Outcome, Reply, Tokens, outcome_of
from narriva.models.ledger import UNCONFIRMED, WAITING, Booking, Ledger
from narriva.models.live import overflowed
from narriva.models.model import Model
from narriva.text import read_json_lines

MOST_REQUESTS = 50_000
MOST_BYTES = 190_000_000
"""OpenAI takes 50,000 requests and 200 MB in one file, all for one model."""
Request = tuple[str, Model, Call]


class Batch:
    def __init__(self, ledger: Ledger, folder: Path, models: Mapping[str, Model]) -> None:
        self._ledger, self._folder, self._models = ledger, folder, models
        self._wanted: dict[tuple[str, str], Request] = {}
        self._errors: list[str] = []
        self._collect()

    def stop(self) -> None:
        """Nothing is in flight."""

    def fetch(self, respondent: str, model: Model, call: Call) -> Reply:
        self._wanted.setdefault((respondent, call.key(model.name)), (respondent, model, call))
        raise Pending("A request waits for its batch.")

    def write(self) -> Pending:
        """Write the requests that are in no file yet, one file for each stage. Returns what to tell the user."""
        rows = self._ledger.database.run("SELECT respondent, key, file FROM calls WHERE status = ?", WAITING)
        waiting = {(respondent, key): file for respondent, key, file in rows if (respondent, key) in self._wanted}
        stages: dict[tuple[str, str], list[Request]] = {}
        for key, request in sorted(self._wanted.items(), key=lambda item: item[0]):
            if key not in waiting:
                stages.setdefault((request[2].stage, request[1].name), []).append(request)
        files, note = sorted(set(waiting.values())), ""
        try:
            for requests in stages.values():
                while requests:
                    self._write_file(requests, files)
        except CapReached:
            if not files:
                raise
            note = " The cap allows only these for now; the rest follow once their true cost is known."
        if self._errors:
            note += (
                f" {len(self._errors)} requests came back as errors and are asked again; one said: {self._errors[0]}"
            )
        paths = [self._folder / name for name in files]
        return Pending(
            f"Waiting for the results of {', '.join(map(str, paths))}. Put each results file in {self._folder}, "
            f"under any other name that ends in .jsonl, and run the same command again.{note}",
            paths,
        )

    def _write_file(self, requests: list[Request], files: list[str]) -> None:
        """Take as many of the requests as one file holds."""
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        [[made]] = self._ledger.database.run("SELECT COUNT(DISTINCT file) FROM calls")
        names = (f"{number:03}-{requests[0][2].stage}.jsonl" for number in range(made + 1, made + 10_000))
        name = next(name for name in names if not (self._folder / name).exists())
        lines: list[str] = []
        size = 0
        try:
            while requests and len(lines) < MOST_REQUESTS and size < MOST_BYTES:
                lines.append(self._line(*requests[-1], name))
                size += len(lines[-1].encode())
                requests.pop()
        finally:
            if lines:
                (self._folder / name).write_text("".join(lines), encoding="utf-8")
                files.append(name)

    def _line(self, respondent: str, model: Model, call: Call, file: str) -> str:
        applied = model.applied(call)
        with self._ledger.reserved(respondent, model, call, applied, file) as booking:
            custom_id = f"{call.key(model.name)}-{booking.number}"
        options = {name: value for name, value in model.options(call, applied).items() if value is not None}
        if model.provider == "openai":
            options["max_completion_tokens"] = options.pop("max_tokens")
        messages = [{"role": "system", "content": call.system}, {"role": "user", "content": call.user}]
        request = {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions"}
        body = {"model": model.wire_name, "messages": messages, **options}
        return json.dumps({**request, "body": body}, ensure_ascii=False) + "\n"

    def _collect(self) -> None:
        """Store every result in the folder. What a file's results leave out is asked again."""
        run = self._ledger.database.run
        sent = run(
            "SELECT key || '-' || id, model, file, id, input_tokens, output_tokens, cost FROM calls"
            " WHERE status IN (?, ?) AND file IS NOT NULL",
            *(WAITING, UNCONFIRMED),
        )
        open_calls = {custom_id: (Booking(*booked), name, file) for custom_id, name, file, *booked in sent}
        # A request file that is gone will get no results.
        over = {file for _, _, file in open_calls.values() if not (self._folder / file).exists()}
        for record in self._results():
            if (found := open_calls.get(record["custom_id"])) and found[1] in self._models:
                booking, name, file = open_calls.pop(record["custom_id"])
                self._settle(booking, self._models[name], record)
                over.add(file)
        for file in over:
            run("UPDATE calls SET status = ? WHERE status = ? AND file = ?", UNCONFIRMED, WAITING, file)

    def _results(self) -> Iterator[dict[str, Any]]:
        ours = {custom_id for (custom_id,) in self._ledger.database.run("SELECT key || '-' || id FROM calls")}
        for path in sorted(path for path in self._folder.glob("*.jsonl") if path.name[0] != "."):
            records = [record for _, record in read_json_lines(path) if "body" not in record]
            own = [record for record in records if str(record.get("custom_id")) in ours]
            if records and not own:
                raise NarrivaError(f"{path} answers no request of this panel. Move it out of {self._folder}.")
            yield from own

    def _settle(self, booking: Booking, model: Model, record: dict[str, Any]) -> None:
        response = record["response"] if isinstance(record.get("response"), dict) else {}
        status, body = response.get("status_code", 200), response.get("body")
        if record.get("error") or status != 200:
            complaint = json.dumps(record.get("error") or body)
            if overflowed(400, complaint):
                self._ledger.settle(booking, model.price, Outcome(Reply("", "overflow"), Tokens(0, 0)))
            else:
                self._errors.append(model.redact(re.sub(r'[{}"]', "", complaint)))
                self._ledger.settle(booking, model.price, None)
            return
        try:
            outcome = outcome_of(response_from_openai_chat(body, model=model.wire_name))
        except (LM15Error, ValueError, TypeError, AttributeError):
            outcome = Outcome(Reply(""), None)
        self._ledger.settle(booking, model.price, outcome)
