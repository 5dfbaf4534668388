"""Read a quiz export, in whichever layout, as one table of marks."""

from helpers.data.quiz.anonymous import HIDDEN
from helpers.data.quiz.quiz import Limits, Quiz, counted
from helpers.data.quiz.reader import read_quiz

__all__ = ["HIDDEN", "Limits", "Quiz", "counted", "read_quiz"]
