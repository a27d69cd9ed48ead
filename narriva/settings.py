"""Everything that a user can set, in one object. Each field has the name of its flag."""

import math
import re
import shlex
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeAlias

from narriva.errors import NarrivaError

HOLDOUTS = ("answers", "questions", "scenarios", "none")
STUDIES = ("in-study", "tokens", "domains", "theories", "cross-study", "iterations", "themes")
REASONING_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
ROLES = ("generate", "predict", "feedback")
DEFAULT_PRESET, PAPER_PRESET = "default", "paper"
DEFAULT_ACCURACY = 0.95
"""The share of an assistant's own answers that must be right."""
DEFAULT_UI_PORT = 5757
"""macOS listens on MLflow's usual 5000."""
MOST_TRAITS = 14
_STORED = ("candidates", "iterations", "temperature", "early_stop", "length", "paper", "holdout", "seed")
_STORED_IF_SET = ("reasoning_effort", "predict_temperature", "traits")
_FOR_ONE_RUN = ("max_cost", "max_tokens", "confirm", "lms", "question_model")

LM: TypeAlias = Any
"""A `dspy.BaseLM`. DSPy has no type annotations."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    # How the survey file is read.
    codebook: str | Path | None = None
    qsf: str | Path | None = None
    demographics: bool = False

    # How personas are written. A panel stores these.
    template: str | Path | None = None
    """A name or a YAML file. By default `basic` with a language model, and `evidence` without."""
    candidates: int = 5
    iterations: int = 3
    temperature: float = 1.5
    early_stop: bool = True
    length: int = 1600
    traits: int | None = None
    """The most traits that the embedded engine learns. By default, hidden answers decide."""
    paper: bool = False
    holdout: str = "answers"
    seed: int = 0
    reasoning_effort: str | None = None
    """One of `REASONING_EFFORTS`. By default it is the model's own, and `none` with Ollama."""
    predict_temperature: float | None = None
    """For scoring and predicting. By default it is 0, and 1 from Gemini 3 on."""

    # Where calls go, and what they may cost. These are never stored.
    lm: str | LM | None = None
    generate_lm: str | LM | None = None
    predict_lm: str | LM | None = None
    feedback_lm: str | LM | None = None
    question_lm: str | LM | None = None
    """A model that reads the questionnaire, and never sees a person. By default `lm`, except with `paper`."""
    api_base: str | None = None
    sensitive: bool = False
    """Whether answers on a person's own health, religion, politics, sexuality or ethnicity may go to a remote model."""
    max_cost: float | None = None
    max_tokens: int | None = None
    price: tuple[float, float] | None = None
    """Dollars for a million input tokens, and for a million output tokens."""
    reasoning_tokens: int | None = None
    concurrency: int = 8
    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None
    timeout: float = 300
    batch: str | Path | None = None
    scheduler: str | None = None
    """The address of a Dask cluster to work on."""
    confirm: Callable[[float], float] | None = None
    """Given an estimate in dollars, returns the most that the user agrees to spend."""

    lms: Mapping[str, LM] = field(default_factory=dict)
    """The model for each role, which `models.naming.with_models` works out. Empty where no model sees a person."""
    question_model: LM | None = None
    """The question model, worked out in the same way."""

    def __post_init__(self) -> None:
        check_range("candidates", self.candidates, 1, 100, whole=True)
        check_range("iterations", self.iterations, 1, 100, whole=True)
        check_range("temperature", self.temperature, 0, 2)
        check_range("predict_temperature", self.predict_temperature, 0, 2)
        if self.reasoning_effort not in (None, *REASONING_EFFORTS):
            efforts = ", ".join(REASONING_EFFORTS)
            raise NarrivaError(f'reasoning_effort must be one of {efforts}, not "{self.reasoning_effort}".')
        check_range("length", self.length, 100, 20_000, whole=True)
        check_range("traits", self.traits, 0, MOST_TRAITS, whole=True)
        check_range("seed", self.seed, 0, 2**32 - 1, whole=True)
        if self.holdout not in HOLDOUTS:
            raise NarrivaError(f'holdout must be one of {", ".join(HOLDOUTS)}, not "{self.holdout}".')
        # One `dspy.LM` holds at most 100 connections.
        check_range("concurrency", self.concurrency, 1, 100, whole=True)
        check_range("timeout", self.timeout, 0.01, 86_400)
        for name in ("max_cost", "max_tokens", "reasoning_tokens"):
            check_range(name, getattr(self, name), 0)
        for name in ("requests_per_minute", "tokens_per_minute"):
            check_range(name, getattr(self, name), 1)
        if self.price is not None and len(self.price) != 2:
            raise NarrivaError("price needs two numbers: dollars per million input tokens, and per million output.")
        for rate in self.price or ():
            check_range("price", rate, 0)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Settings":
        """The settings for some keyword arguments, in which None stands for the default."""
        return cls(**{name: value for name, value in options.items() if value is not None})

    @property
    def preset(self) -> str:
        """The name of the collaborators to use. See `programs.prompting` and `optimizers.presets`."""
        return PAPER_PRESET if self.paper else DEFAULT_PRESET

    @property
    def may_probe(self) -> bool:
        """Whether a model's first candidate may be kept without a search. See `optimizers.probing`."""
        return self.early_stop and not self.paper

    @property
    def all_lms(self) -> dict[str, LM]:
        """Every model that may be called, by role."""
        return {**self.lms, "question": self.question_model} if self.question_model else dict(self.lms)

    @property
    def names_a_predictor(self) -> bool:
        return self.lm is not None or self.predict_lm is not None

    def stored(self) -> dict[str, Any]:
        """The settings that decide the personas, apart from the template and the models."""
        names = [*_STORED, *(name for name in _STORED_IF_SET if getattr(self, name) is not None)]
        return {name: getattr(self, name) for name in names}

    def given(self) -> dict[str, Any]:
        """Every field by name. Unlike `dataclasses.asdict`, this does not copy the models."""
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}


def default_template(*, has_model: bool) -> str:
    """The name of the template for a user who names none. `evidence` is the embedded engine's own."""
    return "basic" if has_model else "evidence"


def check_range(
    name: str, value: float | None, lowest: float, highest: float = math.inf, *, whole: bool = False
) -> None:
    """Raise unless the value is None, or a finite number within the bounds."""
    if value is None:
        return
    is_number = isinstance(value, int if whole else int | float)
    if is_number and math.isfinite(value) and lowest <= value <= highest:
        return
    kind = "whole number" if whole else "number"
    bounds = f"{lowest} or more" if highest == math.inf else f"from {lowest} to {highest}"
    raise NarrivaError(f"{name} must be a {kind}, {bounds}, not {value!r}.")


def command_flags(options: Mapping[str, Any], always: Collection[str] = ()) -> str:
    """The command-line flags that set these options, leaving out defaults and caps unless they are in `always`."""
    defaults = Settings().given()
    flags = []
    for name, value in options.items():
        is_changed = name in defaults and name not in _FOR_ONE_RUN and value != defaults[name]
        if value is not None and (is_changed or name in always):
            flags += _flag(name.replace("_", "-"), value)
    return shlex.join(flags)


def without_secrets(address: str) -> str:
    """The address without a password or a query, either of which may hold a key."""
    return re.sub(r"(?<=://)[^/@]*@|\?.*", "", address) if "://" in address else address


def _flag(name: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return [f"--{name}" if value else f"--no-{name}"]
    if isinstance(value, tuple):
        return [f"--{name}", ",".join(map(str, value))]
    return [f"--{name}", without_secrets(str(getattr(value, "model", value)))]
