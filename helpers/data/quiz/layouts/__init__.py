"""One declaration for each kind of file. docs/quiz-files.md says what each rests on.

A program's export is known by the shape of its headings and cells, as their words follow the teacher's language.
"""

from helpers.data.quiz.layouts.answer_rows import ANSWER_ROWS, ASSISTMENTS, EEDI
from helpers.data.quiz.layouts.blackboard import BLACKBOARD_LONG, BLACKBOARD_WIDE
from helpers.data.quiz.layouts.brightspace import BRIGHTSPACE
from helpers.data.quiz.layouts.canvas import CANVAS, CANVAS_NEW
from helpers.data.quiz.layouts.forms import GOOGLE_FORMS, MICROSOFT_FORMS
from helpers.data.quiz.layouts.kahoot import KAHOOT
from helpers.data.quiz.layouts.markbook import MARK_BOOK
from helpers.data.quiz.layouts.moodle import MOODLE_GRADES, MOODLE_RESPONSES
from helpers.data.quiz.layouts.paper import GRADESCOPE, NUMBERED_COLUMNS, ZIPGRADE

# In the order in which they are tried. The mark book takes whatever is left.
PLATFORMS = (
    CANVAS, GOOGLE_FORMS, MICROSOFT_FORMS, MOODLE_GRADES, GRADESCOPE, CANVAS_NEW, BLACKBOARD_WIDE, BLACKBOARD_LONG,
    BRIGHTSPACE, KAHOOT, ZIPGRADE, MOODLE_RESPONSES, NUMBERED_COLUMNS,
)  # fmt: skip
PLAIN_TABLES = (ASSISTMENTS, EEDI, ANSWER_ROWS, MARK_BOOK)
