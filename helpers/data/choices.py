"""The parameters that settle what a table or a price file cannot: how to name one, and how to read it."""

import json
import shlex
from collections.abc import Iterable


def as_parameter(name: str, value: str) -> str:
    """The parameter as Python and a notebook take it, and as `workbook run` does."""
    return f"{name}={json.dumps(value, ensure_ascii=False)} (--set {shlex.quote(f'{name}={value}')})"


def require_choice(name: str, value: str, *allowed: str) -> None:
    if value and value not in allowed:
        raise ValueError(f"{name} cannot be {value!r}. Give {' or '.join(as_parameter(name, v) for v in allowed)}.")


def named_columns(text: str, columns: Iterable[str]) -> list[str]:
    """The columns that `text` lists, with commas between them. A column's own name may hold commas."""

    def fenced(names: str) -> str:
        return "".join(f"\n{' '.join(part.split()).casefold()}\n" for part in names.split(",") if part.strip())

    rest, found = fenced(text), list[str]()
    for column in sorted(columns, key=len, reverse=True):
        if fenced(column) and fenced(column) in rest:
            rest, found = rest.replace(fenced(column), ""), [*found, column]
    if rest:
        raise ValueError(f"it has no column {rest.splitlines()[1]!r} to keep or ignore.")
    return found
