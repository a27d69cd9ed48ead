"""The methods paragraph: all that somebody needs to repeat the run."""

import shlex
from collections.abc import Iterator, Mapping

import numpy as np

from narriva.arrays import Ints
from narriva.evaluation.results import Evaluation
from narriva.metrics.bootstrap import RESAMPLES
from narriva.metrics.population import effective_size
from narriva.panels.summary import Summary
from narriva.plurals import counted
from narriva.settings import command_flags
from narriva.storage.panel import Panel

_HOLDOUT_UNITS = {"answers": "each person's answers", "questions": "the questions", "scenarios": "the scenarios"}
_QUESTIONNAIRE_STAGES = ("describe", "names")
"""The calls that a compile makes to its question model."""


def paragraph(panel: Panel, summary: Summary, scored_rows: Ints | None) -> str:
    """Return a paragraph on the data and the run. `scored_rows` has the survey's row for each scored answer."""
    sentences = [*_data_sentences(panel, summary), *_run_sentences(panel, summary), *_engine_sentences(panel, summary)]
    if isinstance(summary, Evaluation) and scored_rows is not None:
        sentences += _scoring_sentences(panel, summary, np.unique(scored_rows))
    else:
        sentences.append("No answers of these people were held out, so nothing was scored.")
    return " ".join(sentences)


def commands(panel: Panel, summary: Summary) -> list[str]:
    """Return the commands that would compile this panel again, and evaluate it as it was evaluated."""
    lines = [_compile_command(panel, summary)]
    if isinstance(summary, Evaluation):
        arguments: dict[str, object] = {"lm": summary.predict_lm, "question_lm": summary.question_lm}
        if last := panel.manifest.evaluated:
            arguments.update(reasoning_effort=last.reasoning_effort, predict_temperature=last.predict_temperature)
        lines.append(f"narriva evaluate panel {command_flags(arguments)}".rstrip())
    return lines


def _question_model_of_compile(summary: Summary) -> str | None:
    return next((use["model"] for use in summary.applied if use["stage"] in _QUESTIONNAIRE_STAGES), None)


def _compile_command(panel: Panel, summary: Summary) -> str:
    origin = panel.split.survey.origin
    arguments = {name: origin.get(name) for name in ("codebook", "qsf", "demographics")}
    arguments.update(panel.recipe.settings)
    arguments["template"] = panel.template
    wanted = panel.manifest.wanted
    arguments["limit"] = wanted if wanted < panel.split.generation.responded.sum() else None
    if len(set(panel.models.values())) == 1:
        arguments["lm"] = panel.models["predict"]
    else:
        arguments.update({f"{role}_lm": model for role, model in panel.models.items()})
    arguments["question_lm"] = _question_model_of_compile(summary)
    flags = command_flags(arguments, always=["holdout", "seed", "limit"])
    return f"narriva compile {shlex.quote(origin.get('file', 'FILE'))} {flags}"


def _data_sentences(panel: Panel, summary: Summary) -> Iterator[str]:
    survey = panel.split.survey
    origin = survey.origin
    yield (
        f"The survey ({origin.get('format', 'a table')}, fingerprint {panel.recipe.data}) has "
        f"{len(survey.respondents):,} respondents and {len(survey.questions):,} questions."
    )
    dropped = "; ".join(f"{count:,} ({reason})" for reason, count in summary["dropped_rows"].items())
    yield f"Rows dropped: {dropped or 'none'}."
    if survey.excluded:
        yield f"Columns excluded: {len(survey.excluded):,}, listed below."
    else:
        yield "Columns excluded: 0."
    for column in origin.get("attention_checks", ()):
        yield f"Attention check kept out of personas: {column}."
    for reason, count in summary["flagged"].items():
        yield f"{count:,} respondents {reason}, and were kept."
    recodes = [_describe_recode(column, recode) for column, recode in origin.get("recodes", {}).items()]
    yield f"Recodes: {'; '.join(recodes) or 'none'}."
    yield f"Demographics were {'in' if origin.get('demographics') else 'not in'} the personas."


