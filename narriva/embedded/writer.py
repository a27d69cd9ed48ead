"""Writes one person's persona: where they stand on each trait, and then the habits that traits do not tell."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from narriva.arrays import Flags, Floats, Ints
from narriva.embedded.habits import Habits, completed
from narriva.embedded.levels import levels_of, values_of
from narriva.embedded.linear_algebra import Cholesky
from narriva.embedded.population import Population
from narriva.embedded.scopes import Scopes, listing
from narriva.personas.statements import Statement, render
from narriva.personas.trait_lines import TYPICAL, trait_lines

TRAITS_HEADING, HABITS_HEADING = "Among others", "Habits"
_LINE_OVERHEAD = len('- : "" (10 of 10).\n')
_CLAUSE_OVERHEAD = len(', then "" (10)')
_ITEM_OVERHEAD = len('"", ')
_FEWEST_FOR_A_LINE = 3
_MOST_IN_A_LIST = 20
"""A scope with more answers than this gets a line of its own."""
_LEAST_LISTED_SHARE = 0.6
_MOST_CLAUSES = 3
_OWN_QUESTIONS = 0.7
"""The weight of the person's own questions against the whole survey's, since they will meet more like those."""
_NOTABLE_GAP = 0.07
"""A further option is named if the share of some option would otherwise be misjudged by this much."""
_SMALLEST_GAIN = 5e-6
"""In mean squared share for each question. Below it a statement tells nothing."""
_SMALLEST_SHIFT = 0.08
"""A statement that moves no share in its own scope by this much is taken for noise, unless its counts stand out."""
_BEYOND_CHANCE = 0.001
"""The p-value from which counts stand out. It is strict, because each person has dozens of scopes."""
_SOFTNESS = 0.15
"""Gumbel noise on a statement's log worth, for each degree of temperature."""


class _Candidates(NamedTuple):
    """The statements that could be made of one person. Each array has a row for each."""

    scopes: Ints
    counts: Floats
    """Their answers by option, shape (n_candidates, width)."""
    totals: Floats
    leads: Ints
    """The commonest option."""
    is_listed: Flags
    """Whether it would be one item of a list."""
    is_named: Flags
    """The options that it would name, shape (n_candidates, width)."""
    surprises: Floats
    """The shares that it states, less those that traits predict, shape (n_candidates, width)."""
    stands_out: Flags
    """Whether its counts differ beyond chance from the person's other answers on that scale."""


class _Layout(NamedTuple):
    """Where each candidate would stand, and its cost in characters. Each array has shape (n_candidates,)."""

    line_of: Ints
    is_listed: Flags
    item_lengths: Ints
    line_lengths: Ints
    """The rest of its line, which only the first item of a list pays for."""


