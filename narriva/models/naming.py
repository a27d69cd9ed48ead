"""Turns the models that a user names into a `dspy.LM` for each role."""

import os
import re
from dataclasses import replace
from typing import Any

import dspy

from narriva.errors import NarrivaError
from narriva.models.model import Model
from narriva.models.routes import route_of
from narriva.settings import ROLES, Settings

_PROVIDERS = "openai/, anthropic/, gemini/, azure/, vertex_ai/, ollama_chat/, hosted_vllm/, openrouter/ or groq/"
_KEY_VARIABLES = {"hosted_vllm": "HOSTED_VLLM_API_KEY", "azure": "AZURE_API_KEY", "vertex_ai": "VERTEX_API_KEY"}
"""Those that DSPy's own client does not read."""


class NamedLM(dspy.LM):
    """A model made from a name and an address. A Dask worker can make it again from those, with its own key."""

    def __init__(self, name: str, api_base: str | None) -> None:
        provider, _, model = name.partition("/")
        if model:
            super().__init__(name, **_client_options(provider, api_base))
        if not model or not route_of(self).provider:
            raise NarrivaError(f'"{name}" names no known provider. Start a model\'s name with {_PROVIDERS}.')
        self.named = name, api_base

    def update_history(self, entry: dict[str, Any]) -> None:
        """Keep no prompts in memory: the user has no handle on this object to read them from."""


def with_models(
    settings: Settings, roles: tuple[str, ...] = ROLES, *, use_configured: bool = True, asks_questions: bool = False
) -> Settings:
    """The settings with `lms` filled in for these roles, and with `question_model` if one is named.

    `use_configured` lets a model from `dspy.configure` count. With `asks_questions`, the default model takes the
    question model's role too.
    """
    default = settings.lm
    if default is None and use_configured:
        default = dspy.settings.lm
    chosen = {role: getattr(settings, f"{role}_lm") or default for role in roles}
    if not any(chosen.values()):
        chosen = {}
    if question_lm := settings.question_lm or (default if asks_questions else None):
        chosen["question"] = question_lm
    if not chosen:
        if settings.api_base or settings.batch:
            flag = "--api-base" if settings.api_base else "--batch"
            raise NarrivaError(f"{flag} needs a model. Name one with --lm.")
        return settings
    if missing := [role for role, lm in chosen.items() if lm is None]:
        raise NarrivaError(f"No model is named for {' or '.join(missing)}. Name one for every other role with --lm.")
    names = [lm for lm in (settings.lm, *chosen.values()) if isinstance(lm, str)]
    if settings.api_base and not names:
        raise NarrivaError("api_base goes with a model's name. A dspy.LM takes its own api_base.")
    built = {}
    for name in dict.fromkeys(names):
        # The address is for the first model's provider. Another provider's key and prompts must not go there.
        at_address = name.partition("/")[0] == names[0].partition("/")[0]
        built[name] = NamedLM(name, settings.api_base if at_address else None)
    lms = {role: built[lm] if isinstance(lm, str) else lm for role, lm in chosen.items()}
    question_model = lms.pop("question", None)
    return replace(settings, lms=lms, question_model=question_model)


def withholds_sensitive(settings: Settings) -> bool:
    """Whether sensitive answers must be kept from these models: some are remote, and the user did not allow it."""
    if settings.sensitive or not settings.lms:
        return False
    return bool(settings.batch) or not all(Model(lm, settings).is_local for lm in settings.lms.values())


def _client_options(provider: str, api_base: str | None) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if provider in _KEY_VARIABLES and (key := os.getenv(_KEY_VARIABLES[provider])):
        options["api_key"] = key
    if not api_base:
        return options
    if not re.match(r"https?://[^/\s]", api_base):
        raise NarrivaError("--api-base must be an address that starts with http:// or https://.")
    options["api_base"] = api_base.rstrip("/")
    if provider.startswith("ollama") and not options["api_base"].endswith("/v1"):
        options["api_base"] += "/v1"
    if provider == "openai":
        # Compatible servers have no Responses API, and many ask for no key.
        options |= {"model_type": "chat", "api_key": os.getenv("OPENAI_API_KEY") or "none"}
    return options
