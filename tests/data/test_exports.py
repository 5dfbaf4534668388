"""A class with partial credit and responses, as each program writes it, must come back point for point."""

import re

import numpy as np
import pandas as pd
import pytest

from helpers.data.quiz import HIDDEN, read_quiz

rng = np.random.default_rng(3)
N, KEY, WORTH = 16, "BADCA", np.array([1, 2, 1, 2, 4])
TEXTS = ["Which is prime?", "7 is what?", "Pick the verb", "Where is Oslo?", "Explain tides."]
ESSAYS = [f"The moon pulls the sea, {n} times a day" for n in range(N)]
CHOSEN = np.where(rng.random((N, 5)) < 0.6, list(KEY), rng.choice(list("ABCD"), (N, 5))).astype(object)
CHOSEN[0], CHOSEN[:, 4] = list(KEY), ESSAYS
CHOSEN[[2, 5, 9], [0, 3, 4]] = ""
POINTS = (np.array(list(KEY)) == CHOSEN) * WORTH * 1.0
POINTS[:, 4] = [4, *rng.integers(0, 5, N - 1)]
POINTS[9, 4] = 0
TRUTH, TOTAL = np.where(CHOSEN == "", np.nan, POINTS), POINTS.sum(axis=1)
FIRST, LAST = [f"Ana{c}" for c in "abcdefghijklmnop"], ["Ortíz", "Brandvold"] * 8
NAMES = [f"{first} {last}" for first, last in zip(FIRST, LAST, strict=True)]
WHEN = "2025-03-11 09:40:37 UTC"
ALL, EVERY = range(5), range(N)


def flat(blocks):
    return [cell for block in blocks for cell in block]


def canvas(points=POINTS, unmarked=0):
    rows = [["name", "id", "submitted", *flat((f"9{j}: {TEXTS[j]}", WORTH[j]) for j in ALL), "n ok", "n bad", "sum"]]
    for i in EVERY:
        right = (points[i] > 0).sum() + unmarked * (CHOSEN[i, 4] != "")
        rows.append(
            [NAMES[i], 70000 + i, WHEN, *flat(zip(CHOSEN[i], points[i], strict=True)), right, 0, points[i].sum()]
        )
    return rows


def canvas_new(words="ItemID ItemType EarnedPoints Status Graded", points=POINTS):
    item, kind, earned, status, graded = words.split()
    lead = ["Nimi", "Tunnus", "SIS", "S1", "S2", "S3", "Palautettu", "Kesto", "Yritys"]
    rows = [[*lead, *flat((item, kind, text, earned, status) for text in TEXTS), "a", "b", "c", "Maksimi", "Pisteet"]]
    for i in EVERY:
        cells = flat((800 + j, "choice", CHOSEN[i, j] and f"<p>{CHOSEN[i, j]}</p>", points[i, j], graded) for j in ALL)
        rows.append([NAMES[i], 70000 + i, "", 4, "P", "", WHEN, "00:09:00", 1, *cells, 0, 0, 0, 10, points[i].sum()])
    return rows


def blackboard_cells(i, words, shuffled):
    order = np.random.default_rng(i).permutation(5) if shuffled and i else ALL
    for place, j in enumerate(order):
        auto, manual = ("", POINTS[i, j]) if j == 4 else (POINTS[i, j], "")
        yield f"{words[3]} {place + 1}", TEXTS[j], CHOSEN[i, j] or words[9], WORTH[j], auto, manual


ENGLISH = (
    "Username,Last Name,First Name,Question ID,Question,Answer,Possible Points,Auto Score,Manual Score,<Unanswered>"
)
DUTCH = "Gebruiker,Familienaam,Roepnaam,Vraag-ID,Vraag,Antwoord,Mogelijk,Automatisch,Handmatig,<Niet beantwoord>"


def blackboard_wide(words=ENGLISH, shuffled=False):
    words = words.split(",")
    header = words[:3] + [f"{word} {j + 1}" for j in ALL for word in words[3:9]]
    return [header, *([f"u{i}x", LAST[i], FIRST[i], *flat(blackboard_cells(i, words, shuffled))] for i in EVERY)]


def blackboard_long(words=ENGLISH, shuffled=False):
    words = words.split(",")
    body = ([f"u{i}x", LAST[i], FIRST[i], *cells] for i in EVERY for cells in blackboard_cells(i, words, shuffled))
    return [words[:9], *body]


