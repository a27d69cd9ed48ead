"""The base class of what Narriva's functions return."""

from dataclasses import dataclass, fields
from html import escape
from typing import Any, ClassVar


@dataclass(frozen=True, eq=False, repr=False)
class Result(dict[str, Any]):
    """A dataclass that is also a dict of its fields, which is what `--json` prints.

    Subclasses are declared with `eq=False, repr=False`, so that they keep the dict's equality and this short `repr`.
    """

    headline: ClassVar[tuple[str, ...]] = ()
    """The fields that `repr` and a notebook show. By default all do."""

    def __post_init__(self) -> None:
        self.update({field.name: getattr(self, field.name) for field in fields(self)})

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={_briefly(self[name])}" for name in self.headline or self)
        return f"{type(self).__name__}({shown})"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """IPython would otherwise print the whole dict."""
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        """What a notebook shows: the headline, and the result's table if it has one."""
        table = getattr(self, "table", None)
        if callable(table):
            table = table()
        rows = "" if table is None else table.to_html(max_rows=40, float_format="{:.3f}".format, na_rep="")
        return f"<p><code>{escape(repr(self))}</code></p>{rows}"


def _briefly(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    text = repr(value)
    if len(text) <= 80:
        return text
    return f"<{len(value)} items>" if isinstance(value, list | dict) else f"{text[:77]}..."