def _describe_recode(column: str, recode: Mapping[str, str | None]) -> str:
    changes = [f"{old} to {new}" if new else f"{old} dropped" for old, new in recode.items()]
    return f"{column} ({', '.join(changes)})"


def _scoring_sentences(panel: Panel, evaluation: Evaluation, rows: Ints) -> Iterator[str]:
    settings, survey = panel.settings, panel.split.survey
    yield (
        f"A fifth of {_HOLDOUT_UNITS[settings.holdout]} was held out "
        f"(split unit: {settings.holdout}; seed {settings.seed}). A quarter of that was for calibration; "
        f"the rest, {evaluation.answers:,} answers by {len(rows):,} people, is scored here."
    )
    if survey.weights is None:
        yield f"There are no weights, so the effective n of those scored is {len(rows):,}."
    else:
        yield (
            f'Population scores are weighted by "{survey.origin.get("weight") or "weight"}", which gives those scored '
            f"an effective n (Kish) of {effective_size(survey.weights[rows]):,.0f}; accuracy is unweighted."
        )
    if evaluation.new and evaluation.question_lm:
        yield f"{evaluation.question_lm} estimated the new questions, and saw no single person's answers."
    if edited := evaluation.respondents["edited"]:
        yield f"{edited:,} personas have edits or rules, which may reflect held-out answers."
    yield (
        f"Intervals are 95%, from {RESAMPLES:,} bootstrap resamples of respondents and, for new questions, scenarios. "
        "Differences from baselines are paired: both sides are scored on the same resamples."
    )


def _run_sentences(panel: Panel, summary: Summary) -> Iterator[str]:
    settings = panel.settings
    yield f"Narriva {panel.manifest.version} used {_describe_models(summary)}."
    if panel.models and panel.template != "evidence":
        loop = ", by the loop of the paper as written" if settings.paper else ""
        yield (
            f'Personas (length: {settings.length:,} characters) were written with the template "{panel.template}", '
            f"from up to {settings.candidates} candidates in each of up to {settings.iterations} iterations "
            f"at temperature {settings.temperature:g}{loop}."
        )
        if summary.is_probed:
            yield (
                "A first candidate that fitted a sample of the person's answers was kept, and a search followed only "
                "where a second candidate clearly did better. "
                f"The loop went past its first iteration for {counted(sum(summary.stopped_after[1:]), 'respondent')}."
            )
    else:
        yield (
            f"Personas of at most {settings.length:,} characters state a person's trait levels and counted habits, "
            f"and were refined in up to {settings.iterations} iterations."
        )
    if model := _question_model_of_compile(summary):
        yield f"{model} read the questionnaire as the question model."


def _engine_sentences(panel: Panel, summary: Summary) -> Iterator[str]:
    if summary.blend:
        if kinds := [kind for kind in ("known", "new") if summary.blend[kind]]:
            yield (
                f"On {' and '.join(kinds)} questions, the model's probabilities were mixed with the embedded engine's, "
                "by weights fitted by likelihood."
            )
        else:
            yield "There were too few calibration answers to fit a mix of the model with the embedded engine."
    if panel.engine is not None:
        yield (
            "The embedded engine predicts from the crowd's shares, smoothed across like questions by a Gaussian "
            f"process; from traits found by factor analysis ({len(panel.engine.population.traits)} here), in "
            "seven levels; and from habits, a second Gaussian process on what the traits leave over. A conditional "
            "logit, learned on folds of the answers that were not held out, combines the three. Its population model "
            "includes those answers of each respondent, so a newcomer is predicted somewhat less well."
        )


def _describe_models(summary: Summary) -> str:
    """Return a phrase that names the model, its version and its temperature at each stage."""
    if not summary["applied"]:
        return "its embedded engine, and no language model"
    stages = []
    for applied in summary["applied"]:
        model_version = applied["served_by"] or "not reported"
        temperature = "as the model chose" if applied["temperature"] is None else applied["temperature"]
        stages.append(f"{applied['stage']} by {applied['model']} (version {model_version}, temperature {temperature})")
    distinct_stages = dict.fromkeys(stages)
    engine = "its embedded engine and " if summary["engine"] == "embedded" else ""
    return f"{engine}a language model: {'; '.join(distinct_stages)}"
