"""The figures of the item response theory lesson."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.special import expit, logit

from helpers.data.simulate import SimulatedClass
from helpers.display.style import BLUE, GREY, RED, draw_lines, panels
from helpers.display.text import in_plot
from helpers.models.irt import IRT
from helpers.models.irt.estimator import item_information

THETA = np.linspace(-4, 4, 161)


def rasch_curves(beta: pd.Series) -> Figure:
    figure, ax = panels("Each curve crosses one half at its question's difficulty")
    for name, difficulty in beta.items():
        label = f"Question {in_plot(name, 30)}: β = {difficulty:.3f}"
        (line,) = ax.plot(THETA, expit(THETA - difficulty), label=label)
        ax.plot(difficulty, 0.5, "o", color=line.get_color())
    ax.set(xlabel="Ability θ (logits)", ylabel="P(correct)", ylim=(0, 1))
    ax.legend()
    return figure


def stopping(history: pd.DataFrame, stopped: NDArray, penalised: NDArray, long: NDArray) -> Figure:
    figure, (left, right) = panels("Stopping early does what a penalty does", 2)
    draw_lines(left, history.iloc[2:], "Log-likelihood an answer")
    left.axvline(history["validation"].idxmax(), color=GREY, linestyle="--")
    right.plot(penalised, long, ".", color=RED, alpha=0.4, markersize=3, label="run to the end")
    right.plot(penalised, stopped, ".", color=BLUE, alpha=0.4, markersize=3, label="stopped at the peak")
    right.axline((0, 0), slope=1, color=GREY, linestyle="--")
    right.set(xlabel="Difficulty with a penalty (logits)", ylabel="Difficulty by gradient ascent")
    right.legend(markerscale=3)
    return figure


def item(a: float, b: float, c: float) -> Figure:
    figure, (left, right) = panels(f"a = {a:g}, b = {b:g}, c = {c:g}", 2, height=3)
    left.plot(THETA, c + (1 - c) * expit(a * (THETA - b)))
    left.set(xlabel="Ability θ", ylabel="P(correct)", ylim=(0, 1.02))
    right.plot(THETA, item_information(np.array([[a, -a * b, logit(c)]]), THETA)[0], color=RED)
    right.set(xlabel="Ability θ", ylabel="Information", ylim=(0, 1.65))
    return figure


def recovery(model: IRT, planted: SimulatedClass) -> Figure:
    figure, axes = panels("Planted values come back, within their 95% intervals", 2)
    for ax, name, truth in zip(
        axes, ("difficulty", "discrimination"), (planted.difficulty, planted.discrimination), strict=True
    ):
        ax.errorbar(truth, model.questions_[name], 1.96 * model.questions_[f"{name}_se"], fmt="o", elinewidth=1)
        ax.axline((1, 1), slope=1, color=GREY, linestyle="--")
        ax.set(xlabel=f"Planted {name}", ylabel=f"Estimated {name}")
    return figure


def information(model: IRT) -> Figure:
    figure, (left, right) = panels("Where the questions measure well, and how well each student is measured", 2)
    left.plot(THETA, model.information(THETA).mean(axis=1))
    left.set(xlabel="Ability θ", ylabel="Information of the average question", ylim=(0, None))
    right.plot(model.students_["answered"], model.students_["ability_se"], ".", alpha=0.5)
    right.set(xlabel="Answers given", ylabel="Standard error of ability", ylim=(0, None))
    return figure
