"""What a single answer's label means: a blank, a refusal, an option off the scale, or a number."""

import re
from collections.abc import Collection

from narriva.text import fold

BLANKS = ("", "NA", "NaN", "nan", "NULL", "#N/A", "#NULL!", ".")
"""How R, pandas, SPSS, databases and spreadsheets write a missing value. "N/A" is left alone: surveys offer it."""
_NUMBER = re.compile(r"[-+]?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d\d?)?")
_NO_ANSWER = re.compile(
    r"\W*(dk\W*|don'?t know\W*(or )?|no answer\W*)?(ref(used?|usal)?( to answer)?|no (answer|response)|not (asked"
    r"|answered|shown|displayed)|(legal|legitimate|valid|web|question) ?(skip|blank)|skipped( on web)?|missing"
    r"|break ?off|interviewer error|inapplicable|inap|seen but unanswered)(\W+(web blank|dk|don'?t know|no answer"
    r"|skipped))?\W*|\W*(inap\b|inapplicable ?[(,:-]|not asked ?[(,:-]|(screened|filtered|routed) out\b).*"
    r"|niu|niu \(.*|not in universe|(item |question )?not (offered|presented)|system.missing"
    r"|.*\(vol\.?\).*(know|dk|refus).*|.*(know|dk|refus).*\(vol\.?\).*"
)
_ACCEPTED = re.compile(r"(accepted|allowed|agreed|granted|consented|complied)\b.*")
_OFF_SCALE = re.compile(
    r"(i('m| am| would|'d)? )?(do(n'?t| not) (know|remember|recall|understand|use|have an opinion|wish to)\b.*"
    r"|not sure.*|unsure|no opinion|can(no|')?t (say|tell|remember|choose)|(prefer|rather|choose) not .*|decline to .*"
    r"|prefer to keep .*(secret|private)"
    r"|dk)|not applicable.*|(does|do)(n'?t| not) apply.*|n/a|.*\(n/a\)|other\b(\W*| ?[(,:].*)|none of (the above|these)"
    r"|(ich )?wei(ß|ss) (ich |es )?nicht|kann ich nicht (beurteilen|sagen)|(je )?ne sai[st] pas|no (lo )?s[eé]|no sabe"
    r"|non (lo )?so|n[aã]o sei|weet (ik )?niet"
)


def number(label: str) -> float | None:
    """Return the number that the label spells, or None if it is no number."""
    return float(label) if _NUMBER.fullmatch(label) else None


def is_no_answer(label: str, others: Collection[str] = ()) -> bool:
    """Return whether the label marks a blank, a refusal to answer or a question that was not asked.

    `others` are the question's other labels. Beside "Accepted", "Refused" is a real answer: what the person did.
    """
    if fold(label) in ("refuse", "refused") and any(_ACCEPTED.fullmatch(fold(other)) for other in others):
        return False
    return label in BLANKS or bool(_NO_ANSWER.fullmatch(fold(label)))


def is_off_scale(label: str) -> bool:
    """Return whether the label is an answer with no position on a scale, such as "Not sure"."""
    return bool(_OFF_SCALE.fullmatch(fold(label)))
