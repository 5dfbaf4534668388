"""What a lesson puts on its page: Markdown, pictures and tables."""

import inspect
import io
import textwrap
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from PIL import Image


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


def as_png(figure: Figure) -> bytes:
    """In 256 colours, which is a third of the size. It closes the figure."""
    drawn, png = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="png", pil_kwargs={"compress_level": 0})
    plt.close(figure)
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(png, "png")
    return png.getvalue()


def show_png(png: bytes, alt: str, **marks: Any) -> None:
    display({"image/png": png, "text/plain": alt}, metadata={"image/png": {"alt": alt}, "workbook": marks}, raw=True)


def show_html(html: str, alt: str = "") -> None:
    display({"text/html": html} | ({"text/plain": alt} if alt else {}), raw=True)


def flattened(table: pd.DataFrame) -> pd.DataFrame:
    """With its index as columns. A plain 0, 1, 2… index is left out."""
    numbered = table.index.names == [None] and table.index.dtype.kind == "i"
    return table.reset_index(drop=numbered).rename(columns={"index": ""}).rename_axis(columns=None)


def show_table(table: pd.DataFrame, digits: int) -> None:
    html = table.to_html(index=False, border=0, na_rep="", float_format=lambda value: f"{value:.{digits}f}")
    show_html(f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{html}</div>')
