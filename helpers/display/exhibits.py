"""The tables and figures that a run has shown, as it saves them for `workbook export`."""

import io
import json
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.collections import Collection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from helpers.evaluation.runs import EXHIBITS

MOST_ROWS, MOST_COLUMNS = 500, 40
MOST_MARKS = 20_000  # in a figure. More make a PDF slow to write and to open


@dataclass
class Exhibit:
    """A table, which has `rows`, or else a figure."""

    name: str  # "" for a table that was given none
    alt: str = ""
    rows: list[list[str]] = field(default_factory=list)  # as the page shows them, headings first
    size: tuple[int, ...] = ()  # rows and columns, before any were cut
    section: str = ""  # the heading above its cell
    cell: str = ""

    @classmethod
    def of(cls, table: pd.DataFrame, name: str, digits: int = 4) -> "Exhibit":
        def text(value: object) -> str:
            if isinstance(value, tuple):
                return f"({', '.join(map(text, value))})"
            if pd.isna(value) is True:
                return ""
            if isinstance(value, pd.Timestamp):
                return str(value).removesuffix(" 00:00:00")
            return f"{value:.{digits}f}" if pd.api.types.is_float(value) else str(value)

        part = table.iloc[:MOST_ROWS, :MOST_COLUMNS]
        headings = [" ".join(map(str, h)) if isinstance(h, tuple) else str(h) for h in part.columns]
        rows = [list(map(text, row)) for row in part.itertuples(index=False, name=None)]
        return cls(name, rows=[headings, *rows], size=table.shape)


def write_exhibits(folder: Path, exhibits: list[Exhibit]) -> None:
    (folder / EXHIBITS).mkdir(exist_ok=True)
    (folder / EXHIBITS / "shown.json").write_text(json.dumps(list(map(asdict, exhibits))), encoding="utf-8")


def read_exhibits(folder: Path) -> list[Exhibit]:
    path = folder / EXHIBITS / "shown.json"
    try:
        return [Exhibit(**fields) for fields in json.loads(path.read_bytes())] if path.exists() else []
    except (ValueError, TypeError):
        raise ValueError(f"{path} is damaged. Delete it, and run the notebook again.") from None


def _marks(artist: Artist) -> float:
    """How many marks it draws. A point of a plain line costs about a tenth of one."""
    if isinstance(artist, Line2D):
        return np.size(artist.get_xdata()) / (10 if artist.get_marker() in ("None", "") else 1)
    if isinstance(artist, QuadMesh):
        return np.size(artist.get_coordinates()) / 2
    if isinstance(artist, Collection):
        return max(np.size(artist.get_offsets()) / 2, len(artist.get_paths()))
    return 1


def as_pdf(figure: Figure) -> bytes:
    """A figure that has been drawn once, or nothing if PDF cannot hold it. Its layout is kept, which halves the time.

    In a dense figure the marks become an image; the axes and text stay vectors.
    """
    drawn = [artist for ax in figure.axes for artist in (*ax.lines, *ax.collections, *ax.patches)]
    if sum(map(_marks, drawn)) > MOST_MARKS:
        plt.setp(drawn, rasterized=True)
    for image in (image for ax in figure.axes for image in ax.images if image.get_interpolation() == "none"):
        image.set_interpolation("nearest")  # at the page's resolution, however many pixels it has
    pdf, layout = io.BytesIO(), figure.get_layout_engine()
    unmanaged: Any = {"figure.constrained_layout.use": False, "figure.autolayout": False}
    with plt.rc_context(unmanaged), warnings.catch_warnings(action="ignore"):  # the first drawing gave them
        figure.set_layout_engine(None)
        try:
            figure.savefig(pdf, format="pdf", dpi=200, metadata={"CreationDate": None})
        except Exception:  # the run must not fail for a file that it may never need
            return b""
        finally:
            figure.set_layout_engine(layout)
    return pdf.getvalue()
