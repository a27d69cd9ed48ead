"""Score a panel's personas on its evaluation answers, beside the baselines."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva.api.arms import arms_of, run_arms
from narriva.api.recording import record, summary
from narriva.api.using import Using
from narriva.arrays import Flags, Floats
from narriva.errors import CallFailed, NarrivaError
from narriva.metrics import baselines
from narriva.metrics.cases import Cases
from narriva.metrics.scorecard import Scorecard
from narriva.models.gateway import Gateway, Stored
from narriva.models.rehearsal import Estimate
from narriva.panels.panel import Panel
from narriva.personas.persona import Persona
from narriva.running import progress
from narriva.surveys.question import Answer
from narriva.surveys.survey import Survey
from narriva.text import count_tokens

_PARTS = ("known", "new", "without_flagged")
_MAIN_SCORES = ("accuracy", "tv_complement", "log_loss")


class Evaluation(dict[str, Any]):
    """What `narriva evaluate --json` prints. Each key is also an attribute."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def table(self) -> pd.DataFrame:
        """A row for the personas and one for each baseline."""
        arms = {"persona": self, **self["baselines"], **self["iterations"]}
        return pd.DataFrame({name: {score: own[score] for score in self["intervals"]} for name, own in arms.items()}).T


def evaluate(panel: str | Path | Panel, *, by_iteration: bool = False, **options: Any) -> Evaluation:
    """`options` are the fields of `Access`. `by_iteration` also scores the persona after each iteration."""
    using, personas, hidden = _prepare(panel, options)
    arms = arms_of(using, personas, by_iteration=by_iteration)
    with using.calling(lambda _: run_arms(using, arms, hidden)):
        found, failures = run_arms(using, arms, hidden)
        if using.lms:
            using.panel.folder.put("evaluated", {"lm": using.predictor, "by_iteration": by_iteration})
    scores = _evaluation(using, personas, hidden, found, failures)[0]
    record(using.panel, {**_tracked(scores), "respondents": scores["respondents"]}, predictor=using.predictor)
    return scores


def replayed(panel: Panel) -> tuple[Evaluation, Cases, dict[str, Floats]]:
    """The evaluation with the predictions behind it. A model's are those that `evaluate` last stored."""
    last = panel.folder.get("evaluated") if panel.models else {"by_iteration": True}
    again = f"Run `narriva evaluate {panel.path} --lm MODEL` first: a report calls no model."
    if not last:
        raise NarrivaError(f"{panel.path} has not been evaluated. {again}")
    using, personas, hidden = _prepare(panel, {"lm": last.get("lm"), "sensitive": True})
    gateway = Gateway(using.access, panel.folder.database)
    gateway.transport = Stored()
    try:
        with gateway.active(threads=False) if using.lms else nullcontext():
            found, failures = run_arms(using, arms_of(using, personas, by_iteration=last["by_iteration"]), hidden)
        return _evaluation(using, personas, hidden, found, failures)
    except CallFailed as error:
        raise NarrivaError(f"{panel.path} has changed since it was evaluated. {again}") from error


def _evaluation(
    using: Using,
    personas: Mapping[str, Persona],
    hidden: Survey,
    found: Mapping[str, Mapping[str, Floats]],
    failures: Mapping[str, str],
) -> tuple[Evaluation, Cases, dict[str, Floats]]:
    if not found:
        raise CallFailed(f"Every prediction failed. The first: {next(iter(failures.values()))}")
    panel, generation, cases = using.panel, using.panel.split.generation, Cases.of(hidden.of(found))
    chances = {arm: np.concatenate([own[arm] for own in found.values()]) for arm in next(iter(found.values()))}
    chances["crowd"] = baselines.crowd(generation, cases)
    chances["own_most_common"] = baselines.own_most_common(generation, cases)
    chances.setdefault("no_persona", chances["crowd"])
    new = generation.unanswered
    with progress("Bootstrapping"):
        scores = _scores(cases, chances, new, panel.settings.seed)
        scores["without_flagged"] = _without_flagged(cases, chances, new, panel.settings.seed)
    scores |= _tokens(generation, {name: personas[name] for name in found})
    about = summary(panel)
    about["respondents"] |= {"scored": len(found), "prediction_failed": len(failures)}
    about["failures"] |= failures
    engine = {"engine": "language model", "predict_lm": using.predictor} if using.predictor else {}
    return Evaluation({**scores, **about, **engine, "holdout": panel.settings.holdout}), cases, chances


