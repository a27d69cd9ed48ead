"""Gives each item of a ranking a column, where one cell lists the items from first to last."""

from collections.abc import Iterator

from narriva.surveys.column import JOIN, RANKING, Column, Export, distinct

_FEWEST_ITEMS = {JOIN: 2, ";": 3, "→": 3}
"""For each separator, how many items it takes to tell a ranking. Only JOIN is known to be a separator."""
_MOST_ITEMS = 30


def split_rankings(export: Export) -> None:
    """Replace each column that holds whole rankings by a column of ranks for each item."""
    columns: list[Column] = []
    for column in export.columns:
        orders = None if column.use or column.options else _orders(column)
        if orders:
            columns += _rank_columns(column, orders)
        else:
            columns.append(column)
    for column, name in zip(columns, distinct(column.name for column in columns), strict=True):
        column.name = name
    export.columns = columns


def _orders(column: Column) -> dict[str, list[str]] | None:
    """Return each label's items in order if the column is a ranking, or else None.

    Unless a reader has said so, it is one if everybody lists the same items, though not all in one order.
    """
    labels = column.cells.counts
    first_label = next(iter(labels), "")
    if column.kind == RANKING and any(JOIN in label for label in labels):
        orders = {label: label.split(JOIN) for label in labels}
        if len({item for order in orders.values() for item in order}) <= _MOST_ITEMS:
            return orders
    for separator, fewest in _FEWEST_ITEMS.items():
        items = sorted(_items(first_label, separator))
        if len(labels) < 2 or not fewest <= len(set(items)) <= _MOST_ITEMS:
            continue
        if all(sorted(_items(label, separator)) == items for label in labels):
            return {label: _items(label, separator) for label in labels}
    return None


def _items(label: str, separator: str) -> list[str]:
    return [item.strip() for item in label.split(separator) if item.strip()]


def _rank_columns(column: Column, orders: dict[str, list[str]]) -> Iterator[Column]:
    ranks = tuple(str(rank) for rank in range(1, max(map(len, orders.values())) + 1))
    for item in dict.fromkeys(item for order in orders.values() for item in order):
        rank_by_label = {label: ranks[order.index(item)] if item in order else "" for label, order in orders.items()}
        yield Column(
            name=f"{column.name} - {item}",
            text=f"{column.text} - {item}",
            cells=column.cells.relabel(rank_by_label.__getitem__),
            options=ranks,
            ordered=True,
            kind=RANKING,
            stem=column.text,
            together=column.name,
        )
