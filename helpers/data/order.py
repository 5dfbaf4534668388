"""All that `workbook run` tells a kernel, in the one environment variable WORKBOOK_RUN."""

import json
import os
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Order:
    """The defaults hold where there is no runner, as in JupyterLab."""

    notebook: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)  # those that differ from the notebook's
    folder: str = ""  # for the lesson's files
    build: str = ""
    started_in: str = ""  # where the user's relative paths start
    offline: bool = False  # the download has been tried already
    jobs: int = 0  # processes for sweeps, seeds and folds; 0 leaves it to the notebook
    cluster: str = ""

    @classmethod
    def received(cls) -> "Order":
        return cls(**json.loads(os.environ.get("WORKBOOK_RUN", "{}")))

    def environment(self) -> dict[str, str]:
        """A kernel computes on one thread, so that its results do not depend on the machine's cores."""
        threads = {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
        return os.environ | threads | {"WORKBOOK_RUN": json.dumps(asdict(self), default=str)}
