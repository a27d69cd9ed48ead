"""A person's own rules, which outrank everything learned."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats
from narriva.errors import NarrivaError, closest
from narriva.flows.terms import contains
from narriva.surveys.question import Question
from narriva.text import fold, words

EXAMPLE = 'On location: always "No".'
_RULE = re.compile(r'(?:(?P<scope>(?:on|when) .+): )?(?P<verb>always|never) (?:answers? )?"(?P<label>.+?)\.?"\.?')
_CONTEXT = re.compile(r'(?P<column>[^"]+) is "(?P<value>.+)"')
_AND = re.compile(r',? (?:and|when) (?=(?:(?! when )[^",])+? is ")')
_OUTSIDE_QUOTES = r'(?=(?:[^"]*"[^"]*")*[^"]*$)'
_LIST_SEPARATOR = re.compile(rf"(?:,? (?:or|and|and/or) |, ){_OUTSIDE_QUOTES}")
# "AT&T" and "24/7" are no lists.
_ANY_SEPARATOR = re.compile(rf"{_LIST_SEPARATOR.pattern}|(?: [&+] |(?<=\w{{3}})&|(?<!\d) ?/ ?){_OUTSIDE_QUOTES}")
_QUOTED_SEPARATOR = re.compile(r'"(?:,? (?:or|and) |, )"')


class Condition(NamedTuple):
    column: str
    """A context column, or "" for a phrase that the question mentions anywhere."""
    whole: str
    """The value or the phrase, folded. A phrase keeps its quotes."""

    @property
    def names(self) -> list[str]:
        """The items of a list such as `gender or weight`, of which any one meets the condition.

        A name in quotes is never split.
        """
        return self._split(_LIST_SEPARATOR)

    @property
    def names_to_refuse(self) -> list[str]:
        """The same, with `photos/videos` and `photos & location` as lists too. That is too loose for a grant."""
        return self._split(_ANY_SEPARATOR)

    def _split(self, separator: re.Pattern[str]) -> list[str]:
        if self.column:
            return _QUOTED_SEPARATOR.split(self.whole)
        return [name.strip('"') for name in separator.split(self.whole) if words(name)]

    def is_met_by(self, question: Question) -> bool:
        context = question.folded_context
        if self.column:
            return context.get(self.column) in (self.whole, *self.names)
        return any(contains(text, name) for text in (question.text, *context.values()) for name in self.names)


@dataclass(frozen=True)
class Rule:
    """A line that says to always, or never, choose the option `label` on questions that meet all `conditions`."""

    line: str
    conditions: tuple[Condition, ...]
    always: bool
    label: str

    @classmethod
    def parse(cls, line: str) -> "Rule | None":
        """Return the rule that a line states, or None if the line is not a rule."""
        match = _RULE.fullmatch(fold(line))
        if not match:
            return None
        first_word, _, scope = (match["scope"] or "").partition(" ")
        clauses = _AND.split(scope) if scope else []
        conditions = []
        if first_word == "on":
            phrase = clauses.pop(0)
            if not words(phrase):
                return None
            conditions.append(Condition("", phrase))
        for clause in clauses:
            condition = _CONTEXT.fullmatch(clause)
            if not condition:
                return None
            conditions.append(Condition(condition["column"], condition["value"]))
        return cls(line, tuple(conditions), always=match["verb"] == "always", label=match["label"])

    def covers(self, question: Question) -> bool:
        """Return whether the question meets all of the rule's conditions."""
        return all(condition.is_met_by(question) for condition in self.conditions)

    def option(self, question: Question) -> int | None:
        """Return the index of the option that the rule names, or None if the question does not offer it.

        A rule that names "No, never share" falls back on a plain "No".
        """
        labels = [label.removesuffix(".") for label in question.labels]
        for name in (self.label, self.label.split(",")[0]):
            if name in labels:
                return labels.index(name)
        return None

    def check(self, questions: Sequence[Question]) -> str | None:
        """Return None if the rule applies to any of the questions, and otherwise a remark for the user.

        Raises an error if the rule's option looks like a misspelling of one that its questions offer.
        """
        covered = [question for question in questions if self.covers(question)]
        if any(self.option(question) is not None for question in covered):
            return None
        offered = {option for question in covered for option in question.options}
        completions = [option for option in offered if fold(option).startswith(self.label)]
        suggestion = closest(self.label, offered) or min(completions, default=None)
        if suggestion:
            raise NarrivaError(f'The rule `{self.line}` names no option of its questions. Did you mean "{suggestion}"?')
        return f"The rule `{self.line}` applies to none of this survey's questions; it is kept for new ones."


def enforce(rules: Iterable[Rule], question: Question, probabilities: Floats) -> tuple[Floats, list[str]]:
    """Return the probabilities under the rules, with shape (n_options,), and the lines of the rules that applied.

    A rule with more conditions outranks one with fewer. Rules of one rank that disagree share the probability.
    """
    by_rank = _applicable_by_rank(rules, question)
    allowed = np.ones(len(probabilities), dtype=bool)
    applied_lines = []
    for rank in sorted(by_rank, reverse=True):
        in_force = [(rule, option) for rule, option in by_rank[rank] if allowed[option]]
        applied_lines += [rule.line for rule, _ in in_force]
        forbidden = [option for rule, option in in_force if not rule.always]
        still_allowed = allowed.copy()
        still_allowed[forbidden] = False
        # Rules that together forbid every option cannot be obeyed.
        if still_allowed.any():
            allowed = still_allowed
        required = sorted({option for rule, option in in_force if rule.always and allowed[option]})
        if required:
            return np.bincount(required, minlength=len(probabilities)) / len(required), applied_lines
    if not applied_lines:
        return probabilities, applied_lines
    remaining = (probabilities + 1e-9) * allowed
    return remaining / remaining.sum(), applied_lines


def _applicable_by_rank(rules: Iterable[Rule], question: Question) -> dict[int, list[tuple[Rule, int]]]:
    """Return each rule that applies to the question, with its option's index, grouped by number of conditions."""
    by_rank: dict[int, list[tuple[Rule, int]]] = {}
    for rule in rules:
        if not rule.covers(question):
            continue
        option = rule.option(question)
        if option is not None:
            by_rank.setdefault(len(rule.conditions), []).append((rule, option))
    return by_rank
