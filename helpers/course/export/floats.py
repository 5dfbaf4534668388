"""A table or a figure as LaTeX. Widths are counted in digits, and a last scaling makes up for wider letters."""

import itertools
import re
import textwrap

from helpers.course.export.latex import Typesetter, latex_number

_LINE, _GAP, _PAGE = 108, 2.6, 50  # digits across a page and between columns, and lines of a table down it
_SHRUNK = 140  # digits across a table that is scaled down, to letters of about 7 points
_NUMBER = re.compile(r"-?(\d{1,30}(\.\d{1,30})?([eE][-+]\d{1,3})?|inf)")
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
OUT_OF_DATE = r"\textbf{~[out of date]}"
_Column = list[list[str]]  # each cell's lines, the heading's first


def _wrapped(column: list[str], widest: int) -> _Column:
    """The heading takes no more room than the cells or its longest word need."""
    heading, *cells = column
    body = [[cell] if _NUMBER.fullmatch(cell) else textwrap.wrap(cell, widest) or [""] for cell in cells]
    needed = max(len(line) for lines in [*body, heading.split(), [""]] for line in lines)
    room = widest if widest == _LINE else min(widest, max(needed, len(heading) // 3, 6))
    return [textwrap.wrap(heading, room, break_on_hyphens=False) or [""], *body]


def _width(column: _Column) -> float:
    return _GAP + max(len(line) + 0.4 * sum(map(str.isupper, line)) for lines in column for line in lines)


def _batches(sizes: dict[int, float], room: float) -> list[list[int]]:
    """The keys in order, as many together as fit."""
    batches: list[list[int]] = [[]]
    for key, size in sizes.items():
        if batches[-1] and sum(sizes[other] for other in batches[-1]) + size > room:
            batches.append([])
        batches[-1].append(key)
    return batches


def _fitted(texts: list[list[str]]) -> list[_Column]:
    """The columns with the least wrapping that fits the page, at full size or else a little smaller; or none."""
    for room, widest in itertools.product((_LINE, _SHRUNK), (_LINE, 70, 50, 40, 30, 24, 18)):
        columns = [_wrapped(column, widest) for column in texts]
        if sum(map(_width, columns)) <= room:
            return columns
    return []


def _tabulars(rows: list[list[str]], tex: Typesetter) -> list[str]:
    """A table that is too wide or too long is set in parts, each with a column that tells its rows apart."""
    texts = [[tex.plain(cell, longest=400) for cell in column] for column in zip(*rows, strict=True)] or [[""]]
    if columns := _fitted(texts):
        groups = [list(range(1, len(columns)))]
    else:
        texts = [["row", *map(str, range(1, len(rows)))]] * (len(set(texts[0])) < len(rows)) + texts
        columns = [_wrapped(column, 30) for column in texts]
        groups = _batches({n: _width(column) for n, column in enumerate(columns) if n}, _LINE - _width(columns[0]))
    sides = ["r" if all(map(_NUMBER.fullmatch, filter(None, column[1:]))) else "l" for column in texts]

    def cell(column: int, row: int) -> str:
        lines, side = columns[column][row], sides[column]
        if row and side == "r":
            return latex_number(lines[0])
        stacked = r" \\ ".join(map(tex, lines))
        return (
            rf"\begin{{tabular}}[{'t' if row else 'b'}]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"
            if lines[1:]
            else stacked
        )

    parts = []
    for across in ([0, *group] for group in groups):
        heights = [float(max(len(columns[n][row]) for n in across)) for row in range(len(columns[0]))]
        for down in _batches(dict(enumerate(heights[1:], 1)), _PAGE - heights[0]):
            heading, *body = (" & ".join(cell(n, row) for n in across) + r" \\" for row in [0, *down])
            opening = rf"\begin{{tabular}}{{{''.join(sides[n] for n in across)}}}"
            parts.append(
                "\n".join([opening, r"\toprule", heading, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])
            )
    return parts


def _caption(words: str, note: str, tex: Typesetter) -> str:
    """A report may put its own words in place of ours, but the note on the run stays."""
    return rf"\caption{{\ifdefined\owncaption\owncaption\else{{{tex(words)}}}\fi{{}} {tex(note)}}}"


def table_float(rows: list[list[str]], words: str, note: str, label: str, tex: Typesetter) -> str:
    floats = []
    for later, tabular in enumerate(_tabulars(rows, tex)):
        caption = _caption(words, note + " (Continued.)" * bool(later), tex)
        caption = rf"\addtocounter{{table}}{{-1}}{caption}" if later else rf"{caption}\label{{{label}}}"
        floats += [r"\begin{table}", r"\centering", caption, rf"\small{_FIT}{{%", tabular + "}", r"\end{table}"]
    return "\n".join([*floats, ""])


def figure_float(file: str, words: str, note: str, label: str, tex: Typesetter) -> str:
    picture = rf"\includegraphics[width=\linewidth,height=0.6\textheight,keepaspectratio]{{{file}}}"
    caption = rf"{_caption(words, note, tex)}\label{{{label}}}"
    return "\n".join([r"\begin{figure}", r"\centering", picture, caption, r"\end{figure}", ""])


def outdated_float(text: str) -> str:
    """A table or figure from an earlier export, saying so in its caption."""
    return text.replace(OUT_OF_DATE, "").replace(r"\fi{} ", rf"\fi{OUT_OF_DATE}{{}} ")
