"""What a question model is shown of a survey: wording, options and rounded sample-wide shares, and never a person."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress, zip_longest
from typing import NamedTuple

import numpy as np
from scipy import sparse

from narriva.arrays import Floats
from narriva.embedded.features import context_values, full_wording
from narriva.embedded.phrases import Rarity
from narriva.embedded.population import Population
from narriva.programs.layout import labelled, prompt_order
from narriva.seeds import generator
from narriva.surveys.option_order import in_neutral_order, reordered
from narriva.surveys.question import FEWEST_ASKED, Question
from narriva.surveys.survey import Survey

SMALLEST_BASE = 50
"""The fewest people behind any figure that is shown."""
_MOST_KNOWN = 120
_MOST_BY_LIKENESS = 90
_MOST_POOLED = 80


class Briefing(NamedTuple):
    text: str
    known: dict[str, Question]
    """By the label that the text gives each, such as K12."""
    traits: dict[str, int]


class Briefer:
    def __init__(self, generation: Survey, population: Population) -> None:
        generation = reordered(generation, list(map(in_neutral_order, generation.questions)))
        bases = (generation.answers >= 0).sum(axis=0)
        self._sensitive = set(compress(generation.questions, generation.withheld))
        self._all = generation.answered()
        self._survey = generation.asking(bases >= FEWEST_ASKED)
        self._population = population
        self._rarity = Rarity(map(full_wording, self._survey.questions))

    def briefing(self, new: Sequence[Question]) -> Briefing:
        """Return the part of the survey that bears most on these new questions."""
        survey, columns = self._survey, self._most_relevant(new)
        columns = [columns[place] for place in prompt_order([survey.questions[column] for column in columns])]
        questions = [survey.questions[column] for column in columns]
        labels = [f"K{number}" for number in range(1, len(columns) + 1)]
        figures = [self._figures(survey, [column], survey.questions[column].labels) for column in columns]
        parts = [labelled(questions, labels, figures), *self._pooled_figures(new)]
        traits = {}
        if self._population.n_respondents >= SMALLEST_BASE and self._population.traits:
            traits = {f"T{number + 1}": number for number in range(len(self._population.traits))}
            names = [f"{label}. {self._population.traits[number].name}" for label, number in traits.items()]
            parts.append("\n".join(["Traits, on which higher means more of the answer named:", *names]))
        return Briefing("\n\n".join(parts), dict(zip(labels, questions, strict=True)), traits)

    def _most_relevant(self, new: Sequence[Question]) -> list[int]:
        """The known questions that are most like each new one in turn, and then some others at random."""
        n_known = len(self._survey.questions)
        if n_known <= _MOST_KNOWN:
            return list(range(n_known))
        likeness = (self._vectors(new) @ self._known_vectors.T).toarray()
        in_turn = np.argsort(-likeness, axis=1, kind="stable")[:, :_MOST_BY_LIKENESS].T.ravel().tolist()
        alike = list(dict.fromkeys(in_turn))[:_MOST_BY_LIKENESS]
        return list(dict.fromkeys([*alike, *generator("briefing").permutation(n_known).tolist()]))[:_MOST_KNOWN]

    def _pooled_figures(self, new: Sequence[Question]) -> list[str]:
        """Shares over all questions with a context value of the new ones, whose single bases may be too small."""
        survey, varying = self._all, context_values(self._all.questions)
        by_question = [
            [(*pair, question.labels) for pair in question.context if pair[0] in varying] for question in new
        ]
        wanted = dict.fromkeys(key for keys in zip_longest(*by_question) for key in keys if key)
        lines = []
        for name, value, labels in wanted:
            columns = [
                column
                for column, known in enumerate(survey.questions)
                if (name, value) in known.context and known.scale == frozenset(labels)
            ]
            if len(columns) > 1 and (figures := self._figures(survey, columns, labels)):
                lines.append(f"{name}: {value}{figures}")
        return ["\n".join(["Over all known questions with this context:", *lines[:_MOST_POOLED]])] if lines else []

    def _figures(self, survey: Survey, columns: list[int], labels: Sequence[str]) -> str:
        """The weighted shares of these labels over some questions, or "" if they are sensitive or the base is small."""
        answers = survey.answers[:, columns]
        base = np.count_nonzero(survey.weighting[(answers >= 0).any(axis=1)])
        if base < SMALLEST_BASE or any(survey.questions[column] in self._sensitive for column in columns):
            return ""
        totals = np.zeros(len(labels))
        for column, choices in zip(columns, answers.T, strict=True):
            counts = np.bincount(choices[choices >= 0], survey.weighting[choices >= 0], len(labels))
            totals += counts[[survey.questions[column].labels.index(label) for label in labels]]
        return percentages(totals / totals.sum())

    @cached_property
    def _known_vectors(self) -> sparse.csr_array:
        return self._vectors(self._survey.questions)

    @cached_property
    def _vocabulary(self) -> dict[str, int]:
        words = {
            word: None for known in self._survey.questions for word in self._rarity.unit_vector(full_wording(known))
        }
        return {word: place for place, word in enumerate(words)}

    def _vectors(self, questions: Sequence[Question]) -> sparse.csr_array:
        vectors = sparse.dok_array((len(questions), len(self._vocabulary)))
        for row, question in enumerate(questions):
            for word, weight in self._rarity.unit_vector(full_wording(question)).items():
                if word in self._vocabulary:
                    vectors[row, self._vocabulary[word]] = weight
        return vectors.tocsr()


def percentages(shares: Floats) -> str:
    return f" => {'/'.join(f'{100 * share:.0f}' for share in shares)}"
