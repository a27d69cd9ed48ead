"""Algorithm 1 of the paper: generate, score, keep the best, take feedback, and refine."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import dspy
from dspy.teleprompt import Teleprompter

from narriva.errors import CallFailed, NarrivaError
from narriva.optimizers.evaluators import Metric, by_accuracy, by_metric, by_running
from narriva.optimizers.presets import PRESETS, Preset
from narriva.optimizers.probing import Probe
from narriva.optimizers.scoring import Evaluator, Scored, Scorer, score_all, score_none
from narriva.optimizers.stopping import Stop, perfect
from narriva.optimizers.trainset import Trainset, read_trainset
from narriva.personas.persona import Iteration
from narriva.programs.backends.base import Backend
from narriva.programs.program import PersonaProgram
from narriva.seeds import derive
from narriva.settings import Settings

Student = TypeVar("Student", bound=dspy.Module)


class PersonaOptimizer(Teleprompter):
    """Improves one respondent's persona against their generation answers. Every persona is made by this.

    Args:
        candidates: The paper's B: the most that are written in each iteration.
        iterations: The paper's I: the most iterations.
        temperature: The paper's τ, for writing candidates.
        metric: `metric(example, prediction, trace=None)`, whose mean is maximised. By default, accuracy.
        seed: With the respondent, the iteration and the candidate, this decides all randomness.
        early_stop: Whether to start with one candidate, and buy more only while they help. A program made with
            `paper=True` never does. With a metric, a scorer or stops of your own, every iteration writes all B.
        scorer: Replaces the way candidates are scored. See `narriva.optimizers.scoring`.
        stops: Replace the conditions that end the loop early. See `narriva.optimizers.stopping`.
    """

    def __init__(
        self,
        candidates: int = Settings.candidates,
        iterations: int = Settings.iterations,
        temperature: float = Settings.temperature,
        *,
        metric: Metric | None = None,
        seed: int = Settings.seed,
        early_stop: bool = Settings.early_stop,
        scorer: Scorer | None = None,
        stops: Sequence[Stop] | None = None,
    ) -> None:
        super().__init__()
        self.settings = Settings(
            candidates=candidates, iterations=iterations, temperature=temperature, early_stop=early_stop, seed=seed
        )
        self.metric = metric
        self.scorer = scorer
        self.stops = stops
        is_default_search = early_stop and not metric and not scorer and stops is None
        self.probe = Probe() if is_default_search else None
        """Decides whether a search is worth its cost. Without one, every iteration writes all B candidates."""

    @classmethod
    def one_pass(cls, seed: int) -> "PersonaOptimizer":
        """An optimizer that writes one candidate at temperature 0, and keeps it unscored."""
        return cls(candidates=1, iterations=1, temperature=0, seed=seed, scorer=score_none)

    def compile(
        self,
        student: Student,
        *,
        trainset: Sequence[Any],
        teacher: None = None,
        valset: None = None,
        respondent: str | None = None,
    ) -> Student:
        """An independent copy of `student` with the best persona, the history of its search, and any rules it had.

        `student` is a `PersonaProgram`, or a module that holds some. `respondent` seeds the search, where the examples
        do not name one.
        """
        if teacher is not None or valset is not None:
            raise NarrivaError("PersonaOptimizer learns from `trainset` alone; it takes no teacher or valset.")
        training = read_trainset(trainset, respondent)
        compiled: Student = student.deepcopy()
        for program in _programs_in(compiled):
            state = program.state
            state.template = program.template
            state.engine = program.backend.engine_for(training.answers)
            backend = program.backend
            evaluate = self._evaluator(compiled, backend, training)
            history = self._optimize(backend, evaluate, PRESETS[state.preset], training)
            state.iterations = [
                Iteration(backend.as_persona(best.persona, training.answers), best.score) for best in history
            ]
            state.persona = replace(state.iterations[-1].persona, rules=state.persona.rules)
        return compiled

    def _optimize(self, backend: Backend, evaluate: Evaluator, preset: Preset, training: Trainset) -> list[Scored]:
        """Run Algorithm 1, unless a probe finds it not worth its cost. Returns the best after each iteration."""
        generate = partial(backend.generate, training.answers, self.settings.temperature)
        _, seeds = self._seeds(backend, training, iteration=1)
        if not (self.probe and preset.probes and backend.is_costly):
            return list(self._search(generate(seeds), backend, evaluate, preset, training))
        probed = self.probe(generate, evaluate, training.answers, seeds)
        unused_seeds = seeds[probed.n_written :]
        may_buy_more = unused_seeds or self.settings.iterations > 1
        if not (probed.is_search_worthwhile and may_buy_more):
            return [probed.best]
        history: list[Scored] = []
        # Nobody asked for this search, so a step that fails ends it with the best so far.
        with suppress(CallFailed):
            others = generate(unused_seeds) if unused_seeds else []
            for best in self._search([probed.best.persona, *others], backend, evaluate, preset, training):
                history.append(best)
        return history or [probed.best]

    def _search(
        self, candidates: list[str], backend: Backend, evaluate: Evaluator, preset: Preset, training: Trainset
    ) -> Iterator[Scored]:
        """Algorithm 1, from the first iteration's candidates. Yields the best after each iteration."""
        answers, temperature = training.answers, self.settings.temperature
        scorer, stops = self._scorer(backend, preset), self._stops(preset)
        history: list[Scored] = []
        best: Scored | None = None
        for iteration in range(1, self.settings.iterations + 1):
            seed, seeds = self._seeds(backend, training, iteration)
            if best:
                feedback = backend.feedback(best.persona, best.guesses, seed)
                candidates = backend.refine(answers, best.persona, feedback, temperature, seeds)
            challengers = scorer(evaluate, _unseen(candidates, best), answers, best, seed)
            if not best and not challengers:
                raise NarrivaError("The scorer must keep at least one of the first iteration's candidates.")
            best = max([best, *challengers] if best else challengers, key=preset.rank)
            history.append(best)
            yield best
            if any(stop(history) for stop in stops):
                break

    def _seeds(self, backend: Backend, training: Trainset, iteration: int) -> tuple[int, list[int]]:
        """The iteration's seed, and one for each candidate that it may write."""
        n_candidates = self.settings.candidates
        if self.probe and backend.useful_candidates:
            n_candidates = min(n_candidates, backend.useful_candidates)
        seed = derive(self.settings.seed, training.respondent, iteration)
        return seed, [derive(seed, candidate) for candidate in range(n_candidates)]

    def _evaluator(self, module: Any, backend: Backend, training: Trainset) -> Evaluator:
        if self.metric is None:
            return partial(by_accuracy, backend)
        if type(module).forward is PersonaProgram.forward:
            return partial(by_metric, self.metric, training, backend)
        if len(_programs_in(module)) > 1:
            raise NarrivaError("With a `metric`, a module may hold only one PersonaProgram. Compile each by itself.")
        return partial(by_running, module, self.metric, training, backend)

    def _scorer(self, backend: Backend, preset: Preset) -> Scorer:
        if self.scorer:
            return self.scorer
        return preset.scorer if backend.is_costly else score_all

    def _stops(self, preset: Preset) -> Sequence[Stop]:
        if self.stops is not None:
            return self.stops
        return [perfect, *preset.early_stops] if self.settings.early_stop else [perfect]


def _programs_in(module: Any) -> list[PersonaProgram]:
    if type(module) is PersonaProgram:
        return [module]
    programs = [program for _, program in module.named_sub_modules(type_=PersonaProgram)]
    if not programs:
        raise NarrivaError("PersonaOptimizer compiles a PersonaProgram, or a module that holds one.")
    return programs


def _unseen(candidates: Sequence[str], best: Scored | None) -> list[str]:
    """The candidates without repeats, and without the best so far, which is already scored."""
    return [candidate for candidate in dict.fromkeys(candidates) if not best or candidate != best.persona]
