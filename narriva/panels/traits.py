"""What each of a panel's traits means: the questions that it moves most, and how."""

from typing import Any

import numpy as np

from narriva.embedded.engine import Engine
from narriva.embedded.population import Population
from narriva.errors import NarrivaError
from narriva.storage.panel import Panel

_MOST_QUESTIONS = 6


def engine_of(panel: Panel) -> Engine:
    if panel.engine is None:
        raise NarrivaError(f"{panel.path} has no population model, and so no traits or types.")
    return panel.engine


def describe_traits(panel: Panel) -> list[dict[str, Any]]:
    population = engine_of(panel).population
    return [
        {
            "name": trait.name,
            "earlier_names": [name for name in trait.earlier_names if name != trait.name],
            "questions": _leading_questions(population, place),
        }
        for place, trait in enumerate(population.traits)
    ]


def _leading_questions(population: Population, trait: int) -> list[dict[str, Any]]:
    """A loading is the correlation, under the factor model, of the trait with the answer scored to follow it best."""
    shifts = population.share_loadings[:, :, trait] / np.sqrt(np.maximum(population.crowd, 1e-9))
    loadings = np.minimum(np.linalg.norm(shifts, axis=1), 1)
    # The loadings of a question that few people answered are mostly borrowed from others, or chance.
    evidence = loadings * np.sqrt(population.answer_rates)
    leading = np.argsort(-evidence, kind="stable")[:_MOST_QUESTIONS]
    described = []
    for row in sorted(leading, key=lambda row: -loadings[row]):
        question = population.questions[row]
        shift = shifts[row, : len(question.options)]
        described.append(
            {
                "text": question.text,
                "stem": question.stem,
                "context": dict(question.context),
                "loading": round(float(loadings[row]), 3),
                "leans_to": question.options[int(shift.argmax())],
                "leans_from": question.options[int(shift.argmin())],
            }
        )
    return described
