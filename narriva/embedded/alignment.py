"""Fits a population model again so that the personas which were written with an earlier one keep their meaning."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from narriva.arrays import Floats
from narriva.embedded.conversion import converted, named_scopes
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.factor_analysis import Answers, Factors, contrast_degrees, has_enough_answers
from narriva.embedded.fitting import TRAIT_COUNTS, is_mostly_context, with_shared_order
from narriva.embedded.levels import fit_levels
from narriva.embedded.population import NamedScope, Population
from narriva.seeds import generator
from narriva.surveys.option_order import with_order
from narriva.surveys.question import Question
from narriva.surveys.survey import Survey

_MOST_PEOPLE_FOR_LEVELS = 4_000


def refit_covariance_model(arrays: Mapping[str, Any], generation: Survey, length: int, seed: int) -> Population:
    """Return a model with traits in place of one that release 0.2.0 fitted on these answers, with its scopes.

    Where most questions met few people, the stored model is converted instead.
    """
    if has_enough_answers(generation.answered().answers).mean() < 0.5:
        # A fit would give these questions no loadings of their own, and the stored personas rely on those.
        return converted(arrays)
    questions, scopes = named_scopes(arrays)
    # A new model of such a survey keeps to few traits, to leave room in its personas. The stored ones state none.
    n_traits = max(TRAIT_COUNTS) if is_mostly_context(questions) else None
    population: Population = fit_calibrated(generation, length, seed, n_traits=n_traits)
    return replace(population, named_scopes=_moved(scopes, _new_rows(questions, population.questions)))


def refit_aligned(old: Population, generation: Survey, length: int, seed: int) -> Population:
    """Return a model of these answers that has the old one's traits, under their names, and its scopes."""
    new: Population = fit_calibrated(generation, length, seed, n_traits=len(old.traits))
    rows = _new_rows(old.questions, new.questions)
    new = replace(new, named_scopes=_moved(old.named_scopes, rows))
    if not old.traits:
        return new
    rotation = _procrustes(old, new, rows).astype(np.float32)
    new = replace(new, traits=old.traits, loadings=new.loadings @ rotation, slopes=new.slopes @ rotation)
    choices = with_shared_order(generation.answered()).sample(_MOST_PEOPLE_FOR_LEVELS, generator("fit", seed)).answers
    answers = Answers(choices, new.basis, contrast_degrees(new.questions, new.width))
    traits, _ = answers.posterior(Factors(new.loadings, new.noise, new.loadings))
    cuts, values = fit_levels(traits)
    return replace(new, level_cuts=cuts, level_values=values)


def _new_rows(old: Sequence[Question], new: Sequence[Question]) -> dict[int, int]:
    """Return the new row of each old question that is still there, in whatever order it lists its options."""

    def key(question: Question) -> Question:
        return with_order(question, tuple(sorted(question.labels)))

    row_of = {key(question): row for row, question in enumerate(new)}
    return {row: row_of[question] for row, question in enumerate(map(key, old)) if question in row_of}


def _moved(scopes: Iterable[NamedScope], rows: Mapping[int, int]) -> tuple[NamedScope, ...]:
    moved = (NamedScope(name, tuple(rows[row] for row in members if row in rows)) for name, members in scopes)
    return tuple(scope for scope in moved if scope.questions)


def _procrustes(old: Population, new: Population, rows: Mapping[int, int]) -> Floats:
    """The rotation that brings the new loadings closest to the old, shape (n_new_traits, n_old_traits).

    Where the answers that are left bear fewer traits, the old ones share those, or have no effect.
    """
    products = np.zeros((len(new.traits), len(old.traits)))
    for old_row, new_row in rows.items():
        labels = new.questions[new_row].labels
        old_loadings = old.share_loadings[old_row, list(map(old.questions[old_row].labels.index, labels))]
        weights = new.answer_rates[new_row] / new.crowd[new_row, : len(labels), None]
        products += (weights * new.share_loadings[new_row, : len(labels)]).T @ old_loadings
    left, _, right = np.linalg.svd(products, full_matrices=False)
    return np.asarray(left @ right)
