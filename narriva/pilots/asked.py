"""The real shares of a question that the survey asked."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.metrics.correction import wilson_interval
from narriva.metrics.population import SMALLEST_GROUP, effective_size
from narriva.metrics.suppression import groups_to_show
from narriva.surveys.question import Known, Question
from narriva.surveys.survey import Survey

_SUPPRESSED = (
    f"Groups of fewer than {SMALLEST_GROUP} are left out, and so is one more where the total would give them away."
)


class RealAnswers:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey.answered()
        self._known = Known(self._survey.questions)

    def is_known(self, question: Question) -> bool:
        return self._known.find(question) is not None

    def can_be_shown(self, question: Question) -> bool:
        """Whether the survey asked it of enough people for their shares to be shown."""
        return _base(self._weights(self._choices(question))) >= SMALLEST_GROUP

    def describe(self, question: Question, groups: Mapping[str, Mapping[str, Flags]]) -> dict[str, Any]:
        """Return its shares, overall and by subgroup. The masks in `groups` cover all of the survey's respondents."""
        choices = self._choices(question)
        weights = self._weights(choices)
        subgroups, reason = [], None
        for attribute, members in groups.items():
            bases = {group: _base(weights[mask]) for group, mask in members.items()}
            shown = groups_to_show(bases, _base(weights), SMALLEST_GROUP)
            if len(shown) < np.count_nonzero(list(bases.values())):
                reason = _SUPPRESSED
            for group in shown:
                shares = _shares(choices, weights * members[group])
                subgroups.append({"attribute": attribute, "group": str(group), **shares})
        return _shares(choices, weights) | {"subgroups": subgroups, "reason": reason}

    def _choices(self, question: Question) -> Floats:
        """Return each respondent's answer in one-hot form, or their mean if they met it more than once."""
        survey, index = self._survey, self._known.find(question)
        counts = np.zeros((len(survey.respondents), len(question.options)))
        if index is not None:
            first = survey.questions[index]
            for surveyed, answers in zip(survey.questions, survey.answers.T, strict=True):
                if surveyed.key == first.key and surveyed.context == first.context:
                    counts += answers[:, None] == np.array([surveyed.place(option) for option in question.options])
        return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))

    def _weights(self, choices: Floats) -> Floats:
        return np.asarray(self._survey.weighting * choices.any(axis=1))


def _base(weights: Floats) -> int:
    return int(np.count_nonzero(weights))


def _shares(choices: Floats, weights: Floats) -> dict[str, Any]:
    shares, size = np.average(choices, axis=0, weights=weights), effective_size(weights)
    low, high = wilson_interval(shares, size)
    return {
        "shares": shares.tolist(),
        "low": low.tolist(),
        "high": high.tolist(),
        "base": _base(weights),
        "effective_base": size,
    }
