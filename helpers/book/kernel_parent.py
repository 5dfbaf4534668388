"""A program that imports the libraries once, then forks a kernel for each request that comes down its pipe.

It imports no helper, and must leave a kernel as a fresh one would be after the same imports.
"""

import gc
import importlib
import os
import runpy
import signal
import sys
from multiprocessing.connection import Connection
from pathlib import Path

LIBRARIES = (
    "clevercsv", "filelock", "ipykernel.debugger", "ipykernel.kernelapp", "matplotlib.backends.backend_pdf",
    "matplotlib.pyplot", "numba", "pandas", "pooch", "requests", "sklearn.linear_model", "sklearn.model_selection",
)  # fmt: skip


def import_libraries() -> None:
    gc.disable()
    for name in LIBRARIES:
        importlib.import_module(name)
    sys.modules["pandas"].set_option("display.max_columns", 20)  # as it would, had it found itself in a notebook
    gc.freeze()  # or else a kernel's collector would touch, and so copy, every page
    gc.enable()


def become_kernel(arguments: list[str], environment: dict[str, str], console: str) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()  # the runner signals a kernel's whole group
    os.environ.update(environment)
    with Path(console).open("ab") as file:
        os.dup2(file.fileno(), 2)
    sys.modules["numpy"].random.seed()  # no two kernels share their unseeded draws
    sys.argv[1:] = [*arguments, f"--IPKernelApp.parent_handle={os.getppid()}"]  # it ends when that process does
    runpy.run_module("ipykernel_launcher", run_name="__main__", alter_sys=True)


def serve(pipe: Connection) -> None:
    """Answer each request with its kernel's process id. When the runner ends so does this, and then the kernels."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # a kernel that has ended leaves no trace
    while True:
        request = pipe.recv()
        if not (kernel := os.fork()):
            pipe.close()
            return become_kernel(*request)
        pipe.send(kernel)


if __name__ == "__main__":
    del sys.path[: not sys.flags.safe_path]  # this file's folder
    import_libraries()
    serve(Connection(int(sys.argv[1])))
