"""`python -m benchmarks.accelerators`: time each accelerator on and off, and rewrite its table in docs/speed.md.

A family's `switches()` yields an accelerator, a shape, the job, and a context in which the accelerator is off.
"""

import importlib
import warnings

import pandas as pd

from benchmarks.case import timed
from benchmarks.page import duration, fill, markdown
from benchmarks.run import families_with, in_new_process


def on_and_off(family: str) -> list[dict[str, str]]:
    warnings.simplefilter("ignore")  # with an accelerator off, a solver may reach its cap
    rows = []
    for accelerator, shape, run, off in importlib.import_module(f"benchmarks.{family}").switches():
        calls, times = int(0.2 / min(timed(run)[0], timed(run)[0])) + 1, []
        for _ in range(3):
            with off():
                slow = timed(run, 1 if not times else min(calls, int(0.5 / times[0][1]) + 1))[0]
            times.append((timed(run, calls)[0], slow))
        on, slow = map(min, zip(*times, strict=True))
        row = {"Accelerator": f"{family}: `{accelerator}`", "Shape": shape, "On": duration(on), "Off": duration(slow)}
        rows.append(row | {"Buys": f"{slow / on:.1f}×"})
        print(*rows[-1].values(), sep="; ", flush=True)
    return rows


if __name__ == "__main__":
    table = pd.DataFrame([row for family in families_with("switches") for row in in_new_process(on_and_off, family)])
    fill("speed.md", accelerators=markdown(table))
