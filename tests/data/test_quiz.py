"""One planted class is written in every layout, and each must give the planted answers back."""

import re
import zipfile

import numpy as np
import pytest

from helpers.data.quiz import Limits, read_quiz

rng = np.random.default_rng(0)
Y = rng.choice([0, 1, np.nan], (14, 6), p=[0.42, 0.48, 0.1])
Y[0] = 1, 0, 1, 0, 1, 1
POINTS = [1, 2, 1, 1, 2, 1]
FIRST = ["Zoë", "José", "Renée", "Søren", *(f"Pupil{c}" for c in "ABCDEFGHIJ")]
NAMES = [f"{first} Müller" for first in FIRST]
TITLES = [f'What is {j} + 1/2, "roughly"?' for j in range(6)]
STUDENTS = list(enumerate(zip(FIRST, NAMES, Y, strict=True)))


def mark(y, right, wrong, blank):
    return blank if np.isnan(y) else right if y else wrong


def wide(right=1, wrong=0, blank=""):
    body = [[name, *(mark(y, right, wrong, blank) for y in row)] for _, (_, name, row) in STUDENTS]
    return [["student", *(f"Q{j + 1}" for j in range(6))], *body]


def long():
    body = [[NAMES[i], f"Q{j + 1}", int(Y[i, j])] for i, j in np.argwhere(~np.isnan(Y))]
    return [["student", "question", "correct"], *body]


def moodle():
    header = ["Last name", "First name", "Email address", "Status", "Started", "Grade/10.00"]
    rows = [header + [f"Q. {j + 1} /{p / 1.5:.2f}" for j, p in enumerate(POINTS)]]
    for i, (first, _, row) in STUDENTS:
        marks = [mark(y, f"{p / 1.5:.2f}", "0.00", "-") for y, p in zip(row, POINTS, strict=True)]
        rows.append(["Müller", first, f"s{i}@example.org", "Finished", "11 March 2025  9:05 AM", "5.00", *marks])
    return [*rows, *([label, "", "", "", "", "5.00", *["0.33"] * 6] for label in ("Group average", "Overall average"))]


def canvas():
    header = [cell for j in range(6) for cell in (f"88{j}: {TITLES[j]}\nExplain.", f"{POINTS[j]:.1f}")]
    rows = [["name", "id", "section", "section_id", "submitted", "attempt", *header, "n correct", "score"]]
    for i, (_, name, row) in STUDENTS:
        cells = [c for y, p in zip(row, POINTS, strict=True) for c in mark(y, ("a", p), ("b", "0.0"), ("", "0.0"))]
        rows.append([name, 400 + i, "8B", 31, "2025-03-11 09:40:37 UTC", 1, *cells, 3, 4.0])
    return rows


def google(score="Score", feedback="Feedback"):
    header = [cell for title in TITLES for cell in (title, f"{title} [{score}]", f"{title} [{feedback}]")]
    rows = [["Timestamp", "Total score", "Your name", f"Your name [{score}]", *header]]
    for i, (_, name, row) in STUDENTS:
        cells = [
            c
            for y, p in zip(row, POINTS, strict=True)
            for c in mark(
                y, ("a", f"{p}.00 / {p}", ""), ("b", f"0.00 / {p}", ""), ("", f"{['--', '0.00'][i % 2]} / {p}", "")
            )
        ]
        rows.append(["2025/03/11 9:14:53 AM GMT+1", "4.00 / 8", name, "-- / 0", *cells])
    return rows


def microsoft(points="Points"):
    header = [cell for title in TITLES for cell in (title, f"{points} - {title}", f"Feedback - {title}")]
    rows = [["ID", "Start time", "Email", "Name", "Total points", *header]]
    for i, (_, name, row) in STUDENTS:
        blank = ("", ["", 0][i % 2], "")
        cells = [c for y, p in zip(row, POINTS, strict=True) for c in mark(y, ("a", p, ""), ("b", 0, "No"), blank)]
        rows.append([i + 1, "2025-03-11 09:05:04", "anonymous", name, 4, *cells])
    return rows