def brightspace(english=True):
    header = "Org Defined ID,Username,FirstName,LastName,Attempt #,Attempt Start,Attempt End,Section #,Q #,Q Type,"
    header += "Q Title,Q Text,Bonus?,Difficulty,Answer,Answer Match,Score,Out Of"
    rows = [header.split(",") if english else [f"Sarake {c}" + "?" * (c == "m") for c in "abcdefghijklmnopqr"]]
    states = ("UnChecked", "Checked") if english else ("Ei valittu", "Valittu")
    for i, j in np.ndindex(N, 5):
        options = [("MC", option, states[option == CHOSEN[i, j]]) for option in "ABCD"]
        other = {3: [("FIB", "Answer for blank # 1", CHOSEN[i, j])], 4: [("LA", CHOSEN[i, j], "")]}
        for kind, answer, match in other.get(j, options):
            who = ["", f"u{i}x", FIRST[i], LAST[i], 1, "3/11/2025 9:09 AM", "3/11/2025 9:19 AM", ""]
            rows.append([*who, j + 1, kind, "", TEXTS[j], "False", 1, answer, match, POINTS[i, j], WORTH[j]])
    return rows


def gradescope():
    header = ["Name", "SID", "Total Score", "Max Points", "Status", "View Count", "Submission Count"]
    header += [f"{number} ({WORTH[j]}.0 pts)" for j, number in enumerate(["1", "2.1: Rates", "2.2", "3: Maps", "4"])]
    return [header, *([NAMES[i], 70000 + i, TOTAL[i], 10, "Graded", i % 2, 1, *blank(TRUTH[i])] for i in EVERY)]


def blank(values, instead=""):
    return [instead if np.isnan(value) else value for value in values]


def zipgrade(stems="Stu PriKey Points Mark"):
    header = ["FirstName", "LastName", "ZipGradeID", "Earned Points", "Key Version"]
    rows = [header + [f"{stem}{j + 1}" for j in ALL for stem in stems.split()]]
    for i in EVERY:
        cells = [(CHOSEN[i, j], KEY[j], POINTS[i, j], WORTH[j] if "PossPt" in stems else "X") for j in ALL]
        rows.append([FIRST[i], LAST[i], 70000 + i, TOTAL[i], 1, *flat(cells)])
    return rows


def zipgrade_long_headings():
    words = {
        "Stu": "Student Response",
        "Key": "Primary Answer",
        "EarnedPt": "Points Earned",
        "PossPt": "Points Possible",
    }
    header, *rows = zipgrade(" ".join(words))
    return [[re.sub(r"(\D+)(\d)", lambda m: f"#{m[2]} {words[m[1]]}", heading) for heading in header], *rows]


def microsoft(separator=": "):
    header = ["Id", "Alkoi", "Päättyi", "Osoite", "Nimi", "Yhteensä"]
    rows = [header + flat((text, f"Pisteet{separator}{text}", f"Palaute{separator}{text}") for text in TEXTS)]
    for i in EVERY:
        cells = flat((CHOSEN[i, j], POINTS[i, j], "") for j in ALL)
        rows.append([i + 1, WHEN, WHEN, "anonymous", NAMES[i], TOTAL[i], *cells])
    return rows


def google(asks="Mikä sinun nimesi on?"):
    rows = [["Aika", "Yhteensä", *flat((text, f"{text} [Tulos]", f"{text} [Palaute]") for text in [asks, *TEXTS])]]
    for i in EVERY:
        cells = flat((CHOSEN[i, j], f"{POINTS[i, j]:.2f} / {WORTH[j]}", "") for j in ALL)
        rows.append(["2025/03/11 9:14:53 AM GMT+1", f"{TOTAL[i]:.2f} / 10", NAMES[i], "-- / 0", "", *cells])
    return rows


def moodle_lead(i):
    if i is None:
        return ["Sukunimi", "Etunimi", "Osoite", "Tila", "Aloitettu", "Kesto", "Arvosana/10,00"]
    return [LAST[i], FIRST[i], f"s{i}@example.org", "Palautettu", "3. maaliskuuta 2025 09.07", "8 min", TOTAL[i]]


def moodle():
    numbers = ["1", "2.1", "2.2", "3(a)", "Extra"]
    rows = [moodle_lead(None) + [f"Kys. {numbers[j]} /{WORTH[j]},000" for j in ALL]]
    rows += [moodle_lead(i) + [f"{p:.3f}".replace(".", ",").replace("nan", "-") for p in TRUTH[i]] for i in EVERY]
    return [*rows, ["Keskiarvo", *["NA"] * 5, TOTAL.mean(), *POINTS.mean(axis=0).round(3)]]


def mark_book(*above):
    return [["Name", *(f"Q{j + 1}" for j in ALL)], *above, *([NAMES[i], *blank(TRUTH[i])] for i in EVERY)]


def with_column(rows, heading, values, at=None):
    at = len(rows[0]) if at is None else at
    return [[*row[:at], value, *row[at:]] for row, value in zip(rows, [heading, *values], strict=True)]


