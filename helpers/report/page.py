"""The report as HTML. The command prints every section on one page; the notebook shows them one by one."""

import base64
import io
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from helpers.data.advice import option
from helpers.data.quiz import counted
from helpers.evaluation.class_report_flags import FEW, MISKEYED
from helpers.report import picture, wording
from helpers.report.analysis import DOING_WELL, ClassReport, score_changes
from helpers.report.levels import THETA

# A page stays readable; the spreadsheets always hold every row.
MOST_SHOWN = SimpleNamespace(flagged=40, in_need=50, questions=200, students=2_500, options=8)
LONG_REPORT = 100  # students and questions together, past which the page opens with its contents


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
_TEMPLATES.filters.update(counted=counted, thousands="{:,}".format, excerpt=wording.excerpt)
_TEMPLATES.filters.update(signed=wording.signed, percent=wording.percent, points=wording.printed_points)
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
        quiz, tags = report.quiz, wording.tags(report.quiz.items)
        references = wording.references((quiz.before or quiz).items)
        words = {"tag": tags, "reference": references, "reason": wording.reasons(report)}
        questions = list(report.questions.assign(**words, position=range(len(tags))).itertuples())
        students = list(report.students.itertuples())
        urgency = list(wording.ADVICE)
        flagged = sorted((q for q in questions if q.flag in urgency), key=lambda q: urgency.index(q.flag))
        drawn = sorted(questions, key=lambda q: (q.flag != MISKEYED, q.flag not in urgency, -q.answered))
        return {
            "report": report,
            "quiz": quiz,
            "option": option,
            "long": len(students) + len(questions) > LONG_REPORT,
            "wording": wording,
            "most": MOST_SHOWN,
            "doing_well": DOING_WELL,
            "tags": tags,
            "questions": questions,
            "flagged": flagged,
            "miskeyed": [q.tag for q in flagged if q.flag == MISKEYED],
            "by_place": any(wording.by_place(quiz.items)),
            "full_marks": report.students["out_of"].iloc[0] if report.students["out_of"].nunique() == 1 else None,
            "changes": list(score_changes(quiz).itertuples()) if quiz.before else [],
            "unjudged": sum(q.flag == FEW for q in questions),
            "drawn": sorted(drawn[: MOST_SHOWN.questions], key=lambda q: q.position),
            "students": sorted(students, key=lambda s: s.Index.casefold()),
            "in_need": sorted((s for s in students if s.flag), key=lambda s: s.ability),
            "skippers": [s for s in students if quiz.same_for_all and 3 * s.skipped >= len(questions)],
            "curve": self._curve,
            "options": self._options,
            "across": _across,
        }

    def _curve(self, position: int) -> tuple[list[tuple[int, float]], list[tuple[int, int]]]:
        """A question's curve and its observed shares, with both axes running from 0 to 100."""
        levels = self.report.levels
        assert levels
        line = [(_across(theta), 100 * p) for theta, p in levels.curves.loc[position].dropna().items()]
        bands = levels.observed[levels.observed["question"] == position]
        return line, [(_across(band.ability), round(100 * band.share)) for band in bands.itertuples()]

    def _options(self, position: int) -> list[Any]:
        table = self.report.options
        return list(table[(table["question"] == position) & (table["rank"] < MOST_SHOWN.options)].itertuples())

    def _picture(self) -> str:
        if not self.report.model:
            return ""
        image = io.BytesIO()
        picture.one_scale(self.report).savefig(image, format="png", dpi=180)
        return base64.b64encode(image.getvalue()).decode()
