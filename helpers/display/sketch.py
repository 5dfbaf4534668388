"""What a lesson's `live.py` hands to the page: numbers, and a picture that is drawn with NumPy alone."""

import json
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, Literal, NamedTuple

import numpy as np

_LEFT, _TOP, _WIDTH, _HEIGHT = 52, 8, 278, 170  # the axes, in a picture of 340 × 218
_POINTS = "dots", "rings"


class LiveResult(NamedTuple):
    by_hand: Mapping[str, tuple[Any, Any]]  # what was found by hand, and what the code gives
    about: str  # the experiment, and its data
    scores: Mapping[str, float | np.number]
    picture: str  # from `sketch`


class Trace(NamedTuple):
    label: str  # with none, it is left out of the legend
    x: Any
    y: Any
    colour: int  # its place in the palette
    kind: Literal["line", "dashes", "dots", "rings"] = "line"


def _axis(values: Sequence[Any]) -> tuple[float, float, np.ndarray]:
    """Its start, its length and its ticks. What has overflowed is left out."""
    shown = np.concatenate(values)
    shown = shown[np.abs(shown) < 1e100]
    low, high = (shown.min(), shown.max()) if len(shown) else (0, 1)
    room = max(0.05 * (high - low), 1e-3 * abs(high)) or 1
    low, length = low - room, high - low + 2 * room
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(length / 6))
    step = steps[steps >= length / 6][0]
    return low, length, step * np.arange(np.ceil(low / step), (low + length) / step) + 0.0


def _marks(trace: Trace, x: Any, y: Any) -> str:
    points = [(a, b) for a, b in zip(x, y, strict=True) if abs(a) + abs(b) < 1e6]
    if trace.kind in _POINTS:
        shapes = "".join(f'<circle cx="{a:.1f}" cy="{b:.1f}" r="3"/>' for a, b in points)
    else:
        shapes = '<polyline points="{}"/>'.format(" ".join(f"{a:.1f},{b:.1f}" for a, b in points))
    return f'<g class="{trace.kind}" style="color: var(--live-{trace.colour})">{shapes}</g>'


def _key(trace: Trace) -> str:
    mark = _marks(trace, [9], [5]) if trace.kind in _POINTS else _marks(trace, [0, 18], [5, 5])
    return f'<span><svg aria-hidden="true" width="18" height="10">{mark}</svg> {escape(trace.label)}</span>'


def sketch(alt: str, xlabel: str, ylabel: str, *traces: Trace) -> str:
    """A chart, as JSON, so that the page can keep it and have it drawn beside a later one."""
    return json.dumps([alt, xlabel, ylabel, traces], default=lambda array: array.tolist())


def draw_sketches(*sketches: str) -> list[str]:
    """HTML for each, on the same axes. If there are points, they set the axes, and lines are cut to fit."""
    charts = [(words, [Trace(*trace) for trace in traces]) for *words, traces in map(json.loads, sketches)]
    every = [trace for _, traces in charts for trace in traces]
    framed = [trace for trace in every if trace.kind in _POINTS] or every
    return [_chart(words, traces, framed) for words, traces in charts]


def _chart(words: list[str], traces: list[Trace], framed: list[Trace]) -> str:
    alt, xlabel, ylabel = words
    (x0, wide, xs), (y0, tall, ys) = _axis([t.x for t in framed]), _axis([t.y for t in framed])

    def across(x: Any) -> Any:
        return (np.asarray(x) - x0) / wide * _WIDTH

    def down(y: Any) -> Any:
        return (1 - (np.asarray(y) - y0) / tall) * _HEIGHT

    parts = [f'<text x="{across(x):.1f}" y="{_HEIGHT + 15}">{x:.4g}</text>' for x in xs]
    parts += [
        f'<path d="M0 {down(y):.1f}H{_WIDTH}"/><text class="y" x="-4" y="{down(y):.1f}">{y:.4g}</text>' for y in ys
    ]
    marks = "".join(_marks(trace, across(trace.x), down(trace.y)) for trace in traces)
    return f"""<svg role="img" aria-label="{escape(alt)}" viewBox="{-_LEFT} {-_TOP} 340 218">{"".join(parts)}
        <text x="{_WIDTH / 2}" y="{_HEIGHT + 33}">{escape(xlabel)}</text>
        <text transform="translate(-41 {_HEIGHT / 2}) rotate(-90)">{escape(ylabel)}</text>
        <svg aria-hidden="true" width="{_WIDTH}" height="{_HEIGHT}">{marks}</svg></svg>
        {" ".join(_key(t) for t in traces if t.label)}"""
