"""A question model's labels for a questionnaire."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Description:
    """A model's labels for one question."""

    domain: str
    sensitive: str = ""
    topic: str = ""
    derived: bool = False
    scale: tuple[str, ...] = ()
    """The options that form a scale, in its order."""
    meanings: tuple[tuple[str, str], ...] = ()
    """Each option with its `Meaning`, if the question asks for a permission."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Description":
        return cls(**{**stored, "scale": tuple(stored["scale"]), "meanings": tuple(map(tuple, stored["meanings"]))})


Descriptions = Mapping[str, Description]
"""By a digest of the column's name and wording, which also keys the wordings that were shown."""
