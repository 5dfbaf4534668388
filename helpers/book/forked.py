"""Start kernels with the libraries already imported, which saves each about a second. Only on Linux is that safe."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

from helpers.data.order import Order

Fork = Callable[[list[str], dict[str, str], str], int]  # from a kernel's arguments, environment and console to its id


@contextmanager
def kernel_parent(folder: Path) -> Iterator[Fork | None]:
    """Run kernel_parent.py, in the folder and the environment that its kernels' libraries should see."""
    if sys.platform != "linux":
        yield None
        return
    (ours, its), turn = Pipe(), threading.Lock()

    def fork(*request: Any) -> int:
        with turn:
            ours.send(request)
            return ours.recv()

    command = [sys.executable, str(Path(__file__).with_name("kernel_parent.py")), str(its.fileno())]
    backend = os.getenv("MPLBACKEND") or "module://matplotlib_inline.backend_inline"  # ipykernel would set it too late
    environment = Order().environment() | {"MPLBACKEND": backend}
    apart: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with ours, subprocess.Popen(command, cwd=folder, env=environment, pass_fds=[its.fileno()], **apart) as parent:
        its.close()
        try:
            yield fork
        finally:
            parent.kill()


class _Kernel(psutil.Process):
    """What Jupyter asks of a `Popen`, for a process that is not our own child."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return None if self.is_running() else 0

    def send_signal(self, sig: int) -> None:
        with suppress(psutil.NoSuchProcess):
            super().send_signal(sig)


class Forked(LocalProvisioner):
    """If the parent has died, or the kernel is not this Python's, it is started in the usual way."""

    fork: Fork

    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        if cmd[:3] == [sys.executable, "-m", "ipykernel_launcher"]:
            with suppress(OSError, EOFError, psutil.NoSuchProcess):
                self.pid = self.pgid = self.fork(cmd[3:], options["env"], options["stderr"].name)  # type: ignore[assignment]
                self.process = _Kernel(self.pid)  # type: ignore[assignment]
                return self.connection_info
        return await super().launch_kernel(cmd, **options)
