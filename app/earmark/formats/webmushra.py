"""The result files of webMUSHRA, and of its other server, pymushra."""

import re
from collections.abc import Mapping
from dataclasses import replace

from earmark.errors import BadInput
from earmark.formats.columns import name_roles
from earmark.formats.tables import Table, column_name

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
COLUMNS = [column for roles in _ROLES.values() for column in roles.values()]


def is_results(table: Table) -> bool:
    return bool(_scales(table)) or any(telling in table.columns for telling in _ROLES)


def with_roles(table: Table, named: Mapping[str, str]) -> Table:
    """The questionnaire's columns play no role unless `named`, even one called `rating` or `subject`."""
    scales = _scales(table)
    if len(scales) > 1 and "rating" not in named:
        raise BadInput(f"{table.source}: it answers several questions; give --rating {' or '.join(scales)}")
    if scales:
        roles = _ROLES["stimuli_rating"] | {"rating": scales[0]}
    else:
        roles = next(roles for telling, roles in _ROLES.items() if telling in table.columns)
    ids = [column for column in _LISTENER_IDS if column in table.columns]
    if ids and all(row.text(ids[0]) for row in table.rows):
        roles = roles | {"listener": ids[0]}
    taken = set(map(column_name, named.values()))
    roles = {role: column for role, column in roles.items() if column not in taken} | dict(named)
    questionnaire = _questionnaire(table)
    sessions = [tuple(map(row.text, questionnaire)) for row in table.rows]
    table = name_roles(table, (), roles)
    return table if "listener" in roles else _infer_listeners(table, sessions)


def discriminates(table: Table) -> bool:
    """A paired comparison asks which of two is the reference."""
    return column_name(table.heading("rating")) == "choice_answer"


def as_abx(table: Table) -> Table:
    """The file says whether an answer was correct, but not which side X was."""
    return table.renamed({"system": "system_b"}).with_columns({"x": [""] * len(table.rows)})


def mushra_pages_only(table: Table) -> Table:
    """pymushra puts the answers to every kind of page in one table."""
    kinds = table.values("wm_type")
    if len(kinds) < 2 or "mushra" not in kinds:
        return table
    rows = [row for row in table.rows if row.text("wm_type") == "mushra"]
    return replace(table, rows=rows).noting(
        f"Rows left out as not from MUSHRA pages: {len(table.rows) - len(rows)}."
    )


def _scales(table: Table) -> list[str]:
    return [column for column in table.columns if re.fullmatch(r"stimuli_rating\d+", column)]


def _questionnaire(table: Table) -> list[str]:
    """The columns that hold for a whole session."""
    if "trial_id" in table.columns:
        return list(table.columns[: table.columns.index("trial_id")])
    return [column for column in table.columns if column.startswith("question")]


def _infer_listeners(table: Table, sessions: list[tuple[str, ...]]) -> Table:
    """A listener's rows are one block: it ends where a stimulus repeats or the questionnaire changes."""
    numbers, count, answers = [], 0, None
    heard: set[tuple[str, str]] = set()
    for row, own in zip(table.rows, sessions, strict=True):
        stimulus = row.text("utterance"), row.text("system")
        if own != answers or stimulus in heard:
            count, answers, heard = count + 1, own, set()
        heard.add(stimulus)
        numbers.append(count)
    return table.with_columns({"listener": [f"L{n:0{len(str(count))}}" for n in numbers]}).noting(
        f"The file names no listeners, so {count} were inferred from its blocks of rows; "
        "--listener names a column that serves instead."
    )
