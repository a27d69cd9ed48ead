"""What a question model is shown of each column, and how far its labels may change the way that a survey is read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from narriva.arrays import Flags
from narriva.errors import NarrivaError
from narriva.flows.meanings import meaning_of
from narriva.seeds import digest
from narriva.surveys.column import MODEL_LABELLED, QUESTION, Column, Export
from narriva.surveys.description import Description, Descriptions
from narriva.surveys.doubts import leave_out_on_a_models_word, remove_settled
from narriva.surveys.inference.sensitivity import UNKNOWN_LANGUAGE, why_withheld
from narriva.surveys.inference.write_ins import is_stock_answer
from narriva.surveys.labels import is_off_scale
from narriva.surveys.question import DEMOGRAPHIC, FEWEST_ASKED, Question
from narriva.surveys.survey import Survey
from narriva.text import fold

_MOST_LEVELS = 12


def wordings_of_export(export: Export, *, demographics: bool) -> dict[str, Question]:
    """Return what a model may see of each question that is not withheld already. Piped text stays as `${name}`."""
    wordings = {}
    for column in export.used_as(QUESTION):
        is_withheld = column.sensitive or column.passes or (column.domain == DEMOGRAPHIC and not demographics)
        if is_withheld or _count_people(column, column.cells.given) < FEWEST_ASKED:
            continue
        # A column that makes no question is reported when the survey is built.
        with suppress(NarrivaError):
            options = _offered(column.options, column.counts(), is_ordered=bool(column.ordered))
            context = column.context | _factor_levels(column)
            wordings[_key(column.name, column.text)] = Question(column.text, options, tuple(context.items()))
    return wordings


def wordings_of_survey(survey: Survey) -> dict[str, Question]:
    """The same for a survey that is already read. Its piped text is filled in, so those questions are not shown."""
    wordings = {}
    for place in np.flatnonzero(may_be_described(survey)):
        question, start = survey.questions[place], survey.cells.starts[place]
        if question.sensitive:
            continue
        counts = survey.counts[start : start + len(question.options)].tolist()
        options = _offered(question.options, counts, is_ordered=question.ordered)
        wordings[_key(question.id, question.text)] = Question(question.text, options, question.context)
    return wordings


def may_be_described(survey: Survey) -> list[bool]:
    """For each question, whether enough people met it, and nothing of theirs is piped into it."""
    piped, bases = set(survey.origin.get("piped", ())), (survey.answers >= 0).sum(axis=0).tolist()
    return [
        base >= FEWEST_ASKED and question.id not in piped
        for question, base in zip(survey.questions, bases, strict=True)
    ]


def is_offered(option: str, count: float) -> bool:
    """Whether an option cannot be something that somebody typed."""
    return count >= FEWEST_ASKED or is_stock_answer(option)


def label_export(export: Export, descriptions: Descriptions) -> None:
    """Apply the labels in place, except where a codebook has spoken. Those that could lift or grant only suggest."""
    described = {
        column: description
        for column in export.used_as(QUESTION)
        if (description := descriptions.get(_key(column.name, column.text)))
    }
    for column, description in described.items():
        _label(column, description, export)
    _mark_follow_ups(export)
    export.suggestions.not_sensitive = [column.name for column in described if _only_language_withholds(column)]
    export.suggestions.option_meanings = _agreed_meanings(described, export)


def label_survey(survey: Survey, descriptions: Descriptions) -> Survey:
    """Return a survey that is already read with what the labels withhold. All else about it stays as it was read."""
    cleared = set(survey.origin.get("not_sensitive", ()))
    described = {
        question: description
        for question in survey.questions
        if (description := descriptions.get(_key(question.id, question.text)))
    }
    # A bundle's questions give each other's answers away, as a follow-up does.
    topics = {
        question.bundle or question: description.sensitive
        for question, description in described.items()
        if description.sensitive and not question.sensitive and question.id not in cleared
    }
    questions = tuple(
        replace(question, sensitive=topics.get(question.bundle or question, ""))
        if not question.sensitive and question.id not in cleared
        else question
        for question in survey.questions
    )
    left_out = {question for question, description in described.items() if description.domain == DEMOGRAPHIC}
    if survey.origin.get("demographics"):
        left_out = set()
    excluded = {question.id: f"a demographic, {MODEL_LABELLED}" for question in questions if question in left_out}
    labelled = replace(survey, questions=questions, excluded={**survey.excluded, **excluded})
    return labelled.asking([question not in left_out for question in questions])


def _key(name: str, text: str) -> str:
    return digest(name, text)


def _count_people(column: Column, cells: Flags) -> int:
    """How many people are behind a mask of the column's cells."""
    return len(np.unique(column.vignettes.people[cells])) if column.vignettes else int(cells.sum())


