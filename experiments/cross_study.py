"""Section 5.2.4: one survey's personas answer another survey's questions."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.arrays import Floats
from narriva.errors import NarrivaError
from narriva.experiments.lab import NO_PERSONA, Finding, Lab
from narriva.metrics.comparison import differences
from narriva.metrics.scorecard import Resampled
from narriva.metrics.transfer import SimulatedGroup, transfer_score
from narriva.models.concurrency import in_turn
from narriva.optimizers.presets import PRESETS
from narriva.programs.backends.base import Backend
from narriva.surveys.question import ATTITUDE, BEHAVIOUR, DEMOGRAPHIC
from narriva.surveys.splits import GENERATION, halves, split
from narriva.surveys.survey import Survey

_FEWEST_QUESTIONS = 2
_DOMAINS = (ATTITUDE, BEHAVIOUR, DEMOGRAPHIC)
_TRANSFERRED, _IN_STUDY = "transferred", "in-study"
_COLUMNS = {_TRANSFERRED: "tv_complement", _IN_STUDY: "in_study", NO_PERSONA: "no_persona"}


def run(lab: Lab) -> Finding:
    source, target = (lab.survey, lab.target) if lab.target else halves(lab.survey, lab.settings.seed)
    goal = BEHAVIOUR if _has_enough(target, BEHAVIOUR) else ATTITUDE
    if not _has_enough(target, goal):
        raise NarrivaError("The target has too few questions to predict.")
    notes = _notes(lab, goal)
    suffixes = [""] if source.weights is None and target.weights is None else ["", "_weighted"]
    scores: dict[str, dict[str, Resampled]] = {}
    rows, pairs = {}, []
    domains = [domain for domain in _DOMAINS if _has_enough(source, domain)]
    outcomes = in_turn(partial(_predict, lab, source, target, domain, goal) for domain in domains)
    for domain in _DOMAINS:
        arm = "demographics only" if domain == DEMOGRAPHIC else f"{domain} to {goal}"
        if domain not in domains:
            notes.append(f'"{arm}" is left out: the source has too few such questions.')
            continue
        hidden, sides, facts = outcomes[domains.index(domain)]
        row: dict[str, float] = {}
        for side, predicted in sides.items():
            name = arm if side == _TRANSFERRED else f"{arm}, {side}"
            scores[name] = {}
            for suffix in suffixes:
                score = transfer_score(hidden, predicted, lab.settings.seed, weighted=bool(suffix))
                scores[name][f"tv_complement{suffix}"] = score
                row |= {column: min(value, 1) for column, value in score.row(_COLUMNS[side] + suffix).items()}
            if side != _TRANSFERRED:
                pairs.append((arm, name))
        rows[arm] = row | facts
    if not rows:
        raise NarrivaError("The source has too few questions to write personas from.")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("arm")
    if table["related"].min() < 1:
        notes.append("`related` is the share of questions like the source's. On the rest, this engine guesses.")

    def draw(axes: list[Any]) -> None:
        drawn = f"tv_complement{suffixes[-1]}"
        bars = pd.DataFrame({name: arm_scores[drawn].row("score") for name, arm_scores in scores.items()}).T
        plots.bars(axes[0], bars, "score", f"1 - TVD{suffixes[-1].replace('_', ', ')} on the target's questions")

    return Finding(table, draw, 1, differences(scores, pairs), notes=notes)


def _notes(lab: Lab, goal: str) -> list[str]:
    notes = []
    if lab.target is None:
        notes.append("Two halves of the survey, which share no respondent and no question.")
    if goal != BEHAVIOUR:
        notes.append("The target has no behaviour questions, so its attitudes are predicted.")
    if (share := PRESETS[lab.settings.preset].share_transferred) < 1:
        notes.append(f"Only the {share:.0%} of the personas that fit best were used, which skews a population.")
    return notes


def _has_enough(survey: Survey, domain: str) -> bool:
    needed = 1 if domain == DEMOGRAPHIC else _FEWEST_QUESTIONS
    return int((~survey.on(domain).unanswered).sum()) >= needed


def _predict(
    lab: Lab, source: Survey, target: Survey, domain: str, goal: str
) -> tuple[Survey, dict[str, SimulatedGroup | Floats], dict[str, float]]:
    """The target's hidden questions; what each side predicts for them; and some facts for the table."""
    hidden, target_history = target.on(goal).answered(), target.on(domain).answered()
    if domain == goal:
        # A fifth of the target's questions is held out, and its own personas learn from the rest.
        is_shown = split(hidden, "questions", lab.settings.seed).roles[0] == GENERATION
        hidden, target_history = hidden.asking(~is_shown), hidden.asking(is_shown)
    surveys = {_TRANSFERRED: source.on(domain).answered()}
    if target_history.questions:
        surveys[_IN_STUDY] = target_history
    # One side's request to a question model may show what another's hides, so each is a stage of its own.
    simulated = in_turn(
        partial(_simulate, lab, survey, hidden, f"questions-{domain}-{side}") for side, survey in surveys.items()
    )
    transferred, backend = simulated[0]
    sides: dict[str, SimulatedGroup | Floats] = {
        side: group for side, (group, _) in zip(surveys, simulated, strict=True)
    }
    expected = lab.predict_for_anybody(hidden.questions)
    # A backend with no view of its own has no crowd here either, so it spreads its guess evenly.
    sides[NO_PERSONA] = np.concatenate(list(expected.values())) if expected else np.ones(len(hidden.cells))
    facts = {
        "questions": len(hidden.questions),
        "personas": len(transferred.respondents),
        "related": float(np.mean([backend.why_unrelated(question) is None for question in hidden.questions])),
    }
    return hidden, sides, facts


def _simulate(lab: Lab, survey: Survey, hidden: Survey, stage: str) -> tuple[SimulatedGroup, Backend]:
    personas = lab.compile(survey, lab.sample(survey))
    if (share := PRESETS[lab.settings.preset].share_transferred) < 1:
        best_first = sorted(personas.respondents, key=lambda name: -personas.fit(name))
        personas = lab.compile(survey, best_first[: math.ceil(len(best_first) * share)])
    personas = lab.informed(personas, hidden, stage)
    predicted = lab.predict(personas, hidden.questions)
    return SimulatedGroup(survey, list(predicted), np.array(list(predicted.values()))), personas.backend
