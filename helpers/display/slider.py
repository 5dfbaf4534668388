"""A figure to play with. Its frames are drawn beforehand, so it works on a page with no kernel behind it."""

import base64
import io
import itertools
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

from matplotlib.figure import Figure

from helpers.display.output import as_image
from helpers.models import progress

# Read the sliders as the digits of a frame number, and show that frame alone.
ON_INPUT = (
    "let frame = 0;"
    "for (const s of this.querySelectorAll('input')) {"
    " frame = frame * (+s.max + 1) + +s.value;"
    " const text = s.dataset.labels.split('|')[s.value];"
    " s.nextElementSibling.textContent = text; s.setAttribute('aria-valuetext', text); }"
    "this.querySelectorAll('img').forEach((image, n) => image.style.display = n == frame ? 'block' : 'none');"
)
# JupyterLab strips both that script and this style from a notebook that has not been run here. The note then shows.
ASLEEP = (
    '<p class="workbook-asleep"><i>This slider moves once you have run the notebook: choose Run, then Run All Cells.'
    "</i></p><style>p.workbook-asleep { display: none }</style>"
)


def _frame(figure: Figure, alt: str, shown: bool) -> str:
    as_image(figure, dpi=100).save(image := io.BytesIO(), "webp", quality=70, method=2)
    return (
        f'<img alt="{escape(alt)}" style="display:{"block" if shown else "none"};max-width:100%" '
        f'src="data:image/webp;base64,{base64.b64encode(image.getvalue()).decode()}">'
    )


def slider_html(draw: Callable[..., Figure], controls: Mapping[str, Sequence[Any]], alt: str) -> str:
    """One range input for each control, over a frame `draw(*values)` for each combination of their values."""
    labels = {name: [f"{v:g}" if isinstance(v, float) else str(v) for v in values] for name, values in controls.items()}
    start = tuple((len(values) - 1) // 2 for values in controls.values())
    inputs = [
        f'<label style="display:flex;gap:.8em;align-items:center">{escape(name)} '
        f'<input type="range" min="0" max="{len(texts) - 1}" value="{at}" data-labels="{escape("|".join(texts))}" '
        f'autocomplete="off" style="flex:0 1 20em;min-width:6em"><b>{escape(texts[at])}</b></label>'
        for (name, texts), at in zip(labels.items(), start, strict=True)
    ]
    frames = []
    positions = list(itertools.product(*(range(len(values)) for values in controls.values())))
    for position in progress.bar(positions, "frames"):
        values = [options[at] for options, at in zip(controls.values(), position, strict=True)]
        setting = ", ".join(f"{name}: {texts[at]}" for (name, texts), at in zip(labels.items(), position, strict=True))
        frames.append(_frame(draw(*values), f"{alt} ({setting})", position == start))
    return f'<div class="workbook-slider" oninput="{escape(ON_INPUT)}">{"".join([ASLEEP, *inputs, *frames])}</div>'