def eedi():
    body = [[q, s, n, y, 2, 2 if y else 3] for n, (s, q, y) in enumerate(long()[1:])]
    return [["QuestionId", "UserId", "AnswerId", "IsCorrect", "CorrectAnswer", "AnswerValue"], *body]


def assistments():
    body = [[n, s, 9, q, 1, y, 2, skill] for n, (s, q, y) in enumerate(long()[1:]) for skill in range(1 + n % 2)]
    header = ["order_id", "user_id", "assistment_id", "problem_id", "original", "correct", "attempt_count", "skill_id"]
    return [header, *body, [900, NAMES[0], 9, "step", 0, 1, 1, 0]]


LAYOUTS = {
    "wide": wide, "long": long, "Moodle": moodle, "Canvas": canvas, "Google": google, "Microsoft": microsoft,
    "Eedi": eedi, "ASSISTments": assistments,
}  # fmt: skip


def grid(quiz):
    table = quiz.answers.pivot(index="student", columns="question", values="correct")
    return table.loc[quiz.skipped.index, quiz.questions].to_numpy(float)


def assert_planted(quiz, expected=Y, names=NAMES):
    np.testing.assert_array_equal(grid(quiz), expected)
    assert names is None or list(quiz.skipped.index) == names


def noted(quiz, pattern):
    return any(re.search(pattern, note) for note in quiz.notes)


def changed(i, j, value):
    expected = Y.copy()
    expected[i, j] = value
    return expected


def with_column(rows, heading, values):
    return [[*row, value] for row, value in zip(rows, [heading, *values], strict=True)]


# ---------------------------------------------------------------- the same answers, however they are saved


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(read, layout):
    quiz = read(LAYOUTS[layout]())
    assert_planted(quiz)
    assert quiz.layout.startswith(layout) and list(quiz.answers) == ["student", "question", "correct"]
    assert quiz.skipped.tolist() == np.isnan(Y).sum(axis=1).tolist()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_as_people_save_it(read, layout):
    rows = LAYOUTS[layout]()
    for saved_as in ("utf-8-sig", "cp1252", "utf-16", "xlsx"):
        assert_planted(read(rows, "\t" if saved_as == "utf-16" else ",", saved_as))
    assert_planted(read([[re.sub(r"(\d)\.(\d)", r"\1,\2", str(cell)) for cell in row] for row in rows], ";"))
    assert_planted(read([["Quiz 3"], [], [f" {heading.upper()} " for heading in rows[0]], rows[1], [], *rows[2:], []]))
    assert_planted(read([*rows[:5], rows[0], *rows[5:]]))
    assert_planted(read([row[::-1] for row in rows]), Y if layout in ("long", "Eedi", "ASSISTments") else Y[:, ::-1])


@pytest.mark.parametrize(
    "marks",
    [
        ("TRUE", "false", ""),
        ("Yes", "no", "-"),
        ("correct", "Incorrect", "n/a"),
        (True, False, "ungraded"),
        ("100%", "0%", ""),
        (2, 0, ""),
        (0.5, 0, ""),
    ],
)
def test_other_ways_to_write_a_mark(read, marks):
    assert_planted(read(wide(*marks)))
    assert_planted(read(wide(*marks), saved_as="xlsx"))


@pytest.mark.parametrize(
    "heading", ["Total", "Score (out of 6)", "Total %", "Ergebnis", "How many did they get right?"]
)
def test_a_total_column_is_no_question(read, heading):
    assert_planted(read(with_column(wide(), heading, np.nansum(Y, axis=1))))


@pytest.mark.parametrize("label", ["Average", "Class mean", "Keskiarvo", ""])
@pytest.mark.parametrize("summary", [np.nanmean(Y, axis=0).round(2), np.nansum(Y, axis=0)], ids=["mean", "sum"])
def test_a_summary_row_is_no_student(read, label, summary):
    quiz = read([*wide(), [label, *summary]])
    assert_planted(quiz)
    assert noted(quiz, r"1 row of averages or totals \(row 16\)")


