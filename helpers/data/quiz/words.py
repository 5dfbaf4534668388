"""What headings and labels say. They are hints: a layout is known by its shape, and a reading proved by its sums."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_PERSON = "(student|user|pupil|learner|candidate|participant|respondent|person|examinee|player|anon student)"
_YOUR = "((what is|what s|enter|type|write) )?(your |student s? ?|pupil s? ?)?"
_SUM = "(score|point|pt|mark|grade|result|correct|right|incorrect|wrong|percent|percentage|pct)s?"
_OUT_OF = r"( out of| of| max| %)?( \d+)*"
_QUESTION = "(?:question|item|problem|task|exercise|qn?|frage|aufgabe|pregunta|questao|domanda|vraag)"

# What a column holds, by its heading. Where a file has two columns of one role, the earlier pattern wins.
ROLES = {
    "student id": [
        f"{_YOUR}{_PERSON} ?(id|no|number|code)",
        "sis ?(user |login )?id|id n(umber|ummer)|matrikelnummer|roll (no|number)|user ?name|login|uid|sid|学号|學號",
    ],
    "email": [f"{_YOUR}e ?mail( ?ad+ress?e?)?"],
    "id": ["id"],
    "name": [
        f"{_YOUR}(full ?|first and last |nick)?names?",
        f"{_PERSON}s?|schuler(in)?|eleve|etudiant|alumn[oa]|estudiante|alun[oa]|naam|姓名|氏名|名前|фио",
    ],
    "first name": [f"{_YOUR}((first|given|fore) ?name|first)|vorname|prenom|nombre|nome|voornaam|имя"],
    "last name": [
        f"{_YOUR}((last|family|sur) ?name|last)|nachname|nom( de famille)?|apellidos?( s| paterno)?",
        "cognome|sobrenome|achternaam|фамилия",
    ],
    "question": [f"{_QUESTION} ?(id|no|number)", f"{_QUESTION}s?( ?(name|title|text))?"],
    "mark": [
        "(is|was|answered)? ?(correct|right)(ly|ness)?",
        "(auto )?(score|points?|marks?|result|outcome|grade|credit)( (earned|awarded))?|punkte|richtig",
    ],
    "override": ["manual score"],
    "out_of": [
        "max(imum)? ?(score|points?|marks?)?|(points|marks) (possible|available)|possible ?points|out of|full marks"
    ],
    "response": ["(student |given |selected )?(answer|response|choice|option)( ?value)?|selected|chosen"],
    "key": ["(correct|right|primary) ?(answer|response|option)s?|(answer )?key|answers|solutions?|losung|clave"],
    "attempt": ["attempt( ?(no|number))?|versuch|tentative|intento", "order id"],
    "time": [
        "start(ed)?( on| time| at)?",
        "time ?stamp|submitted( at| on)?|date( ?(time|answered))?|completed|completion time",
    ],
    "status": ["status|state"],
    "quiz": ["(quiz|test|exam)( ?(id|name|title))?"],
    "original": ["original"],
    "total": [
        f"((total|overall|final|raw|sum|earned|average|mean|n|num|number|percent) ?)?(of )?{_SUM}( total)?{_OUT_OF}",
        f"(grand |sub ?)?(total|sum|average|avg|mean|overall|gesamt|summe|note){_OUT_OF}|%",
    ],
    "group": [
        f"{_YOUR}(quiz ?)?(section|class|group|course|school|teacher|year|set|period|form)s?( ?(id|name|group))?",
        "klas(se)?|classe|clase|grupo|groupe|turma",
    ],
    "other": [
        "root account|institution|department|gender|sex|age|pass(ed)?|present|absent|late|(quiz )?feedback|rank",
        "duration|time (taken|spent)|last modified time|comments?|notes|remarks?|answer ?id",
        "iep|ell|eal|sen|504|pupil premium|effort|attendance",
    ],
}
IDS, NAMES = ("student id", "email", "id"), ("first name", "name", "last name")
IDENTITY = IDS + NAMES

SUMMARY_ROW = re.compile(
    "((overall|group|class|question|item|grand|column) )?"
    "(average|avg|mean|total|sum|median|highest|lowest|minimum|facility)s?( (score|correct|mark)s?)?"
    "|(%|percent|percentage|share|proportion|number|n) (correct|right)|std( dev)?|standard deviation"
    "|(gesamt|gruppen)?durchschnitt|mittelwert|summe|gesamt|moyenne( .*)?|(promedio|media)( general| geral)?|gemiddelde"
)

NUMBER = r"\d+(?:\.\d+)*(?: ?\([a-z]+\)|[a-z]{1,3}\b)?"  # 5.1, 6(a), 6b
_NUMBERED = re.compile(rf"(?i)(?:([^\W\d_]+)[ .:#_-]*|#)?({NUMBER})($|[.:)]\s|\s[-–]\s|(?(1)[\W_]|[.)]$))")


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


def series(titles: Sequence[str]) -> list[tuple[str, str] | None]:
    """Each title's series and its number in it, if it has them. `Q3`, `Item 3` and `3. Why?` are all ("", "3")."""
    found = [
        (re.sub(f"^{_QUESTION}$", "", plain(match[1] or "")), match[2]) if (match := _NUMBERED.match(title)) else None
        for title in titles
    ]
    members = Counter(pair[0] for pair in found if pair)
    lettered = sum(count for stem, count in members.items() if len(stem) == 1) > 1  # A1, A2 and B1
    return [p if p and (not p[0] or members[p[0]] > 1 or (lettered and len(p[0]) == 1)) else None for p in found]


def numbers_in(titles: Sequence[str]) -> list[str]:
    """Each title's own number, where most have one. Beside `B1`, the number of `A1` is `A1`."""
    pairs = series(titles)
    numbers = [pair[1] for pair in pairs if pair]
    if 2 * len(numbers) > len(titles) and len({*numbers}) == len(numbers):
        return [pair[1] if pair else "" for pair in pairs]
    return [title if pair and len(title) <= 8 else "" for title, pair in zip(titles, pairs, strict=True)]


@lru_cache(maxsize=2**16)
def title_and_worth(heading: str) -> tuple[str, str]:
    """The full marks are "" unless the heading ends as in `Q1 /3`, `Q1 (3)` or `Any title (3 points)`."""
    amount, unit = r"(\d+(?:[.,]\d+)?)", r"(?:pts?|points?|marks?|p|punkte?|puntos?|pontos?)\.?"
    short = rf"(?:{_QUESTION}|[^\W\d]{{1,2}})\.? ?{NUMBER}"
    for pattern in (
        rf"(.+?) ?[(\[](?:/|max\.? ?|out of )?{amount} ?{unit}[)\]]",
        rf"(.+?) ?[(\[](?:/|max\.? ?|out of ){amount}[)\]]",
        rf"({short}|\D+?) ?(?:/|out of) ?{amount}",  # but not “Simplify 4/8”
        rf"((?:[^\W\d]+\.? ?)?{NUMBER}|total)(?: /| ?[(\[]){amount}[)\]]?",
    ):
        if match := re.fullmatch(pattern, heading, re.IGNORECASE):
            return match[1].strip(), match[2]
    return heading, ""
