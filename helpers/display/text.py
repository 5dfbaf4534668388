"""Keep a user's text as text in Markdown, plots and spreadsheets."""

import string
from typing import Any

import pandas as pd


def in_markdown(text: object) -> str:
    """Text to put in `Lesson.say`. Character references carry no markup, and the class keeps MathJax out."""
    safe = "".join(f"&#{ord(c)};" if c in string.punctuation else c for c in " ".join(str(text).split()))
    return f'<span class="tex2jax_ignore mathjax_ignore">{safe}</span>'


def in_plot(text: object, width: int = 40) -> str:
    """A label that matplotlib will not read as maths, shortened to `width` characters."""
    label = " ".join(str(text).split())
    return (label if len(label) <= width else label[: width - 1] + "…").replace("$", r"\$")


def in_spreadsheet(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r")) else value


def from_spreadsheet(text: str) -> str:
    """Undo `in_spreadsheet`."""
    return text[1:] if text[:1] == "'" and in_spreadsheet(text[1:]) == text else text


def as_csv(table: pd.DataFrame) -> str:
    """The columns of `table`, as the same text on every system."""
    safe = table.map(in_spreadsheet).rename(columns=in_spreadsheet)
    return safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
