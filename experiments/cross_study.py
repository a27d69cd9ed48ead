"""Section 5.2.4: one survey's personas answer another survey's questions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.arrays import Floats
from narriva.errors import NarrivaError
from narriva.experiments.lab import NO_PERSONA, Finding, Lab
from narriva.metrics.comparison import Resampled, differences
from narriva.metrics.transfer import transfer_scores
from narriva.surveys.question import ATTITUDE, BEHAVIOUR, DEMOGRAPHIC
from narriva.surveys.splits import GENERATION, halves, split
from narriva.surveys.survey import Survey

_FEWEST_QUESTIONS = 2
_IN_STUDY = "in-study"


def run(lab: Lab) -> Finding:
    source, target = (lab.survey, lab.target) if lab.target else halves(lab.survey, lab.seed)
    goal = BEHAVIOUR if _has(target, BEHAVIOUR) else ATTITUDE
    if not _has(target, goal):
        raise NarrivaError("The target has too few questions to predict.")
    notes = ["Two halves of the survey, which share no respondent and no question."] * (lab.target is None)
    notes += ["The target has no behaviour questions, so its attitudes are predicted."] * (goal != BEHAVIOUR)
    notes += [
        "Only the half of the personas that fit best were used, which skews a population."
    ] * lab.recipe.settings.paper
    scores: dict[str, Mapping[str, Resampled]] = {}
    rows, pairs = {}, []
    for domain in (ATTITUDE, BEHAVIOUR, DEMOGRAPHIC):
        arm = "demographics only" if domain == DEMOGRAPHIC else f"{domain} to {goal}"
        if not _has(source, domain):
            notes.append(f'"{arm}" is left out: the source has too few such questions.')
            continue
        found, rows[arm] = _compare(lab, source, target, domain, goal)
        scores |= {arm if name == "" else f"{arm}, {name}": {"tv_complement": own} for name, own in found.items()}
        pairs += [(arm, f"{arm}, {name}") for name in found if name]
    if not rows:
        raise NarrivaError("The source has too few questions to write personas from.")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("arm")
    if "related" in table and table["related"].min() < 1:
        notes.append("`related` is the share of questions like the source's. On the rest, this engine guesses.")

    def draw(axes: list[Any]) -> None:
        bars = pd.DataFrame({name: own["tv_complement"].row("score") for name, own in scores.items()}).T
        plots.bars(axes[0], bars, "score", "Weighted 1 - TVD on the target's questions")

    return Finding(table, draw, 1, differences(scores, pairs), notes=notes)


def _has(survey: Survey, domain: str) -> bool:
    return int((~survey.on(domain).unanswered).sum()) >= (1 if domain == DEMOGRAPHIC else _FEWEST_QUESTIONS)


def _compare(
    lab: Lab, source: Survey, target: Survey, domain: str, goal: str
) -> tuple[dict[str, Resampled], dict[str, float]]:
    """Within one domain, a fifth of the target's questions is held out, and its own personas learn from the rest."""
    hidden, own = target.on(goal).answered(), target.on(domain).answered()
    if domain == goal:
        roles = split(hidden, "questions", lab.seed).roles[0]
        hidden, own = hidden.asking(roles != GENERATION), hidden.asking(roles == GENERATION)
    source = source.on(domain).answered()
    sides = {"": (source, *_answers(lab, source, hidden))}
    if own.questions:
        sides[_IN_STUDY] = (own, *_answers(lab, own, hidden))
    nobody = np.concatenate(lab.nobody(hidden.questions))
    found = transfer_scores(hidden, {name: side[:3] for name, side in sides.items()}, {NO_PERSONA: nobody}, lab.seed)
    columns = {"": "tv_complement", _IN_STUDY: "in_study", NO_PERSONA: "no_persona"}
    row = {key: min(value, 1) for name, score in found.items() for key, value in score.row(columns[name]).items()}
    return found, row | {"questions": len(hidden.questions), "personas": len(sides[""][1])} | sides[""][3]


def _answers(lab: Lab, survey: Survey, hidden: Survey) -> tuple[Sequence[str], Floats, dict[str, float]]:
    """Who was asked, and a row of probabilities for each."""
    cast = lab.cast(survey, lab.sample(survey))
    if lab.recipe.settings.paper:
        ranked = sorted(cast.written, key=lambda name: -cast.step(name)[1])
        cast = lab.cast(survey, ranked[: -(-len(ranked) // 2)])
    predicted, engine = lab.predict(cast, hidden.questions), cast.program.state.engine
    related = {"related": float(np.mean([not engine.why_unrelated(q) for q in hidden.questions]))} if engine else {}
    return list(predicted), np.array([np.concatenate(own) for own in predicted.values()]), related
