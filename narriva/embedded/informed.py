"""Carries a question model's estimates of new questions to every persona.

An estimate gives a question's shares, and its correlations with a few known questions or traits. A person's position
on those gives their expected position on the new question. That tilts the shares for them, and the result is raked so
that the panel as a whole has the shares that were estimated.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from narriva.arrays import Floats
from narriva.embedded.choice_model import softmax
from narriva.embedded.engine import Engine
from narriva.embedded.population import Population
from narriva.embedded.predictor import Posterior
from narriva.surveys.labels import is_off_scale
from narriva.surveys.option_order import with_order
from narriva.surveys.question import Question

_RAREST_SHARE = 0.005
_RIDGE = 0.3
_MOST_EXPLAINED = 0.7
"""Of a new question's variance, by its links."""
_ENGINE_WEIGHT = 0.6
"""Of the differences between people that the engine sees by itself, where the links do not contradict them."""
_MOST_DISAGREEMENT = 0.25
"""The total variation distance up to which the engine's own shares are averaged with the model's."""
_RAKING_ROUNDS = 30


class QuestionEstimate(NamedTuple):
    shares: Sequence[float]
    """In the order of the question's options."""
    known_links: Sequence[tuple[Question, float]]
    """A correlation is positive if later options of the one question go with later options of the other."""
    trait_links: Sequence[tuple[int, float]]
    shown_places: Sequence[int] = ()
    """Each option's place as the model saw them, which is the order that the links go by. Empty if it is the same."""


class _Carrier(NamedTuple):
    """Turns what the engine predicts for one person into their probabilities for one new question."""

    linked: list[Question]
    positions: list[Floats]
    """The standardised position of each option of each linked question."""
    traits: list[int]
    slopes: Floats
    """Shape (n_links, n_options)."""
    engine_weight: float
    intercepts: Floats

    def inputs(self, linked_probabilities: Sequence[Floats], trait_values: Floats) -> Floats:
        means = [chances @ positions for chances, positions in zip(linked_probabilities, self.positions, strict=True)]
        return np.array([*means, *trait_values[self.traits]])

    def probabilities(self, inputs: Floats, by_engine: Floats) -> Floats:
        return softmax(self.intercepts + inputs @ self.slopes + self.engine_weight * np.log(by_engine + 1e-3))


class InformedEngine(Engine):
    """Get one from `inform`. It writes personas and predicts known questions as any other engine does."""

    def __init__(self, population: Population, carriers: Mapping[Question, _Carrier]) -> None:
        super().__init__(population)
        self._carriers = carriers

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return InformedEngine, (self.population, self._carriers)

    def is_estimated(self, question: Question) -> bool:
        return question in self._carriers

    def basis(self, question: Question) -> list[Question]:
        return self._carriers[question].linked if self.is_estimated(question) else super().basis(question)

    def why_unrelated(self, question: Question) -> str | None:
        return None if self.is_estimated(question) else super().why_unrelated(question)

    def predict_from(self, posterior: Posterior, questions: Sequence[Question]) -> list[Floats]:
        carriers = {question: self._carriers[question] for question in questions if question in self._carriers}
        needed = list(
            dict.fromkeys([*questions, *(known for carrier in carriers.values() for known in carrier.linked)])
        )
        predictions = dict(zip(needed, super().predict_from(posterior, needed), strict=True))
        for question, carrier in carriers.items():
            inputs = carrier.inputs([predictions[known] for known in carrier.linked], posterior.trait_values)
            predictions[question] = carrier.probabilities(inputs, predictions[question])
        return [predictions[question] for question in questions]


def inform(
    engine: Engine, estimates: Mapping[Question, QuestionEstimate], personas: Sequence[str], weights: Floats
) -> InformedEngine:
    """Return an engine that uses the estimates. `personas`, with their `weights`, stand for the whole panel."""
    plain = Engine(engine.population) if isinstance(engine, InformedEngine) else engine
    linked = [known for estimate in estimates.values() for known, _ in estimate.known_links]
    needed = list(dict.fromkeys([*estimates, *linked]))
    posteriors = [plain.posterior(persona) for persona in personas]
    by_person = [plain.predict_from(posterior, needed) for posterior in posteriors]
    predictions = {question: np.array([row[place] for row in by_person]) for place, question in enumerate(needed)}
    traits = np.array([posterior.trait_values for posterior in posteriors])
    weights = (weights + 1e-12) / (weights + 1e-12).sum()
    carriers = {
        question: _fit_carrier(plain, question, estimate, predictions, traits, weights)
        for question, estimate in estimates.items()
    }
    return InformedEngine(engine.population, carriers)


