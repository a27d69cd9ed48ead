"""Declares Google Forms, Microsoft Forms and Wenjuanxing."""

import re
from itertools import groupby

from narriva.surveys.column import Column, Export
from narriva.surveys.formats.tool import Tool
from narriva.surveys.inference.names import IDENTIFYING, INTERVIEW, TIME

_TIMESTAMP = "time ?stamp|zeitstempel|horodateur|marca temporal|carimbo de data.hora|tijdstempel"
GOOGLE_FORMS = Tool(
    name="Google Forms",
    signs=(_TIMESTAMP,),
    signs_needed=1,
    signs_within=1,
    bookkeeping={TIME: _TIMESTAMP},
    write_ins=True,
)

_START = "start time|startzeit|heure de début|hora de in[ií]cio|ora di inizio|begintijd"
_COMPLETION = (
    "completion time|fertigstellungszeit|heure de fin|hora de (finalización|conclusão)|ora di completamento"
    "|tijd van voltooien"
)
MICROSOFT_FORMS = Tool(
    name="Microsoft Forms",
    signs=(_START, _COMPLETION),
    signs_within=4,
    id="id",
    bookkeeping={
        TIME: f"{_START}|{_COMPLETION}|last modified time",
        INTERVIEW: "total points|quiz feedback|grade posted time|(points|feedback) - .*",
    },
    separator=";",
    ends_with_separator=True,
    write_ins=True,
)


def _question_number(column: Column) -> str:
    return match[0] if (match := re.match(r"\d+、", column.name)) else column.name


def _share_stems(export: Export) -> None:
    """Give all of a grid's items the stem that Wenjuanxing writes only before the first, as in "7、stem—item"."""
    for _, columns in groupby(export.used_as(""), _question_number):
        first, *others = columns
        stem, dash, _ = first.text.partition("—")
        if dash and others and not any(column.text.startswith(stem) for column in others):
            first.stem = stem
            for column in others:
                column.stem, column.text = stem, f"{stem}—{column.text}"


WENJUANXING = Tool(
    name="Wenjuanxing",
    signs=("提交答卷时间", "所用时间", "来源详情", "来自IP"),
    series_sign=r"\d+、.+",
    cell_signs=("┋", "(跳过)", "(Skipped)"),
    id="序号",
    bookkeeping={
        TIME: "提交答卷时间|所用时间",
        INTERVIEW: "来源|来源详情|总分",
        IDENTIFYING: "来自IP|用户ID|(微信)?昵称|(微信)?openid",
    },
    numbering=r"\d+ ?[、.] ?(?=[^\d(])",
    # An export by codes, which start at 0 or 1, has -2 for an empty answer and -3 for a skipped question.
    blanks=("(空)", "(跳过)", "(Empty)", "(Skipped)"),
    blank_codes=("-2", "-3"),
    separator="┋",
    rank_separator="→",
    refine=_share_stems,
    write_ins=True,
)
