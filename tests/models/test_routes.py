"""Azure and Vertex. Each test that calls one gives a key, so that DSPy looks for no other credentials."""

import os

import pytest

import narriva
from tests.tables import small_table

ONCE = {"candidates": 1, "iterations": 1, "max_cost": 50}
PROJECT = {"GOOGLE_CLOUD_PROJECT": "study"}


@pytest.fixture(autouse=True)
def no_cloud_settings(isolated, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("AZURE", "GOOGLE", "GCLOUD", "CLOUDSDK", "VERTEX"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(tmp_path))
    monkeypatch.setenv("NO_GCE_CHECK", "true")


@pytest.mark.parametrize(
    ("lm", "variables", "address"),
    [
        ("azure/gpt-5-mini", {"AZURE_OPENAI_ENDPOINT": "https://uni.invalid"}, "https://uni.invalid/openai/v1"),
        ("azure/gpt-5-mini", {"AZURE_API_BASE": "https://uni.invalid"}, "https://uni.invalid/openai/v1"),
        ("vertex_ai/gemini-3.5-flash", PROJECT, "https://aiplatform.googleapis.com/v1/projects/study/locations/global"),
        ("vertex_ai/gemini-3.5-flash", {**PROJECT, "VERTEXAI_LOCATION": "europe-west4"}, "https://europe-west4-"),
        ("vertex_ai/claude-haiku-4-5", {**PROJECT, "GOOGLE_CLOUD_LOCATION": "europe-west1"}, "https://europe-west1-"),
    ],
)
def test_the_estimate_shows_the_real_destination_and_a_price(monkeypatch, lm, variables, address):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    estimate = narriva.estimate(small_table(1), lm=lm, **ONCE)
    assert estimate.destinations[0].startswith(f"generate: {lm} at {address}")
    assert estimate.cost > 0


@pytest.mark.parametrize(
    ("lm", "variable"), [("azure/gpt-5-mini", "AZURE_OPENAI_ENDPOINT"), ("vertex_ai/gemini-3.5-flash", "_PROJECT")]
)
def test_a_missing_endpoint_or_project_is_named(lm, variable):
    with pytest.raises(narriva.NarrivaError, match=variable):
        narriva.estimate(small_table(1), lm=lm)


@pytest.mark.parametrize(
    ("lm", "path"),
    [
        ("azure/gpt-5-mini", "/openai/v1/responses"),
        ("vertex_ai/gemini-3.5-flash", "/locations/global/publishers/google/models/gemini-3.5-flash:generateContent"),
        ("vertex_ai/claude-haiku-4-5", "/locations/global/publishers/anthropic/models/claude-haiku-4-5:rawPredict"),
    ],
)
def test_a_panel_compiles_at_the_destination_that_the_estimate_showed(server, monkeypatch, lm, path):
    for name, value in {**PROJECT, "AZURE_API_KEY": "a-test-key", "VERTEX_API_KEY": "ya29.a-test-key"}.items():
        monkeypatch.setenv(name, value)
    root = server.url.removesuffix("/v1")
    shown = narriva.estimate(small_table(1), lm=lm, api_base=root, **ONCE).destinations[0].partition(" at ")[2]
    panel = narriva.compile(small_table(1), lm=lm, api_base=root, **ONCE)
    assert (panel.failures(), panel.models["predict"], panel.spending().unconfirmed_calls) == ({}, lm, 0)
    assert server.requests[0].path.endswith(path)
    assert (root + server.requests[0].path).startswith(shown)
    assert server.requests[0].body.get("store") is (False if lm.startswith("azure") else None)