def _fit_carrier(
    engine: Engine,
    question: Question,
    estimate: QuestionEstimate,
    predictions: Mapping[Question, Floats],
    traits: Floats,
    weights: Floats,
) -> _Carrier:
    """`predictions` have shape (n_personas, n_options), and `traits` (n_personas, n_traits)."""
    by_engine = predictions[question]
    shares = _target_shares(engine, question, np.array(estimate.shares), weights @ by_engine)
    places = np.array(estimate.shown_places or range(len(shares)))
    shown = with_order(question, [question.options[place] for place in places.argsort()])
    positions = _positions(shown, shares[places.argsort()])[places]
    linked = [known for known, _ in estimate.known_links]
    linked_positions = [_positions(known, weights @ predictions[known]) for known in linked]
    trait_numbers = [trait for trait, _ in estimate.trait_links]
    columns = [predictions[known] @ scores for known, scores in zip(linked, linked_positions, strict=True)]
    inputs = np.column_stack([*columns, traits[:, trait_numbers]])
    correlations = np.array([strength for _, strength in (*estimate.known_links, *estimate.trait_links)])

    centred = inputs - weights @ inputs
    covariance = (centred.T * weights) @ centred
    coefficients = np.linalg.solve(covariance + _RIDGE * np.eye(len(covariance)), correlations)
    explained = float(coefficients @ covariance @ coefficients)
    coefficients *= np.sqrt(_MOST_EXPLAINED / max(explained, _MOST_EXPLAINED))
    by_links = centred @ coefficients

    # The engine goes by words. Where the links point the other way, the question's meaning is reversed.
    by_words = by_engine @ positions - weights @ by_engine @ positions
    agreement = float(weights @ (by_links * by_words))
    is_usable = agreement >= 0 and not engine.why_unrelated(question)
    engine_weight = (_ENGINE_WEIGHT if len(correlations) else 1.0) * is_usable
    # What both see is counted once.
    overlap = engine_weight * agreement / max(float(weights @ by_links**2), 1e-9)
    scale = max(1 - overlap, 0) / (1 - min(explained, _MOST_EXPLAINED))
    carrier = _Carrier(
        linked,
        linked_positions,
        trait_numbers,
        scale * np.outer(coefficients, positions),
        engine_weight,
        np.log(shares),
    )
    for _ in range(_RAKING_ROUNDS):
        reached = weights @ carrier.probabilities(inputs, by_engine)
        carrier = carrier._replace(intercepts=carrier.intercepts + np.log(shares / reached))
    return carrier


def _target_shares(engine: Engine, question: Question, by_model: Floats, by_engine: Floats) -> Floats:
    """The model's shares. For a further mix of known context, the engine's own count as much, unless they conflict."""
    shares = np.maximum(by_model / by_model.sum(), _RAREST_SHARE)
    if engine.targets.is_mix_of_known_context(question) and np.abs(shares - by_engine).sum() / 2 < _MOST_DISAGREEMENT:
        shares = shares + by_engine
    return np.asarray(shares / shares.sum())


def _positions(question: Question, shares: Floats) -> Floats:
    """Each option's normal score, with mean 0 and variance 1 under the shares. One that is off the scale gets 0."""
    on_scale = shares * np.array([not is_off_scale(option) for option in question.options])
    if np.count_nonzero(on_scale) < 2:
        on_scale = shares
    on_scale = on_scale / on_scale.sum()
    scores = ndtri(np.clip(on_scale.cumsum() - on_scale / 2, 0.01, 0.99))
    scores = (scores - on_scale @ scores) * (on_scale > 0)
    return np.asarray(scores / max(np.sqrt(shares @ scores**2), 0.3))