class Writer:
    def __init__(self, population: Population, scopes: Scopes, habits: Habits, scale_of: Ints) -> None:
        self._population = population
        self._habits = habits
        self._scopes = scopes.sayable if population.habit_variances[:-1].any() else []
        self._scoped = scoped = habits.scoped([scope.questions for scope in self._scopes])
        self._is_member = np.ascontiguousarray(scoped.weights.T > 0, dtype=np.float32)
        # A persona aims at the least squared distance, over the questions that people are asked, from what all of
        # the person's answers predict. These two matrices give that distance without going over the questions.
        weighted = scoped.covariances * (population.answer_rates / population.answer_rates.sum())
        self._gram = weighted @ scoped.covariances.T
        self._with_answers = np.ascontiguousarray(habits.times_kernel(weighted).T)

        self._scale_of = scale_of
        self._scope_scales = scale_of[[scope.questions[0] for scope in self._scopes]]
        first_questions = [population.questions[scope.questions[0]] for scope in self._scopes]
        self._options = [question.options for question in first_questions]
        self._option_lengths = np.zeros((len(self._scopes), population.width), dtype=int)
        for lengths, options in zip(self._option_lengths, self._options, strict=True):
            lengths[: len(options)] = list(map(len, options))
        families: dict[object, int] = {}
        self._families = np.array(
            [
                families.setdefault((scope.opening, question.labels), len(families))
                for scope, question in zip(self._scopes, first_questions, strict=True)
            ],
            dtype=int,
        )
        self._can_be_listed = np.array([scope.can_be_listed for scope in self._scopes], dtype=bool)
        self._item_lengths = np.array([len(scope.item) + _ITEM_OVERHEAD for scope in self._scopes], dtype=int)
        self._opening_lengths = np.array([len(scope.opening) for scope in self._scopes], dtype=int)

    def write(
        self, questions: Ints, choices: Ints, traits: Floats, length: int, temperature: float = 0, seed: int = 0
    ) -> str:
        """Write from one person's answers and traits. Above a temperature of 0, the habits are chosen with noise."""
        levels, lines = self._trait_lines(traits, length)
        room = length - len(render(lines)) * bool(lines) - len(f"\n## {HABITS_HEADING}")
        by_traits = self._population.probabilities(values_of(levels, self._population.level_values))
        statements = self._statements(questions, choices, by_traits, room, temperature, seed)
        return render([*lines, *((HABITS_HEADING, str(statement)) for statement in statements)])

    def _trait_lines(self, traits: Floats, length: int) -> tuple[Ints, list[tuple[str, str]]]:
        """The levels as they are stated, and their lines. Where room is short, the least marked go unsaid."""
        population = self._population
        levels = levels_of(traits, population.level_cuts)
        order = np.lexsort((-np.abs(traits), -np.abs(levels - TYPICAL))).tolist()
        while order:
            names = [population.traits[trait].name for trait in order]
            lines = [(TRAITS_HEADING, line) for line in trait_lines(names, levels[order].tolist())]
            if len(render(lines)) <= length:
                return levels, lines
            levels[order.pop()] = TYPICAL
        return levels, []

    def _statements(
        self, questions: Ints, choices: Ints, by_traits: Floats, room: int, temperature: float, seed: int
    ) -> list[Statement]:
        """The statements that best correct `by_traits`, shape (n_questions, width), in `room` characters."""
        chosen = np.eye(by_traits.shape[1], dtype=np.float32)[choices]
        candidates = self._candidates(questions, chosen, by_traits)
        if candidates is None:
            return []
        search = self._search(candidates, questions, chosen - by_traits[questions])
        layout = self._layout(candidates)
        favour = _favour(len(candidates.scopes), temperature, seed)
        is_general, stands_out = self._is_general(candidates, len(questions)), candidates.stands_out
        taken = _choose(search, layout, favour, room, is_first=is_general, stands_out=stands_out)
        lines: dict[int, list[int]] = {}
        # A reader meets the general line first, and then what plainly moves this person.
        for place in sorted(taken, key=lambda place: (not is_general[place], not stands_out[place])):
            lines.setdefault(int(layout.line_of[place]), []).append(place)
        # A line on one answer would give it away.
        return [self._statement(candidates, places) for places in lines.values() if candidates.totals[places].sum() > 1]

    def _candidates(self, questions: Ints, chosen: Floats, by_traits: Floats) -> _Candidates | None:
        """Count the answers in each scope, and keep the scopes with enough for a line or a place in a list."""
        counts = self._is_member[questions].T @ chosen
        totals, lead_counts = counts.sum(axis=1), counts.max(axis=1, initial=0)
        is_listed = self._can_be_listed & (totals <= _MOST_IN_A_LIST) & (lead_counts >= _LEAST_LISTED_SHARE * totals)
        has_own_line = (totals >= _FEWEST_FOR_A_LINE) | (~self._can_be_listed & (lead_counts > 1))
        scopes = np.flatnonzero((totals > 0) & (is_listed | has_own_line))
        if not len(scopes):
            return None
        counts, totals, is_listed = counts[scopes], totals[scopes], is_listed[scopes]
        expected = self._scoped.weights[scopes] @ by_traits
        is_named = _named_options(counts, expected, is_listed)
        surprises = completed(counts / totals[:, None], is_named, expected) - expected
        scale_counts = (self._scope_scales[scopes, None] == self._scale_of[questions]) @ chosen
        stands_out = _p_values(counts, scale_counts) < _BEYOND_CHANCE
        return _Candidates(scopes, counts, totals, counts.argmax(axis=1), is_listed, is_named, surprises, stands_out)

    def _search(self, candidates: _Candidates, questions: Ints, residuals: Floats) -> "_Search":
        """`residuals` holds each answer less what traits predict, shape (n_answers, width)."""
        scopes = candidates.scopes
        kernel = self._habits.kernel(questions)
        kernel.flat[:: len(kernel) + 1] += self._habits.unexplained
        answer_weights = Cholesky(kernel).solve(residuals)
        ideal = residuals - self._habits.unexplained * answer_weights

        # The distance from the ideal is measured over the whole survey, and over the person's own questions.
        survey_weight, own_weight = 1 - _OWN_QUESTIONS, _OWN_QUESTIONS / len(questions)
        at_answers = self._scoped.covariances[scopes].take(questions, axis=1)
        over_survey = self._with_answers[questions].take(scopes, axis=1).T
        return _Search(
            covariance=self._covariance(candidates),
            signal=self._scoped.signal[scopes[:, None], scopes],
            gram=survey_weight * self._gram[scopes[:, None], scopes] + own_weight * at_answers @ at_answers.T,
            surprises=candidates.surprises.copy(),
            toward_ideal=survey_weight * over_survey @ answer_weights + own_weight * at_answers @ ideal,
        )

    def _covariance(self, candidates: _Candidates) -> Floats:
        """Between the candidates' observed shares, shape (n_candidates, n_candidates)."""
        scoped, scopes = self._scoped, candidates.scopes
        deviations = self._habits.noise_deviations(scoped.sizes[scopes], scoped.spreads[scopes], candidates.totals)
        pairs = scopes[:, None], scopes
        return np.asarray(scoped.signal[pairs] + scoped.noise_correlation[pairs] * np.outer(deviations, deviations))

    def _layout(self, candidates: _Candidates) -> _Layout:
        """Listed scopes with one opening and one option share a line. Each other scope has a line of its own."""
        scopes = candidates.scopes
        shared_lines = self._families[scopes] * self._population.width + candidates.leads
        own_lines = -1 - np.arange(len(scopes))
        clause_lengths = ((self._option_lengths[scopes] + _CLAUSE_OVERHEAD) * candidates.is_named).sum(axis=1)
        return _Layout(
            line_of=np.where(candidates.is_listed, shared_lines, own_lines),
            is_listed=candidates.is_listed,
            item_lengths=self._item_lengths[scopes],
            line_lengths=self._opening_lengths[scopes] + _LINE_OVERHEAD + clause_lengths - _CLAUSE_OVERHEAD,
        )

    def _is_general(self, candidates: _Candidates, n_answers: int) -> Flags:
        """Which candidates cover most of the answers. The link needs one, and it shows how many answers there are."""
        totals = candidates.totals
        is_widest = (2 * totals >= n_answers) & (totals == totals.max())
        return np.asarray(is_widest & ~self._can_be_listed[candidates.scopes])

    def _statement(self, candidates: _Candidates, places: list[int]) -> Statement:
        """The one line of the candidates at these places."""
        scopes, counts = candidates.scopes[places], candidates.counts[places].sum(axis=0)
        options, lead = self._options[scopes[0]], int(candidates.leads[places[0]])
        others = [option for option in np.flatnonzero(candidates.is_named[places[0]]).tolist() if option != lead]
        others.sort(key=lambda option: -counts[option])
        clauses = tuple((options[option], int(counts[option])) for option in (lead, *others))
        return Statement(listing([self._scopes[scope] for scope in scopes]), clauses, int(counts.sum()))


