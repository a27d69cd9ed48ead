"""Makes a population model fit to leave its panel, by taking out what it learned from chance.

A fitted model leans toward its members' own answers, even on a coin toss. The coarse model keeps a question's shares
and its loadings only where they are statistically significant, and rounds them to their standard error. Otherwise it
stores even shares and no loadings or, for a question that few people met, what significant features say about it.

It needs only the stored arrays, so it also serves models that cannot be fitted again.
"""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from narriva.arrays import Flags, Floats, Ints
from narriva.embedded.choice_model import log_shares
from narriva.embedded.crowd import even_shares, plausible_shares
from narriva.embedded.factor_analysis import contrast_basis
from narriva.embedded.linear_algebra import Cholesky
from narriva.embedded.population import Population, Trait
from narriva.embedded.trait_names import cited_questions
from narriva.personas.journal import Journal
from narriva.personas.persona import Persona
from narriva.personas.statements import sentences
from narriva.personas.trait_lines import parse_trait_line

_SIGNIFICANCE = 0.01
_FEWEST_ANSWERS, _PLENTY_OF_ANSWERS = 10, 100
_FEWEST_QUESTIONS_IN_A_POOL = 5
_RIDGE = 5.0
_COUNT_RATIO, _VARIANCE_RATIO = 2**0.25, 2**0.5
_LINK_STEP = _NOISE_STEP = 0.05


@lru_cache(maxsize=1)
def coarsened(population: Population) -> Population:
    """Return the model that may leave the panel. Personas that go with it must pass through `reworded`."""
    if population.is_coarse or population.n_respondents == 1:
        return population
    counts = population.n_respondents * _rounded_by_ratio(
        population.answer_counts / population.n_respondents, _COUNT_RATIO
    )
    n_contrasts, n_traits = population.n_options - 1, len(population.traits)

    # Twice the root of a share has a standard error of about 1 / sqrt(count), as a loading has.
    even = even_shares(population.n_options, population.width)
    roots, _ = _significant_part(population, 2 * (np.sqrt(population.crowd) - np.sqrt(even)), counts, n_contrasts)
    crowd = plausible_shares(population.n_options, np.maximum(np.sqrt(even) + roots / 2, 0) ** 2 - even)

    flat_loadings = population.loadings.reshape(len(counts), -1)
    loadings, is_kept = _significant_part(population, flat_loadings, counts, n_contrasts * n_traits)
    loadings = loadings.reshape(population.loadings.shape).astype(np.float32)
    rounded_noise = np.maximum(_rounded(population.noise, _NOISE_STEP), _NOISE_STEP)
    noise = np.where(is_kept[:, None], rounded_noise, np.maximum(1 - (loadings**2).sum(axis=2), rounded_noise.min()))
    intercepts, slopes = _choice_model(population, crowd, loadings, is_kept, counts)

    level_step = 1 / np.sqrt(population.n_respondents)
    return replace(
        population,
        is_coarse=True,
        answer_counts=counts,
        crowd=crowd,
        crowd_variances=_rounded_by_ratio(population.crowd_variances, _VARIANCE_RATIO),
        traits=_traits(population, loadings),
        loadings=loadings,
        noise=noise.astype(np.float32),
        level_cuts=_rounded(population.level_cuts, level_step),
        level_values=_rounded(population.level_values, level_step),
        intercepts=intercepts,
        slopes=slopes,
        habit_variances=_rounded_by_ratio(population.habit_variances, _VARIANCE_RATIO),
        link=_rounded(population.link, _LINK_STEP),
        trials=_anonymous_trials(population.trials),
    )


def reworded(statements: str, population: Population) -> str:
    """Return statements that were written for `population`, with the names that its coarse model gives the traits."""
    new_names = {
        name: coarse.name
        for fine, coarse in zip(population.traits, coarsened(population).traits, strict=True)
        for name in (fine.name, *fine.earlier_names)
        if name not in (coarse.name, *coarse.earlier_names)
    }
    lines = statements.split("\n")
    for name in sorted(new_names, key=len, reverse=True):
        pattern = re.compile(re.escape(name), re.IGNORECASE)
        lines = [new_names[name].join(pattern.split(line)) if _is_on_traits(line) else line for line in lines]
    return "\n".join(lines)


def reworded_persona(persona: Persona, population: Population) -> Persona:
    return replace(persona, statements=reworded(persona.statements, population))


def reworded_journal(journal: Journal, population: Population) -> Journal:
    return replace(
        journal,
        compiled=reworded(journal.compiled, population),
        written=reworded(journal.written, population),
        added=[reworded(line, population) for line in journal.added],
        muted=[reworded(line, population) for line in journal.muted],
    )


def _is_on_traits(line: str) -> bool:
    return any(map(parse_trait_line, sentences(line)))


