"""The one place where sweeps, seeds and folds are shared out: to this machine's cores or a Dask cluster."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from helpers.data.order import Order
from helpers.evaluation.cluster import connect
from helpers.models import progress

Task = TypeVar("Task")
Result = TypeVar("Result")
_own_jobs = 1  # processes, where no runner says how many


def use_all_cores() -> None:
    """From now on, share the work among up to four processes. They take a few seconds to start.

    Under `workbook run` it changes nothing: the runner divides the cores among its notebooks.
    """
    global _own_jobs
    _own_jobs = min(joblib.cpu_count(), 4)


@cache
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools is slow, and only an import can add one."""
    return ThreadpoolController()


def _on_one_thread(work: Callable[[Any], Result], task: Any) -> tuple[Result, list[Any]]:
    """Sums split over threads round differently, and a task must give one result wherever it runs."""
    with _thread_pools(len(sys.modules)).limit(limits=1), warnings.catch_warnings(record=True) as caught:
        return work(task), [warning.message for warning in caught]


@contextmanager
def _notebook_classes_kept() -> Iterator[None]:
    """A model that returns from another process would leave its class reading a frozen copy of the notebook's names."""
    classes = [value for value in vars(sys.modules["__main__"]).values() if isinstance(value, type)]
    members = [(own, *member) for own in classes if own.__module__ == "__main__" for member in vars(own).items()]
    try:
        yield
    finally:
        for own, name, member in members:
            if vars(own).get(name) is not member:
                setattr(own, name, member)


def parallel_map(work: Callable[[Task], Result], tasks: Iterable[Task], label: str = "fits") -> list[Result]:
    """`[work(task) for task in tasks]`, on the cluster or in the processes that are allowed.

    `work` may be a lambda or a notebook's own function. It must take any randomness from its task.
    """
    tasks, order, done = list(tasks), Order.received(), []
    with _notebook_classes_kept(), progress.ticking(label, total=len(tasks)) as bar, ExitStack() as stack:
        jobs = order.jobs or _own_jobs
        if order.cluster:
            stack.enter_context(joblib.parallel_config("dask", client=stack.enter_context(connect(order.cluster))))
            jobs = -1
        calls = (joblib.delayed(_on_one_thread)(work, task) for task in tasks)
        for outcome in joblib.Parallel(jobs, batch_size=1, return_as="generator")(calls):
            done.append(outcome)
            bar.update()
    for message in (message for _, messages in done for message in messages):  # another process could only print it
        warnings.warn(message, stacklevel=2)
    return [result for result, _ in done]
