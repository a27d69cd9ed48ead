"""A person's own rules, which outrank everything learned."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from narriva.arrays import Floats
from narriva.errors import NarrivaError, closest
from narriva.surveys.question import Question
from narriva.text import fold, words

EXAMPLE = 'On location: always "No".'
_RULE = re.compile(r'(?:((?:on|when) .+): )?(always|never) (?:answers? )?"(.+?)\.?"\.?')
_CONTEXT = re.compile(r'([^"]+) is "(.+)"')
_AND = re.compile(r',? (?:and|when) (?=[^"]+? is ")')


@dataclass(frozen=True)
class Rule:
    line: str
    conditions: tuple[tuple[str, str], ...]
    """Pairs of a context column and its value, or of "" and a phrase."""
    always: bool
    label: str

    @classmethod
    def parse(cls, line: str) -> "Rule | None":
        if not (match := _RULE.fullmatch(fold(line))):
            return None
        opening, _, scope = (match[1] or "").partition(" ")
        parts = _AND.split(scope) if scope else []
        phrases = [("", parts.pop(0).strip('"'))] if opening == "on" else []
        values = [_CONTEXT.fullmatch(part) for part in parts]
        if not all(values) or not all(words(phrase) for _, phrase in phrases):
            return None
        return cls(
            line, (*phrases, *((value[1], value[2]) for value in values if value)), match[2] == "always", match[3]
        )

    def covers(self, question: Question) -> bool:
        context = question.folded_context
        texts = [_stemmed(text) for text in (question.text, *context.values())]
        return all(
            context.get(column) == value if column else any(_stemmed(value) in text for text in texts)
            for column, value in self.conditions
        )

    def option(self, question: Question) -> int | None:
        """The option that the rule names. A plain "No" stands for "No, never share" where only it is offered."""
        labels = [label.removesuffix(".") for label in question.labels]
        return next((labels.index(name) for name in (self.label, self.label.split(",")[0]) if name in labels), None)

    def check(self, questions: Sequence[Question]) -> str | None:
        """Refuses a likely slip. Returns a remark if the rule is sound but covers none of the questions."""
        covered = [question for question in questions if self.covers(question)]
        if any(self.option(question) is not None for question in covered):
            return None
        offered = {option for question in covered for option in question.options}
        starting = [option for option in sorted(offered) if fold(option).startswith(self.label)]
        if match := closest(self.label, offered) or next(iter(starting), None):
            raise NarrivaError(f'The rule `{self.line}` names no option of its questions. Did you mean "{match}"?')
        return f"The rule `{self.line}` applies to none of this survey's questions; it is kept for new ones."


def enforce(rules: Iterable[Rule], question: Question, chances: Floats) -> tuple[Floats, list[str]]:
    """The probabilities under the rules, and the rules that bore on them.

    A rule with more conditions outranks one with fewer. Rules of one rank that disagree share the probability.
    """
    bearing = [
        (rule, place) for rule in rules if rule.covers(question) and (place := rule.option(question)) is not None
    ]
    allowed, because = np.ones(len(chances), dtype=bool), []
    for rank in sorted({len(rule.conditions) for rule, _ in bearing}, reverse=True):
        own = [(rule, place) for rule, place in bearing if len(rule.conditions) == rank and allowed[place]]
        because += [rule.line for rule, _ in own]
        left = allowed.copy()
        left[[place for rule, place in own if not rule.always]] = False
        allowed = left if left.any() else allowed
        if demanded := sorted({place for rule, place in own if rule.always and allowed[place]}):
            return np.bincount(demanded, minlength=len(chances)) / len(demanded), because
    if not because:
        return chances, because
    remaining = (chances + 1e-9) * allowed
    return remaining / remaining.sum(), because


@lru_cache(maxsize=10_000)
def _stemmed(text: str) -> str:
    """Whole words, with no difference between singular and plural."""
    singular = (re.sub(r"(?<=\w{3})(?<!s)s$|(?<=ss)es$", "", re.sub(r"ies$|ie$", "y", word)) for word in words(text))
    return f" {' '.join(singular)} "
