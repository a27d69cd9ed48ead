"""The methods paragraph: all that somebody needs to repeat the run."""

import shlex
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

from narriva.metrics.bootstrap import RESAMPLES
from narriva.metrics.population import effective_size
from narriva.panels.panel import Panel
from narriva.settings import command_flags

_UNITS = {"answers": "each person's answers", "questions": "the questions", "scenarios": "the scenarios"}


def paragraph(panel: Panel, scores: Mapping[str, Any]) -> str:
    return " ".join([*_data(panel, scores), *_run(panel, scores)])


def command(panel: Panel) -> str:
    origin, models = panel.split.survey.origin, panel.models
    named = (
        {"lm": models["predict"]}
        if len(set(models.values())) == 1
        else {f"{role}_lm": own for role, own in models.items()}
    )
    reading = {name: origin.get(name) for name in ("codebook", "qsf", "demographics")}
    some = panel.folder.get("wanted") < panel.split.generation.responded.sum()
    settings = {
        **panel.recipe["settings"],
        "template": panel.template,
        "limit": panel.folder.get("wanted") if some else None,
    }
    flags = command_flags({**reading, **settings, **named}, always=["holdout", "seed", "limit"])
    return f"narriva compile {shlex.quote(origin.get('file', 'FILE'))} {flags}"


def _data(panel: Panel, scores: Mapping[str, Any]) -> Iterator[str]:
    survey = panel.split.survey
    origin = survey.origin
    yield (
        f"The survey ({origin.get('format', 'a table')}, fingerprint {panel.recipe['data']}) has "
        f"{len(survey.respondents):,} respondents and {len(survey.questions):,} questions."
    )
    dropped = "; ".join(f"{count:,} ({reason})" for reason, count in scores["dropped_rows"].items())
    yield f"Rows dropped: {dropped or 'none'}."
    yield f"Columns excluded: {len(survey.excluded):,}{', listed below' * bool(survey.excluded)}."
    yield from (f"Attention check kept out of personas: {name}." for name in origin.get("attention_checks", ()))
    yield from (f"{count:,} respondents {reason}, and were kept." for reason, count in scores["flagged"].items())
    recodes = [
        f"{name} ({', '.join(f'{old} to {new}' if new else f'{old} dropped' for old, new in own.items())})"
        for name, own in origin.get("recodes", {}).items()
    ]
    yield f"Recodes: {'; '.join(recodes) or 'none'}."
    yield f"Demographics were {'in' if origin.get('demographics') else 'not in'} the personas."
    if survey.weights is None:
        yield f"There are no weights, so the effective n is {len(survey.respondents):,}."
    else:
        yield (
            f'Population scores are weighted by "{origin.get("weight") or "weight"}", for an effective n (Kish) of '
            f"{effective_size(survey.weights):,.0f}; accuracy is unweighted."
        )


def _run(panel: Panel, scores: Mapping[str, Any]) -> Iterator[str]:
    s, counts = panel.settings, scores["respondents"]
    yield (
        f"A fifth of {_UNITS[s.holdout]} was held out (split unit: {s.holdout}; seed {s.seed}). A quarter of that was "
        f"for calibration; the rest, {scores['answers']:,} answers by {counts['scored']:,} people, is scored here."
    )
    served = [
        f"{use['stage']} by {use['model']} (version {use['served_by'] or 'not reported'}, temperature "
        f"{'as the model chose' if use['temperature'] is None else use['temperature']})"
        for use in scores["applied"]
    ]
    yield f"Narriva {panel.folder.get('version') or version('narriva')} used " + (
        f"a language model: {'; '.join(dict.fromkeys(served))}."
        if served
        else "its embedded engine, and no language model."
    )
    yield (
        f'Personas of at most {s.length:,} characters were written with the template "{panel.template}", from '
        f"{s.candidates} candidates in each of up to {s.iterations} iterations at temperature {s.temperature:g}"
        f"{', by the loop of the paper as written' * s.paper}."
    )
    if scores["blend"]:
        yield "Its probabilities were mixed with the embedded engine's, by weights learned on calibration answers."
    if counts["edited"]:
        yield f"{counts['edited']:,} personas have edits or rules, which may reflect held-out answers."
    yield f"Intervals are 95%, from {RESAMPLES:,} bootstrap resamples of respondents and, for new questions, scenarios."
