"""Estimates a job, gets leave to pay for it, and opens the gateway that its calls pass."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from narriva.errors import NarrivaError, Pending
from narriva.models.autologging import without_autologging
from narriva.models.batch import Batch
from narriva.models.gateway import Gateway
from narriva.models.model import Model
from narriva.models.rehearsal import Rehearsal
from narriva.result import Result
from narriva.settings import Settings, without_secrets
from narriva.storage.folder import Folder
from narriva.tracking import shown_uri
from narriva.workers import on_cluster

Rehearse = Callable[[Rehearsal], object]
"""Makes all the calls of a job, which the rehearsal answers with placeholders."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Usage(Result):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In dollars, or None where a price is unknown."""
    most_reasoning_tokens: int
    """What these calls may add by reasoning."""
    most_reasoning_cost: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate(Usage):
    """The most that a run uses with replies of the full length and no retries: every loop runs to its end."""

    headline = ("calls", "input_tokens", "output_tokens", "cost")

    likely: Usage
    """The same if each respondent's first candidate is kept, wherever the settings allow that."""
    destinations: list[str]
    stored_in: list[str]
    """The places that will hold copies of respondents' data."""
    sample_prompt: str


def estimate(settings: Settings, rehearse: Rehearse, out: Path, *, writes_personas: bool = False) -> Estimate:
    likely = rehearsal = _rehearsed(settings, rehearse)
    if writes_personas and settings.lms and settings.may_probe:
        likely = _rehearsed(settings, rehearse, is_worst_case=False)
    return Estimate(
        **_usage(rehearsal),
        likely=_usage(likely),
        destinations=_destinations(settings),
        stored_in=_copies(settings, out),
        sample_prompt=rehearsal.sample_prompt,
    )


def authorize(settings: Settings, rehearse: Rehearse) -> Settings:
    """The settings with a cap for any paid model. They keep `confirm` only if that is what set the cap."""
    gateway = Gateway(settings)
    models = [gateway.model(lm) for lm in settings.all_lms.values()]
    for model in models:
        _check_address(model, settings)
        gateway.budget.check_price(model)
    paid = [model.name for model in models if model.price and not model.price.is_free]
    if not paid or settings.max_cost is not None or settings.max_tokens is not None:
        return replace(settings, confirm=None)
    if settings.confirm is None:
        raise NarrivaError(f"{paid[0]} is a paid model. See what it would cost with --estimate, then set --max-cost.")
    return replace(settings, max_cost=settings.confirm(_rehearsed(settings, rehearse).cost or 0))


@contextmanager
def calling(folder: Folder | None, settings: Settings) -> Iterator[None]:
    """Model calls within are capped, and their replies kept in the folder, which must be open for writing."""
    with (
        on_cluster(settings.scheduler),
        _through_gateway(folder, settings) if settings.all_lms else without_autologging(),
    ):
        yield


@contextmanager
def _through_gateway(folder: Folder | None, settings: Settings) -> Iterator[None]:
    gateway, batch = Gateway(settings, folder.calls if folder else None), None
    if settings.batch:
        models = {lm.model: gateway.model(lm) for lm in settings.all_lms.values()}
        gateway.transport = batch = Batch(gateway.ledger, Path(settings.batch), models)
    if settings.confirm:
        # What the user agreed to just now is on top of what the panel has already spent.
        gateway.budget.max_cost += gateway.budget.cost
    try:
        with gateway.for_job():
            yield
    except Pending:
        assert batch is not None
        raise batch.write_requests() from None


def _usage(rehearsal: Rehearsal) -> Usage:
    return Usage(
        calls=rehearsal.calls,
        input_tokens=rehearsal.input_tokens,
        output_tokens=rehearsal.output_tokens,
        cost=rehearsal.cost,
        most_reasoning_tokens=rehearsal.reasoning_tokens,
        most_reasoning_cost=rehearsal.reasoning_cost,
    )


def _rehearsed(settings: Settings, rehearse: Rehearse, *, is_worst_case: bool = True) -> Rehearsal:
    gateway, rehearsal = Gateway(replace(settings, max_cost=None)), Rehearsal(is_worst_case=is_worst_case)
    gateway.transport = rehearsal
    if settings.all_lms:
        with gateway.for_job():
            rehearse(rehearsal)
    return rehearsal


def _check_address(model: Model, settings: Settings) -> None:
    if model.route.problem and not settings.batch:
        raise NarrivaError(f"The address of {model.name} is not known. {model.redact(model.route.problem)}")


def _destinations(settings: Settings) -> list[str]:
    destinations = []
    for role, lm in settings.all_lms.items():
        model = Model(lm, settings)
        _check_address(model, settings)
        where = f"by batch files in {settings.batch}" if settings.batch else f"at {model.address or 'its own engine'}"
        if model.provider == "ollama" and not settings.batch and not model.is_local:
            where += ", which may pass them on to Ollama's cloud"
        destinations.append(f"{role}: {model.name} {where}")
    if settings.all_lms and settings.scheduler:
        destinations.append(f"by way of the Dask cluster at {without_secrets(settings.scheduler)}")
    return destinations


def _copies(settings: Settings, out: Path) -> list[str]:
    places = [f"{out.resolve()}: answers, personas and the model's replies"]
    if settings.batch:
        places.append(f"{Path(settings.batch).resolve()}: prompts and replies")
    return [*places, f"{shown_uri()}: settings and scores only, unless --track-personas"]
