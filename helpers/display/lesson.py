"""What a notebook shows and saves: prose, checks, figures, tables and results."""

import hashlib
import inspect
import io
import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from helpers.data.answers import AnswerSet
from helpers.data.eedi import BY_HAND
from helpers.display import saved
from helpers.display.session import Session
from helpers.display.slider import slider_html
from helpers.display.style import STYLE
from helpers.display.text import as_csv, in_markdown
from helpers.evaluation.intervals import Estimate
from helpers.evaluation.responses import held_out, scores
from helpers.evaluation.results import AGREEING, COLUMNS, reported, verdict
from helpers.evaluation.runs import Run


def show(markdown: str, **metadata: Any) -> None:
    """Display Markdown; `metadata` is for `workbook publish` to read."""
    display({"text/markdown": markdown}, metadata={"workbook": metadata} if metadata else {}, raw=True)


class Lesson:
    """One run of one notebook.

    `data` is the answers that a response lesson uses, or else the path of the user's file ("" for the default).
    Files go to `folder`, which is the run's own. `Session` says how they are kept.
    """

    def __init__(self, name: str, data: AnswerSet | str = "", *, quick: bool = False) -> None:
        self.name, self.quick = name, quick
        self.answers = data if isinstance(data, AnswerSet) else None
        file = data.file if isinstance(data, AnswerSet) else str(data)
        simulated = bool(self.answers and self.answers.simulated)
        self.dataset = self.answers.name if self.answers else Path(file).name
        self.default_data = not file and not simulated
        self.folds = 2 if quick else 5
        self.standard = self.default_data and not quick
        self._source = _fingerprint(Path(file)) if file else "simulated" if simulated else "default"
        self._rows: dict[tuple[str, ...], list[Any]] = {}
        self._reported = reported()["reported"].to_dict()

        self._session = Session(Run(self._source, bool(quick), {}, lesson=name, dataset=self.dataset))
        self.folder = self._session.folder
        (self.folder / "predictions").mkdir()
        plt.rcParams.update(STYLE)

        if simulated:
            show(
                f"> **Simulated data.** This page uses a stand-in for the Eedi answers. {BY_HAND}",
                banner=True,
            )
        if file:
            show(
                f"> **Your data:** {in_markdown(self.dataset)}. Remarks on the default data are left out.", banner=True
            )
        if quick:
            show(
                "> **Quick run.** Each step is a smaller job, with two folds for five, so the scores differ.",
                banner=True,
            )

    def say(self, text: str) -> None:
        """Prose that is true on any data, with numbers from the run."""
        show(inspect.cleandoc(text))

    def about(self, text: str) -> None:
        """Prose about the default data. It is left out on any other."""
        if self.default_data:
            self.say(text)

    def claim(self, holds: Any, text: str | Callable[[], str]) -> None:
        """Prose about a full run on the default data, which `holds` confirms. It is left out of other runs.

        Either may be a function of no arguments, if on other data it could not even be worked out.
        """
        if self.standard:
            self._verdict(holds() if callable(holds) else holds, text() if callable(text) else text, "")

    def check(self, holds: Any, text: str) -> None:
        """A test of the code that must pass on any data."""
        self._verdict(holds, text, "**✓ Checked.** ")

    def _verdict(self, holds: Any, text: str, mark: str) -> None:
        text = inspect.cleandoc(text)
        if holds:
            show(mark + text)
        else:
            show(f"> **✗ This does not hold in this run:** {' '.join(text.split())}", failed=text)

    def source(self, *code: Any) -> None:
        """Show functions or classes from the helpers' own source, so that the page cannot drift from it."""
        listing = "\n\n".join(textwrap.dedent(inspect.getsource(inspect.unwrap(part))) for part in code)
        show(f"```python\n# {code[0].__module__.replace('.', '/')}.py\n{listing}```")

    def figure(self, figure: Figure, name: str, alt: str, cover: bool = False) -> None:
        """Save and show a figure. The `cover` figure stands for the lesson on the book's front page."""
        drawn, png = io.BytesIO(), io.BytesIO()
        if self._source == "simulated":
            figure.text(1, 0, "simulated data", ha="right", va="bottom", color="grey", size=8)
        figure.savefig(drawn, format="png", pil_kwargs={"compress_level": 0})
        plt.close(figure)
        Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(png, "png")  # a third the size
        self._save(f"{name}.png", png.getvalue())
        metadata = {"image/png": {"alt": alt}, "workbook": {"figure": name, "cover": cover}}
        display({"image/png": png.getvalue(), "text/plain": alt}, metadata=metadata, raw=True)

    def slider(self, draw: Callable[..., Figure], controls: Mapping[str, Sequence[Any]], alt: str) -> None:
        """A figure with a slider for each control. A frame takes 0.1 s and 20 kB, so keep to about twenty."""
        if self.quick:
            controls = {name: [values[0], values[-1]] for name, values in controls.items()}
        display({"text/html": slider_html(draw, controls, alt), "text/plain": alt}, raw=True)

    def table(self, table: pd.DataFrame, name: str = "", digits: int = 4) -> None:
        """Show a table, and save it if it has a `name`. A plain 0, 1, 2… index is left out."""
        numbered = table.index.names == [None] and table.index.dtype.kind == "i"
        flat = table.reset_index(drop=numbered).rename(columns={"index": ""}).rename_axis(columns=None)
        if name:
            simulated = {"data": self.dataset} if self._source == "simulated" else {}
            self._save(f"{name}.csv", as_csv(flat.assign(**simulated)).encode())
        html = flat.to_html(index=False, border=0, na_rep="", float_format=lambda value: f"{value:.{digits}f}")
        display(
            {"text/html": f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{html}</div>'}, raw=True
        )

    def reported(self, experiment: str, split: str, metric: str) -> float:
        """The figure in data/reported.csv, or NaN where there is none or this run is not comparable with it."""
        return self._reported.get((self.name, experiment, split, metric), np.nan) if self.standard else np.nan

    def record(self, experiment: str, split: str, metric: str, value: Estimate | float, data: str = "") -> None:
        """Add a row to results.csv. `data` names the data set, unless it is the lesson's own."""
        estimate = value if isinstance(value, Estimate) else Estimate(float(value))
        key = (experiment, data or self.dataset, split, metric)
        self._rows[key] = [*key, *estimate, self.reported(experiment, split, metric)]
        self._save("results.csv", as_csv(pd.DataFrame(self._rows.values(), columns=COLUMNS)).encode())

    def agrees(self, experiment: str, split: str, metric: str) -> bool:
        """Whether the recorded score agrees with the reported figure, by the scoreboard's rule."""
        rows = (row for key, row in self._rows.items() if (key[0], *key[2:]) == (experiment, split, metric))
        return any(verdict(Estimate(*row[4:7]), row[7], metric) in AGREEING for row in rows)

    def results(self, *experiments: str, digits: int = 4) -> None:
        """Show the rows recorded for these experiments, or all rows, each beside its reported figure."""
        table = pd.DataFrame(self._rows.values(), columns=COLUMNS)
        table = table[table["experiment"].isin(experiments)] if experiments else table
        self.table(table.dropna(axis=1, how="all"), digits=digits)

    def save_predictions(self, experiment: str, model: Any, seconds: float, folds: NDArray | None = None) -> None:
        """Score a fitted response model on validation and test, and keep its predictions for the scoreboard.

        `seconds` is its fit time, and `folds` its out-of-fold predictions on the training answers.
        """
        assert self.answers is not None, "only a lesson on answers has predictions to save"
        splits = held_out(self.answers)
        predictions: dict[str, Any] = {name: model.predict_proba(split.X)[:, 1] for name, split in splits.items()}
        if folds is not None:
            splits["5-fold"], predictions["5-fold"] = self.answers.train, np.asarray(folds)
        for name, split in splits.items():
            for metric, estimate in scores(split, predictions[name]).items():
                self.record(experiment, name, metric, estimate)
        np.savez(self.folder / "predictions" / f"{experiment}.npz", seconds=seconds, **predictions)
        self._session.made(models=sorted({*self._session.run.models, experiment}))

    def _save(self, name: str, content: bytes) -> None:
        if Path(name).name != name:
            raise ValueError(f"{name!r} cannot name a figure or a table: it must be a file's name, with no folder.")
        (self.folder / name).write_bytes(content)
        self._session.made()

    def saved(self, names: Sequence[str]) -> dict[str, Path]:
        """The folders of these lessons' finished runs that are comparable with this one. Says what differs."""
        folders, notes = saved.review(names, self._session)
        for mark, lines in notes.items():
            show("\n".join(f"> - {in_markdown(line)}" for line in lines), **{mark: "\n".join(lines)})
        return folders


def _fingerprint(path: Path) -> str:
    if not path.is_file():
        return path.name
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
