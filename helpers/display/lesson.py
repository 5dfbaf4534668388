"""The calls that a notebook makes. Each hands its work to the module that does it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from helpers.data.answers import AnswerSet
from helpers.display import output, saved
from helpers.display.cautions import say_warnings_in_prose
from helpers.display.exhibits import Exhibit, as_pdf
from helpers.display.loaded import restart_note
from helpers.display.origin import Origin
from helpers.display.session import Session
from helpers.display.slider import slider_html
from helpers.display.style import STYLE
from helpers.display.text import as_csv, in_markdown
from helpers.evaluation import predictions, soundness
from helpers.evaluation.intervals import Estimate
from helpers.evaluation.results import Results
from helpers.evaluation.runs import EXHIBITS, Run

QUICK = "> **Quick run.** Each step is a smaller job, with two folds for five, so the scores differ."


class Lesson:
    """One run of one notebook.

    `data` is the answers that a response lesson uses, or else the path of the user's file ("" for the default).
    Files go to `folder`, which is the run's own. `Session` says how they are kept.
    """

    def __init__(self, name: str, data: AnswerSet | str = "", *, quick: bool = False) -> None:
        origin = Origin.of(data)
        self.name, self.quick, self.folds = name, quick, 2 if quick else 5
        self.answers, self.dataset = data if isinstance(data, AnswerSet) else None, origin.name
        self.default_data, self.simulated = origin.mark == "default", origin.mark == "simulated"
        self.standard = self.default_data and not quick
        self._results = Results(name, comparable=self.standard)
        self._session = Session(Run(origin.mark, bool(quick), {}, lesson=name, dataset=self.dataset))
        self.folder = self._session.folder
        self._leaking: list[Any] = []
        plt.rcParams.update(STYLE)
        say_warnings_in_prose()
        for banner in filter(None, [origin.banner(), quick and QUICK]):
            output.show(str(banner), banner=True)

    def say(self, text: str) -> None:
        """Prose that is true on any data, with numbers from the run."""
        output.show(inspect.cleandoc(text))

    def about(self, text: str) -> None:
        """Prose about the default data. It is left out on any other."""
        if self.default_data:
            self.say(text)

    def claim(self, holds: Any, text: str | Callable[[], str]) -> None:
        """Prose about a full run on the default data, which `holds` confirms. It is left out of other runs.

        Either may be a function of no arguments, if on other data it could not even be worked out.
        """
        if self.standard:
            output.show_verdict(holds() if callable(holds) else holds, text() if callable(text) else text)

    def check(self, holds: Any, text: str) -> None:
        """A test of the code that must pass on any data. It proves nothing of a helper edited since it was loaded."""
        if note := restart_note():
            output.show(note, failed=note)
        else:
            output.show_verdict(holds, text, "**✓ Checked.** ")
        if not holds:
            self._session.made(failed=[*self._session.run.failed, self._session.ran[-1]])

    def check_model(self, model: Any) -> None:
        """Look for the usual mistakes in a fitted response model. One that leaks is kept off the scoreboard."""
        assert self.answers is not None, "only a lesson on answers has response models"
        leaks, faults = soundness.mistakes_in(model, self.answers)
        self._leaking = [other for other in self._leaking if other is not model] + [model] * bool(leaks)
        for text in leaks + faults or [soundness.SOUND]:
            self.check(not leaks + faults, text)

    def source(self, *code: Any) -> None:
        """Show functions or classes from the helpers' own source, so that the page cannot drift from it."""
        output.show_source(*code)

    def figure(self, figure: Figure, name: str, alt: str, cover: bool = False) -> None:
        """Save and show a figure. The `cover` figure stands for the lesson on the book's front page."""
        if self.simulated:
            figure.text(1, 0, "simulated data", ha="right", va="bottom", color="grey", size=8)
        self._session.add(f"{name}.png", png := output.as_png(figure))
        self._session.exhibit(Exhibit(name, alt), as_pdf(figure))
        output.show_png(png, alt, figure=name, cover=cover)

    def slider(self, draw: Callable[..., Figure], controls: Mapping[str, Sequence[Any]], alt: str) -> None:
        """A figure with a slider for each control. A frame takes 0.1 s and 20 kB, so keep to about twenty."""
        if self.quick:
            controls = {name: [values[0], values[-1]] for name, values in controls.items()}
        output.show_html(slider_html(draw, controls, alt), alt)

    def table(self, table: pd.DataFrame, name: str = "", digits: int = 4, shown: int | None = None) -> None:
        """Show a table, or its first `shown` rows, and save it whole if it has a `name`."""
        flat = output.flattened(table)
        if name:
            self._session.add(
                f"{name}.csv", as_csv(flat.assign(data=self.dataset) if self.simulated else flat).encode()
            )
        self._session.exhibit(Exhibit.of(flat, name, digits))
        output.show_table(flat.iloc[:shown], digits)

    def reported(self, experiment: str, split: str, metric: str) -> float:
        """The figure in data/reported.csv, or NaN where there is none or this run is not comparable with it."""
        return self._results.reported(experiment, split, metric)

    def record(self, experiment: str, split: str, metric: str, value: Estimate | float, data: str = "") -> None:
        """Add a row to results.csv. `data` names the data set, unless it is the lesson's own."""
        self._results.record(experiment, data or self.dataset, split, metric, value)
        (table := self._results.table()).to_csv(self.folder / EXHIBITS / "results.csv", index=False)  # every digit
        self._session.add("results.csv", as_csv(table).encode())

    def agrees(self, experiment: str, split: str, metric: str) -> bool:
        """Whether the recorded score agrees with the reported figure, by the scoreboard's rule."""
        return self._results.agrees(experiment, split, metric)

    def results(self, *experiments: str, digits: int = 4) -> None:
        """Show the rows recorded for these experiments, or all rows, each beside its reported figure."""
        self.table(self._results.table(*experiments).dropna(axis=1, how="all"), digits=digits)

    def save_predictions(self, experiment: str, model: Any, seconds: float, folds: NDArray | None = None) -> None:
        """Score a fitted response model on validation and test, and keep its predictions for the scoreboard.

        `seconds` is its fit time, and `folds` its out-of-fold predictions on the training answers.
        """
        assert self.answers is not None, "only a lesson on answers has predictions to save"
        experiment, leaks = str(experiment), any(model is other for other in self._leaking)
        for row in predictions.save_and_score(self.folder, experiment, model, seconds, self.answers, folds, leaks):
            self.record(experiment, *row)
        self._session.made(models=sorted({*self._session.run.models, experiment}))

    def saved(self, names: Sequence[str] | None = None) -> dict[str, Path]:
        """The folders of finished runs that are comparable with this one, by default all that have results."""
        folders, notes = saved.review(names, self._session)
        for mark, lines in notes.items():
            self.notes(lines, mark)
        return folders

    def notes(self, lines: Sequence[str], mark: str = "differs") -> None:
        """Plain sentences on what this page leaves out, if any. `workbook run` prints them too."""
        if lines:
            output.show("\n".join(f"> - {in_markdown(line)}" for line in lines), **{mark: "\n".join(lines)})
