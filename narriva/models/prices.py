"""What a model charges."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from narriva.models.calls import Tokens


@dataclass(frozen=True)
class Price:
    """Dollars a token."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    @classmethod
    def per_million(cls, input: float, output: float) -> "Price":
        return cls(input / 1e6, output / 1e6, input / 1e6, input / 1e6)

    @classmethod
    def listed(cls, catalog: Mapping[str, Any], *, batch: bool) -> "Price | None":
        """The price in a model's entry of DSPy's table. A listed price of zero is a gap in the table, so it is None."""

        def rate(name: str) -> float:
            batch_rate = catalog.get(f"{name}_batches") if batch else None
            return float(batch_rate or catalog.get(name) or 0)

        input, output = rate("input_cost_per_token"), rate("output_cost_per_token")
        if not input or not output:
            return None
        if not batch:
            output = max(output, rate("output_cost_per_reasoning_token"))
        cache_read = min(rate("cache_read_input_token_cost") or input, input)
        cache_write = max(rate("cache_creation_input_token_cost"), input)
        return cls(input, output, cache_read, cache_write)

    @property
    def is_free(self) -> bool:
        return not (self.input or self.output)

    def of(self, tokens: Tokens) -> float:
        plain = max(tokens.input - tokens.cache_read - tokens.cache_write, 0)
        cached = tokens.cache_read * self.cache_read + tokens.cache_write * self.cache_write
        return plain * self.input + cached + tokens.output * self.output
