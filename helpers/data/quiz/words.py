"""The words by which headings, rows and marks are recognised."""

import re
import unicodedata
from functools import lru_cache

_PERSON = "(student|user|pupil|learner|candidate|participant|respondent|person|examinee|anon student)"
_YOUR = "((what is|what s|enter|type|write) )?(your |student s? ?|pupil s? ?)?"
_SUM = "(score|point|mark|grade|result|correct|right|incorrect|wrong|percent|percentage|pct)s?"
_OUT_OF = r"( out of| of)?( \d+)*"

# What a column holds, by its heading. Where a file has two columns of one role, the earlier pattern wins.
ROLES = {
    "student id": [
        f"{_YOUR}{_PERSON} ?(id|no|number|code)",
        "sis (user |login )?id|id n(umber|ummer)|matrikelnummer|roll (no|number)|user ?name|login|uid|sid",
    ],
    "email": [f"{_YOUR}e ?mail( ?ad+ress?e?)?"],
    "id": ["id"],
    "name": [f"{_YOUR}(full ?)?names?", f"{_PERSON}s?|schuler(in)?|eleve|etudiant|alumno|estudiante|aluno|naam"],
    "first name": [f"{_YOUR}(first|given|fore) ?name|vorname|prenom|nombre|nome|voornaam"],
    "last name": [
        f"{_YOUR}(last|family|sur) ?name|nachname|nom( de famille)?|apellidos?( s)?|cognome|sobrenome|achternaam"
    ],
    "question": [
        "(question|item|problem|task|exercise|q) ?(id|no|number)",
        "(question|item|problem|task|exercise)s?( ?(name|title|text))?|q|frage|aufgabe|pregunta",
    ],
    "mark": [
        "(is|was|answered)? ?(correct|right)(ly|ness)?",
        "(score|points?|marks?|result|outcome|grade|credit)( (earned|awarded))?|punkte|richtig",
    ],
    "full marks": ["max(imum)? ?(score|points?|marks?)|maximum|(points|marks) (possible|available)|out of|full marks"],
    "response": ["(student |given |selected )?(answer|response|choice|option)( ?value)?|selected|chosen"],
    "key": ["(correct|right) ?(answer|response|option)s?|(answer )?key|solutions?"],
    "attempt": ["attempt( ?(no|number))?|versuch|tentative|intento", "order id"],
    "time": [
        "start(ed)?( on| time| at)?",
        "time ?stamp|submitted( at| on)?|date( ?(time|answered))?|completed|completion time",
    ],
    "status": ["status|state"],
    "quiz": ["(quiz|test|exam)( ?(id|name|title))?"],
    "original": ["original"],
    "total": [
        f"((total|overall|final|raw|sum|average|mean|n|num|number|percent) ?)?(of )?{_SUM}( total)?{_OUT_OF}",
        f"(grand )?(total|sum|average|avg|mean|overall|gesamt|summe|note|rank){_OUT_OF}|%",
    ],
    "other": [
        "(section|class|group|course|school|teacher|year|set|period|form)( ?(sis )?(id|name|group))?",
        "root account|institution|department|gender|sex|age|pass(ed)?|present|absent|late|(quiz )?feedback",
        "duration|time( taken| spent)?|last modified time|comments?|notes|remarks?|answer ?id",
    ],
}
IDENTITY = ("student id", "email", "id", "name", "first name", "last name")

SUMMARY_ROW = re.compile(
    "((overall|group|class|question|item|grand|column) )?(average|avg|mean|total|sum|median)s?"
    "( (score|correct|mark)s?)?"
    "|(%|percent|percentage|share|proportion|number|n) (correct|right)|std( dev)?|standard deviation"
    "|(gesamt|gruppen)?durchschnitt|mittelwert|summe|gesamt|moyenne( .*)?|promedio( .*)?|media (general|geral)"
)
UNFINISHED = {"in progress", "never submitted", "overdue", "abandoned", "not started", "not yet started"}
NOBODY = {"", "-", "anonymous", "anonym", "anonyme", "anónimo", "anônimo", "anonimo", "anoniem"}

FOR_RIGHT = {
    "true", "yes", "y", "correct", "right", "✓", "✔", "✅",
    "wahr", "ja", "richtig", "vrai", "oui", "verdadero", "sí", "si", "sim",
}  # fmt: skip
FOR_WRONG = {
    "false", "no", "n", "incorrect", "wrong", "✗", "✘", "❌",
    "falsch", "nein", "faux", "non", "falso", "não",
}  # fmt: skip
BLANK = {
    "", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null",
    "skipped", "omitted", "unanswered", "not answered", "no answer", "absent",
}  # fmt: skip
UNGRADED = {"requires grading", "not yet graded", "not graded", "needs grading", "ungraded", "pending", "excused"}


def plain(text: str) -> str:
    """Lower case, no accents, and one space for any punctuation: `User_ID` becomes `user id`."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.sub(r"[^\w%]+|_", " ", letters).strip()


@lru_cache(maxsize=2**16)
def role(heading: str) -> tuple[str, int]:
    """What a column with this heading holds ("" if unknown), and its rank among columns of that role."""
    words = plain(heading)
    for name, patterns in ROLES.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, words):
                return name, rank
    return "", 0
