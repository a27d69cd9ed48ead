"""Estimates a job, gets leave to pay for it, and opens the gateway that its calls pass."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from narriva.errors import NarrivaError, Pending
from narriva.models.batch import Batch
from narriva.models.gateway import Gateway
from narriva.models.rehearsal import Estimate, Rehearsal
from narriva.panels.folder import Folder
from narriva.settings import Access, from_options, without_secrets
from narriva.tracking import shown_uri
from narriva.workers import on_cluster

Rehearse = Callable[[Rehearsal], object]


def estimated(access: Access, lms: Mapping[str, Any], rehearse: Rehearse) -> Estimate:
    """What a job would send, found by running it against placeholders."""
    gateway, rehearsal = Gateway(replace(access, max_cost=None)), Rehearsal()
    gateway.transport = rehearsal
    if lms:
        with gateway.active(threads=False):
            rehearse(rehearsal)
    for role, model in ((role, gateway.model(lm)) for role, lm in lms.items()):
        where = f"by batch files in {access.batch}" if access.batch else f"at {model.address or 'its own engine'}"
        rehearsal.estimate.destinations.append(f"{role}: {model.name} {where}")
    if lms and access.scheduler:
        rehearsal.estimate.destinations.append(f"by way of the Dask cluster at {without_secrets(access.scheduler)}")
    return rehearsal.estimate


def authorised(access: Access, lms: Mapping[str, Any], rehearse: Rehearse) -> Access:
    """The access with a cap for any paid model. Its `confirm` is kept only if that set the cap."""
    gateway = Gateway(access)
    models = [gateway.model(lm) for lm in lms.values()]
    for model in models:
        gateway.require_bound(model)
    paid = [model.name for model in models if model.price and not model.price.free]
    if not paid or access.max_cost is not None or access.max_tokens is not None:
        return replace(access, confirm=None)
    if access.confirm is None:
        raise NarrivaError(f"{paid[0]} is a paid model. See what it would cost with --estimate, then set --max-cost.")
    return replace(access, max_cost=access.confirm(estimated(access, lms, rehearse).cost or 0))


@contextmanager
def calling(folder: Folder, access: Access, lms: Mapping[str, Any]) -> Iterator[None]:
    """Model calls within are capped, and their replies kept in the folder, which must be open for writing."""
    with on_cluster(access.scheduler), _through_gateway(folder, access, lms) if lms else nullcontext():
        yield


@contextmanager
def _through_gateway(folder: Folder, access: Access, lms: Mapping[str, Any]) -> Iterator[None]:
    gateway, batch = Gateway(access, folder.database), None
    if access.confirm:
        # What the user agreed to just now is on top of what the panel has already spent.
        gateway.ledger.max_cost += gateway.ledger.cost
    if access.batch:
        models = {lm.model: gateway.model(lm) for lm in lms.values()}
        gateway.transport = batch = Batch(gateway.ledger, Path(access.batch), models)
    try:
        with gateway.active(threads=not batch):
            yield
    except Pending:
        assert batch is not None
        raise batch.write() from None


@contextmanager
def capped(**options: Any) -> Iterator[None]:
    """Put one cap (`max_cost`, `max_tokens`) and one `concurrency` over the DSPy modules that are used within."""
    [access] = from_options(options, Access)
    if access.batch:
        raise NarrivaError("Batch files need a panel. Use narriva.compile.")
    with Gateway(access).active():
        yield


def stored_in(estimate: Estimate, panel: Path, access: Access) -> Estimate:
    """The estimate with the places that will hold copies of respondents' data."""
    places = [f"{panel.resolve()}: answers, personas and the model's replies"]
    places += [f"{Path(access.batch).resolve()}: prompts and replies"] if access.batch else []
    return replace(estimate, stored_in=[*places, f"{shown_uri()}: settings and scores only, unless --track-personas"])
