"""The result files of webMUSHRA, and of its other server, pymushra."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import mode

from earmark.errors import Unclear
from earmark.formats.ratings.columns import name_roles, present
from earmark.formats.ratings.ways import across, each_as
from earmark.formats.tables.table import Row, Table, column_name

# By the column that tells each kind of file.
_ROLES = {
    "rating_score": {"utterance": "trial_id", "system": "rating_stimulus", "rating": "rating_score"},
    "responses_score": {"utterance": "wm_id", "system": "responses_stimulus", "rating": "responses_score"},
    "choice_answer": {
        "utterance": "trial_id",
        "system_a": "choice_reference",
        "system": "choice_non_reference",
        "rating": "choice_answer",
    },
    "stimuli_rating": {"utterance": "trial_id", "system": "stimuli", "rating": "stimuli_rating"},
}
_LISTENER_IDS = ("session_uuid", "questionaire_uuid", "questionnaire_uuid", "listener")
_AN_ID = re.compile(r"(?!session_test_id)(\w+_)?(id|name|nickname|e_?mail|participant|rater)")
_PER_TRIAL = re.compile(r"trial_id|rating_|choice_|stimuli|responses_|wm_")
_ADVICE = "--listener names a column that serves instead."
COLUMNS = [column for roles in _ROLES.values() for column in roles.values()]


def is_results(table: Table) -> bool:
    return bool(_scales(table)) or any(telling in table.columns for telling in _ROLES)


def with_roles(table: Table, named: Mapping[str, str]) -> Table:
    """The questionnaire's columns play no role unless `named`, even one called `rating` or `subject`."""
    scales = _scales(table)
    if len(scales) > 1 and "rating" not in named:
        ways = [across(table, "questions", scales), *each_as(table, "rating", scales)]
        raise Unclear(f"{table.source}: it answers several questions", ways)
    if scales:
        roles = _ROLES["stimuli_rating"] | {"rating": scales[0]}
    else:
        roles = next(roles for telling, roles in _ROLES.items() if telling in table.columns)
    ids = present(table, *_LISTENER_IDS)
    if ids and all(row.text(ids[0]) for row in table.rows):
        roles = roles | {"listener": ids[0]}
    taken = set(map(column_name, named.values()))
    roles = {role: column for role, column in roles.items() if column not in taken} | dict(named)
    questionnaire = _questionnaire(table)
    sessions = [tuple(map(row.text, questionnaire)) for row in table.rows]
    table = name_roles(table, (), roles)
    if "listener" in roles:
        return table
    if column := next((c for c in questionnaire if _names_listeners(table, c)), None):
        note = f"The listeners were inferred from the questionnaire's {table.heading(column)}; {_ADVICE}"
        return table.renamed({column: "listener"}).noting(note)
    blocks = _blocks([*map(_stimulus, table.rows)], sessions)
    count = len(set(blocks))
    names = [f"L{block + 1:0{len(str(count))}}" for block in blocks]
    return table.with_columns({"listener": names}, origin=()).noting(
        f"The file names no listeners, so {count} were inferred from its blocks of rows; {_ADVICE}"
    )


def discriminates(table: Table) -> bool:
    """A paired comparison asks which of two is the reference."""
    return column_name(table.heading("rating")) == "choice_answer"


def as_abx(table: Table) -> Table:
    """The file says whether an answer was correct, but not which side X was."""
    return table.renamed({"system": "system_b"}).with_columns({"x": [""] * len(table.rows)}, origin=())


def mushra_pages_only(table: Table) -> Table:
    """pymushra puts the answers to every kind of page in one table."""
    kinds = table.values("wm_type")
    if len(kinds) < 2 or "mushra" not in kinds:
        return table
    rows = [row for row in table.rows if row.text("wm_type") == "mushra"]
    return table.keeping(rows, "as not from MUSHRA pages")


def _scales(table: Table) -> list[str]:
    return [column for column in table.columns if re.fullmatch(r"stimuli_rating\d+", column)]


def _questionnaire(table: Table) -> list[str]:
    """The columns that hold for a whole session: they stand before the trial, or seldom change."""
    before = table.columns[: table.columns.index("trial_id")] if "trial_id" in table.columns else ()

    def steady(column: str) -> bool:
        return sum(a.text(column) != b.text(column) for a, b in pairwise(table.rows)) < len(table.rows) / 4

    others = (column for column in table.columns if not _PER_TRIAL.match(column))
    return [column for column in others if column in before or steady(column)]


def _stimulus(row: Row) -> tuple[str, str]:
    return row.text("utterance"), row.text("system")


def _names_listeners(table: Table, column: str) -> bool:
    """It is called like an id, is always filled in, and no one under it rated a stimulus twice."""
    answers = {(row.text(column), _stimulus(row)) for row in table.rows if not row.is_missing(column)}
    return bool(_AN_ID.fullmatch(column) and table.values(column)[1:]) and len(answers) == len(table.rows)


def _blocks(stimuli: Sequence[object], sessions: Sequence[object]) -> list[int]:
    """A listener's rows are one block, which ends where a stimulus repeats or the questionnaire changes.

    Where listeners get different sentences, a repeat comes late or never. So if the commonest length of a
    block divides the whole file without breaking either rule, every block has that length.
    """
    blocks, block = [], -1
    heard: set[object] = set()
    for at, stimulus in enumerate(stimuli):
        if not at or sessions[at] != sessions[at - 1] or stimulus in heard:
            block, heard = block + 1, set()
        heard.add(stimulus)
        blocks.append(block)
    length = mode(Counter(blocks).values()) if blocks else 1
    regular = all(
        len(set(stimuli[at : at + length])) == length and len(set(sessions[at : at + length])) == 1
        for at in range(0, len(stimuli), length)
    )
    return [at // length for at in range(len(stimuli))] if regular else blocks