def estimate_evaluation(panel: str | Path | Panel, *, by_iteration: bool = False, **options: Any) -> Estimate:
    using, personas, hidden = _prepare(panel, options)
    return using.estimate(lambda _: run_arms(using, arms_of(using, personas, by_iteration=by_iteration), hidden))


def _prepare(panel: str | Path | Panel, options: Mapping[str, Any]) -> tuple[Using, dict[str, Persona], Survey]:
    using = Using(panel, options)
    personas, hidden = using.panel.personas(), using.panel.split.evaluation
    hidden = hidden.of(personas)
    if using.panel.folder.get("shared"):
        raise NarrivaError(f"{using.panel.path} is a copy for sharing, and holds no answers to evaluate on.")
    if not hidden.responded.any():
        raise NarrivaError(f"{using.panel.path} holds no answers out. Compile with --holdout answers to evaluate.")
    using.check(personas)
    return using, personas, hidden


def _scores(cases: Cases, chances: Mapping[str, Floats], new: Flags, seed: int) -> dict[str, Any]:
    """Over all the answers, and over known and new questions apart."""
    overall = _compare(cases, chances, new, seed)
    kinds: dict[str, Any] = {}
    for kind, keep in (("known", ~new[cases.columns]), ("new", new[cases.columns])):
        if keep.all() or not keep.any():
            kinds[kind] = overall if keep.all() else None
        else:
            kinds[kind] = _compare_some(cases, chances, new, seed, keep)
    each = pd.DataFrame(Scorecard(cases, chances["persona"]).by_question)
    each = each.astype({"n": int}).assign(text=[question.text for question in cases.survey.questions], new=new)
    return {**overall, **kinds, "questions": each[each["n"] > 0].to_dict("records")}


def _without_flagged(cases: Cases, chances: Mapping[str, Floats], new: Flags, seed: int) -> dict[str, Any] | None:
    survey = cases.survey
    flagged = [survey.rows[name] for names in survey.flags.values() for name in names]
    keep = ~np.isin(cases.rows, flagged)
    main = {arm: chances[arm] for arm in ("persona", "crowd")}
    return _compare_some(cases, main, new, seed, keep) if keep.any() and not keep.all() else None


def _compare_some(cases: Cases, chances: Mapping[str, Floats], new: Flags, seed: int, keep: Flags) -> dict[str, Any]:
    own = {arm: values[keep[cases.cells.owner]] for arm, values in chances.items()}
    return _compare(cases.where(keep), own, new, seed)


def _compare(cases: Cases, chances: Mapping[str, Floats], new: Flags, seed: int) -> dict[str, Any]:
    # Two arms may be one prediction: with the embedded engine, no persona is the crowd.
    cards = {id(values): Scorecard(cases, values) for values in chances.values()}
    once = {card: card.scores(new, seed) for card in cards.values()}
    scores = {arm: once[cards[id(values)]] for arm, values in chances.items()}
    each = cards[id(chances["persona"])].by_question
    iterations = {arm: scores.pop(arm) for arm in chances if arm.startswith("iteration")}
    return {
        **scores.pop("persona"),
        "tv_ceiling": float(each["tv_ceiling"][each["n"] > 0].mean()),
        "answers": len(cases.rows),
        "median_answers_per_question": float(np.median(each["n"][each["n"] > 0])),
        "baselines": scores,
        "iterations": iterations,
    }


def _tracked(scores: Mapping[str, Any]) -> dict[str, Any]:
    """Every score of the personas, and the main ones of each comparison: MLflow lists metrics in one flat table."""

    def main(arms: Mapping[str, Any]) -> dict[str, Any]:
        return {arm: {name: own[name] for name in _MAIN_SCORES} for arm, own in arms.items() if own}

    own = {name: value for name, value in scores.items() if isinstance(value, int | float)}
    compared = {group: main(scores[group]) for group in ("baselines", "iterations")}
    intervals = {name: scores["intervals"][name] for name in _MAIN_SCORES}
    return own | compared | main({kind: scores[kind] for kind in _PARTS}) | {"intervals": intervals}


def _tokens(generation: Survey, personas: Mapping[str, Persona]) -> dict[str, float]:
    cells = np.array([count_tokens(Answer(q, n).line) for q in generation.questions for n in range(len(q.options))])
    given = Cases.of(generation.of(personas))
    raw = float(cells[generation.cells.starts[given.columns] + given.choices].sum() / len(personas))
    own = float(np.mean([count_tokens(persona.text) for persona in personas.values()]))
    return {"raw_tokens": raw, "persona_tokens": own, "token_reduction": 1 - own / raw}
