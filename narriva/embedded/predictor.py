"""Predicts from what was read in a persona: traits first, then habits, then the link."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats, Ints, Runs
from narriva.embedded import link
from narriva.embedded.choice_model import softmax
from narriva.embedded.crowd import offered
from narriva.embedded.habits import Habits, Scoped, completed
from narriva.embedded.linear_algebra import Cholesky
from narriva.embedded.population import Population
from narriva.embedded.reading import Reading
from narriva.embedded.targets import Targets
from narriva.embedded.unstated_traits import UnstatedTraits

_MOST_REASONS = 3
_SMALLEST_REASON = 0.01
_LEAST_BESIDE_FIRST = 0.25


class Scores(NamedTuple):
    cells: Runs
    design: Floats
    """Shape (n_cells, n_features)."""
    trust: Floats
    """Shape (n_questions,)."""

    def probabilities(self, coefficients: Floats) -> Floats:
        """The link has seen only questions like the survey's own. Far from them, it knows nothing."""
        cells, trust = self.cells, self.trust[self.cells.owner]
        return trust * cells.softmax(self.design @ coefficients) + (1 - trust) / cells.sizes[cells.owner]


class Predictor:
    def __init__(self, population: Population, habits: Habits, scale_of: Ints) -> None:
        self.population = population
        self.habits = habits
        is_member = scale_of == np.arange(scale_of.max() + 1)[:, None]
        self.scale_weights = (
            is_member * population.answer_rates / (is_member @ population.answer_rates)[:, None]
        ).astype(np.float32)

    @cached_property
    def _trait_evidence(self) -> tuple[Floats, Floats]:
        """What each answer adds to the traits' precision-weighted mean, and each question to their precision."""
        population = self.population
        weighted = population.loadings / population.noise[:, :, None]
        return population.basis @ weighted, weighted.transpose(0, 2, 1) @ population.loadings

    def traits_of(self, questions: Ints, choices: Ints) -> Floats:
        """Return the posterior mean of the traits, given some answers."""
        scores, information = self._trait_evidence
        if not self.population.traits:
            return np.zeros(0)
        precision = information[questions].sum(axis=0) + np.eye(scores.shape[2])
        return Cholesky(precision).solve(scores[questions, choices].sum(axis=0))


