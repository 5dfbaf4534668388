"""Connect to a Dask cluster, and fail early where it could not do the work."""

import importlib
from typing import Any

PATIENCE = 5  # seconds


def connect(address: str) -> Any:
    """A client of the scheduler at `address`, whose workers can all import the workbook."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            'A cluster needs Dask: run pip install ".[cluster]" in the workbook\'s source folder.'
        ) from None
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except OSError:
        raise ConnectionError(f"No Dask scheduler answered at {address} within {PATIENCE} s.") from None

    def can_import() -> bool:  # nested, so that it is sent whole to a worker that lacks this module
        try:
            return bool(importlib.import_module("helpers.evaluation.cluster"))
        except ImportError:
            return False

    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        client.close()
        raise ConnectionError(f"The Dask scheduler at {address} has no workers.") from None
    replies = client.run(can_import, on_error="ignore")  # a worker that has just left is no fault
    if lacking := [worker for worker, able in replies.items() if not able]:
        client.close()
        raise ConnectionError(f"Install ml-workbook on every worker: {', '.join(lacking)} cannot import `helpers`.")
    return client