def _significant_part(population: Population, effects: Floats, counts: Floats, degrees: Ints) -> tuple[Floats, Flags]:
    """Return what may be stored of the effects, shape (n_questions, k), and which questions keep their own.

    Whether a question falls back on zero or on its features depends on its count alone. If the nearer one were taken,
    that choice would itself tell which way the answers leaned.
    """
    met_few = counts < np.clip(population.n_respondents / 2, _FEWEST_ANSWERS, _PLENTY_OF_ANSWERS)
    fallback = np.zeros(effects.shape)
    if met_few.any():
        fallback[met_few] = _pooled(population.features.matrix, effects, counts, degrees)[met_few]
    is_kept = (
        (counts >= _FEWEST_ANSWERS)
        & _is_significant(effects, counts, degrees)
        & _is_significant(effects - fallback, counts, degrees)
    )
    return np.where(is_kept[:, None], _rounded(effects, _standard_errors(counts)[:, None]), fallback), is_kept


def _pooled(features: sparse.csr_array, effects: Floats, counts: Floats, degrees: Ints) -> Floats:
    """Return the effects as a ridge regression on the significant features predicts them, shape (n_questions, k)."""
    features = features[:, np.flatnonzero((features > 0).T @ np.sign(counts) >= _FEWEST_QUESTIONS_IN_A_POOL)]
    pooled_counts = features.power(2).T @ counts
    sums = features.T @ (counts[:, None] * effects)
    # A feature's questions share one scale, and so their degrees of freedom.
    pooled_degrees = (features.T @ degrees) / features.sum(axis=0)
    is_used = _is_significant(sums / pooled_counts[:, None], pooled_counts, pooled_degrees)
    if not is_used.any():
        return np.zeros(effects.shape)
    design = features[:, np.flatnonzero(is_used)]
    gram = (design.T @ sparse.diags_array(counts) @ design).toarray()
    covariance = Cholesky(gram + _RIDGE * np.eye(len(gram))).solve(np.eye(len(gram)))
    pooled = design @ _rounded(covariance @ sums[is_used], _standard_errors(pooled_counts[is_used])[:, None])
    # Significant features can cancel on a few questions, and leave only those questions' noise.
    variances = (design * (design @ covariance)).sum(axis=1)
    return np.where(_is_significant(pooled, 1 / np.maximum(variances, 1e-12), degrees)[:, None], pooled, 0)


def _is_significant(effects: Floats, counts: Floats, degrees: Floats | Ints) -> Flags:
    """Test each row against zero, as a whole and by its largest entry. Each test has half of the significance level."""
    squares, degrees = counts[:, None] * effects**2, np.maximum(degrees, 1)
    as_a_whole = chdtrc(degrees, squares.sum(axis=1))
    by_largest = degrees * chdtrc(1, squares.max(axis=1, initial=0))
    return np.asarray(np.minimum(as_a_whole, by_largest) < _SIGNIFICANCE / 2)


def _choice_model(
    population: Population, crowd: Floats, loadings: Floats, is_kept: Flags, counts: Floats
) -> tuple[Floats, Floats]:
    """Return the intercepts and slopes. Those of a question that keeps no loadings of its own follow from the rest."""
    offsets = population.intercepts - log_shares(population.crowd)
    logits = np.concatenate([offsets[:, :, None], population.slopes], axis=2)
    fitted = (population.crowd[:, :, None] * population.basis).transpose(0, 2, 1) @ logits
    implied = np.pad(loadings, ((0, 0), (0, 0), (1, 0)))
    coefficients = np.where(is_kept[:, None, None], _rounded(fitted, _standard_errors(counts)[:, None, None]), implied)
    coarse = (contrast_basis(population.questions, crowd) @ coefficients).astype(np.float32)
    return log_shares(crowd) + coarse[:, :, 0], np.ascontiguousarray(coarse[:, :, 1:])


def _traits(population: Population, loadings: Floats) -> tuple[Trait, ...]:
    """A name that cites a question and an option tells the sign of a loading, so it goes when that loading does."""
    traits = []
    for place, trait in enumerate(population.traits):
        names = (trait.name, *trait.earlier_names)
        cited = {name: cited_questions(name, population.questions, population.loadings[:, :, place]) for name in names}
        kept = [name for name in names if loadings[cited[name], :, place].any(axis=1).all()]
        name = trait.name if trait.name in kept else f"Unnamed trait {place + 1}"
        traits.append(Trait(name, tuple(earlier for earlier in trait.earlier_names if earlier in kept)))
    return tuple(traits)


def _anonymous_trials(trials: Floats) -> Floats:
    """Trials are stored person by person, so they are sorted. Rounding up errs toward a higher threshold."""
    rounded = np.column_stack([np.ceil(100 * trials[:, 0]) / 100, trials[:, 1:]])
    return np.asarray(rounded[np.lexsort(rounded.T[::-1])])


def _standard_errors(counts: Floats) -> Floats:
    return np.asarray(1 / np.sqrt(np.maximum(counts, 1)))


def _rounded(values: Floats, step: Floats | float) -> Floats:
    # Adding zero turns -0.0 into 0.0, which would otherwise keep the sign.
    return np.asarray(np.round(values / step) * step + 0.0)


def _rounded_by_ratio(values: Floats, ratio: float) -> Floats:
    """Return the nearest powers of `ratio`. Zero stays zero."""
    logs = np.log(np.where(values > 0, values, 1))
    return np.where(values > 0, ratio ** np.round(logs / np.log(ratio)), 0)
