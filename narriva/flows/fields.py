"""Finds the data, recipient and purpose among a question's context."""

from collections.abc import Iterable

from narriva.text import words

DATA, RECIPIENT, PURPOSE = "data", "recipient", "purpose"
_OTHER_NAMES = {
    "data type": DATA,
    "datatype": DATA,
    "information": DATA,
    "information type": DATA,
    "receiver": RECIPIENT,
}


def field_name(name: str) -> str:
    """Return a context's name in lower case, and as `data` or `recipient` if it is another name for those."""
    plain = " ".join(words(name.replace("_", " ")))
    return _OTHER_NAMES.get(plain, plain)


def fields_of(context: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the context by `field_name`. Values under two names for one field are joined, so that none is hidden."""
    fields: dict[str, str] = {}
    for name, value in context:
        earlier = fields.setdefault(field_name(name), value)
        if earlier != value:
            fields[field_name(name)] = f"{earlier}, {value}"
    return fields
