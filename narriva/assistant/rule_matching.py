"""How a person's rules bear on a request. One that refuses matches broadly, and one that grants matches only fields."""

from collections.abc import Sequence

from narriva.assistant.catalogue import Catalogue
from narriva.assistant.request import Request
from narriva.errors import NarrivaError, hint
from narriva.flows.fields import DATA, PURPOSE, RECIPIENT, field_name
from narriva.flows.meanings import Meaning
from narriva.flows.synonyms import has_synonym, synonyms_of
from narriva.flows.taxonomy import CREDENTIALS, ORDINARY, UNCLASSED, is_known_term, mentions
from narriva.flows.terms import contains, without_article
from narriva.personas.rules import Condition, Rule
from narriva.text import fold


def may_cover(rule: Rule, request: Request) -> bool:
    """Whether the request mentions all that the rule names, in any field or in its wording, by any everyday name."""
    return all(_is_mentioned(condition, request.texts) for condition in rule.conditions)


def covers_but_for_purpose(rule: Rule, request: Request) -> bool:
    """Whether the rule is about one purpose, and would cover this request if that were its unstated purpose."""
    others = [condition for condition in rule.conditions if field_name(condition.column) != PURPOSE]
    if request.flow.purpose or len(others) == len(rule.conditions):
        return False
    return all(_is_mentioned(condition, request.texts) for condition in others)


def grants(rule: Rule, request: Request, data_class: str) -> bool:
    """Whether each condition equals a field of the request, and the rule reaches data of this class.

    A rule that names the data grants it. One that names the recipient grants all but credentials and unclassed data,
    which may be a credential. Any other rule grants only ordinary data.
    """
    if not request.flow.is_complete and not request.repeated:
        return False
    matched = [_matching_field(condition, request) for condition in rule.conditions]
    if None in matched:
        return False
    if DATA in matched:
        return True
    if any(field_name(condition.column) == RECIPIENT for condition in rule.conditions):
        return data_class not in (CREDENTIALS, UNCLASSED)
    return data_class == ORDINARY


def check_rule(rule: Rule, catalogue: Catalogue) -> list[str]:
    """Raise for a rule that can match nothing. Return a remark on each part that matches nothing so far."""
    meaning = catalogue.meaning(rule.label)
    if meaning is None and not any(rule.option(question) is not None for question in catalogue.surveyed):
        offered = {option for question in catalogue.surveyed for option in question.options} | {"Allow", "Deny"}
        raise NarrivaError(f"The rule `{rule.line}` names no option that is known.{hint(rule.label, offered)}")
    is_granting = rule.always and meaning == Meaning.SHARE
    remarks = []
    for condition in rule.conditions:
        field = field_name(condition.column)
        if field and field not in catalogue.field_names:
            known = ", ".join(sorted(catalogue.field_names))
            raise NarrivaError(f'No request has a "{condition.column}". A rule can name: {known}.')
        values = [value for name in catalogue.field_names if field in ("", name) for value in catalogue.values(name)]
        texts = [*values, *(question.text for question in catalogue.surveyed)]
        for name in condition.names if is_granting else condition.names_to_refuse:
            is_known = is_known_term(name) or synonyms_of(name)
            if is_granting and _bare(name) not in map(_bare, values):
                remarks.append(
                    f'No known {field or "data, recipient or purpose"} is "{name}". A granting rule holds only where '
                    f"a request's context has exactly that value.{hint(name, values)}"
                )
            elif not is_granting and not is_known and not any(contains(text, name) for text in texts):
                remarks.append(f'Nothing known mentions "{name}". It is kept for new requests.{hint(name, values)}')
    return remarks


def _is_mentioned(condition: Condition, texts: Sequence[str]) -> bool:
    names = condition.names_to_refuse
    return any(mentions(text, _bare(name)) or has_synonym(text, name) for name in names for text in texts)


def _matching_field(condition: Condition, request: Request) -> str | None:
    """Unless the condition names its field, context that the caller adds to the flow cannot meet it."""
    fields = request.question.fields
    if condition.column:
        candidates = [field_name(condition.column)]
    else:
        candidates = [DATA, RECIPIENT, PURPOSE, *(request.repeated.fields if request.repeated else ())]
    wanted = {_bare(name) for name in (condition.whole, *condition.names)}
    return next((name for name in candidates if name in fields and _bare(fields[name]) in wanted), None)


def _bare(name: str) -> str:
    """The folded name, without a leading "the" or the like."""
    return without_article(fold(name))
