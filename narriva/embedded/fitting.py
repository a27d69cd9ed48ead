"""Fits the population model to generation answers."""

from dataclasses import replace

import numpy as np

from narriva.arrays import Flags, Floats, Ints
from narriva.embedded.choice_model import fit_question, log_shares, softmax
from narriva.embedded.crowd import effect_of_who_answered, even_shares, offered, plausible_shares, sampling_noise
from narriva.embedded.factor_analysis import (
    Answers,
    Factors,
    contrast_basis,
    contrast_degrees,
    fit_factors,
    has_enough_answers,
    rotated,
    varimax,
)
from narriva.embedded.features import SCALE_BLOCK, Features, features_of
from narriva.embedded.levels import fit_levels, levels_of, values_of
from narriva.embedded.population import Population, Trait, packed, unpacked
from narriva.embedded.smoothing import Sample, Smoother, Variances, fit_variances
from narriva.embedded.trait_names import name_traits
from narriva.seeds import generator
from narriva.surveys.option_order import with_order
from narriva.surveys.question import Question
from narriva.surveys.survey import MISSING, Survey

TRAIT_COUNTS = (0, 1, 2, 3, 4, 6, 8, 11, 14)
"""Those that are tried. The most is what a persona of the usual length can state."""
_MOST_TRAITS_WITH_CONTEXT = 2
"""Where questions are combinations of context, counted statements say more, and need the room."""
_SMALLEST_GAIN = 0.001
"""Further traits must lower the squared error on hidden answers by this share."""
_GAIN_FOR_SHAPES = 0.003
"""As a share of the log loss."""
FEWEST_FOR_A_CROWD = 5
_MOST_PEOPLE = 4_000
_MOST_PEOPLE_FOR_THE_COUNT = 2_500
_MOST_FOR_CROWD_VARIANCES = 600
_ANSWERS_FOR_HABIT_VARIANCES = 10_000
_MOST_ANSWERS_OF_ONE = 200
_MASKS = 6
_LOADING_SMOOTHNESS = 5
"""Loadings vary this many times less between like questions than shares do."""
_SCALE_LOADING_VARIANCE = 0.02


def fit_population(
    generation: Survey, seed: int = 0, *, like: Population | None = None, n_traits: int | None = None
) -> Population:
    """Fit on generation answers. `like` lends its number of traits and its few variances, which need no refitting.

    The link is left at its default. `crossfit.fit_calibrated` learns it.
    """
    survey = with_shared_order(generation.answered())
    questions, n_respondents = survey.questions, int(survey.responded.sum())
    features = features_of(questions, len(questions))
    has_like_blocks = like is not None and len(like.crowd_variances) == features.n_blocks + 1
    n_options = survey.cells.sizes
    counts = np.zeros((len(questions), n_options.max()))
    counts[offered(n_options, counts.shape[1])] = survey.counts
    answer_counts = counts.sum(axis=1)

    departure = counts / answer_counts[:, None] - even_shares(n_options, counts.shape[1])
    if answer_counts.mean() < n_respondents / 2:
        departure -= effect_of_who_answered(survey, counts / answer_counts[:, None])
    if n_respondents < FEWEST_FOR_A_CROWD:
        # A handful of people are no crowd, so the shares are even and there are no traits.
        departure[:], n_traits = 0, 0
    noise = sampling_noise(n_options, answer_counts)
    if like and has_like_blocks:
        crowd_variances = unpacked(like.crowd_variances)
    else:
        crowd_variances = fit_crowd_variances(features, n_options, departure, noise, seed)
    smoother = Smoother(features, crowd_variances, noise)
    crowd = plausible_shares(n_options, smoother.posterior_mean(departure))

    choices = survey.sample(_MOST_PEOPLE, generator("fit", seed)).answers
    loading_smoother = Smoother(features, _for_loadings(crowd_variances), noise)
    on_positions, on_all = (_TraitFitter(questions, crowd, loading_smoother, seed, only) for only in (True, False))
    if like:
        fitter, count = on_all if _has_shape_loadings(like) else on_positions, len(like.traits)
    elif n_traits == 0:
        fitter, count = on_positions, 0
    elif is_mostly_context(questions):
        fitter, count = on_positions, on_positions.best_count(choices[:_MOST_PEOPLE_FOR_THE_COUNT])
    else:
        fitter, count = _better_fitter(on_positions, on_all, choices[:_MOST_PEOPLE_FOR_THE_COUNT])
    n_traits = count if n_traits is None else n_traits
    factors, names = fitter.named_factors(choices, min(n_traits, fitter.most_traits(choices)))
    traits, _ = fitter.answers(choices).posterior(factors)
    cuts, values = fit_levels(traits)
    intercepts, slopes = fitter.choice_model(choices, factors, cuts, values)
    population = Population(
        questions=questions,
        n_surveyed=len(questions),
        n_respondents=n_respondents,
        answer_counts=answer_counts,
        crowd=crowd,
        crowd_variances=packed(crowd_variances),
        traits=tuple(map(Trait, names)),
        loadings=factors.loadings,
        noise=factors.noise,
        level_cuts=cuts,
        level_values=values,
        intercepts=intercepts,
        slopes=slopes,
        habit_variances=np.zeros(0),
    )
    if like and has_like_blocks:
        return replace(population, habit_variances=like.habit_variances)
    stated_traits = values_of(levels_of(traits, cuts), values)
    return replace(
        population, habit_variances=packed(_habit_variances(population, features, choices, stated_traits, seed))
    )


