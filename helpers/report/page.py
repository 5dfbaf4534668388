"""The report as HTML. The command prints every section on one page; the notebook shows them one by one."""

import base64
import io
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from helpers.data.quiz import counted
from helpers.evaluation.class_report_flags import FEW, MISKEYED
from helpers.report import picture, wording
from helpers.report.analysis import DOING_WELL, THETA, ClassReport

# A page stays readable; the spreadsheets always hold every row.
MOST_SHOWN = SimpleNamespace(flagged=40, in_need=50, questions=200, students=2_500)


def _signed(value: float, digits: int = 1) -> str:
    return "–" if np.isnan(value) else f"{round(value, digits) + 0:.{digits}f}".replace("-", "−")


def _across(level: float) -> int:
    """Where a level lies across a picture, in percent."""
    return round(np.interp(level, THETA[[0, -1]], [0, 100]))


_TEMPLATES = Environment(
    loader=PackageLoader("helpers.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(counted=counted, signed=_signed, percent="{:.0%}".format, thousands="{:,}".format)
_TEMPLATES.tests["known"] = lambda value: not np.isnan(value)


class ReportPage:
    def __init__(self, report: ClassReport) -> None:
        self.report = report

    def html(self) -> str:
        """The whole report, with nothing to fetch and no script."""
        return _TEMPLATES.get_template("page.html").render(self._context, picture=self._picture())

    def section(self, name: str) -> str:
        """One section of templates/sections.html, with its styles, for a notebook."""
        return _TEMPLATES.get_template("section.html").render(self._context, name=name)

    @cached_property
    def _context(self) -> dict[str, Any]:
        report = self.report
        tags = wording.tags(report.questions.index)
        questions = list(report.questions.assign(tag=tags, position=range(len(tags))).itertuples())
        students = list(report.students.itertuples())
        urgency = list(wording.ADVICE)
        flagged = sorted((q for q in questions if q.flag in urgency), key=lambda q: urgency.index(q.flag))
        drawn = sorted(questions, key=lambda q: (q.flag != MISKEYED, q.flag not in urgency, -q.answered))
        return {
            "report": report,
            "quiz": report.quiz,
            "wording": wording,
            "most": MOST_SHOWN,
            "doing_well": DOING_WELL,
            "tags": tags,
            "questions": questions,
            "flagged": flagged,
            "miskeyed": [q.tag for q in flagged if q.flag == MISKEYED],
            "unjudged": sum(q.flag == FEW for q in questions),
            "drawn": sorted(drawn[: MOST_SHOWN.questions], key=lambda q: q.position),
            "students": sorted(students, key=lambda s: s.Index.casefold()),
            "in_need": sorted((s for s in students if s.flag), key=lambda s: s.ability),
            "skippers": [s for s in students if report.quiz.same_for_all and 3 * s.skipped >= len(questions)],
            "curve": self._curve,
            "across": _across,
        }

    def _curve(self, position: int) -> tuple[list[tuple[int, float]], list[tuple[int, int]]]:
        """A question's curve and its observed shares, with both axes running from 0 to 100."""
        curves, observed = self.report.curves, self.report.observed
        assert curves is not None and observed is not None
        line = [(_across(theta), 100 * p) for theta, p in curves[position].items()]
        bands = observed[observed["question"] == position]
        return line, [(_across(band.ability), round(100 * band.share)) for band in bands.itertuples()]

    def _picture(self) -> str:
        if not self.report.model:
            return ""
        image = io.BytesIO()
        picture.one_scale(self.report).savefig(image, format="png", dpi=180)
        return base64.b64encode(image.getvalue()).decode()