def test_figures_on_the_class_above_and_below_the_students(read):
    header, *rows = wide()
    below = [["Hajonta", *np.nanstd(Y, axis=0).round(3)], ["Vastauksia", *(~np.isnan(Y)).sum(axis=0)]]
    assert_planted(read([header, ["Keskiarvo", *np.nanmean(Y, axis=0).round(2)], *rows, *below]))


def test_names_and_topics_that_look_like_labels(read):
    names = [*NAMES[:2], "Max", "Sum", "Mean", "Key", *NAMES[6:]]
    rows = [[name, *row[1:]] for name, row in zip(names, wide()[1:], strict=True)]
    assert_planted(read([["name", "Area", "Mean", "Ratio", "Points", "Percent", "Angles"], *rows]), names=names)
    assert_planted(read([["name", "Q1", "Retry - Q1", "Q1 [b]", "4: add", "5", "Q6"], *rows]), names=names)


def test_an_address_that_the_whole_class_used_tells_nobody_apart(read):
    assert_planted(read(with_column(wide(), "email", ["teacher@example.org"] * 14)))


def test_other_columns_are_left_out_and_named(read):
    rows = with_column(with_column(wide(), "Gender", [0, 1] * 7), "Height", range(150, 164))
    quiz = read(with_column(rows, "Bus", [0, 1] * 7), ignore=["bus"])
    assert_planted(quiz)
    assert noted(quiz, "not used: “Height”, “Bus”, “Gender”")
    assert read(with_column(rows, "Bus", [0, 1] * 7), include="Bus").questions[-1] == "Bus"


@pytest.mark.parametrize("heading", ["", "Oppilas", "ID"])
def test_ids_stay_distinct_under_any_heading(read, heading):
    ids = ["007", "7", "NA", "1000000000000", *map(str, range(20, 30))]
    assert_planted(read([[first, *row[1:]] for first, row in zip([heading, *ids], wide(), strict=True)]), names=ids)


def test_random_classes_come_back_whole(read):
    """In particular, no student is mistaken for a row of totals and no question for a column of them."""
    rng = np.random.default_rng(1)
    for _ in range(80):
        n, m = rng.integers(2, 12), rng.integers(2, 7)
        right = rng.random((n, m)) < rng.random()
        marks = right * rng.choice([1, 1, 2, 3], m)
        quiz = read([["name", *(f"Q{j}" for j in range(m))], *([f"s{i}", *row] for i, row in enumerate(marks))])
        np.testing.assert_array_equal(grid(quiz), right)


# ---------------------------------------------------------------- the rules


@pytest.mark.parametrize("layout", LAYOUTS)
def test_skipped_wrong_scores_as_an_exam(read, layout):
    quiz = read(LAYOUTS[layout](), skipped="wrong")
    assert_planted(quiz, np.nan_to_num(Y))
    assert quiz.skipped.sum() == np.isnan(Y).sum()


def test_what_was_not_shown_or_marked_is_never_wrong(read):
    unshown, waiting, google_waiting = canvas(), moodle(), google()
    unshown[1][6:8] = "", ""
    waiting[1][5:7] = "Not yet graded", "Requires grading"
    google_waiting[1][5] = "-- / 1"
    for rows in (unshown, waiting, google_waiting):
        assert_planted(read(rows), changed(0, 0, np.nan))
        assert np.argwhere(np.isnan(grid(read(rows, skipped="wrong")))).tolist() == [[0, 0]]


