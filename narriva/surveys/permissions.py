"""How a survey's questions look to `decide`: the class of each kind of data, and what each option means."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from narriva.flows.fields import DATA
from narriva.flows.meanings import Meaning
from narriva.flows.taxonomy import ORDINARY, PROTECTED, UNCLASSED, class_of, protected_kinds
from narriva.surveys.question import Question
from narriva.text import fold

_OWNED = re.compile(r"\b(?:your|my) (?=(\w+)( \w+)?)")


def data_name(question: Question) -> str:
    """Return the name under which a codebook classes the question: its data or, if it states none, its wording."""
    return question.fields.get(DATA, question.text)


def data_class(question: Question) -> str:
    """Return the class of the data that a survey's question is about."""
    if question.stated_class:
        return question.stated_class
    if DATA in question.fields:
        return class_of(question.fields[DATA])
    if protected_kinds(question.text):
        whole = class_of(question.text)
        return whole if whole in PROTECTED else UNCLASSED
    names = [question.item]
    for first, second in _OWNED.findall(fold(question.text)):
        names += [first, first + second]
    return ORDINARY if ORDINARY in map(class_of, names) else UNCLASSED


def data_classes(questions: Iterable[Question]) -> dict[str, str]:
    """Return the class of each kind of data that the permission questions ask about."""
    one_for_each = {data_name(question): question for question in questions if question.is_permission}
    return {name: data_class(question) for name, question in one_for_each.items()}


def unsurveyed(classes: Mapping[str, str], questions: Iterable[Question]) -> dict[str, str]:
    """Return those of a codebook's classes, by folded name, that are for data which no question asks about."""
    surveyed = {fold(data_name(question)) for question in questions}
    return {name: stated for name, stated in classes.items() if name not in surveyed}


def option_meanings(questions: Iterable[Question]) -> dict[str, str]:
    """Return the meaning of each option of the permission questions."""
    return {
        option: str(meaning or Meaning.ASK)
        for question in questions
        if question.is_permission
        for option, meaning in zip(question.options, question.meanings, strict=True)
    }


def corrected(questions: Sequence[Question], classes: Mapping[str, str], meanings: Mapping[str, str]) -> list[Question]:
    """Return the questions with a codebook's classes and meanings, by folded name, where those differ from ours."""
    results = []
    for question in questions:
        stated_class = classes.get(fold(data_name(question)))
        if stated_class and stated_class != data_class(question):
            question = replace(question, stated_class=stated_class)
        inferred = tuple(str(meaning or "") for meaning in question.meanings)
        stated = tuple(meanings.get(label, usual) for label, usual in zip(question.labels, inferred, strict=True))
        if [meaning or Meaning.ASK for meaning in stated] != [meaning or Meaning.ASK for meaning in inferred]:
            question = replace(question, stated_meanings=stated)
        results.append(question)
    return results
