"""Calls by way of files in OpenAI's batch format, with no live endpoint."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from dspy.lm15 import LM15Error, response_from_openai_chat

from narriva.documents import read_json_lines
from narriva.errors import CapReached, NarrivaError, Pending
from narriva.models.calls import OVERFLOW, Call, Outcome, outcome_of
from narriva.models.ledger import Ledger
from narriva.models.model import Model
from narriva.models.provider_errors import mentions_overflow
from narriva.models.transport import Transport
from narriva.storage.calls import Booking, Charge, Reply

MOST_REQUESTS = 50_000
MOST_BYTES = 190_000_000
"""OpenAI takes 50,000 requests and 200 MB in one file, all for one model."""


class _Request(NamedTuple):
    respondent: str
    model: Model
    call: Call


class Batch(Transport):
    """Takes in the results that lie in the folder, and gathers the requests that the job then still needs."""

    def __init__(self, ledger: Ledger, folder: Path, models: Mapping[str, Model]) -> None:
        self._ledger = ledger
        self._folder = folder
        self._models = models
        self._wanted: dict[tuple[str, str], _Request] = {}
        self._errors: list[str] = []
        self._collect_results()

    def fetch(self, respondent: str, model: Model, call: Call) -> tuple[Reply, Charge]:
        self._wanted.setdefault((respondent, call.key(model.name)), _Request(respondent, model, call))
        raise Pending("A request waits for its batch.")

    def write_requests(self) -> Pending:
        """Write the requests that are in no file yet, one file for each stage. Returns what to tell the user."""
        waiting = {(call.respondent, call.key): call.file for call in self._ledger.log.batched() if call.is_waiting}
        files = sorted({waiting[key] for key in self._wanted if key in waiting})
        by_stage = defaultdict(list)
        for key in sorted(self._wanted.keys() - waiting.keys()):
            request = self._wanted[key]
            by_stage[request.call.purpose.stage, request.model.name].append(request)
        note = ""
        try:
            for requests in by_stage.values():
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

    def _write_file(self, requests: list[_Request], files: list[str]) -> None:
        """Move as many of the requests as fit into a new file, and add its name to `files`."""
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        name = self._unused_name(requests[0].call.purpose.stage)
        lines: list[str] = []
        size = 0
        try:
            while requests and len(lines) < MOST_REQUESTS and size < MOST_BYTES:
                lines.append(self._book(requests[-1], name))
                size += len(lines[-1].encode())
                requests.pop()
        finally:
            if lines:
                (self._folder / name).write_text("".join(lines), encoding="utf-8")
                files.append(name)

    def _unused_name(self, stage: str) -> str:
        names = (f"{number:03}-{stage}.jsonl" for number in count(len(self._ledger.log.batch_files()) + 1))
        return next(name for name in names if not (self._folder / name).exists())

    def _book(self, request: _Request, file: str) -> str:
        """Book a request against the cap, and return its line of the file."""
        respondent, model, call = request
        applied = model.applied(call)
        with self._ledger.booking(respondent, model, call, applied, file) as booking:
            custom_id = _custom_id(call.key(model.name), booking.number)
        options = {name: value for name, value in model.options(call, applied).items() if value is not None}
        if model.provider == "openai":
            options["max_completion_tokens"] = options.pop("max_tokens")
        messages = [{"role": "system", "content": call.system}]
        messages += [{"role": turn.role, "content": text} for turn, text in zip(call.messages, call.texts, strict=True)]
        body = {"model": model.wire_name, "messages": messages, **options}
        line = {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body}
        return json.dumps(line, ensure_ascii=False) + "\n"

    def _collect_results(self) -> None:
        """Store every result in the folder. What a file's results leave out is asked again."""
        unanswered = {_custom_id(call.key, call.booking.number): call for call in self._ledger.log.batched()}
        # A request file that is gone will get no results.
        finished_files = {call.file for call in unanswered.values() if not (self._folder / call.file).exists()}
        for result in self._read_results():
            call = unanswered.get(result["custom_id"])
            if call and call.model in self._models:
                del unanswered[result["custom_id"]]
                self._settle(call.booking, self._models[call.model], result)
                finished_files.add(call.file)
        for file in finished_files:
            self._ledger.log.stop_waiting(file)

    def _read_results(self) -> Iterator[dict[str, Any]]:
        our_ids = {_custom_id(key, number) for key, number in self._ledger.log.keys_and_numbers()}
        for path in sorted(self._folder.glob("*.jsonl")):
            if path.name.startswith("."):
                continue
            results = [line for _, line in read_json_lines(path) if "body" not in line]
            ours = [result for result in results if str(result.get("custom_id")) in our_ids]
            if results and not ours:
                raise NarrivaError(f"{path} answers no request of this panel. Move it out of {self._folder}.")
            yield from ours

    def _settle(self, booking: Booking, model: Model, result: dict[str, Any]) -> None:
        response = result["response"] if isinstance(result.get("response"), dict) else {}
        body = response.get("body")
        if result.get("error") or response.get("status_code", 200) != 200:
            complaint = json.dumps(result.get("error") or body)
            if mentions_overflow(complaint):
                self._ledger.settle(booking, model, OVERFLOW)
            else:
                self._errors.append(model.redact(re.sub(r'[{}"]', "", complaint)))
                self._ledger.refund(booking, model)
            return
        try:
            outcome = outcome_of(response_from_openai_chat(body, model=model.wire_name))
        except (LM15Error, ValueError, TypeError, AttributeError):
            outcome = Outcome(Reply(""), None)
        self._ledger.settle(booking, model, outcome)


def _custom_id(key: str, number: int) -> str:
    return f"{key}-{number}"