@pytest.mark.parametrize(
    ("layout", "column", "first", "later"),
    [
        (moodle, 4, "28 February 2025  11:05 AM", "1 March 2025  9:05 AM"),
        (moodle, 4, "11 March 2025  9:05 AM", "11 March 2025  1:05 PM"),
        (moodle, 4, "28/02/2025 09:05", "01/03/2025 09:05"),
        (canvas, 5, 2, 10),
        (google, 0, "2025/03/11 9:14:53 AM GMT+1", "2025/03/11 10:14:53 AM GMT+1"),
        (microsoft, 1, "2025-02-11 09:05:04", "2025-11-02 09:05:04"),
    ],
)
def test_the_first_attempt_counts_wherever_its_row_is(read, layout, column, first, later):
    rows = layout()
    start = {moodle: 6, canvas: 6, google: 4, microsoft: 5}[layout]
    again = rows[1][:start] + rows[2][start:]
    rows[1][column], again[column] = first, later
    quiz = read([rows[0], again, *rows[1:]])
    assert_planted(quiz)
    assert noted(quiz, r"1 later attempt \(row 2\)")


def test_attempts_with_no_order_follow_the_file(read):
    assert_planted(read([*long(), [NAMES[0], "Q1", 0]]))
    quiz = read(with_column([*wide(), [NAMES[0], *[0] * 6]], "id", [*range(14), 0]))
    assert_planted(quiz)
    assert noted(quiz, "1 later attempt.*first in the file")
    rows = assistments()
    assert_planted(read([rows[0], [999, NAMES[0], 9, "Q1", 1, 0, 1, 0], *rows[1:]]))


def test_two_quizzes_in_one_table_keep_their_questions_apart(read):
    rows = [["quiz", *long()[0]], *([quiz, *row] for quiz in "AB" for row in long()[1:])]
    assert_planted(read(rows), np.hstack([Y, Y]))


def test_two_students_with_one_name(read):
    by_email, by_id = moodle(), canvas()
    by_email[2][1], by_id[2][0] = FIRST[0], NAMES[0]
    assert_planted(read(by_email), names=[f"{NAMES[0]} (s{i}@example.org)" for i in (0, 1)] + NAMES[2:])
    assert_planted(read(by_id), names=[f"{NAMES[0]} ({i})" for i in (400, 401)] + NAMES[2:])


@pytest.mark.parametrize(
    ("layout", "column", "value"),
    [(wide, 2, 0.5), (moodle, 7, "0.67"), (canvas, 9, 1.0), (google, 8, "1.00 / 2"), (microsoft, 9, 1)],
)
def test_partial_credit_earns_its_share_and_is_not_correct(read, layout, column, value):
    rows = layout()
    rows[1][column] = value
    quiz = read(rows)
    assert_planted(quiz)
    assert quiz.marks["share"][1] == pytest.approx(0.5, abs=0.01) and noted(quiz, "^1 answer earned partial credit")


def test_full_marks_from_a_heading_a_row_a_column_or_the_option(read):
    rows, nobody = wide(2), np.where(np.isnan(Y), np.nan, 0)
    assert_planted(read(rows, full_marks="3"), nobody)
    assert_planted(read(rows, full_marks="3,2,2,2,2,2"), np.column_stack([nobody[:, 0], Y[:, 1:]]))
    assert_planted(read([["student", *(f"Q{j} (3 points)" for j in range(6))], *rows[1:]]), nobody)
    assert_planted(read([rows[0], ["Points possible", *[3] * 6], *rows[1:]]), nobody)
    assert_planted(read(with_column(long(), "max_points", [3] * (len(long()) - 1))), nobody)


def test_answers_with_a_key(read, tmp_path):
    rows = wide("b", "C")
    for key in ("BBBBBB", "B, B, B, B, B, A|B"):
        assert_planted(read(rows, key=key))
    assert_planted(read([rows[0], ["Answer key", *"BBBBBB"], *rows[1:]]))
    assert_planted(read(wide(3, 1), key="333333"))
    assert_planted(read([[*row[:2], row[5]] for row in eedi()], key="222222"))
    assert_planted(read([row[:3] + row[4:] for row in eedi()]))


def test_options_settle_what_the_file_does_not_say(read):
    assert_planted(read([["who", "what", "ok"], *long()[1:]], student="Who", question="what", correct="ok"))
    assert_planted(read(list(zip(*wide(), strict=True)), rows="questions"))
    assert_planted(read(with_column(wide(), "id", [1] * 14), student="student"))