def _favour(n_candidates: int, temperature: float, seed: int) -> Floats:
    """A random factor on each candidate's worth."""
    if not temperature:
        return np.ones(n_candidates)
    return np.exp(_SOFTNESS * temperature * np.random.default_rng(seed).gumbel(size=n_candidates))


def _named_options(counts: Floats, expected: Floats, is_listed: Flags) -> Flags:
    """For each scope, its commonest option, and as many further ones as its line needs; shape (n_scopes, width)."""
    shares, rows = counts / counts.sum(axis=1, keepdims=True), np.arange(len(counts))
    is_named = np.zeros(counts.shape, dtype=bool)
    needs_more = np.ones(len(counts), dtype=bool)
    for options in np.argsort(-counts, axis=1, kind="stable").T[:_MOST_CLAUSES]:
        is_named[rows, options] = needs_more & (counts[rows, options] > 0)
        needs_more &= ~is_listed & (np.abs(completed(shares, is_named, expected) - shares).max(axis=1) > _NOTABLE_GAP)
    return is_named


def _p_values(counts: Floats, scale_counts: Floats) -> Floats:
    """Pearson's test of each scope's answers against the rest of its scale's. Both have shape (n_scopes, width)."""
    fractions = counts.sum(axis=1) / scale_counts.sum(axis=1)
    expected = fractions[:, None] * scale_counts
    statistics = ((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum(axis=1) / np.maximum(1 - fractions, 1e-3)
    return np.asarray(chdtrc(np.maximum((scale_counts > 0).sum(axis=1) - 1, 1), statistics))


class _Search:
    """How much each further statement would bring the prediction closer to that from all of the person's answers."""

    def __init__(
        self, covariance: Floats, signal: Floats, gram: Floats, surprises: Floats, toward_ideal: Floats
    ) -> None:
        """`covariance` is between the stated shares, and `signal` between the scopes' true shares and the stated."""
        self._covariance = covariance
        self._signal = signal.astype(float)
        self._gram = gram.astype(float)
        self._surprises = surprises
        self._toward_ideal = toward_ideal

    def gains(self) -> Floats:
        steps = self._steps()
        return np.asarray((steps * (2 * self._toward_ideal - steps * self._gram.diagonal()[:, None])).sum(axis=1))

    def shifts(self) -> Floats:
        """The most that each statement would move a predicted share in its own scope."""
        return np.asarray(np.abs(self._steps()).max(axis=1) * self._signal.diagonal())

    def take(self, place: int) -> None:
        """Condition on one statement."""
        covariance, gram = self._covariance[place].copy(), self._gram[place].copy()
        regression = (covariance / covariance[place])[:, None]
        self._toward_ideal -= gram[:, None] * (self._surprises[place] / covariance[place])
        self._toward_ideal -= regression * self._toward_ideal[place]
        self._surprises -= regression * self._surprises[place]
        self._signal -= self._signal[:, place, None] * regression.T
        self._covariance -= regression * covariance
        self._gram -= regression * gram
        self._gram -= self._gram[:, place, None] * regression.T

    def _steps(self) -> Floats:
        return np.asarray(self._surprises / np.maximum(self._covariance.diagonal(), 1e-9)[:, None])


def _choose(
    search: _Search, layout: _Layout, favour: Floats, room: int, *, is_first: Flags, stands_out: Flags
) -> list[int]:
    """Greedily take the statements with the most gain for their length, while they fit in `room` characters."""
    line_of, is_listed, item_lengths, line_lengths = layout
    taken: list[int] = []
    line_lengths, is_open = line_lengths.copy(), np.ones(len(line_of), dtype=bool)
    while True:
        gains = search.gains() * (stands_out | (search.shifts() >= _SMALLEST_SHIFT))
        if not taken:
            gains = np.where(is_first, 1e6 / item_lengths, gains)
        is_candidate = is_open & (gains > _SMALLEST_GAIN) & (item_lengths + line_lengths <= room)
        if not is_candidate.any():
            return taken
        # The opening of a list is likely to serve further items too.
        prices = item_lengths + np.where(is_listed, line_lengths / 3, line_lengths)
        place = int(np.where(is_candidate, favour * gains / prices, 0).argmax())
        taken.append(place)
        room -= int(item_lengths[place] + line_lengths[place])
        is_open[place] = False
        line_lengths[line_of == line_of[place]] = 0
        search.take(place)
