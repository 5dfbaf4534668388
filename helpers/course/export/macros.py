"""Each recorded number as a LaTeX macro, named after what it measures."""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from helpers.course.export.latex import latex_macro_name, latex_number
from helpers.data.owned import checksum


class Macro(NamedTuple):
    lesson: str
    experiment: str
    data: str = ""
    split: str = ""
    metric: str = ""
    end: str = ""  # of its interval

    def names(self) -> list[str]:
        """Shortest first. That leaves out the data, so that a report carries over from one data set to the next."""
        mark = checksum(ascii(self[:5]).encode())[:6].translate(str.maketrans("0123456789", "ghijklmnop"))
        start, rest = latex_macro_name(self.lesson) or "Lesson", self[3:]
        return [start + latex_macro_name(self.experiment, middle, *rest) for middle in ("", self.data, mark)]


def results_as_text(results: pd.DataFrame) -> pd.DataFrame:
    """To four decimals, as a lesson shows them, unless the value is a count, or is very large or small."""

    def texts(value: float, low: float, high: float, reported: float) -> list[str]:
        size = abs(value)
        if value.is_integer() and math.isnan(low) and size < 1e15:
            return [f"{value:.0f}", "", "", f"{reported:g}".replace("nan", "")]
        spec = ".2e" if 0 < size < 1e-3 or size >= 1e15 else f".{4 - sum(size >= 10**n for n in range(2, 6))}f"
        return [format(value, spec), *(format(end, spec).replace("nan", "") for end in (low, high, reported))]

    rows = [[*row[:4], *texts(*row[4:])] for row in results.itertuples(index=False)]
    return pd.DataFrame(rows, columns=results.columns)


def recorded_macros(lesson: str, rows: list[list[str]]) -> dict[Macro, str]:
    """The LaTeX of each number in the rows of `results_as_text`."""
    ends = ((row, end, text) for row in rows for end, text in zip(("", "low", "high"), row[4:7], strict=True))
    return {Macro(lesson, *row[:4])._replace(end=end): latex_number(text) for row, end, text in ends if text}


def unique_names(macros: Collection[Macro]) -> dict[Macro, str]:
    """All that would share a name take a longer one, so that a new number never takes over an old one's."""
    choices = {macro: macro.names() for macro in macros}
    uses = Counter(name for names in choices.values() for name in set(names))
    return {macro: min(names, key=uses.__getitem__) for macro, names in choices.items()}
