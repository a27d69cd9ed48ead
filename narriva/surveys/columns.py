"""What a column's name and values say about its role."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from narriva.arrays import Floats
from narriva.errors import NarrivaError
from narriva.text import words

_WEIGHT = re.compile(r"(survey |sample |sampling |final )?(weights?|wt|wgt)( \w+)?")
_IDENTIFIER = re.compile(
    r"((respondent|response|participant|user|subject|case|worker|session|prolific|panel) ?)?p?id"
    r"|respondent|participant|subject|uuid|qkey"
)
_PERSONAL = re.compile(
    r"(your |recipient ?)?((first|last|full|user) ?)?name|(your |recipient ?)?e ?mail( address)?|ip( ?address)?"
    r"|(phone|telephone|mobile)( number)?|(zip|post(al)?) ?(code)?|(location ?)?(latitude|longitude)|address"
    r"|time ?stamp|(start|end|recorded) ?(date|time)|date( of birth)?|duration.*"
)
_BOOKKEEPING = re.compile(r"(q|question|item|row) ?(id|code|no|number|name)|code|index|row|order|(column|unnamed) \d+")
_PERSONAL_VALUE = re.compile(r"\S+@\S+\.\w+|\d{1,3}(\.\d{1,3}){3}|\d{4}-\d\d-\d\d.*")
_DEMOGRAPHIC = re.compile(
    r"(what is your )?(age( group| range)?|gender|sex|race|ethnicity|(household )?income|education( level)?"
    r"|religion|(location )?(census )?region|country|state|marital status|occupation|party)"
)


def is_weight(name: str) -> bool:
    return bool(_WEIGHT.fullmatch(_plain(name)))


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(_plain(name)))


def is_bookkeeping(name: str) -> bool:
    """Whether the column only numbers the rows or the questions."""
    return bool(_BOOKKEEPING.fullmatch(_plain(name)))


def is_demographic(name: str) -> bool:
    return bool(_DEMOGRAPHIC.fullmatch(_plain(name)))


def is_personal(name: str, values: Iterable[str]) -> bool:
    """Whether the column could tell who somebody is, or when they answered."""
    return is_identifier(name) or bool(_PERSONAL.fullmatch(_plain(name))) or any(map(_PERSONAL_VALUE.fullmatch, values))


def parse_weights(column: pd.Series) -> Floats:
    """Weights have no thousands separators, so a comma is a decimal mark."""
    weights = pd.to_numeric(column.astype(str).str.replace(",", "."), errors="coerce").to_numpy(dtype=float)
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        raise NarrivaError(
            f'row {column.index[bad][0]} has the weight "{column[bad].iloc[0]}" in "{column.name}"; '
            "a weight is a number, zero or more."
        )
    if not weights.any():
        raise NarrivaError(f'every weight in "{column.name}" is zero.')
    return weights


def _plain(name: str) -> str:
    return " ".join(words(name.replace("_", " ")))
