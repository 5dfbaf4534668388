"""The Gaussian process has no peer to be timed against: only what its accelerators buy."""

from collections.abc import Iterator
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.classes import classes
from helpers.models.gp import ResponseGP
from helpers.models.gp.algorithm import Term
from helpers.models.gp.kept import KeptTerm


def switches() -> Iterator[tuple]:
    shape, train, _ = next(classes())
    run = partial(ResponseGP().fit, *train)
    yield "kept.py", shape, run, partial(patch.object, KeptTerm, "between", Term.between)
    yield (
        "kept.py",
        f"{shape}, the inverse",
        run,
        partial(patch.object, KeptTerm, "inv", staticmethod(np.linalg.inv)),
    )
