"""The methods paragraph: all that somebody needs to repeat the run."""

import shlex
from collections.abc import Iterator, Mapping

from narriva.metrics.bootstrap import RESAMPLES
from narriva.metrics.population import effective_size
from narriva.reporting.tables import Scores
from narriva.settings import command_flags
from narriva.storage.panel import Panel

_HOLDOUT_UNITS = {"answers": "each person's answers", "questions": "the questions", "scenarios": "the scenarios"}


def paragraph(panel: Panel, evaluation: Scores) -> str:
    """Return a paragraph that describes the data and the run."""
    return " ".join([*_data_sentences(panel, evaluation), *_run_sentences(panel, evaluation)])


def compile_command(panel: Panel) -> str:
    """Return the command that would compile this panel again."""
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
    flags = command_flags(arguments, always=["holdout", "seed", "limit"])
    return f"narriva compile {shlex.quote(origin.get('file', 'FILE'))} {flags}"


def _data_sentences(panel: Panel, evaluation: Scores) -> Iterator[str]:
    survey = panel.split.survey
    origin = survey.origin
    yield (
        f"The survey ({origin.get('format', 'a table')}, fingerprint {panel.recipe.data}) has "
        f"{len(survey.respondents):,} respondents and {len(survey.questions):,} questions."
    )
    dropped = "; ".join(f"{count:,} ({reason})" for reason, count in evaluation["dropped_rows"].items())
    yield f"Rows dropped: {dropped or 'none'}."
    if survey.excluded:
        yield f"Columns excluded: {len(survey.excluded):,}, listed below."
    else:
        yield "Columns excluded: 0."
    for column in origin.get("attention_checks", ()):
        yield f"Attention check kept out of personas: {column}."
    for reason, count in evaluation["flagged"].items():
        yield f"{count:,} respondents {reason}, and were kept."
    recodes = [_describe_recode(column, recode) for column, recode in origin.get("recodes", {}).items()]
    yield f"Recodes: {'; '.join(recodes) or 'none'}."
    yield f"Demographics were {'in' if origin.get('demographics') else 'not in'} the personas."
    if survey.weights is None:
        yield f"There are no weights, so the effective n is {len(survey.respondents):,}."
    else:
        yield (
            f'Population scores are weighted by "{origin.get("weight") or "weight"}", for an effective n (Kish) of '
            f"{effective_size(survey.weights):,.0f}; accuracy is unweighted."
        )


def _describe_recode(column: str, recode: Mapping[str, str | None]) -> str:
    changes = [f"{old} to {new}" if new else f"{old} dropped" for old, new in recode.items()]
    return f"{column} ({', '.join(changes)})"


def _run_sentences(panel: Panel, evaluation: Scores) -> Iterator[str]:
    settings = panel.settings
    counts = evaluation["respondents"]
    yield (
        f"A fifth of {_HOLDOUT_UNITS[settings.holdout]} was held out "
        f"(split unit: {settings.holdout}; seed {settings.seed}). A quarter of that was for calibration; "
        f"the rest, {evaluation['answers']:,} answers by {counts['scored']:,} people, is scored here."
    )
    yield f"Narriva {panel.manifest.version} used {_describe_models(evaluation)}."
    loop = ", by the loop of the paper as written" if settings.paper else ""
    yield (
        f'Personas of at most {settings.length:,} characters were written with the template "{panel.template}", from '
        f"{settings.candidates} candidates in each of up to {settings.iterations} iterations "
        f"at temperature {settings.temperature:g}{loop}."
    )
    if evaluation["blend"]:
        yield "Its probabilities were mixed with the embedded engine's, by weights learned on calibration answers."
    if counts["edited"]:
        yield f"{counts['edited']:,} personas have edits or rules, which may reflect held-out answers."
    yield f"Intervals are 95%, from {RESAMPLES:,} bootstrap resamples of respondents and, for new questions, scenarios."


def _describe_models(evaluation: Scores) -> str:
    """Return a phrase that names the model, its version and its temperature at each stage."""
    if not evaluation["applied"]:
        return "its embedded engine, and no language model"
    stages = []
    for applied in evaluation["applied"]:
        model_version = applied["served_by"] or "not reported"
        temperature = "as the model chose" if applied["temperature"] is None else applied["temperature"]
        stages.append(f"{applied['stage']} by {applied['model']} (version {model_version}, temperature {temperature})")
    distinct_stages = dict.fromkeys(stages)
    engine = "its embedded engine and " if evaluation["engine"] == "embedded" else ""
    return f"{engine}a language model: {'; '.join(distinct_stages)}"
