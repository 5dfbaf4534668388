"""The results table that every lesson writes, and the reported figures that stand beside ours."""

from pathlib import Path

import pandas as pd

from helpers.data.paths import DATA
from helpers.evaluation.intervals import Estimate

COLUMNS = ["experiment", "data", "split", "metric", "value", "low", "high", "reported"]
KEY = ["notebook", "experiment", "split", "metric"]
LOWER_IS_BETTER = ("mse", "mae", "log-loss")
AGREEING = ("same", "within the noise")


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
        return "ours is better" if (ours.value > figure) != (metric in LOWER_IS_BETTER) else "ours is worse"
    return "same" if same_digits else "within the noise" if ours.low <= figure <= ours.high else "no interval"


def gather(folders: dict[str, Path]) -> pd.DataFrame:
    """The results of several lessons in one table, with a `notebook` column."""
    tables = [
        pd.read_csv(folder / "results.csv").assign(notebook=name)
        for name, folder in folders.items()
        if (folder / "results.csv").exists()
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=[*COLUMNS, "notebook"])
