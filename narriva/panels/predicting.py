"""Predicts the answers to a table of questions."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path

import pandas as pd

from narriva.errors import CallFailed, NarrivaError, about, hint
from narriva.jobs.predicting import PanelPredictor
from narriva.jobs.spending import Estimate
from narriva.outputs import Outputs
from narriva.personas.files import read_personas
from narriva.personas.persona import Persona
from narriva.programs.backends.base import Backend, Forecast
from narriva.running import for_each
from narriva.settings import Settings
from narriva.storage.panel import Panel
from narriva.surveys.asks import asked_questions
from narriva.surveys.formats.long import reserved_names
from narriva.surveys.question import Question, join_options, split_options
from narriva.surveys.tables import Source, read_both, source_name
from narriva.surveys.writing import table_writer, write_table
from narriva.text import tidy

Personas = str | Path | Mapping[str, str] | None
"""A file or folder from `export`, or texts by respondent."""


class PredictJob:
    def __init__(self, panel: Panel, asks: Source, personas: Personas, explain: bool, settings: Settings) -> None:
        self.predictor = PanelPredictor(panel, settings)
        self.explain = explain
        self.inputs = [source for source in (asks, personas) if isinstance(source, str | Path)]
        # The output repeats the cells as they were given, so that it can be joined to its input.
        self.tidied, self.as_given = map(reserved_names, read_both(asks))
        with about(source_name(asks)):
            self.questions = asked_questions(self.tidied, panel.questions)
        if "answer" in self.tidied and (self.tidied["answer"] != "").any():
            self.as_given = self.as_given.rename(columns={"answer": "given_answer"})
        groups = self.tidied.groupby("respondent", sort=False, observed=True).indices
        self.rows_of = {str(name): list(rows) for name, rows in groups.items()}
        self.personas = _personas_of(list(self.rows_of), panel, personas)
        self.predictor.check(self.personas, list(set(self.questions)))

    def estimate(self) -> Estimate:
        return self.predictor.estimate(self._predict)

    def run(self, out: Path | None, outputs: Outputs) -> pd.DataFrame:
        if out is not None:
            self.predictor.panel.check_output(out, *self.inputs)
            table_writer(out)
            outputs.check(out)
        table = self.predictor.run(self._predict)
        if out is not None:
            write_table(table, out, outputs)
        return table

    def _predict(self) -> pd.DataFrame:
        self.predictor.inform(self.questions)
        backend = self.predictor.backend
        options = [join_options(question.options) for question in self.questions]
        if "options" in self.tidied:
            options = list(self.as_given["options"].astype(object).where(self.tidied["options"] != "", options))
        labels = [_as_spelt(cell, question) for cell, question in zip(options, self.questions, strict=True)]
        asked = {name: list(dict.fromkeys(self.questions[row] for row in rows)) for name, rows in self.rows_of.items()}
        work = partial(_forecast, backend, self.personas, asked, self.explain)
        results: list[dict[str, object]] = [{} for _ in self.questions]
        for respondent, forecasts in for_each("Predicting", work, list(self.rows_of)):
            for row in self.rows_of[respondent]:
                if isinstance(forecasts, CallFailed):
                    results[row] = {"error": str(forecasts)}
                else:
                    results[row] = _result_cells(labels[row], forecasts[self.questions[row]])
        return self._beside_input(results, options)

    def _beside_input(self, results: list[dict[str, object]], options: list[str]) -> pd.DataFrame:
        columns = ["answer", "confidence", "probabilities"]
        if self.explain:
            columns.append("because")
        given = self.as_given.astype(object).drop(columns=[*columns, "error"], errors="ignore").reset_index(drop=True)
        if any("error" in cells for cells in results):
            columns.append("error")
        return pd.concat(
            [given.infer_objects().assign(options=options), pd.DataFrame(results, columns=columns)], axis=1
        )


def _personas_of(respondents: list[str], panel: Panel, replacements: Personas) -> dict[str, Persona]:
    if replacements is None:
        return {name: panel.persona(name) for name in respondents}
    if isinstance(replacements, str | Path):
        filed = read_personas(Path(replacements))
        for name, entry in filed.items():
            if (
                panel.manifest.names_reused
                and entry.stamp
                and not panel.folder.exports.base(name, entry.stamp, entry.file)
            ):
                raise NarrivaError(
                    f'{entry.file} is from a compile in which "{name}" may be somebody else. Export again.'
                )
        given = {name: entry.persona for name, entry in filed.items()}
    else:
        given = {tidy(str(name)): Persona.parse(str(text)) for name, text in replacements.items()}
    if missing := [name for name in respondents if name not in given]:
        raise NarrivaError(f'The personas given have none for "{missing[0]}".{hint(missing[0], given)}')
    return {name: given[name] for name in respondents}


def _forecast(
    backend: Backend, personas: Mapping[str, Persona], asked: Mapping[str, list[Question]], explain: bool, name: str
) -> dict[Question, Forecast]:
    return dict(zip(asked[name], backend.forecast(personas[name], asked[name], explain=explain), strict=True))


@lru_cache(maxsize=10_000)
def _as_spelt(cell: object, question: Question) -> Sequence[str]:
    """The question's options as the user's cell spells them, so that the answer can be compared with that."""
    spelt = split_options(str(cell))
    return spelt if tuple(map(tidy, spelt)) == question.options else question.options


def _result_cells(options: Sequence[str], forecast: Forecast) -> dict[str, object]:
    probabilities = forecast.probabilities
    return {
        "answer": options[int(probabilities.argmax())].strip(),
        "confidence": round(float(probabilities.max()), 6),
        "probabilities": "|".join(f"{probability:.6f}" for probability in probabilities),
        "because": "\n".join(forecast.because),
    }
