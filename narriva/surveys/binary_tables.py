"""Writes Parquet, SPSS and Stata files, within each format's limits.

Labels travel in a table's `attrs`, by column: a text under "variable_labels", and a text for each number under
"value_labels".
"""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from narriva.errors import NarrivaError

VARIABLE_LABELS, VALUE_LABELS = "variable_labels", "value_labels"
_LONGEST_NAME = 32
_RESERVED = frozenset(
    "aggregate all and array boolean break by byte case catch class colvector complex const continue default "  # noqa: SIM905
    "delegate delete do double else eltypedef end enum eq explicit export external float for friend function ge "
    "global goto gt if in inline int le local long lt ne not null or pragma protected quad rowvector short strl to "
    "typedef typename using virtual with".split()
)
"""Words that SPSS or Stata keeps for itself."""
_SPSS_TEXT_BYTES, _SPSS_VARIABLE_LABEL_BYTES, _SPSS_VALUE_LABEL_BYTES = 32_767, 255, 120
_STATA_VARIABLE_LABEL_BYTES, _STATA_VALUE_LABEL_BYTES = 80, 240


def variable_names(columns: Iterable[str]) -> list[str]:
    """Return a name for each column that SPSS, Stata and R all accept. No two differ only in letter case."""
    names: list[str] = []
    for column in columns:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", column).strip("_")
        if not stem[:1].isalpha() or stem.lower() in _RESERVED:
            stem = f"v_{stem}"
        name, number = stem[:_LONGEST_NAME].rstrip("_"), 1
        while name.lower() in map(str.lower, names):
            number += 1
            name = f"{stem[: _LONGEST_NAME - len(f'_{number}')]}_{number}"
        names.append(name)
    return names


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    texts = [name for name, column in table.items() if column.dtype == object]
    table.astype(dict.fromkeys(texts, "string")).to_parquet(path, index=False)


def _write_spss(table: pd.DataFrame, path: Path) -> None:
    import pyreadstat

    variables = _as_variables(table, _SPSS_VARIABLE_LABEL_BYTES, _SPSS_VALUE_LABEL_BYTES)
    for name, column in variables.items():
        if column.dtype == object and any(len(cell.encode()) > _SPSS_TEXT_BYTES for cell in column):
            raise NarrivaError(
                f'"{name}" has a text of more than {_SPSS_TEXT_BYTES:,} bytes, which SPSS cannot hold. Choose another '
                "format."
            )
    try:
        pyreadstat.write_sav(
            variables,
            path,
            column_labels=variables.attrs[VARIABLE_LABELS],
            variable_value_labels=variables.attrs[VALUE_LABELS],
            row_compress=True,
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise NarrivaError(f"The SPSS file cannot be written: {error}.") from error


def _write_stata(table: pd.DataFrame, path: Path) -> None:
    """In the format of Stata 14, which has Unicode and texts of any length."""
    variables = _as_variables(table, _STATA_VARIABLE_LABEL_BYTES, _STATA_VALUE_LABEL_BYTES)
    variables.to_stata(
        path,
        write_index=False,
        version=118,
        variable_labels=variables.attrs[VARIABLE_LABELS],
        value_labels=variables.attrs[VALUE_LABELS],
    )


def _as_variables(table: pd.DataFrame, variable_label_bytes: int, value_label_bytes: int) -> pd.DataFrame:
    """The table as numbers and texts under valid names. A column without a label gets its first name as one."""
    columns, variable_labels, value_labels = {}, {}, {}
    for name, (heading, column) in zip(variable_names(map(str, table.columns)), table.items(), strict=True):
        if pd.api.types.is_numeric_dtype(column):
            columns[name] = column.astype(float)
        else:
            columns[name] = column.astype("string").fillna("").astype(object)
        variable_labels[name] = _cut(
            table.attrs.get(VARIABLE_LABELS, {}).get(heading, str(heading)), variable_label_bytes
        )
        if labels := table.attrs.get(VALUE_LABELS, {}).get(heading):
            value_labels[name] = {value: _cut(label, value_label_bytes) for value, label in labels.items()}
    variables = pd.DataFrame(columns)
    variables.attrs = {VARIABLE_LABELS: variable_labels, VALUE_LABELS: value_labels}
    return variables


def _cut(text: str, most_bytes: int) -> str:
    """The text, or as many whole characters of it as fit in UTF-8."""
    return text.encode()[:most_bytes].decode(errors="ignore")


BINARY_WRITERS = {".parquet": _write_parquet, ".sav": _write_spss, ".dta": _write_stata}
