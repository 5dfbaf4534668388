"""Read a quiz export, in whichever layout, as one table of right and wrong answers."""

from helpers.data.quiz.quiz import Limits, Quiz, counted
from helpers.data.quiz.reader import read_quiz

__all__ = ["Limits", "Quiz", "counted", "read_quiz"]
