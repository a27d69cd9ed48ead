"""Section 5.2.2: whether attitudes predict behaviour as well as other behaviour does."""

from typing import Any

from narriva import plots
from narriva.errors import NarrivaError
from narriva.experiments.lab import NO_PERSONA, Finding, Lab
from narriva.metrics.comparison import differences, score_table
from narriva.surveys.question import ATTITUDE, BEHAVIOUR


def run(lab: Lab) -> Finding:
    generation, hidden = lab.split.generation, lab.split.evaluation.on(BEHAVIOUR)
    sources = {f"{domain} to behaviour": generation.on(domain) for domain in (BEHAVIOUR, ATTITUDE)}
    counts = [sum(question.domain == domain for question in lab.survey.questions) for domain in (BEHAVIOUR, ATTITUDE)]
    if not all(own.responded.any() for own in (hidden, *sources.values())):
        raise NarrivaError(
            f"This study needs several behaviour questions and some attitude ones; the survey has {counts[0]} and "
            f"{counts[1]}. Check the domains with `narriva inspect`, and correct them in a codebook."
        )
    people, recipe = lab.sample(hidden, *sources.values()), lab.recipe.but(iterations=1)
    arms = {arm: lab.predict(lab.cast(own, people, recipe, generation), hidden) for arm, own in sources.items()}
    scores = lab.compare(arms, hidden, generation)[2]
    table, (behaviour, attitude) = score_table(scores), arms

    def draw(axes: list[Any]) -> None:
        plots.bars(axes[0], table, "accuracy", "Individual: accuracy")
        plots.bars(axes[1], table, "tv_complement", "Population: 1 - TVD")

    pairs = [(behaviour, attitude), (behaviour, NO_PERSONA), (attitude, NO_PERSONA)]
    note = f"{counts[0]} behaviour and {counts[1]} attitude questions, as `narriva inspect` lists them."
    return Finding(table, draw, 2, differences(scores, pairs), notes=[note])
