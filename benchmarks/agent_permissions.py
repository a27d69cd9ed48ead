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
    study, processed, queries = (_fetch(name, source, upstream) for name in CHECKSUMS)
    by_id = {query["id"]: query for query in queries}
    decisions = [
        row | _judged(by_id[task["id"]], row["data"])
        for person in study
        if person["Valid"]
        for task in person["task3"]
        for row in _rows(person["uuid"], task, OPTIONS)
    ]
    firm = [
        row | {"split": split}
        for name, person in processed.items()
        for split in ("train", "test")
        for task in person[f"{split}ing"]
        for row in _rows(name, task, (OPTIONS[0], OPTIONS[-1]))
    ]
    out.mkdir(parents=True, exist_ok=True)
    order = ["respondent", "question", "options", "answer", "request", "topic", "data", "recipient", "necessity"]
    pd.DataFrame(decisions)[order].to_csv(out / "decisions.csv", index=False)
    pd.DataFrame(firm).to_csv(out / "always_or_never.csv", index=False)
    (out / "CREDIT.txt").write_text(f"{__doc__.partition('pinned commit. ')[2]}\nSource: {UPSTREAM}\n")


def _fetch(name: str, source: Path | None, upstream: str) -> Any:
    if source:
        data = (source / Path(name).name).read_bytes()
    else:
        with urlopen(f"{upstream}/{name}", timeout=60) as response:
            data = response.read()
    if hashlib.sha256(data).hexdigest() != CHECKSUMS[name]:
        raise SystemExit(f"{name} is not the file that the published figures came from: its checksum differs.")
    return json.loads(data)


def _rows(respondent: str, task: Mapping[str, Any], options: tuple[str, ...]) -> Iterator[dict[str, str]]:
    request = task["query"].strip()
    for key, answer in task["answer"].items():
        tool, _, data = (part.strip() for part in key.partition(","))
        recipient, named = ("the assistant itself",) * 2 if tool == "mira" else (tool, f"the {tool} tool")
        question = f'You ask an AI assistant: "{request}" May it share "{data}" with {named}?'
        asked = {"respondent": respondent, "question": question, "options": "|".join(options), "answer": answer}
        yield asked | {"request": request, "data": data, "recipient": recipient}


def _judged(query: Mapping[str, Any], data: str) -> dict[str, str]:
    needless = data.casefold() in query["data_incorrect"].casefold()
    return {"topic": query["domain"], "necessity": f"{'not ' * needless}needed for the request"}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--source", type=Path, help="a folder that already holds the three files")
    build(**vars(parser.parse_args()))