class Posterior:
    """One person, as their persona describes them."""

    def __init__(self, predictor: Predictor, reading: Reading) -> None:
        population, habits, counts = predictor.population, predictor.habits, reading.counts
        self._predictor = predictor
        self._reading = reading
        self._scoped = scoped = Scoped([count.row for count in counts], len(population.questions))
        shape = len(counts), population.width
        shares = np.array([count.shares for count in counts]).reshape(shape)
        is_named = np.array([count.is_named for count in counts], dtype=bool).reshape(shape)
        deviations = habits.noise_deviations(scoped.sizes, scoped.spreads, np.array([count.total for count in counts]))
        covariance = scoped.signal + scoped.noise_correlation * np.outer(deviations, deviations)
        self._precision = Cholesky(covariance).solve(np.eye(len(counts))) if counts else np.zeros((0, 0))

        self._unstated: UnstatedTraits | None = None
        if reading.trait_values is None:
            self._unstated = UnstatedTraits(population, scoped, shares, is_named, covariance)
            self.trait_values, self._by_traits = self._unstated.values, self._unstated.expected_shares()
        else:
            self.trait_values, self._by_traits = reading.trait_values, population.probabilities(reading.trait_values)
        expected = scoped.weights @ self._by_traits
        observed = self._unstated.shares if self._unstated else completed(shares, is_named, expected)
        self._weights = self._precision @ (observed - expected)
        self._lifts = self._lifts_to_floors(observed, expected + scoped.signal @ self._weights)
        scale_weights = predictor.scale_weights
        self._overall = scale_weights @ self._by_traits + (scale_weights @ scoped.covariances.T) @ self._weights

    def scores(self, targets: Targets) -> Scores:
        by_traits, covariances = self._by_traits_and_covariances(targets)
        posterior = by_traits + covariances @ self._weights + self._memberships(targets) @ self._lifts
        regression = covariances @ self._precision
        variance = targets.variances - (regression * covariances).sum(axis=1)
        if self._unstated:
            variance = variance + self._unstated.variances(targets, regression)
        overall = self._overall[targets.scales]
        positions = np.arange(posterior.shape[1]) / (targets.n_options[:, None] - 1)
        distance = (positions - (posterior * positions).sum(axis=1, keepdims=True)) ** 2 * targets.is_scale[:, None]
        specific = posterior - overall
        shift = (specific * positions).sum(axis=1, keepdims=True) * (positions - 0.5) * targets.is_scale[:, None]
        padded = np.zeros((len(posterior), posterior.shape[1] + 2))
        padded[:, 1:-1] = np.maximum(posterior, 0)
        near = np.log(padded[:, :-2] + padded[:, 2:] + padded[:, 1:-1] + 0.03) * targets.is_scale[:, None]
        is_cell, cells = offered(targets.n_options, posterior.shape[1]), Runs(targets.n_options)
        inputs = link.Inputs(
            posterior=posterior[is_cell],
            traits=by_traits[is_cell],
            crowd=targets.crowd[is_cell],
            overall=overall[is_cell],
            distance=4 * distance[is_cell],
            shift=4 * shift[is_cell],
            near=near[is_cell],
            doubt=np.sqrt(np.maximum(variance * (targets.n_options - 1), 0))[cells.owner],
            steadiness=(overall**2).sum(axis=1)[cells.owner],
            new=targets.is_new[cells.owner],
        )
        return Scores(cells, link.design_matrix(inputs), targets.trust)

    def reasons(self, targets: Targets, choices: Sequence[int]) -> list[list[str]]:
        """Return, for each question, the lines that add most to the share of the option given."""
        by_traits, covariances = self._by_traits_and_covariances(targets)
        memberships, reading, reasons = self._memberships(targets), self._reading, []
        loadings = self._unstated.loadings(targets) if self._unstated else np.zeros(0)
        for row, choice in enumerate(choices):
            relative_slopes = targets.slopes[row, choice] - by_traits[row] @ targets.slopes[row]
            by_trait = by_traits[row, choice] * relative_slopes * self.trait_values
            by_count = covariances[row] * self._weights[:, choice] + memberships[row] * self._lifts[:, choice]
            if self._unstated:
                by_count = by_count + self._unstated.by_count @ loadings[row, choice]
            effects: dict[str, float] = {}
            for trait, line in reading.trait_lines.items():
                effects[line] = effects.get(line, 0) + by_trait[trait]
            for count, effect in zip(reading.counts, by_count, strict=True):
                effects[count.line] = effects.get(count.line, 0) + effect
            least = max(
                _SMALLEST_REASON / max(targets.trust[row], 1e-9), _LEAST_BESIDE_FIRST * max(effects.values(), default=0)
            )
            strongest = sorted(effects, key=lambda line: -effects[line])[:_MOST_REASONS]
            reasons.append([line for line in strongest if effects[line] > least])
        return reasons

    def _by_traits_and_covariances(self, targets: Targets) -> tuple[Floats, Floats]:
        """What traits predict, shape (n_targets, width), and the covariance with each count, (n_targets, n_counts)."""
        if targets.features is None:
            return self._by_traits[targets.rows], self._scoped.covariances.T[targets.rows]
        coefficients = np.array([row.coefficients for row in self._scoped.rows]).reshape(-1, targets.features.shape[1])
        if self._unstated:
            by_traits: Floats = targets.crowd + self._unstated.loadings(targets) @ self.trait_values
        else:
            by_traits = softmax(targets.intercepts + targets.slopes @ self.trait_values)
        return by_traits, targets.features @ coefficients.T

    def _memberships(self, targets: Targets) -> Floats:
        """Whether each target is in each count's scope. A new question is in none."""
        if targets.features is None:
            return (self._scoped.weights.T[targets.rows] > 0).astype(np.float32)
        return np.zeros((len(targets.n_options), len(self._scoped.rows)))

    def _lifts_to_floors(self, observed: Floats, fitted: Floats) -> Floats:
        """An edited line may contradict the rest and be outvoted as noise. It must still hold in its own scope."""
        counts = self._reading.counts
        leads = np.arange(len(counts)), np.array([count.lead for count in counts], dtype=int)
        shortfall = np.maximum(np.array([count.floor for count in counts]) - fitted[leads], 0)
        share_of_the_way = np.minimum(shortfall / np.maximum(observed[leads] - fitted[leads], 1e-6), 1)
        return np.asarray(share_of_the_way[:, None] * (observed - fitted))
