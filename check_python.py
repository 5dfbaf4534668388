"""Say, before make installs anything, whether every pinned package has a wheel for this Python. Old ones can run it."""

import platform
import sys

OLDEST = (3, 11)


def newest(macos: int) -> "tuple[int, int]":
    """`macos` is its major version, or 0 elsewhere. CVXOPT's wheels for Python 3.13 and later need macOS 15."""
    return (3, 12) if 0 < macos < 15 else (3, 14)


def objection(version: "tuple[int, int]", macos: int, machine: str) -> str:
    if macos and (machine != "arm64" or macos < 13):
        return "pip has no recent PyTorch for an Intel Mac, or before macOS 13. Use conda: see docs/install.md."
    if OLDEST <= version <= newest(macos):
        return ""
    return (
        f"Python {version[0]}.{version[1]} is too {'old' if version < OLDEST else 'new'}. "
        f"On this system ML Workbook needs 3.{OLDEST[1]} to 3.{newest(macos)[1]}. Name one, as in: "
        "make PYTHON=python3.12. Or use conda: see docs/install.md."
    )


if __name__ == "__main__":
    release = int(platform.mac_ver()[0].partition(".")[0] or 0)
    sys.exit(objection(sys.version_info[:2], release, platform.machine()) or 0)
