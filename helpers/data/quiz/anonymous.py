"""Take the students' names, ids and addresses out of a quiz."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from helpers.data.advice import NAMES_NOBODY
from helpers.data.quiz import words
from helpers.data.quiz.layout import categories
from helpers.data.quiz.quiz import Quiz
from helpers.data.sheet import distinct

HIDDEN = "(withheld)"  # stands for any answer that only one student gave
_WORD = re.compile(r"[^\W_]+")


def _scrubber(identities: Iterable[str]) -> Callable[[str], str]:
    """A function that replaces each word of these, and any address, in a text."""
    parts = {words.plain(word) for text in identities for word in _WORD.findall(text.partition("@")[0])}
    parts = {part for part in parts if len(part) > (3 if part.isdigit() else 1) and not words.role(part)[0] == "name"}
    unspaced = [re.escape(part) for part in parts if part.upper() == part and not part.isdigit()]  # as in Chinese
    anywhere = re.compile("|".join([r"[^\s@]+@\S+\.\w+", *sorted(unspaced, key=len, reverse=True)]))

    def scrub(text: str) -> str:
        return _WORD.sub(
            lambda word: "[name]" if words.plain(word[0]) in parts else word[0], anywhere.sub("[name]", text)
        )

    return scrub


def anonymised(quiz: Quiz, identities: Iterable[str]) -> Quiz:
    """Number the students, in an order that cannot be worked out from a class list.

    Free text may name anybody, so an answer stays only if two students gave it, or it is plainly one of a few options.
    """
    original, scrub = quiz.before or quiz, _scrubber(identities)
    secret = hashlib.sha256(original.marks["points"].to_numpy().tobytes()).hexdigest()
    everyone = [*original.skipped.index, *original.absent]
    everyone.sort(key=lambda name: hashlib.sha256(f"{secret}{name}".encode()).digest())
    alias = {name: f"Student {i + 1:0{len(str(len(everyone)))}}" for i, name in enumerate(everyone)}
    label = dict(zip(original.questions, distinct([scrub(text) for text in original.questions]), strict=True))

    counts = original.marks.groupby(["question", "response"]).size()
    shown = {}
    for question, given in counts.groupby("question"):
        keyed = {*original.items["key"][question], *quiz.items["key"].get(question, ())}
        few = len(given) <= 6 and given.max() > 1
        kept = [t for (_, t), n in given.items() if n > 1 or NAMES_NOBODY.fullmatch(t) or (few and t in keyed)]
        shown |= {(question, text): new for text, new in zip(kept, distinct(list(map(scrub, kept))), strict=True)}

    def without_names(quiz: Quiz) -> Quiz:
        students, answers = (
            [name for name in everyone if name in quiz.skipped.index],
            quiz.marks.groupby(["question", "response"]),
        )
        marks = quiz.marks.assign(
            student=quiz.marks["student"].cat.reorder_categories(students).cat.rename_categories(alias),
            question=quiz.marks["question"].cat.rename_categories(label),
            response=categories([shown.get(pair, HIDDEN) for pair in answers.size().index])[
                answers.ngroup().to_numpy()
            ],
        )
        keys = [tuple(shown[q, text] for text in key if (q, text) in shown) for q, key in quiz.items["key"].items()]
        return replace(
            quiz,
            name="A quiz",
            marks=marks.iloc[np.lexsort((marks["question"].cat.codes, marks["student"].cat.codes))].reset_index(
                drop=True
            ),
            items=quiz.items.assign(key=keys, number=quiz.items["number"].map(scrub)).rename(label),
            skipped=quiz.skipped[students].rename(alias),
            absent=tuple(sorted(alias[name] for name in quiz.absent)),
            before=quiz.before and without_names(quiz.before),
            notes=[
                *quiz.notes,
                "Names are replaced by numbers, in a shuffled order, and text that may hold one is withheld.",
            ],
        )

    return without_names(quiz)
