"""Algorithm 1 of the paper: generate, score, keep the best, take feedback, and refine."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from dspy.teleprompt import Teleprompter

from narriva.errors import NarrivaError
from narriva.optimizers.scoring import Scored, Scorer, race, score_all
from narriva.optimizers.stopping import Stop, no_gain, perfect
from narriva.personas.persona import Persona
from narriva.programs.program import PersonaProgram
from narriva.seeds import derive
from narriva.settings import Settings
from narriva.surveys.question import Answer, Question
from narriva.surveys.structure import structured


class PersonaOptimizer(Teleprompter):
    """Improves one respondent's persona against their generation answers, with either engine.

    By default candidates are raced where predictions cost calls, and the loop also stops when an iteration brings no
    gain. A program made with `paper=True` gets neither. `scorer` and `stops` replace those choices.
    """

    def __init__(
        self,
        candidates: int = Settings.candidates,
        iterations: int = Settings.iterations,
        temperature: float = Settings.temperature,
        *,
        seed: int = Settings.seed,
        early_stop: bool = Settings.early_stop,
        scorer: Scorer | None = None,
        stops: Sequence[Stop] | None = None,
    ) -> None:
        super().__init__()
        self.settings = Settings(None, candidates, iterations, temperature, early_stop, seed=seed)
        self.scorer, self.stops = scorer, stops

    def compile(
        self, student: PersonaProgram, *, trainset: Sequence[Any], teacher: None = None, valset: None = None
    ) -> PersonaProgram:
        """A copy of `student` that holds the best persona, and any rules that its own persona had."""
        if teacher is not None or valset is not None:
            raise NarrivaError("PersonaOptimizer learns from `trainset` alone; it takes no teacher or valset.")
        respondent, answers = _history(trainset)
        twin = student.prepared(answers)
        learned = self.search(twin, answers, respondent)[-1].persona
        twin.persona = str(Persona(learned, Persona.parse(student.persona).rules))
        return twin

    def search(self, program: PersonaProgram, answers: Sequence[Answer], respondent: str) -> list[Scored]:
        """The best candidate after each iteration. A pure function of its arguments and the settings."""
        settings, stages, brief = self.settings, program.stages, program.brief
        scorer = self.scorer or (race if program.is_costly and not brief.paper else score_all)
        stops = [perfect, *[no_gain] * (settings.early_stop and not brief.paper)] if self.stops is None else self.stops
        steps: list[Scored] = []
        for iteration in range(1, settings.iterations + 1):
            seed = derive(settings.seed, respondent, iteration)
            seeds = [derive(seed, candidate) for candidate in range(settings.candidates)]
            best = steps[-1] if steps else None
            if best is None:
                personas = stages.generate(brief, answers, settings.temperature, seeds).personas
            else:
                feedback = stages.feedback(brief, best.persona, best.guesses, seed).feedback
                personas = stages.refine(brief, answers, best.persona, feedback, settings.temperature, seeds).personas
            fresh = [persona for persona in dict.fromkeys(personas) if not best or persona != best.persona]
            scored = scorer(partial(_guess, stages.score, brief), fresh, answers, best, seed)
            # The paper keeps the earlier of two equals. Otherwise the shorter wins.
            steps.append(max(steps[-1:] + scored, key=lambda s: (s.accuracy, 0 if brief.paper else -len(s.persona))))
            if any(stop(steps) for stop in stops):
                break
        return steps


def _guess(score: Any, brief: Any, personas: Sequence[str], answers: Sequence[Answer]) -> Sequence[Sequence[int]]:
    return list(score(brief, personas, [answer.question for answer in answers]).choices)


def _history(trainset: Sequence[Any]) -> tuple[str, list[Answer]]:
    if not trainset or any(field not in example for example in trainset for field in ("question", "options", "answer")):
        raise NarrivaError("`trainset` needs one or more examples, each with a question, options and an answer.")
    respondents = {str(example.get("respondent", "")) for example in trainset}
    if len(respondents) > 1:
        raise NarrivaError("`trainset` holds several respondents. Use narriva.compile for a whole survey.")
    questions = structured([Question.of(e.question, e.options, e.get("context")) for e in trainset])
    return respondents.pop(), [Answer(q, q.place(str(e.answer))) for q, e in zip(questions, trainset, strict=True)]