def points_of(quiz):
    return quiz.marks.pivot(index="student", columns="question", values="points").to_numpy(float)


def assert_planted(quiz, points=TRUTH, names=NAMES):
    np.testing.assert_allclose(points_of(quiz), points)
    assert list(quiz.items["out_of"]) == list(WORTH[: points.shape[1]])
    assert names is None or list(quiz.skipped.index) == names


EXPORTS = {
    "Canvas student": [canvas()],
    "Canvas New": [canvas_new(), canvas_new("Osio Tyyppi Ansaittu Tila Arvioitu")],
    "Blackboard results by user": [blackboard_wide(), blackboard_wide(DUTCH), blackboard_wide(shuffled=True)],
    "Blackboard results by question": [blackboard_long(), blackboard_long(DUTCH), blackboard_long(shuffled=True)],
    "Brightspace": [brightspace(), brightspace(english=False)],
    "Gradescope": [gradescope()],
    "ZipGrade": [zipgrade(), zipgrade("Stu Key EarnedPt PossPt"), zipgrade_long_headings()],
    "Microsoft": [microsoft(), microsoft(" – ")],
    "Google": [google(), google("First and last name")],
    "Moodle grades": [moodle()],
    "wide table": [mark_book(["Max", *WORTH]), mark_book(["Enintään", *WORTH]), zipgrade("Answer Key Score Note")],
}


@pytest.mark.parametrize(("layout", "rows"), [(name, rows) for name, files in EXPORTS.items() for rows in files])
def test_every_export_in_any_wording(read, layout, rows):
    quiz = read(rows)
    assert_planted(quiz)
    assert quiz.layout.startswith(layout)
    assert quiz.notes[0].startswith("Reconciled") == (layout[:5] not in ("Black", "Brigh") and len(rows[0]) > 6)
    if (quiz.marks["response"] != "").any():
        assert list(quiz.marks.sort_values(["student", "question"])["response"]) == list(CHOSEN[CHOSEN != ""])
        assert list(quiz.items["key"][:4]) == [(letter,) for letter in KEY[:4]]
    assert_planted(read(rows, saved_as="xlsx", skipped="wrong"), TRUTH if layout == "Gradescope" else POINTS)


def test_questions_go_by_the_quiz_s_own_numbers(read):
    assert list(read(moodle()).items["number"]) == ["1", "2.1", "2.2", "3(a)", "Extra"]
    assert list(read(gradescope()).items["number"]) == ["1", "2.1", "2.2", "3", "4"]
    assert list(read(blackboard_long()).items["number"]) == list("12345")
    assert {*read(blackboard_long(shuffled=True)).items["number"], *read(canvas()).items["number"]} == {""}
    rows = mark_book(["Max", *WORTH])
    for header, numbers in (("Q4,Q6a,Q6(b),Item 7,8. Why?", "4,6a,6(b),7,8"), ("A1,A2,B1,B2,B3", "A1,A2,B1,B2,B3")):
        assert list(read([["Name", *header.split(",")], *rows[1:]]).items["number"]) == numbers.split(",")


@pytest.mark.parametrize("heading", ["Correct / Incorrect", "Tila"])
def test_kahoot_counts_a_right_answer_once_and_a_poll_never(read, heading):
    header = ["Nr", "Kysymys", *(f"Vastaus {k}" for k in range(1, 7)), "Oikeat", "Aika", "Pelaaja", "Vastaus", heading]
    rows = [[*header, "Oikein", "Väärin", "Pisteet"]]
    for j, i in np.ndindex(5, N):
        right = int(POINTS[i, j] > 0)
        verdict = ["", 0, 0] if j == 4 else ["Correct" if right else "Incorrect", right, 1 - right]
        rows.append([f"{j + 1} Quiz", TEXTS[j], *"ABCD--", KEY[j], 20, FIRST[i], CHOSEN[i, j], *verdict, 900 * right])
    np.testing.assert_array_equal(points_of(read(rows)), TRUTH[:, :4] / WORTH[:4])


def test_an_essay_that_nobody_has_marked_is_left_out_and_a_question_that_all_got_wrong_is_not(read):
    points = POINTS * [0, 1, 1, 1, 0]
    assert_planted(read(canvas(points, unmarked=1)), (TRUTH * [0, 1, 1, 1, 0])[:, :4])
    assert_planted(read(canvas_new(points=POINTS * [1, 1, 1, 1, 0])), TRUTH[:, :4])
    rows = canvas_new()
    rows[2][32:34] = 0, "NotGraded"
    assert np.isnan(points_of(read(rows))[1, 4])