RENAMED = [["who", "what", "ok"], *long()[1:]]
COLUMNS = {"student": "who", "question": "what", "correct": "ok"}
TOPICS = ["Area", "Ratio", "Angles", "Time", "Money", "Graphs"]
BY_TOPIC = [["student", *TOPICS], *wide()[1:]]


@pytest.mark.parametrize(
    ("rows", "message", "advice"),
    [
        (wide("A", "C"), "does not say which is right", {"key": "AAAAAA"}),
        (wide("T", "F"), "does not say which is right", {"key": "T"}),
        ([*wide("A", "C"), ["Opettaja", *"AAAAAA"]], "the name of its row", {"key": "Opettaja"}),
        (wide(3, 1), "points or the options", {"key": "3,3,3,3,3,3"}),
        (wide(3, 1), "points or the options", {"full_marks": "3"}),
        (wide(1, 0, 9), "holds 9.*--missing 9", {"missing": "9"}),
        (wide(1, 0, -99), "holds -99.*--missing -99", {"missing": "-99"}),
        (wide(1, 0, "krank"), "row 3, question “Q4”, holds “krank”.*--missing krank", {"missing": "krank"}),
        ([*wide(2, 4, 9), ["Key", *"222222"]], "unlike the other answers.*--missing 9", {"missing": "9"}),
        (with_column(wide(), "Q7", "abcdefghijklmn"), "“Q7” may hold answers", {"ignore": "Q7"}),
        (with_column(BY_TOPIC, "FSM", [0, 1] * 7), "no total to tell.*FSM", {"ignore": "fsm"}),
        ([["student", "HCF", *TOPICS[1:]], *wide()[1:]], "no total to tell.*HCF", {"include": "HCF"}),
        (list(zip(*wide(), strict=True)), "--rows questions", {"rows": "questions"}),
        (list(zip(["", *TITLES], *wide()[1:], strict=True)), "--rows questions", {"rows": "questions"}),
        (list(zip(["Name", *TOPICS], *wide()[1:], strict=True)), "--rows questions", {"rows": "questions"}),
        (list(zip(["No.", *"123456"], *wide()[1:], strict=True)), "--rows questions", {"rows": "questions"}),
        ([["", *(f"{t} Part One" for t in TOPICS)], *wide()[1:]], "--rows students", {"rows": "students"}),
        (RENAMED, "--student, --question and --correct", COLUMNS),
        (with_column(RENAMED, "hint", [0] * (len(RENAMED) - 1)), "--student, --question and --correct", COLUMNS),
        ([["student", "question", "answer"], *([s, q, "AB"[y]] for s, q, y in long()[1:])], "--key", {"key": "B"}),
        (
            [["student", "question", "answer"], *([s, q, bool(y)] for s, q, y in long()[1:])],
            "marks",
            {"correct": "answer"},
        ),
    ],
)
def test_a_refusal_names_an_option_that_then_works(read, rows, message, advice):
    with pytest.raises(ValueError, match=message) as refusal:
        read(rows)
    assert all(f"--{name.replace('_', '-')}" in str(refusal.value) for name in advice)
    assert_planted(read(rows, **advice))


