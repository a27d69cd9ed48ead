"""Declares the tools that need no rules of their own: Google Forms, Microsoft Forms and Wenjuanxing."""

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
    write_ins=True,
)
