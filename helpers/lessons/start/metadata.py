"""What is known of the students and questions besides the marks. A quiz export has none of it."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from helpers.data.answers import AnswerSet
from helpers.lessons.start import plots


def any_metadata(answers: AnswerSet) -> Iterator[tuple[str, Figure]]:
    """Prose and a figure, if there is anything to describe."""
    if answers.students is not None:
        absent = answers.students.isna().mean()
        prose = f"""There is some metadata too: each question's subjects, and each student's gender, age and
        premium status, which marks a low-income home. A usable age is missing for {absent["age"]:.0%} of the
        students, and premium status for {absent["premium"]:.0%}."""
        yield prose, plots.metadata(answers)
