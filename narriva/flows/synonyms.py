"""Everyday names for the purposes and recipients that people most often refuse. The groups are model-written."""

from narriva.flows.terms import contains, stems

_GROUPS = (
    "ad|advert|advertise|advertising|advertisement|advertiser|marketing|marketer|promotion|promotional|retargeting",
    "sell|selling|sold|sale|resell|reselling|resale|monetise|monetize|broker",
    "research|researcher|study|scientist|scientific",
    "employer|boss|manager|supervisor|workplace|hr|human resources",
    "police|law enforcement|government|authorities|sheriff|fbi|intelligence agency",
    "insurer|insurance|underwriter|underwriting",
)
_GROUP_OF = {stems(term): tuple(group.split("|")) for group in _GROUPS for term in group.split("|")}
_FILLERS = frozenset(
    stems(
        "a an the my your their any to for do show showing send serve me you it data targeted personalised "
        "personalized purpose company firm provider"
    )
)


def synonyms_of(name: str) -> tuple[str, ...]:
    """Return the group of a name such as "to show adverts", or nothing for one such as "government ID"."""
    return _GROUP_OF.get(tuple(word for word in stems(name) if word not in _FILLERS), ())


def has_synonym(text: str, name: str) -> bool:
    """Return whether the text has an everyday name for this purpose or recipient."""
    return any(contains(text, synonym) for synonym in synonyms_of(name))