def test_full_marks_that_nobody_earned_follow_from_the_maximum(read):
    capped = np.minimum(POINTS, [1, 2, 1, 2, 3])
    assert_planted(read(canvas_new(points=capped)), np.minimum(TRUTH, capped))


def test_later_attempts_are_set_aside_whole(read):
    rows = brightspace()
    again = [[*row[:4], 2, *row[5:16], row[17], row[17]] for row in rows if row[1] == "u2x"]
    assert_planted(read([rows[0], *rows[1:29], *again, *rows[29:]]))
    rows = blackboard_long()
    assert_planted(read([*rows, *([*row[:5], "A", 9, 9, ""] for row in rows if row[0] == "u2x")]))


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("27 de febrero de 2025  09:12", "3 de marzo de 2025  09:07"),
        ("2025年 02月 27日 09:05", "2025年 10月 03日 08:00"),
        ("27 февраля 2025 09:05", "3 апреля 2025 09:05"),
        ("2025/02/27 9:05:12 a. m. GMT+1", "2025/02/27 1:05:12 p. m. GMT+1"),
    ],
)
def test_only_the_dates_tell_a_retake_in_any_language(read, first, later):
    rows = moodle()
    again = [*rows[1][:4], later, *rows[2][5:]]
    rows[1][4] = first
    assert_planted(read([rows[0], again, *rows[1:]]))


def moodle_responses(stems):
    rows = [moodle_lead(None) + [f"{j + 1}. {stem}" for j in range(4) for stem in stems.split()]]
    for i in EVERY:
        options = "; ".join(np.random.default_rng(i).permutation(list("ABCD")))
        cells = [
            {"kysymys": f"{TEXTS[j]} : {options}", "vastaus": CHOSEN[i, j] or "-", "oikea": KEY[j]} for j in range(4)
        ]
        lead = [*moodle_lead(i)[:6], round(POINTS[i, :4].sum() / 0.6, 2)]
        rows.append(lead + [cell[stem] for cell in cells for stem in stems.split()])
    return rows


@pytest.mark.parametrize(
    ("stems", "key"),
    [("kysymys vastaus oikea", ""), ("vastaus oikea", ""), ("kysymys vastaus", "BADC"), ("vastaus", "BADC")],
)
def test_moodle_responses_are_marked_against_the_right_answers(read, stems, key):
    if key:
        with pytest.raises(ValueError, match="--key"):
            read(moodle_responses(stems))
    quiz = read(moodle_responses(stems), key=key)
    np.testing.assert_array_equal(points_of(quiz), TRUTH[:, :4] / WORTH[:4])
    assert not quiz.items["mixed"].any()
    weights = re.search("do not add up.*--full-marks ([0-9.,]+) would", quiz.notes[0])[1]
    assert read(moodle_responses(stems), key=key, full_marks=weights).notes[0].startswith("Reconciled")


def test_different_questions_in_one_column_are_said_to_be(read):
    rows, versions = moodle_responses("kysymys vastaus oikea"), zipgrade()
    rows[1][10:13], versions[3][4] = ("Which is even?", "8", "8"), 2
    quiz = read(rows)
    assert list(quiz.items["mixed"]) == [False, True, False, False] and "random questions: “Q. 2”" in str(quiz.notes)
    assert read(versions).items["mixed"].all()
    with pytest.raises(ValueError, match="not the same for every student.*--drop 2"):
        read(rows, rekey="2=8")


# ---------------------------------------------------------------- mark books

BOOK, SUPPORT = mark_book(), [0, 0, 1, 0] * 4


@pytest.mark.parametrize("at", [1, None])
@pytest.mark.parametrize("heading", ["IEP", "FSM", "Has a plan?", "Reading age", "Q2 comment", "Poissa"])
def test_a_column_that_is_not_headed_like_the_questions_is_none(read, heading, at):
    assert_planted(read(with_column(BOOK, heading, SUPPORT, at)))


@pytest.mark.parametrize("header", ["Warm-up,Recall,Q3,Q4,Q5", "Q1,Q2,Maps,Q4,Q5", "Q1,Q2,Q3,Q4,3 x 4 = ?"])
def test_a_column_that_fits_in_among_the_questions_is_one(read, header):
    assert_planted(read([["Name", *header.split(",")], *BOOK[1:]]))


@pytest.mark.parametrize(
    "header",
    [
        "Q1,Q2,Q3,Q4,Essay",
        "Ratio 1,Ratio 2,Area 1,Area 2,Graphs",
        "Sets,Percentages,Mean,Angles,Time",
        "M,N,O,P,Q",
        "Simplify 4/8,What is 6 / 2,Halve 3/4,Is 7 odd?,Define osmosis.",
    ],
)
def test_ordinary_headings_are_all_questions(read, header):
    assert_planted(read([["Student", *header.split(",")], *BOOK[1:]]))


