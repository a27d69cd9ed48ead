"""`narriva.capped` holds in every thread, and over a model that is put under it with `cap.lm`."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import dspy
import optuna
import pytest

import narriva
from narriva.programs import PersonaProgram
from tests.models.test_spending import bill
from tests.scripted import Say

CAP = 0.0005
EXAMPLES = [
    dspy.Example(question=f"Item {number}?", options=["Yes", "No"], answer="No").with_inputs("question", "options")
    for number in range(30)
]


@pytest.fixture
def lm(server):
    return dspy.LM("openai/gpt-4o-mini", api_base=server.url, api_key="test", max_tokens=100, cache=False)


@pytest.fixture
def twin(lm):
    return PersonaProgram(persona="Careful.", predict_lm=lm)


def in_evaluate(twin):
    dspy.Evaluate(devset=EXAMPLES, metric=lambda *_: 1, num_threads=4, max_errors=99)(twin)


def in_batch(twin):
    twin.batch(EXAMPLES, num_threads=4, max_errors=99, disable_progress_bar=True)


def in_optuna(twin):
    def objective(trial):
        return twin(**EXAMPLES[trial.number].inputs()).confidence

    optuna.create_study().optimize(objective, n_trials=len(EXAMPLES), n_jobs=4, catch=narriva.CapReached)


def in_acall(twin):
    async def ask_all():
        await asyncio.gather(*(twin.acall(**example.inputs()) for example in EXAMPLES), return_exceptions=True)

    asyncio.run(ask_all())


@pytest.mark.parametrize("ask_all", [in_evaluate, in_batch, in_optuna, in_acall])
def test_the_cap_holds_in_every_thread(twin, server, ask_all):
    with pytest.warns(UserWarning, match="The cap stopped some calls"), narriva.capped(max_cost=CAP) as cap:
        ask_all(twin)
    assert 0 < len(server.requests) < len(EXAMPLES)
    assert cap.cost == pytest.approx(bill(server))
    assert cap.cost <= CAP


def test_an_inner_cap_does_not_lift_an_outer_one(twin, server):
    with pytest.warns(UserWarning, match="The cap stopped"), narriva.capped(max_cost=CAP), narriva.capped(max_cost=9):
        in_optuna(twin)
    assert 0 < bill(server) <= CAP


def test_a_cap_that_a_thread_opens_does_not_lift_the_one_around_that_thread(twin, server):
    def trial():
        with narriva.capped(max_cost=9):
            in_batch(twin)

    with pytest.warns(UserWarning, match="The cap stopped"), narriva.capped(max_cost=CAP), ThreadPoolExecutor() as pool:
        pool.submit(trial).result()
    assert 0 < bill(server) <= CAP


def test_the_cap_ends_with_its_block(twin, server):
    with narriva.capped(max_cost=CAP):
        pass
    in_batch(twin)
    assert bill(server) > CAP


def test_a_model_under_the_cap_stops_at_it(lm, server):
    server.script = lambda request: "Word. " * 60
    with pytest.warns(UserWarning, match="The cap stopped"), narriva.capped(max_cost=CAP) as cap:
        for number in range(30):
            with suppress(narriva.CapReached):
                cap.lm(lm)(f"Reflect on {number}.")
    assert 0 < cap.cost == pytest.approx(bill(server))
    assert cap.cost <= CAP


def test_a_model_under_the_cap_keeps_its_own_settings(lm, server):
    with narriva.capped(max_cost=1) as cap:
        cap.lm(lm.copy(temperature=0.3, max_tokens=9_000, top_p=0.5))("Reflect.")
    body = server.requests[0].body
    assert (body["temperature"], body["top_p"]) == (0.3, 0.5)
    assert body["max_output_tokens"] == 9_000


def test_a_model_under_the_cap_gives_a_fresh_reply_to_each_rollout(lm, server):
    with narriva.capped(max_cost=1) as cap:
        replies = {cap.lm(lm).copy(rollout_id=rollout, temperature=1)("Propose.")[0] for rollout in range(3)}
    assert len(replies) == 3
    assert cap.cost == pytest.approx(bill(server))


def test_a_model_under_the_cap_can_be_awaited(lm, server):
    with narriva.capped(max_cost=1) as cap:
        asyncio.run(cap.lm(lm).acall("Reflect."))
    assert 0 < cap.cost == pytest.approx(bill(server))


def test_threads_that_share_a_model_under_the_cap_each_record_their_own_cost(lm, server):
    server.script = lambda request: Say("Yes. " * len(request.prompt), delay=0.01)
    with narriva.capped(max_cost=1) as cap, ThreadPoolExecutor(8) as pool:
        list(pool.map(cap.lm(lm), ["?" * length for length in range(1, 25)]))
    assert sum(entry["cost"] for entry in lm.history) == pytest.approx(bill(server))


def test_a_program_whose_model_is_under_the_cap_pays_once(lm, server):
    with narriva.capped(max_cost=1) as cap, dspy.context(lm=cap.lm(lm)):
        PersonaProgram(persona="Careful.")(**EXAMPLES[0].inputs())
    assert 0 < cap.cost == pytest.approx(bill(server))
    assert len(lm.history) == 1


def test_a_model_under_a_cap_that_has_ended_is_a_clear_error(lm, server):
    with narriva.capped(max_cost=1) as cap:
        capped_lm = cap.lm(lm)
    with pytest.raises(narriva.NarrivaError, match="block has ended"):
        capped_lm("Reflect.")
    assert not server.requests


@pytest.mark.parametrize(("setting", "limit"), [("max_cost", 1e-9), ("max_tokens", 1)])
def test_the_caps_message_names_its_argument_and_no_command(twin, setting, limit):
    with (
        pytest.warns(UserWarning, match=f"`{setting}`"),
        narriva.capped(**{setting: limit}),
        pytest.raises(narriva.CapReached, match=f"Give `narriva.capped` a higher `{setting}`") as stop,
    ):
        twin(**EXAMPLES[0].inputs())
    assert "command" not in str(stop.value)
