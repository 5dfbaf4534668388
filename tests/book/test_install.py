"""The package works from a clean environment, far from the checkout."""

import os
import runpy
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from helpers.data.simulate import simulate_class

pytestmark = pytest.mark.book
ROOT = Path(__file__).parents[2]


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_from_a_wheel_and_from_git(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # compile only what is imported, and only once
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
    venv.create(tmp_path / "env", with_pip=True)
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    simulate_class(40, 12).answers.to_csv(tmp_path / "quiz.csv", index=False)
    for name, source in {"wheel": next(tmp_path.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}.items():
        call(programs / "pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", source)
        call(programs / "workbook", "init", name, cwd=tmp_path)
        call(programs / "workbook", "run", "lasso", "--quick", cwd=tmp_path / name)
        call(programs / "workbook", "report", "quiz.csv", "--out", f"{name}/report", cwd=tmp_path)
        assert "Boston" in (tmp_path / name / "build/html/06_lasso.html").read_text("utf-8")
        assert len((tmp_path / name / "report/students.csv").read_text("utf-8").splitlines()) == 41
        found = "from helpers.data import images; images.load_images(); print(images.DATA)"
        assert str(tmp_path / "env") in call(programs / "python", "-c", found, cwd=tmp_path)
        call(programs / "pip", "uninstall", "-y", "ml-workbook")


SYSTEMS = [("x86_64-manylinux_2_28", 0), ("aarch64-manylinux_2_28", 0), ("x86_64-pc-windows-msvc", 0)]
SYSTEMS += [("aarch64-apple-darwin", macos) for macos in (13, 15)]


@pytest.mark.parametrize("system, macos", SYSTEMS)
def test_each_python_that_make_accepts_resolves_to_wheels(system, macos, monkeypatch):
    """uv does the resolving, as pip would read the requirements' conditions for this machine."""
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", f"{macos or 13}.0")
    objection = runpy.run_path(ROOT / "check_python.py")["objection"]
    accepted = [f"3.{minor}.0" for minor in range(8, 30) if not objection((3, minor), macos, "arm64")]
    assert len(accepted) >= 2
    resolve = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--extra=dev", "-c", "constraints.txt"]
    resolve += ["--only-binary=:all:", "--python", sys.executable, "--python-platform", system]
    for version in accepted:
        assert "cvxopt==" in call(*resolve, "--python-version", version, cwd=ROOT)