def fit_crowd_variances(features: Features, n_options: Ints, departure: Floats, noise: Floats, seed: int) -> Variances:
    """Fit to the departure from even shares, shape (n, width), of a sample of the first n questions."""
    rows = np.sort(generator("crowd", seed).permutation(len(departure))[:_MOST_FOR_CROWD_VARIANCES])
    return fit_variances(features, n_options, [Sample(rows, departure[rows], noise[rows])])


def is_mostly_context(questions: tuple[Question, ...]) -> bool:
    return 2 * sum(bool(question.context) for question in questions) > len(questions)


def with_shared_order(survey: Survey) -> Survey:
    """Return the survey with the options of each scale in one order: that of the first question which has them."""
    orders: dict[frozenset[str], tuple[str, ...]] = {}
    questions, answers = list(survey.questions), survey.answers
    for column, question in enumerate(survey.questions):
        order = orders.setdefault(question.scale, question.labels)
        if order != question.labels:
            questions[column] = with_order(question, order)
            answers = answers.copy() if answers is survey.answers else answers
            new_places = np.array([*map(order.index, question.labels), MISSING])
            answers[:, column] = new_places[answers[:, column]]
    return replace(survey, questions=tuple(questions), answers=answers)


class _TraitFitter:
    def __init__(
        self, questions: tuple[Question, ...], crowd: Floats, smoother: Smoother, seed: int, only_positions: bool
    ) -> None:
        """With `only_positions`, an ordered scale tells the traits where an answer lies on it, and nothing else."""
        self._questions = questions
        self._crowd = crowd
        self._smoother = smoother
        self._seed = seed
        self._basis = contrast_basis(questions, crowd)
        self._degrees = contrast_degrees(questions, crowd.shape[1])
        self._used_degrees = np.where(self._degrees > 0, -1, self._degrees) if only_positions else self._degrees
        self.n_contrasts = int((self._used_degrees >= 0).sum())

    def answers(self, choices: Ints) -> Answers:
        return Answers(choices, self._basis, self._used_degrees)

    def most_traits(self, choices: Ints) -> int:
        return min(len(choices) - 1, self.n_contrasts - 1)

    def best_count(self, choices: Ints) -> int:
        """The number of traits that predicts hidden answers best, unless fewer do nearly as well."""
        is_hidden = self._hidden(choices)
        shown, hidden = (self.answers(np.where(mask, choices, MISSING)) for mask in (~is_hidden, is_hidden))
        most = self.most_traits(choices)
        if is_mostly_context(self._questions):
            most = min(most, _MOST_TRAITS_WITH_CONTEXT)
        best, least_error = 0, float((hidden.contrasts**2).sum())
        total, misses = least_error, 0
        for count in sorted({min(count, most) for count in TRAIT_COUNTS if count and most > 0}):
            factors = fit_factors(shown, self._smoother, count)
            traits, _ = shown.posterior(factors)
            loadings = factors.loadings[hidden.is_real]
            # The squared error, expanded so that no dense matrix of people by contrasts is needed.
            squares = (factors.loadings.transpose(0, 2, 1) @ factors.loadings).reshape(len(self._questions), -1)
            predicted_squares = (
                (hidden.answered @ squares) * (traits[:, :, None] * traits[:, None, :]).reshape(len(traits), -1)
            ).sum()
            error = total - 2 * float(((hidden.contrasts @ loadings) * traits).sum()) + float(predicted_squares)
            misses += 1
            if error < least_error - _SMALLEST_GAIN * total:
                best, least_error, misses = count, error, 0
            if misses == 2:
                break
        return best

    def log_loss(self, choices: Ints, n_traits: int) -> float:
        """On hidden answers, from the levels that the others give."""
        is_hidden = self._hidden(choices) & (choices >= 0)
        shown = np.where(is_hidden, MISSING, choices)
        factors = fit_factors(self.answers(shown), self._smoother, n_traits)
        traits, _ = self.answers(shown).posterior(factors)
        cuts, values = fit_levels(traits)
        intercepts, slopes = self.choice_model(shown, factors, cuts, values)
        people, columns = np.nonzero(is_hidden)
        stated = values_of(levels_of(traits, cuts), values)[people, :, None]
        probabilities = softmax(intercepts[columns] + (slopes[columns] @ stated)[:, :, 0])
        return float(-np.log(probabilities[np.arange(len(people)), choices[is_hidden]] + 1e-9).sum())

    def _hidden(self, choices: Ints) -> Flags:
        return generator("count", self._seed).random(choices.shape) < 1 / _MASKS

    def named_factors(self, choices: Ints, n_traits: int) -> tuple[Factors, list[str]]:
        factors = fit_factors(self.answers(choices), self._smoother, max(n_traits, 0))
        factors = rotated(factors, varimax(factors.loadings))
        names, signs = name_traits(
            self._questions, self._crowd, self._crowd[:, :, None] * (self._basis @ factors.loadings)
        )
        return rotated(factors, np.diag(signs)), names

    def choice_model(self, choices: Ints, factors: Factors, cuts: Floats, values: Floats) -> tuple[Floats, Floats]:
        """The intercepts and slopes, from each answer and the levels that the person's other answers give."""
        coefficients = np.concatenate([np.zeros((*factors.noise.shape, 1)), factors.explained], axis=2)
        if factors.loadings.shape[2]:
            mask_of = generator("masks", self._seed).integers(_MASKS, size=choices.shape, dtype=np.int8)
            traits = [
                self.answers(np.where(mask_of == mask, MISSING, choices)).posterior(factors)[0]
                for mask in range(_MASKS)
            ]
            stated = values_of(levels_of(np.array(traits), cuts), values)
            for column in np.flatnonzero(has_enough_answers(choices)):
                people, size = np.flatnonzero(choices[:, column] >= 0), len(self._questions[column].options)
                coefficients[column, : size - 1] = fit_question(
                    stated[mask_of[people, column], people],
                    choices[people, column],
                    self._crowd[column, :size],
                    self._basis[column, :size, : size - 1],
                    self._degrees[column, : size - 1],
                    factors.explained[column, : size - 1],
                )
        logits = (self._basis @ coefficients).astype(np.float32)
        return log_shares(self._crowd) + logits[:, :, 0], np.ascontiguousarray(logits[:, :, 1:])


