"""The tools' arguments. They list the values that the gate knows, for the calling model to map its wording onto."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model, model_validator

from narriva.assistant.person import Person
from narriva.flows.fields import DATA, PURPOSE, RECIPIENT
from narriva.text import fold

OTHER = "other"
FLOW_FIELDS = (DATA, RECIPIENT, PURPOSE)
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_DESCRIPTIONS = {
    DATA: "The kind of data to be shared, one to a call. Choose `other` unless a listed kind truly fits.",
    RECIPIENT: "Who would get the data. Choose `other` unless a listed recipient truly fits.",
    PURPOSE: "Leave out unless the data is used for something other than the person's own request.",
}


class NoArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class DecideArguments(NoArguments):
    data: str | None = None
    recipient: str | None = None
    purpose: _Name | None = Field(None, description=_DESCRIPTIONS[PURPOSE])
    other_data: _Name | None = Field(None, description="A short name for the data, if `data` is `other`.")
    other_recipient: _Name | None = Field(None, description="The recipient's name, if `recipient` is `other`.")
    other_purpose: _Name | None = Field(None, description="The purpose in a few words, if `purpose` is `other`.")
    question: str = Field(
        description="All that you are about to share, in your own words. Without `data` and `recipient`, a question of "
        "the survey."
    )
    options: list[str] | None = Field(None, description="The answers to choose from, if not the usual ones.")

    @model_validator(mode="after")
    def _check_flow(self) -> Self:
        has_flow = self.data and self.recipient
        if not has_flow and (self.context or not self.question.strip()):
            raise ValueError("Give both `data` and `recipient`, or a `question` alone.")
        for field in FLOW_FIELDS:
            if self._other_name(field) and getattr(self, field) != OTHER:
                raise ValueError(f"Give `other_{field}` only when `{field}` is `{OTHER}`.")
        return self

    @property
    def context(self) -> dict[str, str]:
        """The flow, with its name in place of each `other` that has one."""
        values = {field: self._other_name(field) or getattr(self, field) for field in FLOW_FIELDS}
        return {field: value for field, value in values.items() if value}

    @property
    def is_listed(self) -> bool:
        return OTHER not in (self.data, self.recipient, self.purpose)

    @property
    def unnamed(self) -> list[str]:
        """The fields that say no more than `other`. An answer to such a flow would cover unrelated requests."""
        return [field for field, value in self.context.items() if fold(value) in (OTHER, "")]

    def _other_name(self, field: str) -> str | None:
        name: str | None = getattr(self, f"other_{field}")
        return name


class RecordArguments(DecideArguments):
    answer: str = Field(description='The refusal that the person gave, such as "No".')


_Arguments = TypeVar("_Arguments", bound=DecideArguments)


def with_known_values(arguments: type[_Arguments], person: Person) -> type[_Arguments]:
    """Narrow the flow to the values that are known now, and `other`. While no purpose is known, any will do."""
    fields: dict[str, Any] = {}
    for field in FLOW_FIELDS:
        values = [value for value in person.known_values(field) if fold(value) != OTHER]
        if values or field != PURPOSE:
            choices: Any = Literal[(*values, OTHER)]
            fields[field] = (choices | None, Field(None, description=_DESCRIPTIONS[field]))
    return create_model(arguments.__name__, __base__=arguments, **fields)
