"""Take the students' names, ids and addresses out of a quiz."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace

from helpers.data.advice import NAMES_NOBODY
from helpers.data.quiz import words
from helpers.data.quiz.layout import categories
from helpers.data.quiz.page import Page
from helpers.data.quiz.quiz import Quiz
from helpers.data.sheet import distinct

HIDDEN = "(withheld)"  # stands for an answer that only one student gave
_WORD = re.compile(r"[^\W_]+")


def _scrubber(page: Page) -> Callable[[str], str]:
    """A function that replaces each word of a name or an id, and any address, in a text."""
    leading = [j for j in page.having("", "group") if j < page.roles.index("used")]  # a surname may be among them
    personal = [j for j in leading if len({*page.sample(j)}) > max(4, len(page.sample(j)) / 4)]
    identities = set(page.rows[:, page.having(*words.IDENTITY) + personal].ravel())
    parts = {words.plain(word) for text in identities for word in _WORD.findall(text.partition("@")[0])}
    parts = {part for part in parts if len(part) > (3 if part.isdigit() else 1) and words.role(part)[0] != "name"}
    unspaced = [re.escape(part) for part in parts if part.upper() == part and not part.isdigit()]  # as in Chinese
    anywhere = re.compile("|".join([r"[^\s@]+@\S+\.\w+", *sorted(unspaced, key=len, reverse=True)]))

    def scrub(word: re.Match[str]) -> str:
        return "[name]" if words.plain(word[0]) in parts else word[0]

    return lambda text: _WORD.sub(scrub, anywhere.sub("[name]", text))


def _aliases(quiz: Quiz) -> dict[str, str]:
    """Numbers, in an order that cannot be worked out from a class list."""
    secret = hashlib.sha256(quiz.marks["points"].to_numpy().tobytes()).hexdigest()
    names = sorted([*quiz.skipped.index, *quiz.absent], key=lambda n: hashlib.sha256(f"{secret}{n}".encode()).digest())
    return {name: f"Student {i + 1:0{len(str(len(names)))}}" for i, name in enumerate(names)}


def _safe_answers(quiz: Quiz, scrub: Callable[[str], str]) -> dict[tuple[str, str], str]:
    """Free text may name anybody. An answer stays only if two students gave it, or it is plainly an option."""
    safe: dict[tuple[str, str], str] = {}
    for question, counts in quiz.marks.groupby(["question", "response"]).size().groupby("question"):
        keyed = quiz.items["key"].get(question, ()) if len(counts) <= 6 and counts.max() > 1 else ()
        kept = [text for (_, text), n in counts.items() if n > 1 or NAMES_NOBODY.fullmatch(text) or text in keyed]
        safe |= {(question, text): new for text, new in zip(kept, distinct(list(map(scrub, kept))), strict=True)}
    return safe


def anonymised(quiz: Quiz, page: Page) -> Quiz:
    """A student has the same number before and after rescoring."""
    original, scrub = quiz.before or quiz, _scrubber(page)
    alias, safe = _aliases(original), _safe_answers(original, scrub)
    label = dict(zip(original.questions, distinct([scrub(text) for text in original.questions]), strict=True))
    note = "Names are replaced by numbers, in a shuffled order, and text that may hold one is withheld."

    def without_names(quiz: Quiz) -> Quiz:
        students = [name for name in alias if name in quiz.skipped.index]
        answers = quiz.marks.groupby(["question", "response"])
        responses = categories([safe.get(pair, HIDDEN) for pair in answers.size().index])
        marks = quiz.marks.assign(
            student=quiz.marks["student"].cat.reorder_categories(students).cat.rename_categories(alias),
            question=quiz.marks["question"].cat.rename_categories(label),
            response=responses[answers.ngroup().to_numpy()],
        )
        keys = [tuple(safe[q, text] for text in key if (q, text) in safe) for q, key in quiz.items["key"].items()]
        return replace(
            quiz,
            name="A quiz",
            marks=marks.sort_values(["student", "question"], ignore_index=True),
            items=quiz.items.assign(key=keys, number=quiz.items["number"].map(scrub)).rename(label),
            skipped=quiz.skipped[students].rename(alias),
            absent=tuple(sorted(alias[name] for name in quiz.absent)),
            before=quiz.before and without_names(quiz.before),
            notes=[*quiz.notes, note],
        )

    return without_names(quiz)
