"""What a user can set. `Settings` decide the personas; `Access` decides where calls go, and is never stored."""

import math
import re
import shlex
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from narriva.errors import NarrivaError, hint

HOLDOUTS = ("answers", "questions", "scenarios", "none")
STUDIES = ("in-study", "tokens", "domains", "theories", "cross-study", "iterations", "themes")
ROLES = ("generate", "predict", "feedback")


@dataclass(frozen=True)
class Settings:
    template: str | None = None
    """A name or a YAML file. By default `basic` with a language model, and `evidence` without."""
    candidates: int = 5
    iterations: int = 3
    temperature: float = 1.5
    early_stop: bool = True
    length: int = 1600
    paper: bool = False
    holdout: str = "answers"
    seed: int = 0

    def __post_init__(self) -> None:
        within("candidates", self.candidates, 1, 100, whole=True)
        within("iterations", self.iterations, 1, 100, whole=True)
        within("temperature", self.temperature, 0, 2)
        within("length", self.length, 100, 20_000, whole=True)
        within("seed", self.seed, 0, 2**32 - 1, whole=True)
        if self.holdout not in HOLDOUTS:
            raise NarrivaError(f'holdout must be one of {", ".join(HOLDOUTS)}, not "{self.holdout}".')


@dataclass(frozen=True)
class Reading:
    """How a survey file is read."""

    codebook: str | Path | None = None
    qsf: str | Path | None = None
    demographics: bool = False


@dataclass(frozen=True)
class Access:
    """Each model is a `provider/name` string or a `dspy.LM`."""

    lm: Any = None
    generate_lm: Any = None
    predict_lm: Any = None
    feedback_lm: Any = None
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

    def __post_init__(self) -> None:
        # One `dspy.LM` holds at most 100 connections.
        within("concurrency", self.concurrency, 1, 100, whole=True)
        within("timeout", self.timeout, 0.01, 86_400)
        for name, lowest in (("max_cost", 0), ("max_tokens", 0), ("reasoning_tokens", 0)):
            within(name, getattr(self, name), lowest)
        for name in ("requests_per_minute", "tokens_per_minute"):
            within(name, getattr(self, name), 1)
        if self.price is not None and len(self.price) != 2:
            raise NarrivaError("price needs two numbers: dollars per million input tokens, and per million output.")
        for rate in self.price or ():
            within("price", rate, 0)


def within(name: str, value: float | None, lowest: float, highest: float = math.inf, *, whole: bool = False) -> None:
    if value is None:
        return
    if (
        not isinstance(value, int if whole else int | float)
        or not math.isfinite(value)
        or not lowest <= value <= highest
    ):
        bounds = f"{lowest} or more" if highest == math.inf else f"from {lowest} to {highest}"
        raise NarrivaError(f"{name} must be a {'whole ' * whole}number, {bounds}, not {value!r}.")


def command_flags(options: Mapping[str, Any], always: Collection[str] = ()) -> str:
    """The flags that set these options, less those at their defaults. A cap is for one run, so it is never repeated."""
    defaults = {field.name: field.default for kind in (Reading, Settings, Access) for field in fields(kind)}
    flags = []
    for name, value in options.items():
        repeated = name in defaults and value != defaults[name] and name not in ("max_cost", "max_tokens", "confirm")
        if value is not None and (repeated or name in always):
            flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
            text = ",".join(map(str, value)) if isinstance(value, tuple) else str(getattr(value, "model", value))
            flags += [flag] if isinstance(value, bool) else [flag, without_secrets(text)]
    return shlex.join(flags)


def without_secrets(address: str) -> str:
    """Without a password or a query, which may hold a key."""
    return re.sub(r"(?<=://)[^/@]*@|\?.*", "", address) if "://" in address else address


def from_options(options: Mapping[str, Any], *kinds: type) -> list[Any]:
    """Sort keyword arguments into one object of each kind. None stands for the default."""
    names = [{field.name for field in fields(kind)} for kind in kinds]
    for name in sorted(set(options).difference(*names)):
        raise NarrivaError(f'There is no option "{name}" here.{hint(name, set().union(*names))}')
    given = {name: value for name, value in options.items() if value is not None}
    return [kind(**{name: given[name] for name in own & set(given)}) for kind, own in zip(kinds, names, strict=True)]
