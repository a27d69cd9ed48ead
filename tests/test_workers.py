"""Worker processes on this machine, and a real Dask scheduler and workers on loopback."""

import os
import threading

import pytest
from distributed import Client, LocalCluster

import narriva
from narriva import CapReached, NarrivaError, workers
from narriva.storage.records import Records
from tests.scripted import Say, arbitrary
from tests.tables import small_table

TABLE = small_table(40)
QUICK = {"candidates": 2, "iterations": 2, "early_stop": False}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers stand in another folder, and so can open no file of the driver's by its relative name."""
    loopback = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, **loopback) as running,
        Client(running, set_as_default=False) as client,
    ):
        client.run(os.chdir, str(tmp_path_factory.mktemp("elsewhere")))
        yield client


def kill_one(cluster):
    cluster.wait_for_workers(2)
    os.kill(next(iter(cluster.run(os.getpid).values())), 9)


@pytest.mark.slow
def test_worker_processes_write_the_same_personas(compiled, monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_SHARING", 0)
    monkeypatch.setattr(workers.loky, "cpu_count", lambda: 2)
    assert len(set(workers.mapped(lambda _: os.getpid(), range(40)))) > 1
    assert narriva.compile(TABLE).personas() == compiled.personas()


@pytest.mark.slow
def test_a_cluster_compiles_and_evaluates_as_this_machine_does(compiled, cluster):
    with workers.on_cluster(address := cluster.scheduler.address):
        assert set(workers.mapped(lambda _: os.getpid(), range(10))) <= set(cluster.run(os.getpid).values())
    panel = narriva.compile(TABLE, scheduler=address)
    assert panel.personas() == compiled.personas()
    assert narriva.evaluate(panel, scheduler=address).table().equals(narriva.evaluate(compiled).table())


@pytest.mark.slow
def test_a_worker_killed_during_a_compile_loses_nothing(compiled, cluster, monkeypatch):
    saved, save = [], Records.update

    def save_and_kill(records, respondent, **changes):
        saved.append(respondent)
        if len(saved) == 9:
            kill_one(cluster)
        save(records, respondent, **changes)

    monkeypatch.setattr(Records, "update", save_and_kill)
    assert narriva.compile(TABLE, scheduler=cluster.scheduler.address).personas() == compiled.personas()
    assert len(saved) == 40


@pytest.mark.slow
def test_a_cluster_makes_the_calls_with_its_own_key_and_the_driver_keeps_the_cap(cluster, server, model, monkeypatch):
    server.script, table = arbitrary, small_table(4)
    monkeypatch.setenv("OPENAI_API_KEY", "the-driver-s-key")
    local = narriva.compile(table, "local", **QUICK, **model)
    server.requests.clear()
    options = {**QUICK, **model, "scheduler": cluster.scheduler.address}
    with pytest.raises(CapReached):
        narriva.compile(table, **options | {"max_cost": 0.004})
    assert 0 < (server.tokens[0] * 0.15 + server.tokens[1] * 0.6) / 1e6 <= 0.004
    assert narriva.compile(table, **options).personas() == local.personas()
    assert {request.headers["Authorization"] for request in server.requests} == {"Bearer none"}


@pytest.mark.slow
def test_every_call_of_a_killed_worker_is_booked_and_errors_come_back(cluster, server, model):
    def script(request):
        if len(server.requests) == 6:
            threading.Thread(target=kill_one, args=[cluster]).start()
        return (
            Say(status=429)
            if len(server.requests) == 1
            else Say(arbitrary(request), delay=1.0 * (len(server.requests) < 10))
        )

    server.script = script
    panel = narriva.compile(small_table(4), **QUICK, **model, scheduler=cluster.scheduler.address)
    spent = panel.spending()
    assert (panel.counts()["compiled"], spent.unconfirmed_calls > 0) == (4, True)
    assert spent.calls >= len(server.requests)
    assert spent.input_tokens >= server.tokens[0]


@pytest.mark.slow
def test_an_address_with_no_scheduler_gets_a_clear_error(server, monkeypatch):
    monkeypatch.setattr(workers, "_WAIT_FOR_CLUSTER", 0.5)
    with pytest.raises(NarrivaError, match="No Dask scheduler answers"):
        narriva.compile(TABLE, scheduler=f"tcp://127.0.0.1:{server.server_port}")


@pytest.mark.slow
def test_every_embedded_job_can_be_sent_to_workers(panel, cluster):
    asks, remote = small_table(20).drop(columns="answer"), {"scheduler": cluster.scheduler.address}
    assert narriva.predict(panel, asks, **remote).equals(narriva.predict(panel, asks))
    new = asks.head(2).assign(question=lambda own: own["question"] + " Even abroad?")
    there, here = (narriva.simulate(panel, new, **own).table()["share"].tolist() for own in (remote, {}))
    assert there == pytest.approx(here, abs=1e-3)
    studies = (
        narriva.experiment("in-study", TABLE, name, limit=6, **QUICK, **own) for name, own in (("a", remote), ("b", {}))
    )
    assert next(studies).table.equals(next(studies).table)
    assert len(narriva.sweep(TABLE, 3, limit=6, **remote)) == 3
