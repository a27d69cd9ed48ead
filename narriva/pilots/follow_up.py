"""Draws people to ask for real, freezes the predictions, and corrects them once the answers are in."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva.arrays import Floats
from narriva.errors import NarrivaError
from narriva.metrics import correction
from narriva.metrics.population import effective_size
from narriva.outputs import Outputs, set_aside_unlisted
from narriva.pilots import files
from narriva.pilots.filled_sheet import read_choices
from narriva.pilots.shares import NO_SHARES, SimulatedQuestion, describe_question
from narriva.result import Result
from narriva.storage.arrays import load_arrays, save_arrays
from narriva.surveys.question import Question, join_options
from narriva.surveys.tables import Source
from narriva.surveys.writing import write_table

SHEET = "follow-up.csv"
FROZEN = "frozen.npz"


@dataclass(frozen=True, eq=False, repr=False)
class Correction(Result):
    questions: list[dict[str, Any]]
    """For each question: its corrected shares with their intervals, and how many respondents they are worth."""
    sample: int
    """How many people were drawn."""
    files: list[str]

    def table(self) -> pd.DataFrame:
        return files.share_table(self.questions)


def check_unused(out: Path) -> None:
    """Raise an error if the folder already holds a follow-up sample."""
    if (out / SHEET).exists() or (out / FROZEN).exists():
        raise NarrivaError(
            f"{out} already has a follow-up sample, which must stay as it was drawn. Choose another --out."
        )


def draw(
    out: Path,
    simulated: Sequence[SimulatedQuestion],
    names: Sequence[str],
    weights: Floats,
    size: int,
    rng: np.random.Generator,
) -> None:
    """Draw a simple random sample of respondents, save everybody's predictions, and write the sheet to fill in."""
    sample = [names[row] for row in np.sort(rng.permutation(len(names))[:size])]
    questions = [prediction.question for prediction in simulated]
    manifest = {"respondents": names, "sample": sample, "questions": [question.to_dict() for question in questions]}
    arrays = {"described": np.array(json.dumps(manifest)), "weights": weights}
    for number, prediction in enumerate(simulated, 1):
        if prediction.probabilities is not None:
            arrays[_probabilities_key(number)] = prediction.probabilities
    save_arrays(out / FROZEN, arrays)
    write_table(_blank_sheet(sample, questions), out / SHEET, Outputs())


def _probabilities_key(number: int) -> str:
    """Return the name under which a question's probabilities are stored in the frozen file."""
    return f"chances_{number}"


def _blank_sheet(sample: Sequence[str], questions: Sequence[Question]) -> pd.DataFrame:
    """Return a table with a row for each respondent and question, and an empty `answer` column."""
    rows = [
        {
            **dict(question.context),
            "respondent": name,
            "number": number,
            "question": question.text,
            "options": join_options(question.options),
        }
        for name in sample
        for number, question in enumerate(questions, 1)
    ]
    table = pd.DataFrame(rows).assign(answer="")
    first_columns = ["respondent", "number", "question", "options", "answer"]
    context_columns = [name for name in table if name not in first_columns]
    return table[first_columns + context_columns]


def correct(pilot: str | Path, answers: Source | None = None, *, force: bool = False) -> Correction:
    """Estimate shares from real answers, made more precise by the predictions that the pilot froze.

    `answers` defaults to the sheet in the pilot's folder. Writes `corrected.csv` and `corrected.png` there.
    """
    out = Path(pilot)
    if not (out / FROZEN).exists():
        raise NarrivaError(f"{out} has no follow-up sample. Draw one with `narriva simulate --follow-up N`.")
    frozen = load_arrays(out / FROZEN, "described")
    manifest = json.loads(str(frozen["described"]))
    weights = frozen["weights"]
    questions = [Question.from_dict(entry) for entry in manifest["questions"]]
    rows = {name: row for row, name in enumerate(manifest["respondents"])}
    source = out / SHEET if answers is None else answers
    choices_by_number = read_choices(source, questions, manifest["sample"], manifest["respondents"])

    results = []
    for number, question in enumerate(questions, 1):
        choices = choices_by_number.get(number, {})
        choices_by_row = {rows[name]: choice for name, choice in choices.items() if weights[rows[name]]}
        no_predictions = np.zeros((len(rows), len(question.options)))
        probabilities = frozen.get(_probabilities_key(number), no_predictions)
        results.append(_correct_question(question, choices_by_row, probabilities, weights))

    table_path = out / "corrected.csv"
    plot_path = out / "corrected.png"
    set_aside_unlisted(out, [table_path, plot_path])
    outputs = Outputs(force)
    outputs.check(table_path, plot_path)
    write_table(files.share_table(results), table_path, outputs)
    with outputs.writing(plot_path) as partial:
        files.plot(results, partial, "Real answers, sharpened by the predictions (95% intervals)")
    return Correction(results, len(manifest["sample"]), [str(table_path), str(plot_path)])


def _correct_question(
    question: Question, choices_by_row: dict[int, int], probabilities: Floats, weights: Floats
) -> dict[str, Any]:
    """Return one question's corrected shares, as plain values. `probabilities` has shape (n_personas, n_options)."""
    result = describe_question(question)
    if not choices_by_row:
        return result | NO_SHARES | {"reason": "Nobody answered it."}
    rows = list(choices_by_row)
    others = np.setdiff1d(np.arange(len(weights)), rows)
    chosen = np.eye(len(question.options))[list(choices_by_row.values())]
    corrected = correction.correct(chosen, probabilities[rows], weights[rows], probabilities[others], weights[others])
    estimates = {name: np.asarray(value).tolist() for name, value in corrected._asdict().items()}
    return result | estimates | {"base": len(rows), "effective_base": effective_size(weights[rows])}
