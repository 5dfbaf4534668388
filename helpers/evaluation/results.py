"""The results table that every lesson writes, and the reported figures that stand beside ours."""

from pathlib import Path

import pandas as pd

from helpers.data.paths import DATA

COLUMNS = ["experiment", "data", "split", "metric", "value", "low", "high", "reported"]
KEY = ["notebook", "experiment", "split", "metric"]


def reported() -> pd.DataFrame:
    """Figures from elsewhere, indexed by `KEY`: reported, source, and the cause of any difference."""
    path = DATA / "reported.csv"
    try:
        return pd.read_csv(path, dtype={"reported": float}).set_index(KEY)[["reported", "source", "cause"]]
    except (ValueError, KeyError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def gather(folders: dict[str, Path]) -> pd.DataFrame:
    """The results of several lessons in one table, with a `notebook` column."""
    tables = [
        pd.read_csv(folder / "results.csv").assign(notebook=name)
        for name, folder in folders.items()
        if (folder / "results.csv").exists()
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=[*COLUMNS, "notebook"])
