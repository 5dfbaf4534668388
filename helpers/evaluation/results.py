"""The results table that every lesson writes, and the reported figures that stand beside ours."""

from pathlib import Path

import pandas as pd

from helpers.data.paths import DATA
from helpers.evaluation.intervals import Estimate

COLUMNS = ["experiment", "data", "split", "metric", "value", "low", "high", "reported"]
KEY = ["notebook", "experiment", "split", "metric"]
LOWER_IS_BETTER = ("mse", "mae", "log-loss")
SAME, WITHIN_NOISE, BETTER, WORSE = "same", "within the noise", "ours is better", "ours is worse"
AGREEING = (SAME, WITHIN_NOISE)


def reported() -> pd.DataFrame:
    """Figures from elsewhere, indexed by `KEY`: reported, source, any difference's cause, and comparable."""
    path = DATA / "reported.csv"
    try:
        return pd.read_csv(path, dtype={"reported": float}).set_index(KEY)[
            ["reported", "source", "cause", "comparable"]
        ]
    except (ValueError, KeyError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def verdict(ours: Estimate, figure: float, metric: str) -> str:
    """The one rule, for lessons and scoreboard: a figure from elsewhere differs only if it is outside our interval."""
    same_digits = abs(ours.value - figure) < 10.0 ** -len(str(figure).partition(".")[2])  # rounded, or cut short
    if figure < ours.low or figure > ours.high:
        return BETTER if (ours.value > figure) != (metric in LOWER_IS_BETTER) else WORSE
    return SAME if same_digits else WITHIN_NOISE if ours.low <= figure <= ours.high else "no interval"


class Results:
    """One lesson's rows. Reported figures stand beside them only if the run is `comparable`."""

    def __init__(self, notebook: str, comparable: bool) -> None:
        figures = reported()["reported"].items()
        self._reported = {key[1:]: figure for key, figure in figures if comparable and key[0] == notebook}
        self._rows: dict[tuple[str, str, str, str], Estimate] = {}

    def reported(self, experiment: str, split: str, metric: str) -> float:
        return self._reported.get((experiment, split, metric), float("nan"))

    def record(self, experiment: str, data: str, split: str, metric: str, value: Estimate | float) -> None:
        self._rows[experiment, data, split, metric] = value if isinstance(value, Estimate) else Estimate(float(value))

    def agrees(self, experiment: str, split: str, metric: str) -> bool:
        ours = (row for key, row in self._rows.items() if (key[0], *key[2:]) == (experiment, split, metric))
        return any(verdict(row, self.reported(experiment, split, metric), metric) in AGREEING for row in ours)

    def table(self, *experiments: str) -> pd.DataFrame:
        """The rows of these experiments, or all."""
        rows = [(*key, *row, self.reported(key[0], *key[2:])) for key, row in self._rows.items()]
        return pd.DataFrame([row for row in rows if row[0] in experiments or not experiments], columns=COLUMNS)


def gather(folders: dict[str, Path]) -> pd.DataFrame:
    """The results of several lessons in one table, with a `notebook` column."""
    tables = [
        pd.read_csv(folder / "results.csv").assign(notebook=name)
        for name, folder in folders.items()
        if (folder / "results.csv").exists()
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=[*COLUMNS, "notebook"])
