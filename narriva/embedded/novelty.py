"""What the known questions say about one that nobody answered, by the features that it shares with them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from narriva.arrays import Floats
from narriva.embedded.choice_model import NOT_OFFERED, log_shares
from narriva.embedded.crowd import even_shares, plausible_shares, sampling_noise
from narriva.embedded.factor_analysis import contrast_basis
from narriva.embedded.features import WORDS_BLOCK, context_values
from narriva.embedded.missing_context import MissingContext
from narriva.embedded.population import Population, unpacked
from narriva.embedded.smoothing import Smoother
from narriva.surveys.option_order import with_order
from narriva.surveys.question import Question
from narriva.text import fold

_FAMILIAR = 0.3
"""The cosine of wording from which a new question's probabilities are trusted in full."""
_HALF_SUPPORT = 2
"""With this many known questions on a scale, a new one is trusted by half."""


class NewQuestions(NamedTuple):
    """The arrays are as in `Population`."""

    questions: list[Question]
    features: sparse.csr_array
    crowd: Floats
    loadings: Floats
    intercepts: Floats
    slopes: Floats
    familiarity: Floats
    """From 0 to 1: how like a known question each is worded."""
    trust: Floats
    """From 0 to 1: the weight of its prediction against an even guess."""


class Novelty:
    def __init__(self, population: Population) -> None:
        self._population = population
        questions = population.questions
        self._stems = sorted({question.stem for question in questions}, key=len, reverse=True)
        self._grids = {(question.stem, question.labels) for question in questions if question.stem}
        self._values = {
            (fold(name), fold(value)) for name, values in context_values(questions).items() for value in values
        }
        self._scale_sizes = Counter(question.labels for question in questions)
        self._missing_context = cache(self._missing_context_of)

    def describe(self, asked: Sequence[Question]) -> NewQuestions:
        """The questions must list their options in the population's order, and have no more than its width."""
        population = self._population
        questions = [replace(question, stem=self._stem_of(question)) for question in asked]
        as_asked = population.features.transform(questions)
        cosines = sparse.csr_array(as_asked @ self._known_words)
        features = self._expected_features(questions, as_asked, cosines)
        n_options, width = np.array([len(question.options) for question in questions]), population.width
        estimates = features @ self._coefficients
        crowd = plausible_shares(n_options, estimates[:, :width])
        loadings = estimates[:, width:].reshape(len(questions), *population.loadings.shape[1:]).astype(np.float32)
        familiarity = self._familiarity(questions, cosines.max(axis=1).toarray().ravel())
        siblings = np.array([self._scale_sizes[question.labels] for question in questions])
        trust = familiarity * siblings**2 / (siblings**2 + _HALF_SUPPORT**2)
        slopes = contrast_basis(questions, crowd) @ loadings
        return NewQuestions(questions, features, crowd, loadings, log_shares(crowd), slopes, familiarity, trust)

    def is_mix_of_known_context(self, question: Question) -> bool:
        """Return whether at least half of the question's context values are the survey's."""
        return 2 * len(self._values & question.folded_context.items()) >= max(len(question.context), 1)

    @cached_property
    def _coefficients(self) -> Floats:
        """From features to a question's departure from even shares and to its loadings, side by side."""
        population = self._population
        noise = sampling_noise(population.n_options, population.answer_counts)
        smoother = Smoother(population.features, unpacked(population.crowd_variances), noise)
        departure = population.crowd - even_shares(population.n_options, population.width)
        return smoother.coefficients(np.column_stack([departure, population.loadings.reshape(len(departure), -1)]))

    @cached_property
    def _known_words(self) -> sparse.csr_array:
        features = self._population.features
        return sparse.csr_array((features.matrix * (features.blocks == WORDS_BLOCK)).T)

    def _expected_features(
        self, questions: Sequence[Question], as_asked: sparse.csr_array, cosines: sparse.csr_array
    ) -> sparse.csr_array:
        """Each question's mean features over the contexts that it may have. `cosines` is (n_questions, n_known)."""
        if not self._values:
            return as_asked
        population, completed, owners, chances = self._population, [], [], []
        for row, (question, nearest) in enumerate(zip(questions, cosines.argmax(axis=1).tolist(), strict=True)):
            # A question that shares no word with any known one has no nearest.
            like = population.questions[nearest] if cosines[row, nearest] > 0 else question
            for completion, chance in self._missing_context(question.labels).completions(question, like):
                completed.append(completion)
                owners.append(row)
                chances.append(chance)
        if completed == questions:
            return as_asked
        weights = sparse.csr_array((np.array(chances, dtype=np.float32), (owners, np.arange(len(owners)))))
        return sparse.csr_array(weights @ population.features.transform(completed)).sorted_indices()

    def _missing_context_of(self, labels: tuple[str, ...]) -> MissingContext:
        return MissingContext([question for question in self._population.questions if question.labels == labels])

    def _familiarity(self, questions: Sequence[Question], cosines: Floats) -> Floats:
        # A further item of a known grid, or a further mix of known context, is familiar whatever its words.
        is_variant = [
            (question.stem, question.labels) in self._grids or self.is_mix_of_known_context(question)
            for question in questions
        ]
        return np.where(is_variant, 1, np.minimum(cosines / _FAMILIAR, 1))

    def _stem_of(self, question: Question) -> str:
        return next((stem for stem in self._stems if question.text.startswith(stem)), "")


def extended(population: Population, asked: Sequence[Question]) -> Population:
    """Return the population with further questions, which one person answered, so that a persona can speak of them."""
    orders = {question.scale: question.labels for question in reversed([*population.questions, *asked])}
    asked = [with_order(question, orders[question.scale]) for question in asked]
    old = _widened(population, max(len(question.options) for question in asked))
    new = Novelty(old).describe(asked)
    return replace(
        old,
        questions=(*old.questions, *new.questions),
        # They tell nothing about the crowd.
        answer_counts=np.append(old.answer_counts, np.zeros(len(asked))),
        crowd=np.concatenate([old.crowd, new.crowd]),
        loadings=np.concatenate([old.loadings, new.loadings]),
        noise=np.concatenate([old.noise, np.ones(new.loadings.shape[:2], dtype=np.float32)]),
        intercepts=np.concatenate([old.intercepts, new.intercepts]),
        slopes=np.concatenate([old.slopes, new.slopes]),
    )


def _widened(population: Population, width: int) -> Population:
    if width <= population.width:
        return population

    def padded(array: Floats, value: float = 0) -> Floats:
        widths = [(0, width - population.width if axis == 1 else 0) for axis in range(array.ndim)]
        return np.pad(array, widths, constant_values=value)

    return replace(
        population,
        crowd=padded(population.crowd),
        loadings=padded(population.loadings),
        noise=padded(population.noise, 1),
        intercepts=padded(population.intercepts, NOT_OFFERED),
        slopes=padded(population.slopes),
    )
