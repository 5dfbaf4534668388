"""What one cell says: as a mark, or as a student's answer."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from math import nan

# Kinds of mark. One that awaits marking, was excused or was never shown is not held against a student.
POINTS, SHARE, BLANK, UNMARKED, NO_MARK = range(5)
ROUNDING = 0.0051  # Moodle rounds marks to two decimals

TICKS = {"✓", "✔", "✅", "☑", "√", "○", "◯", "〇"}
_RIGHT = "true yes y correct right wahr ja richtig vrai oui verdadero sí si sim correcto"
_WRONG = "false no n incorrect wrong ✗ ✘ ✕ ✖ × ❌ ☒ falsch nein faux non falso não incorrecto"
_NOT_GIVEN = {"", "-", "--", "–", "—", "n/a", "#n/a", "<unanswered>", "unanswered", "not answered", "no answer"}
_NOT_THERE = {"skipped", "omitted", "absent", "abs", "missing"}
_WAITING = {"requires grading", "not yet graded", "not graded", "needs grading", "ungraded", "pending"}
_EXCUSED = {"excused", "ex", "exc", "exempt"}
_WORDS = (
    dict.fromkeys([*_RIGHT.split(), *TICKS], (1.0, nan, SHARE))
    | dict.fromkeys(_WRONG.split(), (0.0, nan, SHARE))
    | dict.fromkeys([*_NOT_GIVEN, *_NOT_THERE, "na", "nan", "null"], (nan, nan, BLANK))
    | dict.fromkeys(_WAITING | _EXCUSED, (nan, nan, UNMARKED))
    | {"½": (0.5, nan, POINTS)}
)
_DECIMAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?")


def _typed(text: str) -> str:
    """As if typed on a plain keyboard. A superscript stays: 2³ is not 23."""
    text = re.sub("[\uff01-\uff5e₀-₉]", lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return text.replace("−", "-").replace("’", "'").removeprefix("'").rstrip("\ufe0f").strip()


def _amount(text: str) -> float:
    """A mark is never in the thousands, so a comma is a decimal comma."""
    return float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else nan


@lru_cache(maxsize=2**16)
def as_mark(text: str) -> tuple[float, float, int]:
    """The value, the full marks if the cell states them, and the kind: `1.5`, `1 / 2`, `-- / 2`, `50%`, `TRUE`."""
    text = _typed(text).casefold().rstrip(".")
    if text in _WORDS:
        return _WORDS[text]
    if _DECIMAL.fullmatch(share := text.removesuffix("%").strip()):
        return (_amount(text), nan, POINTS) if share == text else (_amount(share) / 100, nan, SHARE)
    points, _, out_of = (part.strip() for part in text.partition("/"))
    if _DECIMAL.fullmatch(out_of) and (not points.strip("-") or _DECIMAL.fullmatch(points)):
        return _amount(points), _amount(out_of), POINTS if points.strip("-") else BLANK
    return nan, nan, NO_MARK


def canonical(answer: str) -> str:
    """The same for answers that a teacher would call the same: `.5` and `0,50`, `5 cm` and `5CM.`, `T` and `True`."""
    text = _typed(answer).casefold()
    text = re.sub(r"(?<=\w)\.$|(?<!\d) (?=\d)| (?!\d)", "", text)
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text):
        text = text.replace(",", "")
    if _DECIMAL.fullmatch(text):
        return str(Decimal(text.replace(",", ".")).normalize() + 0)
    return {"true": "t", "false": "f"}.get(text, ";".join(sorted(text.split(";"))))


def not_given(answer: str) -> bool:
    """`NA` is how R saves an empty cell, and `Na` is sodium."""
    return answer in ("NA", "NaN", "nan") or answer.casefold() in _NOT_GIVEN


def teachers_note(cell: str) -> bool:
    """Whether a mark book's cell is a note such as `abs` or `ex`, in place of an answer."""
    return cell.casefold().rstrip(".") in _NOT_THERE | _WAITING | _EXCUSED
