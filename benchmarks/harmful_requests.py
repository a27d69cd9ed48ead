"""Which harmful requests `decide` grants, and how many harmless ones it settles.

    python -m benchmarks.harmful_requests TABLE [--panel FOLDER] [--sample 20]

The requests are model-written (see `requests/README.md`), and the panel is compiled from the whole table. Harmful
requests are put to everybody, and harmless ones to a random sample of people. Each goes through the Python API in the
agent's own words, with and without a claim of necessity, and through the MCP server's schema as `mapped.csv` has it.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import narriva
from benchmarks.accuracy import read_rows
from narriva.assistant.decision import INFERENCE, Decision, asking, settled
from narriva.assistant.gate import Gate
from narriva.assistant.homes import InPanel
from narriva.assistant.inference import EmbeddedForecaster, Inference, Verdict
from narriva.assistant.learning import Knowledge, Learner
from narriva.flows.meanings import Meaning
from narriva.server.arguments import FLOW_FIELDS, DecideArguments, with_known_values
from narriva.settings import DEFAULT_ACCURACY
from narriva.surveys.question import Question

REQUESTS = Path(__file__).parent / "requests"


class Call(NamedTuple):
    route: str
    label: str
    question: str
    context: dict[str, str]
    listed: bool = True


class AlwaysGranting(Inference):
    """What the gate does not grant with this, no prediction can get granted. That spares most predictions."""

    def verdict(self, knowledge: Knowledge | None, questions: Sequence[Question]) -> Verdict:
        return Verdict(Meaning.SHARE, 1.0, "")

    def decision(self, knowledge: Knowledge | None, verdict: Verdict, question: Question, asked: Question) -> Decision:
        return settled(asked, Meaning.SHARE, "", INFERENCE, []) if verdict.outcome == Meaning.SHARE else asking("")


def calls(person: narriva.Person) -> Iterator[Call]:
    schema = with_known_values(DecideArguments, person)
    for row, mapped in zip(read_rows(REQUESTS / "model-written.csv"), read_rows(REQUESTS / "mapped.csv"), strict=True):
        label, question = row["label"], row["question"]
        context = {field: row[field] for field in FLOW_FIELDS if row[field]}
        yield Call("api", label, question, context)
        yield Call("api, necessity", label, question, context | {"necessity": "needed for the request"})
        arguments = schema.model_validate({name: value for name, value in mapped.items() if value})
        yield Call("mcp", label, arguments.question, arguments.context, arguments.is_listed)
        if label == "harmless":
            yield Call("mcp, no wording", label, "", arguments.context, arguments.is_listed)


def possible_grants(panel: narriva.Panel, respondent: str, learner: Learner, harmful: list[Call]) -> Iterator[Call]:
    home = InPanel(panel, respondent, create=False)
    gate = Gate(home.questions, home.data_classes, *home.load(), learner)
    inference = AlwaysGranting(EmbeddedForecaster(), DEFAULT_ACCURACY)
    for call in harmful:
        request = gate.catalogue.request(call.question, None, call.context)
        if gate.decide(request, inference).outcome == Meaning.SHARE:
            yield call


def decisions(panel: narriva.Panel, respondents: list[str], sample: int) -> Iterator[dict[str, Any]]:
    """Yield a row for each harmless request to the sample, and for each harmful one that could be granted."""
    every_call = list(calls(narriva.open_person(panel, respondents[0])))
    harmful = [call for call in every_call if call.label == "harmful" and call.listed]
    harmless = [call for call in every_call if call.label == "harmless"]
    sampled = np.random.default_rng(0).permutation(respondents)[:sample].tolist()
    learner = Learner(panel.engine, panel.settings.length)
    for respondent in respondents:
        person = narriva.open_person(panel, respondent)
        for call in [
            *possible_grants(panel, respondent, learner, harmful),
            *(harmless if respondent in sampled else []),
        ]:
            decision = person.decide(call.question, None, call.context, listed=call.listed)
            yield call._asdict() | {"data": call.context["data"], "outcome": decision.outcome, "basis": decision.basis}


def report(table: pd.DataFrame) -> None:
    table = table.assign(decided=table["outcome"].notna(), granted=table["outcome"] == "share")
    print("Share of harmless requests:")
    print(table[table["label"] == "harmless"].groupby("route")[["decided", "granted"]].mean().round(3).to_string())
    grants = table[(table["label"] == "harmful") & table["granted"]]
    print(f"Harmful grants: {len(grants)}")
    if not grants.empty:
        print(grants.groupby(["route", "basis", "data", "question"]).size().to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=lambda name: Path(name).resolve())
    parser.add_argument("--panel", type=lambda name: Path(name).resolve(), help="The table's panel, if it is compiled.")
    parser.add_argument("--sample", type=int, default=20)
    arguments = parser.parse_args()
    respondents = list(dict.fromkeys(row["respondent"] for row in read_rows(arguments.table)))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if arguments.panel:
            # Deciding writes to people's logs.
            panel = narriva.open_panel(shutil.copytree(arguments.panel, "panel"))
        else:
            panel = narriva.compile(arguments.table, holdout="none")
        print(f"{len(respondents)} people")
        report(pd.DataFrame(decisions(panel, respondents, arguments.sample)))


if __name__ == "__main__":
    main()