def test_numbered_students_are_no_platform_and_a_strong_one_is_no_maximum(read):
    numbered = [f"Student {i}" for i in EVERY]
    assert_planted(read(with_column([row[1:] for row in BOOK], "Student", numbered, 0)), names=numbered)
    header = ["Name", *(f"Q{j + 1} ({worth} points)" for j, worth in enumerate(WORTH))]
    for names in (["Max", *FIRST[1:]], ["Cher", *NAMES[1:]]):
        assert_planted(
            read([header, *([name, *row[1:]] for name, row in zip(names, BOOK[1:], strict=True))]), names=names
        )


def test_the_total_settles_a_doubtful_column_and_a_bonus_stays(read):
    essay = [["Name", "Q1", "Q2", "Q3", "Q4", "Tides"], *BOOK[1:]]
    with pytest.raises(ValueError, match="no total to tell.*Tides"):
        read(essay)
    quiz = read(with_column(with_column(essay, "Tuki", SUPPORT), "Total", TOTAL))
    assert_planted(quiz)
    assert quiz.notes[0].startswith("Reconciled")
    assert_planted(read(with_column(essay, "Total", POINTS[:, :4].sum(axis=1))), TRUTH[:, :4])
    for heading in ("Q5", "Bonus"):
        quiz = read(with_column([[*essay[0][:5], heading], *BOOK[1:]], "Total", POINTS[:, :4].sum(axis=1)))
        assert_planted(quiz)
        assert re.search(f"do not add up.*without “{heading}”", quiz.notes[0])


def test_subtotals_and_percentages_under_any_heading(read):
    rows = with_column(with_column(BOOK, "Osa", POINTS[:, :2].sum(axis=1), 3), "Prosentti", 10 * TOTAL)
    quiz = read(rows)
    assert_planted(quiz)
    assert re.match("Reconciled.*Prosentti", quiz.notes[0])


def test_a_total_that_is_wrong_in_one_row_is_pointed_out(read):
    quiz = read(with_column(BOOK, "Total", TOTAL + (np.arange(N) == 3)))
    assert re.match(r"The marks do not add up.*in 1 of 16 rows \(row 5\)", quiz.notes[0]) and quiz.mismatch


@pytest.mark.parametrize(
    "rows",
    [
        mark_book(["Topic", *["Number"] * 5], ["Key", *KEY], ["Out of", *WORTH]),
        mark_book(["Aihe", "Luvut", "Luvut", "Verbit", "Kartat", "Meri"]),
        [["", "Number", "Number", "Verbs", "Maps", "Sea"], *BOOK],
        [["Max", *WORTH], *BOOK],
        [*BOOK, ["Ka", *np.nanmean(TRUTH, 0).round(2)], ["Paras tulos", *WORTH], ["Huonoin", 0, 0, 0, 0, 0]],
        [*BOOK, ["", *[0] * 5], ["Min", *[0] * 5]],
        [*BOOK, ["Highest", *WORTH], ["Average", *np.nanmean(TRUTH, 0).round(1)]],
    ],
)
def test_rows_that_are_no_students(read, rows):
    assert_planted(read(rows))


def means(rows):
    return np.nanmean(TRUTH[rows], axis=0).round(1)


@pytest.mark.parametrize(
    "rows",
    [
        [*BOOK, ["Class %", *(f"{p:.0%}" for p in means(slice(None)) / WORTH)], ["Hajonta", *np.nanstd(TRUTH, 0)]],
        [*BOOK, ["National average", 0.61, 1.2, 0.7, 1.3, 2.9], ["Average %", 72, 57, 64, 59, 45]],
        [*BOOK[:9], ["7A ka", *means(slice(8))], *BOOK[9:], ["7B ka", *means(slice(8, None))]],
    ],
)
def test_figures_on_the_class_anywhere_and_in_any_form(read, rows):
    assert_planted(read(rows))


@pytest.mark.parametrize("label", ["Total possible", "Total marks", "Max. Punktzahl", "Paras tulos", "HPS", ""])
@pytest.mark.parametrize("at", [1, N + 1])
def test_full_marks_under_any_label_at_either_end(read, label, at):
    quiz = read([*BOOK[:at], [label, *WORTH + 1], *BOOK[at:]])
    assert list(quiz.skipped.index) == NAMES and list(quiz.items["out_of"]) == list(WORTH + 1)


