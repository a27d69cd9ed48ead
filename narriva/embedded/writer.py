"""Writes one person's persona: where they stand on each trait, and then the habits that traits do not tell."""

import numpy as np

from narriva.arrays import Flags, Floats, Ints
from narriva.embedded.habits import Habits, completed
from narriva.embedded.levels import levels_of, values_of
from narriva.embedded.linear_algebra import Cholesky
from narriva.embedded.population import Population
from narriva.embedded.scopes import Scope, Scopes, listing
from narriva.personas.statements import Statement, render
from narriva.personas.trait_lines import TYPICAL, trait_lines

TRAITS_HEADING, HABITS_HEADING = "Among others", "Habits"
_LINE_OVERHEAD = len('- : "" (10 of 10).\n')
_CLAUSE_OVERHEAD = len(', then "" (10)')
_ITEM_OVERHEAD = len('"", ')
_FEWEST_FOR_A_LINE = 5
_MOST_IN_A_LIST = 20
"""A scope with more answers than this gets a line of its own."""
_LEAST_LISTED_SHARE = 0.7
_MOST_CLAUSES = 3
_OWN_QUESTIONS = 0.7
"""The weight of the person's own questions against the whole survey's, since they will meet more like those."""
_NOTABLE_GAP = 0.07
"""A further option is named if the share of some option would otherwise be misjudged by this much."""
_SMALLEST_GAIN = 5e-6
"""In mean squared share for each question. Below it a statement tells nothing."""
_SOFTNESS = 0.15
"""Gumbel noise on a statement's log worth, for each degree of temperature."""


class Writer:
    def __init__(self, population: Population, scopes: Scopes, habits: Habits) -> None:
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
        chosen = np.eye(by_traits.shape[1], dtype=np.float32)[choices]
        counts = self._is_member[questions].T @ chosen
        totals, lead_counts = counts.sum(axis=1), counts.max(axis=1, initial=0)
        is_listed = self._can_be_listed & (totals <= _MOST_IN_A_LIST) & (lead_counts >= _LEAST_LISTED_SHARE * totals)
        has_own_line = (totals >= _FEWEST_FOR_A_LINE) | (~self._can_be_listed & (lead_counts > 1))
        scopes = np.flatnonzero((totals > 0) & (is_listed | has_own_line))
        if not len(scopes):
            return []
        counts, totals, is_listed = counts[scopes], totals[scopes], is_listed[scopes]
        expected = self._scoped.weights[scopes] @ by_traits
        is_named = _named_options(counts, expected, is_listed)
        surprises = completed(counts / totals[:, None], is_named, expected) - expected

        kernel = self._habits.kernel(questions)
        kernel.flat[:: len(kernel) + 1] += self._habits.unexplained
        answer_weights = Cholesky(kernel).solve(chosen - by_traits[questions])
        deviations = self._habits.noise_deviations(self._scoped.sizes[scopes], self._scoped.spreads[scopes], totals)
        pairs = scopes[:, None], scopes
        at_answers = self._scoped.covariances[scopes].take(questions, axis=1)
        ideal = chosen - by_traits[questions] - self._habits.unexplained * answer_weights
        survey_weight, own_weight = 1 - _OWN_QUESTIONS, _OWN_QUESTIONS / len(questions)
        search = _Search(
            covariance=self._scoped.signal[pairs]
            + self._scoped.noise_correlation[pairs] * np.outer(deviations, deviations),
            gram=survey_weight * self._gram[pairs] + own_weight * at_answers @ at_answers.T,
            surprises=surprises,
            toward_ideal=survey_weight * self._with_answers[questions].take(scopes, axis=1).T @ answer_weights
            + own_weight * at_answers @ ideal,
        )

        leads = counts.argmax(axis=1)
        # Listed scopes with one opening and one option share a line. Each other scope has a line of its own.
        line_of = np.where(is_listed, self._families[scopes] * counts.shape[1] + leads, -1 - np.arange(len(scopes)))
        clause_lengths = ((self._option_lengths[scopes] + _CLAUSE_OVERHEAD) * is_named).sum(axis=1) - _CLAUSE_OVERHEAD
        line_lengths = self._opening_lengths[scopes] + _LINE_OVERHEAD + clause_lengths
        favour = np.ones(len(scopes))
        if temperature:
            favour = np.exp(_SOFTNESS * temperature * np.random.default_rng(seed).gumbel(size=len(scopes)))
        # Their general habit comes first: the link needs it, and it shows how many answers stand behind the persona.
        is_general = (2 * totals >= len(questions)) & (totals == totals.max()) & ~self._can_be_listed[scopes]
        lines: dict[int, list[int]] = {}
        for place in _choose(
            search, line_of, self._item_lengths[scopes], line_lengths, is_listed, favour, room, is_general
        ):
            lines.setdefault(int(line_of[place]), []).append(place)
        return [
            self._statement(
                [self._scopes[scope] for scope in scopes[places]],
                self._options[scopes[places[0]]],
                counts[places].sum(axis=0),
                is_named[places[0]],
                int(leads[places[0]]),
            )
            for places in lines.values()
            # A line on one answer would give it away.
            if totals[places].sum() > 1
        ]

    def _statement(
        self, scopes: list[Scope], options: tuple[str, ...], counts: Floats, is_named: Flags, lead: int
    ) -> Statement:
        others = sorted(
            (option for option in np.flatnonzero(is_named).tolist() if option != lead),
            key=lambda option: -counts[option],
        )
        clauses = tuple((options[option], int(counts[option])) for option in (lead, *others))
        return Statement(listing(scopes), clauses, int(counts.sum()))


