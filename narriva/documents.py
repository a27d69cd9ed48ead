"""The one loader of JSON and the one loader of YAML, for files that come from outside."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from narriva.errors import NarrivaError
from narriva.text import read_text, tidy

MAX_DEPTH = 100
MAX_ALIASED_CHARACTERS = 5_000_000
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


def parse_json(text: str) -> Any:
    """Return the value that the text holds. Raises a `ValueError` if it is not JSON, or is nested too deeply."""
    try:
        document = json.loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return document
        level = [child for value in containers for child in (value.values() if isinstance(value, dict) else value)]
    raise ValueError(_TOO_DEEP)


def read_json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the line number and the object for each line of a JSON Lines file that is not blank."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        refusal = f"{path}, line {number}: it is not one whole JSON object"
        try:
            record = parse_json(line)
        except ValueError as error:
            raise NarrivaError(f"{refusal} ({getattr(error, 'msg', error)}).") from error
        if not isinstance(record, dict):
            raise NarrivaError(f"{refusal}.")
        yield number, record


def read_yaml(path: Path) -> Any:
    """Return the contents of a YAML file. Every scalar stays text, so that "No" is an option and not a boolean."""
    try:
        return yaml.load(read_text(path), _StrictLoader)
    except RecursionError:
        raise NarrivaError(f"{path} is not valid YAML: {_TOO_DEEP}.") from None
    except yaml.YAMLError as error:
        raise NarrivaError(f"{path} is not valid YAML: {tidy(str(error))}") from error


class _StrictLoader(yaml.BaseLoader):
    """Refuses a key that is given twice, and a document that is too deep or too large with its aliases written out."""

    def construct_document(self, node: yaml.Node) -> Any:
        extent = _extent(node, {})
        if extent.depth > MAX_DEPTH:
            raise yaml.YAMLError(f"{_TOO_DEEP}.")
        if extent.characters > self.index + MAX_ALIASED_CHARACTERS:
            raise yaml.YAMLError(f"its aliases (*name) repeat more than {MAX_ALIASED_CHARACTERS:,} characters.")
        return super().construct_document(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        for name, count in names.items():
            if count > 1:
                raise yaml.YAMLError(f'"{name}" is given twice{node.start_mark}')
        return super().construct_mapping(node, deep)


class _Extent(NamedTuple):
    characters: int
    depth: int


def _extent(node: yaml.Node, measured: dict[yaml.Node, _Extent]) -> _Extent:
    """Return how large the node would be with its aliases written out. Each node is visited once."""
    if isinstance(node, yaml.ScalarNode):
        return _Extent(len(node.value) + 1, 0)
    if node not in measured:
        children = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        extents = [_extent(child, measured) for child in children]
        measured[node] = _Extent(
            characters=1 + sum(extent.characters for extent in extents),
            depth=1 + max((extent.depth for extent in extents), default=0),
        )
    return measured[node]
