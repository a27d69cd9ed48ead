"""The keyword arguments that several functions share. Each is a field of `Settings`, which explains it."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypedDict, TypeVar, get_args

from narriva.errors import NarrivaError, hint
from narriva.settings import LM, Settings

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


class ReadingOptions(TypedDict, total=False):
    codebook: str | Path | None
    qsf: str | Path | None
    demographics: bool


class SpendingOptions(TypedDict, total=False):
    max_cost: float | None
    max_tokens: int | None
    price: tuple[float, float] | None
    reasoning_tokens: int | None
    reasoning_effort: str | None
    predict_temperature: float | None
    concurrency: int
    requests_per_minute: float | None
    tokens_per_minute: float | None
    timeout: float


class ModelOptions(SpendingOptions, total=False):
    lm: str | LM | None
    predict_lm: str | LM | None
    question_lm: str | LM | None
    api_base: str | None
    sensitive: bool
    batch: str | Path | None
    scheduler: str | None
    confirm: Callable[[float], float] | None


class InspectOptions(ReadingOptions, ModelOptions, total=False):
    pass


class CompileOptions(ReadingOptions, ModelOptions, total=False):
    template: str | Path | None
    candidates: int
    iterations: int
    temperature: float
    early_stop: bool
    length: int
    traits: int | None
    paper: bool
    holdout: str
    seed: int
    generate_lm: str | LM | None
    feedback_lm: str | LM | None


def spelled_out(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Make a function's `**options: Unpack[...]` as real at run time as it is to an editor.

    `help` and notebooks then list each option with its default, and a misspelt one is refused.
    """
    signature = inspect.signature(function)
    *parameters, options = signature.parameters.values()
    [typed_dict] = get_args(options.annotation)
    for name, annotation in typed_dict.__annotations__.items():
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, kind, default=getattr(Settings, name), annotation=annotation))
    names = [parameter.name for parameter in parameters]

    @wraps(function)
    def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Returned:
        if unknown := sorted(kwargs.keys() - names):
            raise NarrivaError(f'There is no option "{unknown[0]}" here.{hint(unknown[0], names)}')
        return function(*args, **kwargs)

    checked.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return checked
