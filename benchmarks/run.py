"""`python -m benchmarks.run [FAMILY...]`: time ours against the peers; rewrites docs/speed.md and the README.

Each family runs in a process of its own, so that one's thread pools cannot slow the next.
"""

import importlib
import multiprocessing
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.case import measure, timed
from benchmarks.page import DOCS, duration, fill, machine, markdown
from helpers.data.paths import SHIPPED
from helpers.display.catalogue import lessons_in

RESULTS = Path(__file__).with_name("results")
PEERS = ["scikit-learn", "scikit-learn-intelex", "celer", "skglm", "adelie", "mirt", "girth"]
ASIDE = ["kNN, the sweep", "2PL with standard errors"]  # their peers do work that a user could spare them


def families_with(function: str) -> list[str]:
    """In the book's order, the lessons whose file here defines this function."""
    files = {name: Path(__file__).with_name(f"{name}.py") for name in lessons_in(SHIPPED / "notebooks")}
    return [name for name, file in files.items() if file.exists() and f"def {function}(" in file.read_text("utf-8")]


def is_compiled(family: str) -> bool:
    return any(
        "import compiled" in file.read_text("utf-8") for file in (SHIPPED / "helpers/models" / family).glob("*.py")
    )


def in_new_process(work: Callable[[str], Any], family: str) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, family).result()


def time_family(family: str) -> pd.DataFrame:
    warnings.simplefilter("ignore")  # a peer's complaints show in its quality
    rows = []
    for case in importlib.import_module(f"benchmarks.{family}").cases():
        rows += (found := list(measure(case)))
        print(
            case.job,
            case.shape,
            *(f"{row['contender']} {duration(row['median'])}" for row in found),
            sep="; ",
            flush=True,
        )
    return pd.DataFrame(rows)


def first_call(family: str) -> float:
    return timed(next(importlib.import_module(f"benchmarks.{family}").cases()).runs["ours"])[0]


def first_calls(family: str) -> dict[str, float]:
    """The first call in a new process: with nothing compiled yet, and then with numba's cache on disk."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        times = {name: in_new_process(first_call, family) for name in ("compiling", "cached")}
        del os.environ["NUMBA_CACHE_DIR"]
    return times


def ratios(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each peer on each case, with our figures beside its own."""
    mine = results["contender"] == "ours"
    table = results[~mine].merge(results[mine], on=["job", "shape", "measure"], suffixes=("", " ours"))
    return table.assign(ratio=table["median"] / table["median ours"])


def details(table: pd.DataFrame) -> str:
    def cell(row: pd.Series, who: str = "") -> str:
        spread = (row[f"most{who}"] - row[f"least{who}"]) / 2 / row[f"median{who}"]
        return f"{duration(row[f'median{who}'])} ±{spread:.0%}, {row[f'quality{who}']:.4g}"

    parts = []
    for (job, measure_name), cases in table.groupby(["job", "measure"], sort=False):
        rows = []
        for shape, peers in cases.groupby("shape", sort=False):
            times = {peer["contender"]: cell(peer) for _, peer in peers.iterrows()}
            ratio = peers["ratio"].min()
            verdict = f"{ratio:.1f}×" if ratio >= 1 else f"**{ratio:.3g}×, slower**"
            rows.append({"Shape": shape, "Against the fastest": verdict, "Ours": cell(peers.iloc[0], " ours"), **times})
        parts.append(f"### {job}\n\nTime, spread and {measure_name}.\n\n{markdown(pd.DataFrame(rows).fillna(''))}")
    return "\n\n".join(parts)


def plot(fastest: pd.DataFrame) -> None:
    from helpers.display.style import BLUE, GREY, RED, panels

    jobs = fastest["job"].unique()
    figure, ax = panels("Speed against the fastest peer: a dot for each shape", height=1.2 + 0.36 * len(jobs))
    ax.scatter(
        fastest["ratio"],
        pd.Index(jobs).get_indexer(fastest["job"]),
        c=np.where(fastest["ratio"] < 1, RED, BLUE),
        alpha=0.7,
    )
    ax.axvline(1, color="black")
    ax.axvline(2, color=GREY, linestyle="--")
    ax.set(
        xscale="log",
        xlabel="The peer's time ÷ ours (solid: equal; dashed: twice as fast)",
        ylim=(len(jobs) - 0.5, -0.5),
    )
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.set_yticks(range(len(jobs)), jobs)
    figure.savefig(DOCS / "images" / "speed.png")


def stored_ratios() -> pd.DataFrame:
    return ratios(pd.concat([pd.read_csv(RESULTS / f"{family}.csv") for family in families_with("cases")]))


def against_fastest(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[table.groupby(["job", "shape"], sort=False)["ratio"].idxmin()]


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each job. It names every peer that was the fastest on some shape, without its settings."""
    by_job = against_fastest(table).groupby("job", sort=False)
    peers = by_job["contender"].agg(lambda names: ", ".join(names.str.split(",").str[0].value_counts().index))
    speeds = by_job["ratio"].agg(["min", lambda r: np.exp(np.log(r).mean()), "max"]).map("{:.3g}×".format)
    speeds.columns = ["Least", "Geometric mean", "Most"]
    return pd.concat({"Fastest peer": peers, "Shapes": by_job.size()}, axis=1).join(speeds).reset_index(names="Job")


def headlines(table: pd.DataFrame) -> str:
    return markdown(summary(table[~table["job"].isin(ASIDE)]).drop(columns="Most"))


def write_page() -> None:
    table = stored_ratios()
    first = pd.read_csv(RESULTS / "first_call.csv", index_col=0).map(duration).reset_index(names="family")
    fill(
        "speed.md",
        summary=markdown(summary(table)),
        details=details(table),
        first=markdown(first),
        machine=machine("numpy", "numba", "torch", *PEERS),
    )
    fill("../README.md", speed=headlines(table))
    plot(against_fastest(table))


def main(families: list[str]) -> None:
    RESULTS.mkdir(exist_ok=True)
    for family in families:
        in_new_process(time_family, family).to_csv(RESULTS / f"{family}.csv", index=False, float_format="%.6g")
    compiled = filter(is_compiled, families_with("cases"))
    first = pd.DataFrame.from_dict({family: first_calls(family) for family in compiled}, orient="index")
    first.to_csv(RESULTS / "first_call.csv", float_format="%.3g")
    write_page()


if __name__ == "__main__":
    main(sys.argv[1:] or families_with("cases"))
