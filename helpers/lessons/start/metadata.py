"""What is known of the students and questions besides the marks. A quiz export has none of it."""

from helpers.data.answers import AnswerSet
from helpers.display.lesson import Lesson
from helpers.lessons.start import plots


def show_metadata(lesson: Lesson, answers: AnswerSet) -> None:
    if answers.students is not None:
        absent = answers.students.isna().mean()
        lesson.say(f"""There is some metadata too: each question's subjects, and each student's gender, age and
        premium status, which marks a low-income home. A usable age is missing for {absent["age"]:.0%} of the
        students, and premium status for {absent["premium"]:.0%}.""")
        alt = "Students by age, and the most common subjects of the questions."
        lesson.figure(plots.metadata(answers), "metadata", alt)
