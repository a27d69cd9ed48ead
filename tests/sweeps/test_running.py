"""How a sweep with a language model runs its trials."""

import narriva
from tests.scripted import sampling
from tests.tables import small_table


def test_the_first_trial_is_the_users_real_compile_and_the_others_run_in_full(server, model):
    server.script = sampling()
    table = narriva.sweep(small_table(3), 2, **model)
    own, other = table.to_dict("records")
    assert (own["candidates"], own["iterations"]) == (5, 3)
    assert own["tokens"] < other["tokens"]
    assert table.attrs["recommended"]["trial"] == 1
    assert "--no-early-stop" not in table.attrs["command"]


def test_a_range_of_candidates_is_run_exactly(server, model):
    server.script = sampling()
    table = narriva.sweep(small_table(3), 1, ranges={"candidates": (5, 5), "iterations": (1, 1)}, **model)
    assert len(server.of("generate")) == 5 * table["respondents"][0]
    assert "--no-early-stop" in table.attrs["command"]
