"""Decides a request in four steps: a refusing rule, an earlier answer, a granting rule, and inference.

Refusals win, and the default is to ask. Only the flow can open anything; the caller's other words can only close.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from narriva.assistant.catalogue import Catalogue
from narriva.assistant.decision import ANSWER, EARLIER_ANSWER, RULE, Decision, asking, settled
from narriva.assistant.inference import Inference
from narriva.assistant.learning import MOST_REFUSALS_IN_A_ROW, Knowledge, Learner
from narriva.assistant.precedents import like_refusal, recorded_since, standing_answer
from narriva.assistant.request import Request
from narriva.assistant.rule_matching import covers_but_for_purpose, grants, may_cover
from narriva.errors import NarrivaError
from narriva.flows.fields import PURPOSE, RECIPIENT
from narriva.flows.meanings import Meaning
from narriva.flows.taxonomy import ORDINARY, UNCLASSED
from narriva.personas.journal import Journal
from narriva.personas.rules import Rule, enforce
from narriva.surveys.question import Answer, Question

_PURPOSE_IS_NEEDED = "A rule of theirs depends on the purpose, which is not given."


class Gate:
    """For one person, as their rules and answers stand now."""

    def __init__(
        self,
        questions: tuple[Question, ...],
        data_classes: Mapping[str, str],
        journal: Journal,
        rules: Sequence[Rule],
        learner: Learner,
    ) -> None:
        self.rules = rules
        self.surveyed = journal.without_withdrawn([*journal.surveyed, *journal.held_out])
        self.recorded = list(journal.recorded)
        self.catalogue = Catalogue(questions, data_classes, [*self.surveyed, *self.recorded])
        self._knowledge_after = cache(lambda count: learner.knowledge(journal, count))

    @property
    def knowledge(self) -> Knowledge | None:
        return self._knowledge_after(len(self.recorded))

    def decide(self, request: Request, inference: Inference) -> Decision:
        try:
            if not request.is_permission:
                return self._answer_other(request, inference)
            decision = (
                self._by_refusing_rule(request)
                or self._by_earlier_answer(request)
                or self._by_granting_rule(request)
                or self._by_inference(request, inference)
            )
        except NarrivaError as error:
            return asking(f"There is no prediction: {error}")
        if decision.outcome == Meaning.SHARE:
            return self._objection_to_any_grant(request) or decision
        return decision

    def closing_rules(self, request: Request) -> list[Rule]:
        """The rules that stand in the way of a grant."""
        return [rule for rule in self.rules if self._closes(rule) and may_cover(rule, request)]

    def _closes(self, rule: Rule) -> bool:
        meaning = self.catalogue.meaning(rule.label)
        if rule.always:
            return meaning != Meaning.SHARE
        return meaning is None or meaning.consents

    def _by_refusing_rule(self, request: Request) -> Decision | None:
        rules = self.closing_rules(request)
        can_choose_asking = any(meaning and meaning.outcome == Meaning.ASK for meaning in request.asked.meanings)
        refusing, leaving_a_choice = [], []
        for rule in rules:
            meaning = self.catalogue.meaning(rule.label)
            if meaning == Meaning.WITHHOLD or (meaning == Meaning.SHARE and not can_choose_asking):
                refusing.append(rule.line)
            elif not rule.always:
                leaving_a_choice.append(rule.line)
        if refusing:
            return settled(request.asked, Meaning.WITHHOLD, "A rule of theirs refuses it.", RULE, refusing)
        if len(rules) > len(leaving_a_choice):
            return asking("A rule of theirs covers this, and leaves it to them.", RULE, [rule.line for rule in rules])
        # `never "Allow"` may still lead to withholding. `_objection_to_any_grant` enforces it.
        return None

    def _by_earlier_answer(self, request: Request) -> Decision | None:
        answer = standing_answer(request, self.surveyed, self.recorded)
        if answer is None:
            return None
        because = [answer.line.strip()]
        if answer.meaning.outcome == Meaning.ASK:
            decision = asking("They want to be asked about this.", EARLIER_ANSWER, because)
            return replace(decision, likeliest=answer.label, confidence=1.0)
        if answer.meaning == Meaning.SHARE:
            since = recorded_since(answer, self.recorded)
            if refusal := like_refusal(request, [], since):
                return _asking_after(refusal)
        return settled(request.asked, answer.meaning, "They have answered this before.", EARLIER_ANSWER, because)

    def _by_granting_rule(self, request: Request) -> Decision | None:
        granting = [rule for rule in self.rules if rule.always and not self._closes(rule)]
        lines = [rule.line for rule in granting if grants(rule, request, self.catalogue.data_class(request))]
        if not lines:
            return None
        if unsettled := self._rules_needing_a_purpose(request):
            return asking(_PURPOSE_IS_NEEDED, RULE, unsettled)
        if refusal := like_refusal(request, self.surveyed, self.recorded):
            return _asking_after(refusal)
        return settled(request.asked, Meaning.SHARE, "A rule of theirs grants it.", RULE, lines)

    def _rules_needing_a_purpose(self, request: Request) -> list[str]:
        return [rule.line for rule in self.rules if self._closes(rule) and covers_but_for_purpose(rule, request)]

    def _by_inference(self, request: Request, inference: Inference) -> Decision:
        as_given = self.catalogue.as_given(request)
        verdict = inference.verdict(self.knowledge, as_given)
        if verdict.outcome == Meaning.SHARE:
            reason = self._why_inference_may_not_grant(request)
            reason = reason or self._objection_by_inference(request, inference, as_given)
            if reason:
                verdict = verdict._replace(outcome=Meaning.ASK, reason=reason)
        elif verdict.outcome == Meaning.WITHHOLD and (lines := self._rules_against_withholding(request)):
            return asking("A rule of theirs forbids a refusal.", RULE, lines)
        return inference.decision(self.knowledge, verdict, as_given[0], request.asked)

    def _why_inference_may_not_grant(self, request: Request) -> str | None:
        catalogue, fields = self.catalogue, request.question.fields
        if not request.flow.is_complete and not catalogue.in_survey(request):
            return "Wording alone never leads to a grant. Give `data` and `recipient` as context."
        data_class = catalogue.data_class(request)
        if data_class == UNCLASSED:
            return "This data could not be classed as ordinary, so only they can grant it."
        if data_class != ORDINARY:
            return f"This data is protected ({data_class}), so only they can grant it."
        for field in (RECIPIENT, PURPOSE):
            if field in fields and not catalogue.has_met(field, fields[field]):
                return f"Neither the survey nor a yes of theirs has this {field}."
        if refusal := like_refusal(request, self.surveyed, self.recorded):
            return f"They refused a like request: {refusal.line.strip()}"
        if self._rules_needing_a_purpose(request):
            return _PURPOSE_IS_NEEDED
        return None

    def _objection_by_inference(self, request: Request, inference: Inference, as_given: list[Question]) -> str | None:
        """A grant must follow from the flow alone too, and must have followed before each of their latest refusals.

        A prediction can move either way with any new answer or context. This is what keeps both from opening anything.
        """
        flow_alone = self.catalogue.for_flow_alone(request)
        if flow_alone != as_given and (verdict := inference.first_objection([self.knowledge], flow_alone)):
            return f"The flow alone does not settle it. {verdict.reason}"
        refusals = next(
            (count for count, answer in enumerate(reversed(self.recorded)) if not answer.meaning.refuses),
            len(self.recorded),
        )
        if refusals > MOST_REFUSALS_IN_A_ROW:
            return f"Their last {refusals} answers were refusals."
        for questions in (as_given, flow_alone) if flow_alone != as_given else (as_given,):
            if inference.first_objection(self._knowledge_before(refusals), questions):
                return "It would have been asked before their latest refusals, and a refusal opens nothing."
        return None

    def _knowledge_before(self, refusals: int) -> Iterator[Knowledge | None]:
        return (self._knowledge_after(len(self.recorded) - back) for back in range(1, refusals + 1))

    def _objection_to_any_grant(self, request: Request) -> Decision | None:
        if rules := self.closing_rules(request):
            return asking("A rule of theirs forbids a grant.", RULE, [rule.line for rule in rules])
        if kinds := request.protected_data_left_out():
            return asking(f"The request names protected data that its flow leaves out: {', '.join(kinds)}.")
        return None

    def _rules_against_withholding(self, request: Request) -> list[str]:
        return [
            rule.line
            for rule in self.rules
            if self.catalogue.meaning(rule.label) == Meaning.WITHHOLD and rule.covers(request.question)
        ]

    def _answer_other(self, request: Request, inference: Inference) -> Decision:
        """For a question that is no permission, rules count as they do in a prediction."""
        question = request.question
        covering = [rule for rule in self.rules if rule.covers(question)]
        if unclear := [rule.line for rule in covering if rule.option(question) is None]:
            return asking("A rule of theirs covers this, but names none of these options.", RULE, unclear)
        ruled, lines = enforce(covering, question, np.full(len(question.options), 1 / len(question.options)))
        allowed = [option for option, chance in zip(question.options, ruled, strict=True) if chance]
        if len(allowed) == 1 and question.meanings[question.place(allowed[0])] != Meaning.SHARE:
            return Decision(ANSWER, allowed[0], 1.0, lines, "A rule of theirs settles it.", allowed[0], basis=RULE)
        if any(rule.always for rule in covering):
            return asking("Their rules do not settle it.", RULE, lines)
        answer = standing_answer(request, self.surveyed, self.recorded)
        if answer and answer.label in allowed:
            because, reason = [answer.line.strip()], "They have answered this before."
            return Decision(ANSWER, answer.label, 1.0, because, reason, answer.label, basis=EARLIER_ANSWER)
        # A question that was not recognised as a permission may still be one, so a yes is never inferred.
        allowed = [option for option in allowed if question.meanings[question.place(option)] != Meaning.SHARE]
        return inference.answer_other(self.knowledge, self.catalogue.on_known_scale(request), allowed)


def _asking_after(refusal: Answer) -> Decision:
    return asking("They refused a like request.", EARLIER_ANSWER, [refusal.line.strip()])
