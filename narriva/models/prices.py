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
    def listed(cls, entry: Mapping[str, Any], *, batch: bool) -> "Price | None":
        """From an entry of the table that DSPy bundles. A listed price of zero is a gap in it, not a gift."""

        def rate(name: str) -> float:
            return float((batch and entry.get(f"{name}_batches")) or entry.get(name) or 0)

        input, output = rate("input_cost_per_token"), rate("output_cost_per_token")
        if not (input and output):
            return None
        output = output if batch else max(output, rate("output_cost_per_reasoning_token"))
        read, write = rate("cache_read_input_token_cost"), rate("cache_creation_input_token_cost")
        return cls(input, output, min(read or input, input), max(write, input))

    @property
    def free(self) -> bool:
        return not (self.input or self.output)

    def of(self, tokens: Tokens) -> float:
        plain = max(tokens.input - tokens.cache_read - tokens.cache_write, 0)
        cached = tokens.cache_read * self.cache_read + tokens.cache_write * self.cache_write
        return plain * self.input + cached + tokens.output * self.output
