"""Predict answers to a table of questions."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from narriva.api.using import Using
from narriva.errors import CallFailed, NarrivaError, about, hint
from narriva.models.rehearsal import Estimate
from narriva.panels.panel import Panel
from narriva.personas.files import read_personas
from narriva.personas.persona import Persona
from narriva.programs.program import Forecast, PersonaProgram
from narriva.running import for_each
from narriva.surveys.asks import asked_questions
from narriva.surveys.formats.long import reserved_names
from narriva.surveys.question import Question
from narriva.surveys.tables import Source, read_both, source_name, write_table
from narriva.text import tidy

Personas = str | Path | Mapping[str, str] | None


def predict(
    panel: str | Path | Panel,
    asks: Source,
    out: str | Path | None = None,
    *,
    personas: Personas = None,
    explain: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """`asks` with `answer`, `confidence` and `probabilities` added; `because` on `explain`; `error` if a call failed.

    `personas` replaces the panel's own: a file or folder from `export`, or texts by respondent.
    """
    job = _Job(Using(panel, options), asks, personas, explain)
    if out is not None:
        job.using.panel.check_output(
            Path(out), *(source for source in (asks, personas) if isinstance(source, str | Path))
        )
    with job.using.calling(lambda _: job.run()):
        table = job.run()
    if out is not None:
        write_table(table, Path(out))
    return table


def estimate_prediction(
    panel: str | Path | Panel, asks: Source, *, personas: Personas = None, explain: bool = False, **options: Any
) -> Estimate:
    job = _Job(Using(panel, options), asks, personas, explain)
    return job.using.estimate(lambda _: job.run())


class _Job:
    def __init__(self, using: Using, asks: Source, personas: Personas, explain: bool) -> None:
        self.using, self.explain = using, explain
        # The output repeats the cells as they were given, so that it can be joined to its input.
        self.table, self.given = map(reserved_names, read_both(asks))
        with about(source_name(asks)):
            self.questions = asked_questions(self.table, using.panel.questions)
        if "answer" in self.table and (self.table["answer"] != "").any():
            self.given = self.given.rename(columns={"answer": "given_answer"})
        groups = self.table.groupby("respondent", sort=False, observed=True).indices
        self.rows = {str(name): list(rows) for name, rows in groups.items()}
        given = using.panel.personas() if personas is None else _given(personas)
        for respondent in (name for name in self.rows if name not in given):
            if personas is None:
                using.panel.persona(respondent)
            raise NarrivaError(f'The personas given have none for "{respondent}".{hint(respondent, given)}')
        self.personas = {name: given[name] for name in self.rows}
        using.check(self.personas, list(set(self.questions)))

    def run(self) -> pd.DataFrame:
        if self.using.panel.engine:
            self.using.panel.engine.predictor.prepare(self.questions)
        added: list[dict[str, object]] = [{} for _ in self.questions]
        options = ["|".join(question.options) for question in self.questions]
        if "options" in self.table:
            options = list(self.given["options"].astype(object).where(self.table["options"] != "", options))
        asked = {name: list(dict.fromkeys(self.questions[row] for row in rows)) for name, rows in self.rows.items()}
        work = partial(_forecast, self.using.program, self.personas, asked, self.explain)
        for respondent, found in for_each("Predicting", work, list(self.rows)):
            forecasts = {} if isinstance(found, CallFailed) else dict(zip(asked[respondent], found, strict=True))
            for row in self.rows[respondent]:
                own = forecasts.get(self.questions[row])
                added[row] = _cells(options[row].split("|"), own) if own else {"error": str(found)}
        names = ["answer", "confidence", "probabilities", *["because"] * self.explain]
        results = pd.DataFrame(added, columns=names + ["error"] * any("error" in cells for cells in added))
        table = self.given.astype(object).drop(columns=[*names, "error"], errors="ignore").reset_index(drop=True)
        return pd.concat([table.infer_objects().assign(options=options), results], axis=1)


def _forecast(
    program: PersonaProgram,
    personas: Mapping[str, Persona],
    asked: Mapping[str, list[Question]],
    explain: bool,
    name: str,
) -> list[Forecast]:
    return program.forecast(personas[name], asked[name], explain=explain)


def _given(personas: str | Path | Mapping[str, str]) -> dict[str, Persona]:
    if isinstance(personas, str | Path):
        return read_personas(Path(personas))
    return {tidy(str(name)): Persona.parse(str(text)) for name, text in personas.items()}


def _cells(options: list[str], forecast: Forecast) -> dict[str, object]:
    chances = forecast.probabilities
    return {
        "answer": options[int(chances.argmax())].strip(),
        "confidence": round(float(chances.max()), 6),
        "probabilities": "|".join(f"{chance:.6f}" for chance in chances),
        "because": "\n".join(forecast.because),
    }
