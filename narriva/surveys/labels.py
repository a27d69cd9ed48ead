"""Works out a question's options from the answers given, where a file does not list them."""

import re
from collections import Counter
from collections.abc import Iterable

from narriva.text import fold, whole

BLANKS = ("", "NA", "NaN", "nan", "NULL", "#N/A")
"""How R, pandas, databases and spreadsheets write a missing value. "N/A" is left alone: surveys offer it."""
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def infer_options(labels: Iterable[str]) -> tuple[tuple[str, ...], bool]:
    """The distinct labels, each in its commonest spelling, and whether their order is a scale's."""
    spellings: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        spellings.setdefault(fold(label), whole(label))
    options = [label for label in spellings.values() if label not in BLANKS]
    if all(map(_NUMBER.fullmatch, options)):
        return tuple(sorted(options, key=float)), True
    return tuple(sorted(options, key=fold)), False
