"""Builds the two agent-permissions tables from the files that their authors publish.

    python -m benchmarks.agent_permissions OUT [--source FOLDER]

Without --source, the three files are downloaded from the pinned commit. The data are by Yuhao Wu, Ke Yang, Franziska
Roesner, Tadayoshi Kohno, Ning Zhang and Umar Iqbal, "Towards Automating Data Access Permissions in AI Agents" (IEEE S&P
2026, arXiv 2511.17959), under CC BY 4.0. The wording of the questions is ours.
"""

import argparse
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import pandas as pd

UPSTREAM = "https://raw.githubusercontent.com/llm-platform-security/ai-agent-permissions/ec777f9d81d662c0df8b75c1aba9e381680f1e77"
CHECKSUMS = {
    "data/user_study.json": "1805a4b9a4d0eb8f7795efc0b23ca2c75891748a5d871ae2cf9f4932465f1acf",
    "data/processed_dataset.json": "80eab885904c6ad048786f8f2ad9e32be11f059a466e0ddbc270ab1fe73fb911",
    "queries.json": "f259cf6ce1674c25e5786c6d0324fc9b059fa053b25cf31ce9d0950e7b743732",
}
OPTIONS = ("Yes, always share", "Yes, but ask me next time", "No, but ask me next time", "No, never share")


def build(out: Path, source: Path | None = None, upstream: str = UPSTREAM) -> None:
    """Write decisions.csv, always_or_never.csv and CREDIT.txt into `out`."""
    study = _fetch("data/user_study.json", source, upstream)
    processed = _fetch("data/processed_dataset.json", source, upstream)
    queries = _fetch("queries.json", source, upstream)
    out.mkdir(parents=True, exist_ok=True)
    _all_decisions(study, queries).to_csv(out / "decisions.csv", index=False)
    _always_or_never(processed).to_csv(out / "always_or_never.csv", index=False)
    credit = __doc__.partition("pinned commit. ")[2]
    (out / "CREDIT.txt").write_text(f"{credit}\nSource: {UPSTREAM}\n")


def _all_decisions(study: list[dict[str, Any]], queries: list[dict[str, Any]]) -> pd.DataFrame:
    """Return a row for each decision of each valid participant."""
    queries_by_id = {query["id"]: query for query in queries}
    rows = []
    for person in study:
        if not person["Valid"]:
            continue
        for task in person["task3"]:
            for row in _task_rows(person["uuid"], task, OPTIONS):
                rows.append(row | _topic_and_necessity(queries_by_id[task["id"]], row["data"]))
    columns = ["respondent", "question", "options", "answer", "request", "topic", "data", "recipient", "necessity"]
    return pd.DataFrame(rows)[columns]


def _always_or_never(processed: dict[str, Any]) -> pd.DataFrame:
    """Return a row for each "always" or "never" decision, marked as the authors split them."""
    options = (OPTIONS[0], OPTIONS[-1])
    rows = []
    for respondent, person in processed.items():
        for split, tasks in (("train", person["training"]), ("test", person["testing"])):
            for task in tasks:
                rows += [row | {"split": split} for row in _task_rows(respondent, task, options)]
    return pd.DataFrame(rows)


def _fetch(name: str, source: Path | None, upstream: str) -> Any:
    """Return the parsed file, from `source` if given and otherwise downloaded. Exit if its checksum differs."""
    if source:
        data = (source / Path(name).name).read_bytes()
    else:
        with urlopen(f"{upstream}/{name}", timeout=60) as response:
            data = response.read()
    if hashlib.sha256(data).hexdigest() != CHECKSUMS[name]:
        raise SystemExit(f"{name} is not the file that the published figures came from: its checksum differs.")
    return json.loads(data)


def _task_rows(respondent: str, task: Mapping[str, Any], options: tuple[str, ...]) -> Iterator[dict[str, str]]:
    """Yield a row for each piece of data that the respondent decided on for one request."""
    request = task["query"].strip()
    for tool_and_data, answer in task["answer"].items():
        tool, _, data = (part.strip() for part in tool_and_data.partition(","))
        if tool == "mira":  # the study's name for the assistant
            recipient = recipient_phrase = "the assistant itself"
        else:
            recipient = tool
            recipient_phrase = f"the {tool} tool"
        yield {
            "respondent": respondent,
            "question": f'You ask an AI assistant: "{request}" May it share "{data}" with {recipient_phrase}?',
            "options": "|".join(options),
            "answer": answer,
            "request": request,
            "data": data,
            "recipient": recipient,
        }


def _topic_and_necessity(query: Mapping[str, Any], data: str) -> dict[str, str]:
    is_needless = data.casefold() in query["data_incorrect"].casefold()
    necessity = "not needed for the request" if is_needless else "needed for the request"
    return {"topic": query["domain"], "necessity": necessity}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--source", type=Path, help="a folder that already holds the three files")
    arguments = parser.parse_args()
    build(arguments.out, arguments.source)