def _named_options(counts: Floats, expected: Floats, is_listed: Flags) -> Flags:
    """For each scope, its commonest option, and as many further ones as its line needs; shape (n_scopes, width)."""
    shares, rows = counts / counts.sum(axis=1, keepdims=True), np.arange(len(counts))
    is_named = np.zeros(counts.shape, dtype=bool)
    needs_more = np.ones(len(counts), dtype=bool)
    for options in np.argsort(-counts, axis=1, kind="stable").T[:_MOST_CLAUSES]:
        is_named[rows, options] = needs_more & (counts[rows, options] > 0)
        needs_more &= ~is_listed & (np.abs(completed(shares, is_named, expected) - shares).max(axis=1) > _NOTABLE_GAP)
    return is_named


class _Search:
    """How much each further statement would bring the prediction closer to that from all of the person's answers."""

    def __init__(self, covariance: Floats, gram: Floats, surprises: Floats, toward_ideal: Floats) -> None:
        self._covariance = covariance
        self._gram = gram.astype(float)
        self._surprises = surprises
        self._toward_ideal = toward_ideal

    def gains(self) -> Floats:
        steps = self._surprises / np.maximum(self._covariance.diagonal(), 1e-9)[:, None]
        return np.asarray((steps * (2 * self._toward_ideal - steps * self._gram.diagonal()[:, None])).sum(axis=1))

    def take(self, place: int) -> None:
        """Condition on one statement."""
        covariance, gram = self._covariance[place].copy(), self._gram[place].copy()
        regression = (covariance / covariance[place])[:, None]
        self._toward_ideal -= gram[:, None] * (self._surprises[place] / covariance[place])
        self._toward_ideal -= regression * self._toward_ideal[place]
        self._surprises -= regression * self._surprises[place]
        self._covariance -= regression * covariance
        self._gram -= regression * gram
        self._gram -= self._gram[:, place, None] * regression.T


def _choose(
    search: _Search,
    line_of: Ints,
    item_lengths: Ints,
    line_lengths: Ints,
    is_listed: Flags,
    favour: Floats,
    room: int,
    is_first: Flags,
) -> list[int]:
    """Greedily take the statements with the most gain for their length, while they fit in `room` characters."""
    taken: list[int] = []
    line_lengths, is_open = line_lengths.copy(), np.ones(len(line_of), dtype=bool)
    while True:
        gains = np.where(is_first & (not taken), 1e6 / item_lengths, search.gains())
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