def _better_fitter(on_positions: _TraitFitter, on_all: _TraitFitter, choices: Ints) -> tuple[_TraitFitter, int]:
    """The fitter to use, with its number of traits.

    People who are far out on one trait pick the ends of its scales, and factor analysis would make that a further
    trait. The choice model knows it already. So the shapes of answers count only where they predict clearly better.
    """
    count = on_positions.best_count(choices)
    if on_all.n_contrasts == on_positions.n_contrasts:
        return on_positions, count
    count_on_all = on_all.best_count(choices)
    if on_all.log_loss(choices, count_on_all) < (1 - _GAIN_FOR_SHAPES) * on_positions.log_loss(choices, count):
        return on_all, count_on_all
    return on_positions, count


def _has_shape_loadings(population: Population) -> bool:
    return bool(population.loadings[contrast_degrees(population.questions, population.width) > 0].any())


def _for_loadings(crowd_variances: Variances) -> Variances:
    blocks = crowd_variances.blocks / _LOADING_SMOOTHNESS
    blocks[SCALE_BLOCK] += _SCALE_LOADING_VARIANCE
    return Variances(blocks, crowd_variances.unexplained)


def _habit_variances(population: Population, features: Features, choices: Ints, traits: Floats, seed: int) -> Variances:
    """Fit to a sample of people's departures from what their traits predict."""
    rng, samples, n_answers = generator("habits", seed), [], 0
    for person in rng.permutation(len(choices)):
        answered = np.sort(rng.permutation(np.flatnonzero(choices[person] >= 0))[:_MOST_ANSWERS_OF_ONE])
        chosen = np.eye(population.width)[choices[person, answered]]
        samples.append(Sample(answered, chosen - population.probabilities(traits[person])[answered]))
        # Each person has a fixed cost too.
        n_answers += len(answered) + 20
        if n_answers > _ANSWERS_FOR_HABIT_VARIANCES:
            break
    return fit_variances(features, population.n_options, samples)
