"""The figures of the item response theory lesson."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.special import expit

from helpers.data.simulate import SimulatedClass
from helpers.display.style import GREEN, GREY, PHONE_WIDTH, PURPLE, draw_lines, lines, panels
from helpers.display.text import in_plot
from helpers.models.irt import IRT

ABILITY = np.linspace(-4, 4, 161)


def learning(history: pd.DataFrame) -> Figure:
    gain = history["validation"] - np.log(0.5)
    title = f"Half of the best validation gain has come by step {(gain >= gain.max() / 2).idxmax():,}"
    return lines(history, title if gain.max() > 0 else "No step shown beats a coin toss", "Log-likelihood an answer")


def rasch_curves(beta: pd.Series) -> Figure:
    figure, ax = panels("Each curve crosses one half at its question's difficulty")
    for name, difficulty in beta.items():
        label = f"Question {in_plot(name, 30)}: β = {difficulty:.3f}"
        (line,) = ax.plot(ABILITY, expit(ABILITY - difficulty), label=label)
        ax.plot(difficulty, 0.5, "o", color=line.get_color())
    ax.set(xlabel="Ability θ (logits)", ylabel="P(correct)", ylim=(0, 1))
    ax.legend()
    return figure


def stopping(history: pd.DataFrame, stopped: NDArray, penalised: NDArray, long: NDArray) -> Figure:
    stopped, penalised, long = (beta - beta.mean() for beta in (stopped, penalised, long))
    near, far = (np.std(beta - penalised) for beta in (stopped, long))
    title = f"The typical gap to a penalised fit is {near:.2f} if we stop, and {far:.2f} if we run on"
    figure, (left, right) = panels(title, 2)
    draw_lines(left, history.iloc[2:], "Log-likelihood an answer")
    left.axvline(history["validation"].idxmax(), color=GREY, linestyle="--")
    right.plot(penalised, long, ".", color=PURPLE, alpha=0.4, markersize=3, label="run to the end")
    right.plot(penalised, stopped, ".", color=GREEN, alpha=0.4, markersize=3, label="stopped at the peak")
    right.axline((0, 0), slope=1, color=GREY, linestyle="--")
    right.set(xlabel="Difficulty with a penalty (logits)", ylabel="Difficulty by gradient ascent")
    right.legend(markerscale=3)
    return figure


def item(a: float, b: float, c: float, curve: NDArray, information: NDArray) -> Figure:
    figure, (upper, lower) = panels(f"a = {a:g}, b = {b:g}, c = {c:g}", 1, 2, 4.4, PHONE_WIDTH, sharex=True)
    upper.plot(ABILITY, curve)
    upper.set(ylabel="P(correct)", ylim=(0, 1.02))
    lower.plot(ABILITY, information)
    lower.set(xlabel="Ability θ", ylabel="Information", ylim=(0, 1.65))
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


def measurement(model: IRT) -> Figure:
    figure, (left, right) = panels("Where the questions measure well, and how well each student is measured", 2)
    left.plot(ABILITY, model.information(ABILITY).mean(axis=1))
    left.set(xlabel="Ability θ", ylabel="Information of the average question", ylim=(0, None))
    right.plot(model.students_["answered"], model.students_["ability_se"], ".", alpha=0.5)
    right.set(xlabel="Answers given", ylabel="Standard error of ability", ylim=(0, None))
    return figure
