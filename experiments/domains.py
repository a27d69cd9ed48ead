"""Section 5.2.2: whether attitudes predict behaviour as well as other behaviour does."""

from collections import Counter
from dataclasses import replace
from functools import partial

from narriva.errors import NarrivaError
from narriva.experiments.charts import accuracy_and_shares
from narriva.experiments.lab import NO_PERSONA, Finding, Lab
from narriva.metrics.comparison import differences, score_table
from narriva.surveys.question import ATTITUDE, BEHAVIOUR

_FROM_BEHAVIOUR, _FROM_ATTITUDE = "behaviour to behaviour", "attitude to behaviour"


def run(lab: Lab) -> Finding:
    generation, hidden = lab.split.generation, lab.split.evaluation.on(BEHAVIOUR)
    sources = {_FROM_BEHAVIOUR: generation.on(BEHAVIOUR), _FROM_ATTITUDE: generation.on(ATTITUDE)}
    counts = Counter(question.domain for question in lab.survey.questions)
    if not all(survey.responded.any() for survey in (hidden, *sources.values())):
        raise NarrivaError(
            f"This study needs several behaviour questions and some attitude ones; the survey has {counts[BEHAVIOUR]} "
            f"and {counts[ATTITUDE]}. Check the domains with `narriva inspect`, and correct them in a codebook."
        )
    respondents = lab.sample(hidden, *sources.values())
    settings = replace(lab.settings, iterations=1)
    arms = {}
    for arm, source in sources.items():
        arms[arm] = lab.predict(lab.compile(source, respondents, settings, population=generation), hidden)
    _, scores = lab.compare(arms, hidden, generation)
    table = score_table(scores)
    pairs = [(_FROM_BEHAVIOUR, _FROM_ATTITUDE), (_FROM_BEHAVIOUR, NO_PERSONA), (_FROM_ATTITUDE, NO_PERSONA)]
    note = f"{counts[BEHAVIOUR]} behaviour and {counts[ATTITUDE]} attitude questions, as `narriva inspect` lists them."
    return Finding(table, partial(accuracy_and_shares, table=table), 2, differences(scores, pairs), notes=[note])
