"""What a lesson puts on its page: Markdown, pictures and tables."""

import inspect
import io
import textwrap
from decimal import Decimal
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from helpers.display.style import STYLE


def show(markdown: str, **marks: Any) -> None:
    """`marks` are for the runner and `workbook publish` to read."""
    display({"text/markdown": markdown}, metadata={"workbook": marks} if marks else {}, raw=True)


def show_verdict(holds: Any, text: str, mark: str = "") -> None:
    text = inspect.cleandoc(text)
    if holds:
        show(mark + text)
    else:
        show(f"> **✗ This does not hold in this run:** {' '.join(text.split())}", failed=text)


def show_source(*code: Any) -> None:
    listing = "\n\n".join(textwrap.dedent(inspect.getsource(inspect.unwrap(part))) for part in code)
    show(f"```python\n# {code[0].__module__.replace('.', '/')}.py\n{listing}```")


def as_image(figure: Figure, dpi: float) -> Image.Image:
    """Drawn once, where `savefig` draws it twice. It closes the figure."""
    plt.close(figure)
    figure.set_dpi(dpi)
    (canvas := FigureCanvasAgg(figure)).draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def as_png(figure: Figure) -> bytes:
    """In 256 colours, which is a third of the size."""
    as_image(figure, STYLE["savefig.dpi"]).quantize(256, Image.Quantize.MAXCOVERAGE).save(png := io.BytesIO(), "png")
    return png.getvalue()


def show_png(png: bytes, alt: str, **marks: Any) -> None:
    display({"image/png": png, "text/plain": alt}, metadata={"image/png": {"alt": alt}, "workbook": marks}, raw=True)


def show_html(html: str, alt: str = "") -> None:
    display({"text/html": html} | ({"text/plain": alt} if alt else {}), raw=True)


def flattened(table: pd.DataFrame) -> pd.DataFrame:
    """With its index as columns. A plain 0, 1, 2… index is left out."""
    numbered = table.index.names == [None] and table.index.dtype.kind == "i"
    return table.reset_index(drop=numbered).rename(columns={"index": ""}).rename_axis(columns=None)


def _narrowed(table: pd.DataFrame, digits: int) -> tuple[pd.DataFrame, str]:
    """A wide table with each interval in one column, and a caption in place of any words that every row repeats."""
    if table.shape[1] < 6 or not table.columns.is_unique or table.columns.nlevels > 1:
        return table, ""
    for low in [name for name in table.select_dtypes(float) if str(name).split(" ")[-1] == "low"]:
        if (high := f"{str(low)[:-3]}high") in table.select_dtypes(float) and f"{low} to high" not in table:
            ends = zip(table[low], table[high], strict=True)
            both = [f"{a:.{digits}f} to {b:.{digits}f}" if pd.notna([a, b]).any() else "" for a, b in ends]
            table = table.assign(**{str(low): both}).drop(columns=high).rename(columns={low: f"{low} to high"})
    words = [name for name in table.columns[1:] if all(isinstance(value, str) and value for value in table[name])]
    same = [name for name in words if len(table) > 1 and table[name].nunique() == 1]
    return table.drop(columns=same), "; ".join(f"{name}: {table[name].iloc[0]}" for name in same)


def _footnoted(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """If a wide table's last column repeats long remarks, their numbers take their place."""
    remarks = [value for value in table.iloc[:, -1] if isinstance(value, str) and value] if table.shape[1] > 5 else []
    notes = list(dict.fromkeys(remarks))
    if len(notes) == len(remarks) or max(map(len, notes)) < 60:
        return table, []
    numbered = table.iloc[:, -1].map(
        lambda value: f"note {notes.index(value) + 1}" if isinstance(value, str) and value else value
    )
    return pd.concat([table.iloc[:, :-1], numbered], axis=1), notes


def _shorter(value: object) -> object:
    """A Decimal is saved with every digit, but need not be shown so."""
    return f"{value:.6g}" if isinstance(value, Decimal) else value


def show_table(table: pd.DataFrame, digits: int) -> None:
    table, notes = _footnoted(table.apply(lambda column: column.map(_shorter) if column.dtype == object else column))
    table, caption = _narrowed(table, digits)
    html = table.to_html(index=False, border=0, na_rep="", float_format=lambda value: f"{value:.{digits}f}")
    html = html.replace(">", f"><caption>{escape(caption)}</caption>" if caption else ">", 1)
    html += f"<ol>{''.join(f'<li>{escape(note)}</li>' for note in notes)}</ol>" if notes else ""
    show_html(f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{html}</div>')
