"""Students and questions on one scale."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from helpers.display.style import BLUE, GREY, ORANGE
from helpers.display.text import in_plot
from helpers.evaluation.class_report_flags import MISKEYED
from helpers.report.analysis import ClassReport
from helpers.report.wording import TOO_VAGUE, did_badly, tags

LEVELS = np.arange(-3, 3.1, 0.5)
LINE = 34  # characters of question names that fit beside a level


def _level(values: np.ndarray) -> np.ndarray:
    return np.clip(np.round(values * 2) / 2, LEVELS[0], LEVELS[-1])


def finding(report: ClassReport) -> str:
    pitch = "hard for" if did_badly(report) else "on the easy side for" if report.mean > 0.75 else "well matched to"
    return f"The quiz is {pitch} this {'simulated ' * report.quiz.simulated}class"


def one_scale(report: ClassReport) -> Figure:
    """Students as bars on the left, questions on the right, with the same levels for both."""
    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    figure.suptitle(finding(report), weight="bold", size=13)
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(2, 3))
    students = _level(report.students["ability"].dropna().to_numpy())
    left.barh(LEVELS, [np.sum(students == level) for level in LEVELS], height=0.4, color=BLUE)
    left.set(xlabel="Number of students", ylabel="Level", ylim=(-3.4, 3.4))
    left.set_yticks(range(-3, 4), ["−3", "weaker  −2", "−1", "average  0", "+1", "stronger  +2", "+3"])
    left.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    left.invert_xaxis()

    sound = ((report.questions["flag"] != MISKEYED) & (report.questions["difficulty_se"] < TOO_VAGUE)).to_numpy()
    names = np.array([tag.removeprefix("No. ") for tag in tags(report.quiz.items)])[sound]
    questions = _level(report.questions["difficulty"].to_numpy()[sound])
    rows = [", ".join(names[questions == level]) for level in LEVELS]
    if all(len(row) <= LINE and row.isascii() for row in rows):  # the font lacks many scripts
        for level, row in zip(LEVELS, rows, strict=True):
            right.text(0.03, level, in_plot(row), va="center", size=11, bbox={"color": "white", "pad": 1})
        right.set(xticks=[], xlim=(0, 1), xlabel="Questions (hardest at the top)")
        right.spines["bottom"].set_visible(False)
    else:
        right.barh(LEVELS, [np.sum(questions == level) for level in LEVELS], height=0.4, color=ORANGE)
        right.set(xlabel="Questions (hardest at the top)")
        right.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    for ax in (left, right):
        ax.grid(False)
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(axis="y", length=0)
        for level in range(-3, 4):
            ax.axhline(level, color=GREY, linewidth=0.3, alpha=0.5, zorder=0)
    left.spines["left"].set_visible(False)
    return figure