def _offered(options: tuple[str, ...], counts: Sequence[float], *, is_ordered: bool) -> tuple[str, ...]:
    """The options, with a stand-in for any that may be a write-in. Unsorted, a list could tell who answered first."""
    offered = [option for option, count in zip(options, counts, strict=True) if is_offered(option, count)]
    stand_ins = [f"(not shown {number + 1})" for number in range(len(options) - len(offered))]
    return (*(offered if is_ordered else sorted(offered)), *stand_ins)


def _factor_levels(column: Column) -> dict[str, str]:
    """For a rating of vignettes, some levels of each factor that enough people met."""
    shown = {}
    for name, cells in column.vignettes.factors.items() if column.vignettes else ():
        common = sorted(level for level, count in cells.counts.items() if count >= FEWEST_ASKED)[:_MOST_LEVELS]
        if levels := [level for level in common if _count_people(column, cells.among([level])) >= FEWEST_ASKED]:
            shown[name] = " / ".join(levels)
    return shown


def _label(column: Column, description: Description, export: Export) -> None:
    is_rating_as_demographic = column.vignettes and description.domain == DEMOGRAPHIC
    if "domain" not in column.stated and column.domain != DEMOGRAPHIC and not is_rating_as_demographic:
        column.domain, column.domain_by = description.domain, MODEL_LABELLED
    if description.topic and "topic" not in column.stated:
        column.topic = description.topic
        column.model_labelled.add("topic")
    _mark_sensitive(column, description.sensitive)
    _put_in_order(column, description.scale, export)
    if description.derived and "use" not in column.stated and not column.vignettes:
        leave_out_on_a_models_word(column, export)


def _mark_sensitive(column: Column, topic: str) -> None:
    if topic and not column.sensitive and not column.cleared:
        column.sensitive = topic
        column.model_labelled.add("sensitive")


def _mark_follow_ups(export: Export) -> None:
    """That a follow-up was asked, or the words piped into it, give away the answer that it follows."""
    columns = export.by_name
    for column in export.used_as(QUESTION):
        for gate in sorted(column.follows & columns.keys()):
            if "sensitive" in columns[gate].model_labelled:
                _mark_sensitive(column, columns[gate].sensitive or "")


def _put_in_order(column: Column, scale: tuple[str, ...], export: Export) -> None:
    """Order options whose order is unknown, if the scale has all of them but those known to be off any scale."""
    if column.ordered or column.kind or column.stated & {"options", "ordered"}:
        return
    others = [option for option in column.options if option not in scale]
    if len(scale) > 2 and set(scale) <= set(column.options) and all(map(is_off_scale, others)):
        column.options, column.ordered = (*scale, *others), True
        column.model_labelled.add("ordered")
        remove_settled(export, {("columns", column.name, "ordered")})


def _only_language_withholds(column: Column) -> bool:
    """Whether the model saw all of the wording and found it harmless, and our rules merely cannot read it."""
    if column.use != QUESTION or column.sensitive or column.cleared or column.vignettes or column.pipes():
        return False
    question = Question(column.text, column.options, tuple(column.context.items()), id=column.name)
    return why_withheld(question) == UNKNOWN_LANGUAGE


def _agreed_meanings(described: Mapping[Column, Description], export: Export) -> dict[str, str]:
    """Meanings for options that have none. A codebook's meaning holds in every question, so all must agree on it."""
    meanings: dict[str, set[str]] = defaultdict(set)
    for column in export.used_as(QUESTION):
        given = dict(described[column].meanings) if column in described else {}
        for option in column.options:
            if meaning_of(option) is None and fold(option) not in export.option_meanings:
                meanings[fold(option)].add(given.get(option, ""))
    return {option: min(given) for option, given in meanings.items() if len(given) == 1 and "" not in given}
