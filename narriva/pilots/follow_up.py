"""Draws people to ask for real, freezes the predictions, and corrects them once the answers are in."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva.arrays import Floats
from narriva.errors import NarrivaError, about
from narriva.metrics import correction
from narriva.metrics.population import effective_size
from narriva.panels.folder import load_arrays, save_arrays
from narriva.pilots import files
from narriva.pilots.shares import Simulated
from narriva.surveys.formats.long import require, reserved_names
from narriva.surveys.labels import BLANKS
from narriva.surveys.question import Question
from narriva.surveys.tables import Source, read_both, source_name, write_table

SHEET, FROZEN = "follow-up.csv", "frozen.npz"


def check_unused(out: Path) -> None:
    if (out / SHEET).exists() or (out / FROZEN).exists():
        raise NarrivaError(
            f"{out} already has a follow-up sample, which must stay as it was drawn. Choose another --out."
        )


def draw(
    out: Path,
    simulated: Sequence[Simulated],
    names: Sequence[str],
    weights: Floats,
    size: int,
    rng: np.random.Generator,
) -> None:
    """A simple random sample. Each row of the sheet has a blank `answer` to fill in."""
    sample = [names[row] for row in np.sort(rng.permutation(len(names))[:size])]
    described = {"respondents": names, "sample": sample, "questions": [own.question.to_dict() for own in simulated]}
    chances = {f"chances_{n}": own.chances for n, own in enumerate(simulated, 1) if own.chances is not None}
    save_arrays(out / FROZEN, {"described": np.array(json.dumps(described)), "weights": weights, **chances})
    rows = [
        {
            **dict(question.context),
            "respondent": name,
            "number": number,
            "question": question.text,
            "options": "|".join(question.options),
        }
        for name in sample
        for number, question in enumerate((own.question for own in simulated), 1)
    ]
    table = pd.DataFrame(rows).assign(answer="")
    first = ["respondent", "number", "question", "options", "answer"]
    write_table(table[first + [name for name in table if name not in first]], out / SHEET)


def correct(pilot: str | Path, answers: Source | None = None) -> dict[str, Any]:
    """Shares from the real `answers`, by default in the pilot's own sheet, sharpened by the frozen predictions."""
    out = Path(pilot)
    if not (out / FROZEN).exists():
        raise NarrivaError(f"{out} has no follow-up sample. Draw one with `narriva simulate --follow-up N`.")
    frozen = load_arrays(out / FROZEN, "described")
    described, weights = json.loads(str(frozen["described"])), frozen["weights"]
    questions = [Question.from_dict(own) for own in described["questions"]]
    rows = {name: row for row, name in enumerate(described["respondents"])}
    given = _read(out / SHEET if answers is None else answers, questions, set(described["sample"]))
    found = []
    for number, question in enumerate(questions, 1):
        own = {rows[name]: choice for name, choice in given.get(number, {}).items() if weights[rows[name]]}
        chances = frozen.get(f"chances_{number}", np.zeros((len(rows), len(question.options))))
        found.append(_corrected(question, own, chances, weights))
    write_table(files.share_table(found), out / "corrected.csv")
    files.plot(found, out / "corrected.png", "Real answers, sharpened by the predictions (95% intervals)")
    return {
        "questions": found,
        "sample": len(described["sample"]),
        "files": [str(out / f"corrected.{kind}") for kind in ("csv", "png")],
    }


def _read(source: Source, questions: list[Question], sample: set[str]) -> dict[int, dict[str, int]]:
    table = reserved_names(read_both(source)[0])
    given: dict[int, dict[str, int]] = {}
    with about(source_name(source)):
        require(table, "respondent", "number")
        for row, cells in table.to_dict("index").items():
            with about(f"row {row}"):
                name, label = cells["respondent"].removeprefix("'"), cells.get("answer", "").removeprefix("'")
                if name not in sample:
                    raise NarrivaError(f'"{name}" was not drawn. Answers from anybody else would bias the result.')
                if not cells["number"].isdecimal() or not 1 <= (number := int(cells["number"])) <= len(questions):
                    raise NarrivaError(f'there is no question number "{cells["number"]}".')
                if label not in BLANKS or label in questions[number - 1].options:
                    choice = questions[number - 1].place(label)
                    if given.setdefault(number, {}).setdefault(name, choice) != choice:
                        raise NarrivaError(f'"{name}" has two different answers to question {number}.')
        if not given:
            raise NarrivaError('its "answer" column is empty. Fill in what the people who were drawn really answered.')
    return given


def _corrected(question: Question, choices: dict[int, int], chances: Floats, weights: Floats) -> dict[str, Any]:
    found = {
        "text": question.text,
        "options": list(question.options),
        "context": dict(question.context),
        "compare": question.scenario or None,
    }
    if not choices:
        return found | dict.fromkeys(("shares", "low", "high")) | {"base": 0, "reason": "Nobody answered it."}
    rows, rest = list(choices), np.setdiff1d(np.arange(len(weights)), list(choices))
    chosen = np.eye(len(question.options))[list(choices.values())]
    own = correction.correct(chosen, chances[rows], weights[rows], chances[rest], weights[rest])
    numbers = {name: np.asarray(value).tolist() for name, value in own._asdict().items()}
    return found | numbers | {"base": len(rows), "effective_base": effective_size(weights[rows])}
