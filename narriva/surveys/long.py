"""Reads a long table: one row for each answer."""

from dataclasses import replace

import numpy as np
import pandas as pd

from narriva.arrays import Ints
from narriva.errors import NarrivaError
from narriva.surveys.columns import is_bookkeeping, is_personal, is_weight, parse_weights
from narriva.surveys.labels import BLANKS, infer_options
from narriva.surveys.question import Question
from narriva.surveys.survey import MISSING, Survey, blank_answers
from narriva.text import fold

RESERVED = ("respondent", "question", "answer", "options")


def reserved_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the reserved columns named in lower case."""
    return table.rename(columns=lambda name: name.casefold() if name.casefold() in RESERVED else name)


def require(table: pd.DataFrame, *names: str) -> None:
    for name in names:
        if name not in table:
            raise NarrivaError(f'there is no "{name}" column; found {", ".join(table.columns)}.')
        if (blank := table[name] == "").any():
            raise NarrivaError(f'row {blank.idxmax()} has no "{name}".')


def read_long(table: pd.DataFrame) -> Survey:
    require(table, "respondent", "question")
    person, respondents = pd.factorize(table["respondent"])
    wording = _groups(table, ["question", "options"] if "options" in table else ["question"])
    excluded = {name: reason for name in table.columns if name not in RESERVED and (reason := _unwanted(table[name]))}
    others = [name for name in table.columns if name not in RESERVED and name not in excluded]
    personal = [name for name in others if _constant(table[name], person)]
    context = [name for name in others if name not in personal and _constant(table[name], wording)]
    varying = [name for name in others if name not in personal + context]
    factors = _factors(table, person, wording, varying)
    item = _groups(table.assign(question=wording), ["question", *factors])
    questions, column, choice = _questions(table, item, context + factors)

    answers = blank_answers(len(respondents), len(questions))
    given = choice != MISSING
    answers[person[given], column[given]] = choice[given]
    if (clash := answers[person[given], column[given]] != choice[given]).any():
        row = table[given][clash].iloc[0]
        raise NarrivaError(f'row {row.name}: {row["respondent"]} has two different answers to "{row["question"]}".')

    people = table.iloc[np.unique(person, return_index=True)[1]]
    weight = next(filter(is_weight, personal), None)
    if uneven := next(filter(is_weight, varying), None):
        raise NarrivaError(f'"{uneven}" is not the same on all of a respondent\'s rows.')
    excluded |= {name: "neither constant per question nor per respondent" for name in varying if name not in factors}
    attributes = {name: tuple(people[name]) for name in personal if name != weight}
    weights = parse_weights(people[weight]) if weight else None
    return Survey(tuple(respondents), questions, answers, weights, attributes, excluded)


def _unwanted(column: pd.Series) -> str | None:
    if is_bookkeeping(str(column.name)):
        return "only numbers the rows or questions"
    return "could identify a person" if is_personal(str(column.name), column.unique()) else None


def _groups(table: pd.DataFrame, names: list[str]) -> Ints:
    return table.groupby(names, sort=False, observed=True).ngroup().to_numpy()


def _constant(column: pd.Series, group: Ints) -> bool:
    codes = column.cat.codes.to_numpy()
    return bool((codes[np.unique(group, return_index=True)[1]][group] == codes).all())


def _factors(table: pd.DataFrame, person: Ints, wording: Ints, varying: list[str]) -> list[str]:
    """Where people answer one wording several times, the columns with few values that tell the askings apart."""
    if not varying or not pd.DataFrame({"person": person, "wording": wording}).duplicated().any():
        return []
    alone = person.max() == 0
    return [name for name in varying if (alone or table[name].nunique() <= len(table) / 2)]


def _questions(table: pd.DataFrame, item: Ints, context: list[str]) -> tuple[tuple[Question, ...], Ints, Ints]:
    """The questions, and for each row its question's place and its answer's."""
    questions: dict[object, tuple[int, Question]] = {}
    column, choice = np.zeros(len(table), dtype=int), np.full(len(table), MISSING)
    labels, codes = table["answer"].cat.categories, table["answer"].cat.codes.to_numpy()
    firsts = table.iloc[np.unique(item, return_index=True)[1]].to_dict("records")
    for first, rows in zip(firsts, np.split(item.argsort(kind="stable"), np.bincount(item).cumsum()[:-1]), strict=True):
        row = table.index[rows[0]]
        try:
            options, ordered = (first["options"], True) if first.get("options") else _unlisted(table, first, rows)
            asked = Question.of(first["question"], options, {name: first[name] for name in context})
            asked = replace(asked, ordered=ordered, id=asked.text)
            column[rows], question = questions.setdefault((asked.key, asked.context), (len(questions), asked))
            for code in np.unique(codes[rows]):
                same = rows[codes[rows] == code]
                row = table.index[same[0]]
                blank = labels[code] in BLANKS and fold(labels[code]) not in question.scale
                choice[same] = MISSING if blank else question.place(labels[code])
        except NarrivaError as error:
            raise NarrivaError(f"row {row}: {error}") from error
    return tuple(question for _, question in questions.values()), column, choice


def _unlisted(table: pd.DataFrame, first: dict[object, str], rows: Ints) -> tuple[tuple[str, ...], bool]:
    """The answers given to a question, or to the whole table where it is evidently on one short scale."""
    everywhere = infer_options(table["answer"].cat.remove_unused_categories().cat.categories)
    own = infer_options(table["answer"].iloc[rows])
    if len(own[0]) >= 2:
        return own
    if len(everywhere[0]) > 7:
        raise NarrivaError(f'the answers do not show the options of "{first["question"]}". Add an "options" column.')
    return everywhere
