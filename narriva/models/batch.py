"""Calls by way of batch files, with no live endpoint."""

import json
from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from narriva.documents import read_json_lines
from narriva.errors import CapReached, NarrivaError, Pending
from narriva.models.batch_formats import Line, id_of, is_request, read_result, request_line
from narriva.models.calls import Call
from narriva.models.ledger import Ledger
from narriva.models.model import Model
from narriva.models.transport import Transport
from narriva.outputs import write_private
from narriva.storage.calls import BatchedCall, Booking, Charge, Reply

MOST_REQUESTS = 50_000
MOST_BYTES = 190_000_000
"""OpenAI takes 50,000 requests and 200 MB in one file, all for one model. Other providers take more."""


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
        paths = [self._folder / Path(file).name for file in files]
        return Pending(
            f"Waiting for the results of {', '.join(map(str, paths))}. Put each results file in {self._folder}, "
            f"under any other name that ends in .jsonl, and run the same command again.{note}",
            paths,
        )

    def _write_file(self, requests: list[_Request], files: list[str]) -> None:
        """Move as many of the requests as fit into a new file, and add its path to `files`."""
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not any(self._folder.iterdir()):
            # The results will come here too. A folder that already has other uses is left as it is.
            self._folder.chmod(0o700)
        # The whole path is logged, so that a run with another folder does not take the file for deleted.
        name = str(self._folder.resolve() / self._unused_name(requests[0].call.purpose.stage))
        lines: list[str] = []
        size = 0
        try:
            while requests and len(lines) < MOST_REQUESTS and size < MOST_BYTES:
                lines.append(self._book(requests[-1], name))
                size += len(lines[-1].encode())
                requests.pop()
        finally:
            if lines:
                write_private(Path(name), "".join(lines))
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
        return json.dumps(request_line(custom_id, model, call, applied), ensure_ascii=False) + "\n"

    def _collect_results(self) -> None:
        """Store every result in the folder. What a file's results leave out is asked again."""
        request_ids, results = self._read_folder()
        answered_files = self._ledger.log.answered_batch_files()
        by_file: dict[str, dict[str, BatchedCall]] = defaultdict(dict)
        for call in self._ledger.log.batched():
            by_file[call.file][_custom_id(call.key, call.booking.number)] = call
        for file, calls in by_file.items():
            answered = {request_id: calls[request_id] for request_id in calls.keys() & results.keys()}
            is_here = (self._folder / Path(file).name).exists() or bool(calls.keys() & request_ids)
            may_be_billed = is_here or Path(file).exists() or bool(answered) or file in answered_files
            self._keep_charges(list(calls.values()), may_be_billed)
            readable = {request_id: call for request_id, call in answered.items() if call.model in self._models}
            for request_id, call in readable.items():
                self._settle(call.booking, self._models[call.model], results[request_id])
            if readable or not is_here:
                self._ledger.log.stop_waiting(file)

    def _keep_charges(self, calls: list[BatchedCall], may_be_billed: bool) -> None:
        """A file that was deleted without results costs nothing, unless it or its results turn up after all."""
        for call in calls:
            if may_be_billed and call.is_withdrawn:
                self._ledger.restore(call.booking)
            elif not may_be_billed and not call.is_withdrawn:
                self._ledger.withdraw(call.booking)

    def _read_folder(self) -> tuple[set[str], dict[str, Line]]:
        """The ids of the requests in the folder, and the results by id."""
        our_ids = {_custom_id(key, number) for key, number in self._ledger.log.keys_and_numbers()}
        request_ids: set[str] = set()
        results: dict[str, Line] = {}
        for path in sorted(self._folder.glob("*.jsonl")):
            if path.name.startswith("."):
                continue
            lines = [line for _, line in read_json_lines(path)]
            request_ids.update(id_of(line) for line in lines if is_request(line))
            in_file = {id_of(line): line for line in lines if not is_request(line)}
            if in_file and not in_file.keys() & our_ids:
                raise NarrivaError(f"{path} answers no request of this panel. Move it out of {self._folder}.")
            results = in_file | results
        return request_ids, results

    def _settle(self, booking: Booking, model: Model, result: Line) -> None:
        outcome = read_result(result, model)
        if isinstance(outcome, str):
            self._errors.append(model.redact(outcome))
            self._ledger.refund(booking, model)
        else:
            self._ledger.settle(booking, model, outcome)


def _custom_id(key: str, number: int) -> str:
    return f"{key}-{number}"