def test_a_row_that_may_or_may_not_be_a_student_is_asked_about(read):
    quiz = read(mark_book(["AO", 1, 1, 0, 2, 3]))
    assert len(quiz.skipped) == N + 1 and "labelled unlike the others (row 2)" in str(quiz.notes)
    rows = mark_book(["AO", 3, 1, 0, 2, 3])
    with pytest.raises(ValueError, match="row 2 may be a student.*--include AO.*--ignore AO"):
        read(rows)
    assert_planted(read(rows, ignore="AO"))
    assert len(read(rows, include="AO", full_marks="4").skipped) == N + 1
    rows = [
        ["Name", "Q1", "Q2"],
        ["Svar", "True", "False"],
        *([name, "True", i % 2 == 0] for i, name in enumerate(NAMES)),
    ]
    with pytest.raises(ValueError, match="--key Svar"):
        read(rows)
    assert read(rows, key="Svar").marks["points"].sum() == read(rows, key="T,F").marks["points"].sum() == N + N / 2


def test_rows_under_a_key_and_keys_that_differ(read):
    rows = [answers()[0], ["Key", *KEY[:4]], *answers()[1:], ["Al Bo", *["sairas"] * 4], ["% oikein", *["40%"] * 4]]
    quiz = read(rows)
    np.testing.assert_array_equal(points_of(quiz), TRUTH[:, :4] / WORTH[:4])
    assert quiz.absent == ("Al Bo",)
    with pytest.raises(ValueError, match="keys that differ"):
        read([*rows, ["Key B", *"CCAB"]])


def test_a_grade_is_no_question_and_a_question_on_means_is(read):
    assert_planted(read(with_column(BOOK, "Arvosana /20", 4 + 1.6 * TOTAL)))
    assert_planted(read([["Name", "Q1 Mean", "Q2 Sum", "Q3 Percent", "Q4 Time", "Q5 Total"], *BOOK[1:]]))


def test_a_header_over_two_rows(read):
    rows = [["Name", "Questions", "", "", "", "", "Total"], *with_column([["", *"12345"], *BOOK[1:]], "", TOTAL)]
    assert_planted(read(rows, saved_as="xlsx"))


@pytest.mark.parametrize("names", [FIRST, [f"{i + 1}. {name}" for i, name in enumerate(NAMES)]])
@pytest.mark.parametrize("corner", ["Name", "Skill", ""])
def test_students_in_columns_are_never_guessed(read, corner, names):
    rows = [[corner, *names], *([f"Place Value{c}", *blank(TRUTH[:, j])] for j, c in enumerate("abcde"))]
    with pytest.raises(ValueError, match="--rows questions"):
        read(rows)
    assert_planted(read(rows, rows="questions"), names=names)


def test_random_mark_books_lose_no_student_and_gain_no_question(read):
    rng = np.random.default_rng(5)
    for _ in range(60):
        n, worth = rng.integers(4, N + 1), rng.choice([1, 1, 2, 5, 10], rng.integers(3, 9))
        points = rng.binomial(worth, rng.beta(*rng.uniform(0.5, 4, 2), (n, 1)))
        points = points[np.argsort(points.sum(axis=1) * rng.choice([-1, 0, 1]))]
        rows = [["Name", "SEND", *(f"Q{j + 1} /{w}" for j, w in enumerate(worth)), "Summa"]]
        rows += [[NAMES[i], i % 2, *row, row.sum()] for i, row in enumerate(points)]
        np.testing.assert_array_equal(points_of(read(rows)), points)


def test_a_perfect_paper_at_either_end_is_a_student(read):
    rows = [*BOOK, ["Zed Last", *WORTH], ["Average", *np.nanmean(TRUTH, 0)]]
    assert_planted(read(rows), np.vstack([TRUTH, WORTH]), [*NAMES, "Zed Last"])
    rows[1] = ["Cher", *WORTH]
    assert len(read(rows).skipped) == 16 and len(read(rows, include="Cher").skipped) == 17
    assert len(read(rows, ignore="Zed Last", include="Cher").skipped) == 16


@pytest.mark.parametrize("marks", [[1] * 5, [0] * 5, [1, "", "", "", ""]])
@pytest.mark.parametrize("name", ["Perfect", "Thea", "<b>x</b>", "=1+1", "s2"])
def test_an_odd_name_at_either_end_is_a_student(read, name, marks):
    header, *rows = [BOOK[0], *([NAMES[i], *(POINTS[i] > 0).astype(int)] for i in EVERY)]
    assert read([header, [name, *marks], *rows]).skipped.index[0] == name
    assert read([header, *rows, [name, *marks]]).skipped.index[-1] == name


def test_absent_students_are_named_and_the_excused_lose_nothing(read):
    rows = [*mark_book(["Al Bo", *["abs"] * 5]), ["Cy Do", *["sairas"] * 5], ["Ed Fo", *[""] * 5]]
    rows[2][1] = "ex"
    quiz = read(rows, skipped="wrong")
    assert quiz.absent == ("Al Bo", "Cy Do", "Ed Fo") and np.argwhere(np.isnan(points_of(quiz))).tolist() == [[0, 0]]