def test_ticks_and_blanks_alone_are_not_a_perfect_class(read):
    rows = wide("✓", "", "")
    with pytest.raises(ValueError, match="--skipped wrong.*--skipped unanswered"):
        read(rows)
    assert_planted(read(rows, skipped="wrong"), np.nan_to_num(Y))
    assert_planted(read(rows, skipped="unanswered"), np.where(Y == 1, 1, np.nan))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (wide("A", "C"), {"key": "AB"}, "2 answers for 6 questions"),
        (wide("A", "C"), {"key": "111111"}, "no answer matches"),
        ([*wide(), ["Al Bo", 1, 0, "l", 1, 1, 0]], {}, "row 16, question “Q3”, holds “l”"),
        ([*wide(), ["Al Bo", 1, 0, 11, 1, 1, 0]], {}, "row 16, question “Q3”, holds 11"),
        (wide()[1:], {}, "header row"),
        ([*long(), ["", "Q1", 1]], {}, "no student"),
        (long(), {"student": "pupil"}, "no column “pupil”"),
        (wide(), {"ignore": "Q9"}, "no column “Q9”"),
        (moodle(), {"key": "AAAAAA"}, "own marks"),
        (wide(), {"skipped": "zero"}, "skipped must be"),
        (wide(), {"full_marks": "1,2"}, "one for each of the 6"),
        (wide(), {"limits": Limits(students=10)}, "14 students, and the limit is 10"),
        (long(), {"limits": Limits(questions=5)}, "6 questions, and the limit is 5"),
        (wide(), {"limits": Limits(answers=50)}, "answers, and the limit is 50"),
    ],
)
def test_a_slip_in_the_file_or_the_options_gets_a_message(read, rows, options, message):
    with pytest.raises(ValueError, match=message):
        read(rows, **options)


# ---------------------------------------------------------------- each program's conventions


def test_moodle_unfinished_attempts_and_worthless_questions(read):
    rows = with_column(moodle(), "Q. 7 /0.00", ["-"] * 16)
    rows.insert(1, [*rows[1][:3], "Never submitted", "1 March 2025  9:05 AM", "-", "0.00", *"------"])
    quiz = read(rows)
    assert_planted(quiz)
    assert noted(quiz, "1 attempt never finished") and noted(quiz, "worth no points.*Q. 7")


@pytest.mark.parametrize(
    "header",
    [
        ["Surname", "First name", "ID number", "State", "Started on", "Grade/10"],
        ["Nachname", "Vorname", "E-Mail-Adresse", "Status", "Begonnen", "Bewertung/10,00"],
        ["Nom", "Prénom", "Adresse de courriel", "État", "Commencé le", "Note/10,00"],
        ["Họ", "Tên", "Thư điện tử", "Trạng thái", "Bắt đầu vào lúc", "Điểm/10,00"],
    ],
)
def test_moodle_in_other_versions_and_languages(read, header):
    rows = [[re.sub(r"(\d)\.(\d)", r"\1,\2", cell).replace("Q.", "F") for cell in row] for row in moodle()]
    rows[0][:6], rows[-1][0], rows[-2][0], rows[1][6] = header, "Trung bình chung", "Nhóm", "Bewertung notwendig"
    assert_planted(read(rows), changed(0, 0, np.nan))


def test_canvas_without_names_or_attempt_numbers(read):
    assert_planted(read([row[2:5] + row[6:] for row in canvas()]), names=[f"Row {i}" for i in range(2, 16)])


def test_canvas_picture_options(read):
    rows = canvas()
    rows[1][6] = ""
    assert_planted(read(rows))
    for row in rows[1:]:
        row[6] = ""
    quiz = read(rows)
    assert_planted(quiz, np.column_stack([np.nan_to_num(Y[:, 0]), Y[:, 1:]]))
    assert noted(quiz, "picture options.*wrong")


def test_forms_in_other_languages_and_with_no_identity(read, tmp_path):
    rows = [row[:2] + row[4:] for row in google("Score", "Commentaires")]
    rows[0][:2] = "Horodateur", "Score total"
    assert_planted(read(rows), names=None)
    with zipfile.ZipFile(tmp_path / "quiz.csv.zip", "w") as archive:
        archive.write(tmp_path / "quiz.csv", "quiz.csv")
    assert_planted(read_quiz(tmp_path / "quiz.csv.zip"), names=None)
    assert_planted(read(google("Puntuación", "Comentarios")))
    assert_planted(read(microsoft("Punkte")))


@pytest.mark.parametrize("layout", [google, microsoft, canvas])
@pytest.mark.parametrize("title", ["Question", "Name", "Total"])
def test_questions_that_share_a_title_or_look_like_another_column(read, layout, title):
    rows = layout()
    rows[0] = [re.sub(r"What is.*\?", title, heading) for heading in rows[0]]
    assert_planted(read(rows))
