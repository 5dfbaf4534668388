"""Write measured tables into a docs page."""

import platform
import re
from importlib.metadata import distributions
from pathlib import Path

import joblib
import pandas as pd

DOCS = Path(__file__).parents[1] / "docs"


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def machine(*packages: str) -> str:
    installed = {package.name.lower().replace("_", "-"): package.version for package in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in packages if name in installed)
    system = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    return f"{joblib.cpu_count()} cores, {system}; {versions}."


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def fill(page: str, **sections: str) -> None:
    """Replace what stands between <!-- name --> and <!-- /name --> with each section."""
    text = (DOCS / page).read_text("utf-8")
    for name, section in sections.items():
        before, _, after = re.split(rf"<!-- /?{name} -->", text)
        text = f"{before}<!-- {name} -->\n{section}\n<!-- /{name} -->{after}"
    (DOCS / page).write_text(text, "utf-8", newline="\n")