def test_two_students_are_never_made_one(read):
    twins = [BOOK[0], BOOK[1], [NAMES[0], *BOOK[2][1:]], *BOOK[3:]]
    assert_planted(read(twins), names=[NAMES[0], f"{NAMES[0]} (2)", *NAMES[2:]])
    for heading in ("Period", "Luokka"):
        quiz = read(with_column(twins, heading, ["7A", "7B"] * 8, 1))
        assert_planted(quiz, names=[f"{NAMES[0]} (7A)", f"{NAMES[0]} (7B)", *NAMES[2:]])
    assert_planted(read(with_column(BOOK, "ID", [*range(8)] * 2, 0)))
    assert_planted(read(with_column(twins, "Date", ["3 March 2025"] * N)), names=None)
    asked_twice = with_column(
        with_column(google(), "Suku", LAST[:1] + ["Other"] * 15, 5), "Suku [Tulos]", ["-- / 0"] * N, 6
    )
    asked_twice[2][0], asked_twice[2][2] = "2025/03/11 9:20:00 AM GMT+1", NAMES[0]
    assert_planted(read(asked_twice), names=None)
    one_account = with_column(google(), "Username", ["home@example.org"] * 2 + [f"s{i}@example.org" for i in range(14)])
    one_account[2][2] = "Bo Ortíz"
    assert_planted(read(one_account), names=None)


@pytest.mark.parametrize(
    ("key", "same", "other"),
    [
        ("0.5", [".5", "0,50", "+0.5", "０.５"], ["5", "1/2"]),
        ("Na", ["na", "NA"], ["N"]),
        ("K", ["k."], ["Na", "None"]),
        ("5 cm", ["5cm", "5 CM"], ["5 m"]),
        ("1000", ["1,000", "1e3"], ["1.000"]),
        ("23", ["23.0"], ["2³", "2 3"]),
        ("True", ["T", "TRUE"], ["False"]),
        ("-2", ["−2"], ["2"]),
    ],
)
def test_typed_answers_match_as_a_teacher_would_match_them(read, key, same, other):
    rows = [
        ["Name", "Q1", "Q2"],
        ["Key", key, "a"],
        *([name, text, "a"] for name, text in zip(NAMES, same + other, strict=False)),
    ]
    assert list(points_of(read(rows))[:, 0]) == [1] * len(same) + [0] * len(other)


def answers():
    return [["Name", "Q1", "Q2", "Q3", "Q4"], *([NAMES[i], *CHOSEN[i, :4]] for i in EVERY)]


@pytest.mark.parametrize(
    "text",
    [
        "B\nA\nD\nC",
        "Answer\nB\nA\nD\nC\n",
        "B,A,D,C",
        "Key;B;A;D;C",
        "Q4,Q3,Q2,Q1\nC,D,A,B",
        "No.,Key\n4,C\n3,D\n2,A\n1,B",
    ],
)
def test_a_key_as_a_column_or_a_row(read, tmp_path, text):
    (tmp_path / "key.csv").write_text(text)
    quiz = read(with_column(answers(), "IEP", SUPPORT, 1), key=str(tmp_path / "key.csv"))
    np.testing.assert_array_equal(points_of(quiz), TRUTH[:, :4] / WORTH[:4])


def test_a_key_follows_the_numbers_of_a_table_of_answers_in_any_order(read):
    rows = [[NAMES[i], f"Q{j + 1}", CHOSEN[i, j]] for i in EVERY for j in (2, 0, 3, 1)]
    quiz = read([["student", "question", "answer"], *rows], key="BADC")
    np.testing.assert_array_equal(points_of(quiz), (TRUTH[:, :4] / WORTH[:4])[:, [2, 0, 3, 1]])


def test_a_file_that_stops_in_a_row_says_so(tmp_path):
    (tmp_path / "a.csv").write_text("Name,Q1,Q2,Q3\nAl Bo,1,0,1\nCy Do,0,0,\nEd Fo,1")
    assert "middle of row 4" in str(read_quiz(tmp_path / "a.csv").notes)
    (tmp_path / "a.csv").write_text("Name,Q1,Q2,Q3\nAl Bo,1,0,1\nCy Do,0,0,")
    assert "middle" not in str(read_quiz(tmp_path / "a.csv").notes)


# ---------------------------------------------------------------- rescoring


