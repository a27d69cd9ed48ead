"""A prediction beside the answer that it was for."""

from typing import NamedTuple

from narriva.surveys.question import Answer


class Guess(NamedTuple):
    answer: Answer
    predicted: int
    """The place of the predicted option."""

    @property
    def missed(self) -> bool:
        return self.predicted != self.answer.choice
