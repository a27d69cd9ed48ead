"""Pilot a questionnaire on a panel."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva.api.using import Using
from narriva.arrays import Floats, Runs
from narriva.errors import CallFailed, NarrivaError, hint
from narriva.metrics.population import effective_size
from narriva.models.rehearsal import Estimate
from narriva.panels.panel import Panel
from narriva.pilots import files, follow_up, intervals, shares
from narriva.pilots.audit import Miss, audit
from narriva.pilots.questionnaire import read_questionnaire
from narriva.programs.program import PersonaProgram
from narriva.running import for_each
from narriva.seeds import generator
from narriva.settings import within
from narriva.surveys.question import Known, Question
from narriva.surveys.tables import Source, write_table

MOST_PERSONAS = {"embedded": 5_000, "model": 200}


class Simulation(dict[str, Any]):
    """What `narriva simulate --json` prints."""

    def table(self) -> pd.DataFrame:
        return files.share_table(self["questions"])


def simulate(
    panel: str | Path | Panel,
    questions: Source,
    out: str | Path | None = None,
    *,
    synthetic: bool = False,
    follow_up_size: int | None = None,
    **options: Any,
) -> Simulation:
    """Each option's weighted share with a 95% interval, overall and `by` attributes, on up to `limit` personas.

    `out` is a folder for a table and a plot; for `synthetic` responses; and for a follow-up sample to `correct` with.
    """
    job = _Job(panel, questions, options)
    within("follow_up_size", follow_up_size, 3, len(job.personas), whole=True)
    if out is None and (synthetic or follow_up_size):
        raise NarrivaError("Synthetic responses and a follow-up sample need a folder. Name one with `out`.")
    if out is not None:
        job.using.panel.check_output(Path(out), *[questions] if isinstance(questions, str | Path) else ())
        if follow_up_size:
            follow_up.check_unused(Path(out))
    with job.using.calling(lambda _: job.run(keep=False)):
        names, simulated, misses = job.run(keep=True)
    survey = job.using.panel.split.survey
    rows = [survey.rows[name] for name in names]
    weights, groups = (
        survey.weighting[rows],
        {name: np.array(survey.attributes[name])[rows].tolist() for name in job.by},
    )
    found = [shares.described(own, weights, groups) for own in simulated]
    result = Simulation(
        questions=found,
        contrasts=shares.contrasts(found),
        engine=job.using.predictor or "embedded",
        personas=len(names),
        failed=len(job.personas) - len(names),
        hidden_questions=len(misses),
        left_out=job.questionnaire.left_out,
        spending=job.using.panel.ledger.spending()._asdict(),
        files=[],
    )
    if out is not None:
        (folder := Path(out)).mkdir(exist_ok=True, mode=0o700)
        write_table(result.table(), folder / "shares.csv")
        files.plot(found, folder / "shares.png", f"Simulated shares (engine: {result['engine']}; 95% intervals)")
        rng = generator("pilot", job.using.panel.settings.seed)
        if follow_up_size:
            follow_up.draw(folder, simulated, names, weights, follow_up_size, rng)
        if synthetic:
            write_table(files.synthetic_responses(simulated, weights, rng), folder / "synthetic-responses.csv")
        written = [
            "shares.csv",
            "shares.png",
            *[follow_up.SHEET] * bool(follow_up_size),
            *["synthetic-responses.csv"] * synthetic,
        ]
        result["files"] = [str(folder / name) for name in written]
    return result


def estimate_simulation(panel: str | Path | Panel, questions: Source, **options: Any) -> Estimate:
    job = _Job(panel, questions, options)
    return job.using.estimate(lambda _: job.run(keep=False))


def measured_error(panel: Panel, program: PersonaProgram, predictor: str | None, *, keep: bool = True) -> list[Miss]:
    """Measured once for each engine, and kept in the panel if it can be written to."""
    key = f"audit {predictor or 'embedded'}"
    if (stored := panel.folder.results(key).get("")) is not None or panel.folder.get("shared"):
        return [Miss(*own) for own in stored or ()]
    misses = audit(panel.split.generation, program, panel.settings.seed)
    with suppress(NarrivaError):
        if keep:
            panel.folder.upgrade()
            panel.folder.put_result(key, "", json.dumps(misses))
    return misses


class _Job:
    def __init__(self, panel: str | Path | Panel, questions: Source, given: Mapping[str, Any]) -> None:
        options = dict(given)
        by, limit = options.pop("by", None) or (), options.pop("limit", None)
        within("limit", limit, 1, whole=True)
        self.using, self.questionnaire = Using(panel, options), read_questionnaire(questions)
        self.by: Sequence[str] = [by] if isinstance(by, str) else by
        panel = self.using.panel
        for name in (name for name in self.by if name not in panel.split.survey.attributes):
            known = list(panel.split.survey.attributes)
            raise NarrivaError(
                f'The panel has no attribute "{name}".{hint(name, known)} It has: {", ".join(known) or "none"}.'
            )
        everyone = panel.personas()
        names, most = list(everyone), limit or MOST_PERSONAS["model" if self.using.lms else "embedded"]
        rows = np.sort(generator("simulate", panel.settings.seed).permutation(len(names))[:most])
        self.personas = {names[row]: everyone[names[row]] for row in rows}
        self.using.check(self.personas, self.questionnaire.questions)

    def run(self, *, keep: bool) -> tuple[list[str], list[shares.Simulated], list[Miss]]:
        using, questions = self.using, self.questionnaire.questions
        engine, known = using.panel.engine, Known(using.panel.split.generation.answered().questions)
        if engine:
            engine.predictor.prepare(questions)
        reasons = {q: engine.why_unrelated(q) if engine and not using.lms else None for q in questions}
        asked = [question for question in questions if not reasons[question]]
        found = dict(
            for_each("Simulating", partial(_predict, using.program, self.personas, asked), list(self.personas))
        )
        if not (names := [name for name in self.personas if not isinstance(found[name], CallFailed)]):
            raise CallFailed(f"Every prediction failed. The first: {next(iter(found.values()))}")
        anything_new = any(known.find(question) is None for question in asked)
        misses = measured_error(using.panel, using.program, using.predictor, keep=keep) if anything_new else []
        reach, matrix = intervals.Reach(misses), np.array([found[name] for name in names])
        chances = dict(
            zip(asked, (matrix[:, own] for own in Runs([len(q.options) for q in asked]).slices()), strict=True)
        )
        weights = using.panel.split.survey.weighting[[using.panel.split.survey.rows[name] for name in names]]
        simulated = [shares.Simulated(q, chances.get(q), reason=reasons[q]) for q in questions]
        return names, [self._with_reach(own, known, reach, weights) for own in simulated], misses

    def _with_reach(
        self, own: shares.Simulated, known: Known, reach: intervals.Reach, weights: Floats
    ) -> shares.Simulated:
        generation = self.using.panel.split.generation
        if own.chances is None:
            return own
        simulated = np.average(own.chances, axis=0, weights=weights + 1e-12)
        if (index := known.find(own.question)) is None:
            # The personas are themselves a sample.
            luck = intervals.sampling(simulated, effective_size(weights + 1e-12))
            reason = None if reach.measured else "The survey has too few questions to measure the simulator's error on."
            return replace(own, reach=np.hypot(reach.of(own.question, simulated), luck), reason=reason)
        # The survey asked this very question: its sampling error, and the personas' distance from its answers.
        asked = known.questions[index]
        answers = generation.answers[:, generation.questions.index(asked)]
        given = generation.weighting * (answers >= 0) + 1e-12
        real = np.array([given[answers == asked.place(option)].sum() for option in own.question.options]) / given.sum()
        return replace(own, reach=abs(simulated - real) + intervals.sampling(real, effective_size(given)), known=True)


def _predict(
    program: PersonaProgram, personas: Mapping[str, Any], questions: list[Question], respondent: str
) -> Floats:
    forecasts = program.forecast(personas[respondent], questions, "simulate") if questions else []
    return np.concatenate([np.zeros(0), *(own.probabilities for own in forecasts)])
