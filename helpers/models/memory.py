"""Refuse a job that cannot fit, before its memory is spent."""

import psutil


def require_memory(size: float, job: str, remedy: str) -> None:
    """Raise a `MemoryError` that names the job if it needs more bytes than the machine has free."""
    if size < 2**27:  # asking the system takes longer than a small fit
        return
    free = psutil.virtual_memory().available
    if size > free:
        raise MemoryError(f"{job} needs about {size / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. {remedy}")