@pytest.mark.parametrize("rows", [canvas(), zipgrade(), brightspace()])
def test_a_new_key_and_a_dropped_question(read, rows):
    quiz = read(rows, rekey=["2=b|C"], drop="1,5")
    expected = TRUTH.copy()
    expected[:, 1] = 2 * np.isin(CHOSEN[:, 1], ["B", "C"])
    np.testing.assert_array_equal(points_of(quiz), expected[:, 1:4])
    assert_planted(quiz.before)
    assert list(quiz.items["place"]) == [2, 3, 4] and quiz.items["key"].iloc[0] == ("B", "C")
    assert list(quiz.skipped) == list(np.isnan(expected[:, 1:4]).sum(axis=1))


def test_a_new_key_moves_a_penalty_and_leaves_other_marks_alone(read):
    points = np.where((POINTS == 0) & (CHOSEN != ""), -0.25, POINTS)
    points[1, 1] = 0.5
    quiz = read(canvas(points), rekey=["1=A", "2=A"])
    np.testing.assert_array_equal(
        points_of(quiz)[:, 0], np.select([CHOSEN[:, 0] == c for c in ("", "A")], [np.nan, 1], -0.25)
    )
    assert list(points_of(quiz)[:, 1]) == [
        2 if c == "A" else p for c, p in zip(CHOSEN[:, 1], points[:, 1], strict=True)
    ]


def test_a_question_s_number_comes_before_its_position(read):
    assert read(moodle(), drop=["2.2", "Kys. 1"]).questions == ["Kys. 2.1", "Kys. 3(a)", "Kys. Extra"]
    for rows, options, message in (
        (moodle(), {"drop": 2}, "no question “2”. Its questions are “1”, “2.1”"),
        (moodle(), {"rekey": "1=B"}, "not the students' answers.*--drop 1"),
        (canvas(), {"rekey": "1=E"}, "nobody answered “E”"),
        (canvas(), {"rekey": "1"}, "--rekey 7=B"),
        (canvas(), {"rekey": ["1=A", "1=B"]}, "two new keys"),
        (canvas(), {"drop": "1,2,3,4,5"}, "no question would be left"),
    ):
        with pytest.raises(ValueError, match=message):
            read(rows, **options)


# ---------------------------------------------------------------- anonymous

SECRETS = re.compile(
    "|".join([*FIRST, "Ortíz", "Ortiz", "Brandvold", "example.org", r"700\d\d", r"u\d+x", "Brenda"]), re.I
)


@pytest.mark.parametrize("rows", [files[0] for files in EXPORTS.values()])
def test_anonymous_keeps_the_marks_and_nothing_of_who_earned_them(read, rows):
    telling = {ESSAYS[1]: "My aunt Brenda says so", "D": "ortiz, s3@example.org", TEXTS[0]: f"What did {NAMES[2]} say?"}
    rows = [
        [
            re.sub("|".join(f"(?<![^ >]){re.escape(t)}(?![^ <])" for t in telling), lambda m: telling[m[0]], str(c))
            for c in row
        ]
        for row in rows
    ]
    quiz = read(rows, anonymous=True, drop="4" if "Q" in str(rows[0][-1]) else ())
    for version in filter(None, (quiz, quiz.before)):
        text = version.marks.to_csv() + version.items.to_csv() + str([version.notes, version.name, version.absent])
        assert not SECRETS.search(text) and list(version.skipped.index) == [f"Student {i + 1:02}" for i in EVERY]
    patterns, planted = (
        pd.DataFrame(y).fillna(-1).to_numpy().tolist() for y in (points_of(quiz.before or quiz), TRUTH)
    )
    assert patterns != planted and sorted(patterns) == sorted(planted)
    assert {*quiz.marks["response"][quiz.marks["question"] == quiz.questions[-1]]} <= {"", HIDDEN}


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (list(zip(["Topic", *"abcde"], *BOOK[1:], strict=True)), {}),
        (
            list(
                zip(
                    ["Name", *"abcde"],
                    *([first, *row[1:]] for first, row in zip(FIRST, BOOK[1:], strict=True)),
                    strict=True,
                )
            ),
            {},
        ),
        (BOOK[1:], {}),
        (BOOK, {"sheet": "Other"}),
        (BOOK, {"student": "Nobody"}),
        ([*BOOK, ["Al Bo", 1, "see Anab Brandvold", 1, 1, 1]], {}),
        ([[]], {}),
    ],
)
def test_anonymous_messages_name_nobody(tmp_path, rows, options):
    path = tmp_path / "Anaa Ortíz.xlsx"
    pd.DataFrame(rows).to_excel(path, sheet_name="Brandvold", header=False, index=False)
    with pytest.raises(ValueError) as refusal:
        read_quiz(path, anonymous=True, **options)
    assert not SECRETS.search(str(refusal.value))
