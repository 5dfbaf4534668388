"""Mark a question against another key, or drop it."""

from dataclasses import replace

import pandas as pd

from helpers.data.advice import option, quoted, shown
from helpers.data.quiz.key import accepted
from helpers.data.quiz.quiz import Quiz
from helpers.data.quiz.values import canonical


def _find(items: pd.DataFrame, name: str) -> str | None:
    """A question goes by its own number or its label, and by its position only where it has no number."""
    tags = items["number"].where(items["number"] != "", items["place"].astype(str))
    for names in (items["number"], items.index.to_series(), tags, "Q" + tags):
        if len(found := items.index[names.str.casefold() == name.strip().casefold()]) and name.strip():
            return found[0]
    return None


def _unknown(items: pd.DataFrame, name: str) -> ValueError:
    tags = [number or str(place) for number, place in items[["number", "place"]].to_numpy()]
    return ValueError(f"it has no question {quoted([name])}. Its questions are {quoted(tags, 20)}.")


def _new_key(quiz: Quiz, order: str) -> tuple[str, tuple[str, ...]]:
    """The question and its right responses, from `32=3`. Either side may hold another equals sign."""
    cuts = [(order[:k], order[k + 1 :]) for k, sign in enumerate(order) if sign == "=" and order[k + 1 :].strip()]
    if not cuts:
        raise ValueError(f"give a question and its right answer, as in {option('rekey', '7=B')}.")
    name, key = next((cut for cut in cuts if _find(quiz.items, cut[0])), cuts[0])
    if (label := _find(quiz.items, name)) is None:
        raise _unknown(quiz.items, name)
    given = [text for text in quiz.marks.loc[quiz.marks["question"] == label, "response"].unique() if text]
    if not given or quiz.items.loc[label, "mixed"]:
        why = "was not the same for every student" if given else "has marks but not the students' answers"
        raise ValueError(
            f"{quoted([label])} {why}, so it cannot be marked again. {option('drop', shown(name))} leaves it out."
        )
    right = []
    for answer in [key.strip()] if key.strip() in given else accepted(key):
        if not (
            same := [answer] if answer in given else [text for text in given if canonical(text) == canonical(answer)]
        ):
            raise ValueError(
                f"nobody answered {quoted([answer])} to {quoted([label])}. The answers are {quoted(given, 10)}. "
                "Put | between two right ones."
            )
        right += same
    return label, tuple(right)


def rescored(quiz: Quiz, rekey: list[str], drop: list[str]) -> Quiz:
    marks, items, notes = quiz.marks.copy(), quiz.items.copy(), list(quiz.notes)
    if len(keys := dict(_new_key(quiz, order) for order in rekey)) < len(rekey):
        raise ValueError(
            f"one question has two new keys. To accept either, give them as in {option('rekey', '7=B|D')}."
        )
    for label, right in keys.items():
        given = marks[(marks["question"] == label) & ~marks["skipped"]]
        now_right = given["response"].isin(right)
        gains, loses = given.index[now_right & (given["share"] < 1)], given.index[~now_right & (given["share"] == 1)]
        penalty = next(iter(given["points"][given["share"] == 0].mode()), 0.0)  # other marks stay as they are
        marks.loc[gains, "share"], marks.loc[gains, "points"] = 1.0, given["out_of"][gains]
        marks.loc[loses, "share"], marks.loc[loses, "points"] = 0.0, penalty
        items.at[label, "key"] = right
        notes.append(f"Marked again: {quoted([label])}, with {quoted(right)} as right.")
    names = [part for name in drop for part in ([name] if _find(items, name) else name.split(","))]
    if unknown := [name for name in names if _find(items, name) is None]:
        raise _unknown(items, unknown[0])
    if dropped := list(dict.fromkeys(filter(None, (_find(items, name) for name in names)))):
        notes.append(f"Dropped: {quoted(dropped, 20)}.")
    if (marks := marks[~marks["question"].isin(dropped)]).empty:
        raise ValueError("no question would be left.")
    after = Quiz.of(quiz.name, quiz.layout, marks, items, notes)
    return replace(after, absent=quiz.absent + after.absent, before=quiz, mismatch=quiz.mismatch)
