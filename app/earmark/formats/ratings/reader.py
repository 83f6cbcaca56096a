"""Ratings from any tool, brought to one shape: a row a rating, with the columns that Earmark exports.

A table of means comes out the same way, without a `listener` column.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from earmark.errors import BadInput, TooLarge
from earmark.formats.metadata import without_metadata
from earmark.formats.ratings import batches, crowd, doubts, shapes, webmushra, wide
from earmark.formats.ratings.columns import (
    Layout,
    find_column,
    find_columns,
    lists_columns,
    name_roles,
    unexplained,
)
from earmark.formats.ratings.headers import read_table, without_summaries
from earmark.formats.ratings.naming import with_stimuli
from earmark.formats.ratings.vocabulary import ABOUT_TEST, MAX_QUESTIONS, QUESTION_NAME, ROUND, squashed
from earmark.formats.ratings.ways import each_as, no_column
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import Row, Table, column_name, parse_number, some_of, stack

_WORDS = {
    "a": "a left first system_a model_a",
    "b": "b right second system_b model_b",
    "equal": "equal = tie same both neither no_preference np",
}
_MEANING = {word: answer for answer, words in _WORDS.items() for word in words.split()}
_ROLES = ("listener", "system", "utterance", "rating", "file")
_TEXTS = ("transcript", "expected_text")
_ACROSS = ("system", "listener", "utterance")  # what the headings of a wide table can be


def as_saved(file: File, names: tuple[str, ...], sheet: str | None) -> Table:
    """Before any column has a role. `names`: of columns, from the user's options."""
    if (table := read_table(file, [*webmushra.COLUMNS, *names], sheet=sheet)) is None:
        raise BadInput(f"{file.name}: found no header row, such as listener, system, utterance, rating")
    return _with_usual_spelling(without_summaries(table))


def _with_usual_spelling(table: Table) -> Table:
    """`screenedOut` is `screened_out`."""
    usual = {squashed(name): name for name in ABOUT_TEST if name not in table.columns}
    return table.renamed({c: usual[squashed(c)] for c in table.columns if squashed(c) in usual})


def read_ratings(files: Sequence[File], layout: Layout, parse: Callable[..., Table] = as_saved) -> Table:
    """`parse` may be `as_saved` with a cache."""
    tables = [parse(file, layout.names(), layout.sheet) for file in files]
    return batches.as_one_test(tables, lambda table: _by_questions(_selected(table, layout), layout))


def by_question(table: Table) -> dict[str, Table]:
    """In the order in which they were asked, else as they first appear. An unnamed question is ""."""
    names = table.values(QUESTION_NAME)
    if len(names) > MAX_QUESTIONS:
        raise TooLarge(
            f"{table.source}: {len(names):,} questions ({some_of(names, 3)}) are more than the limit of "
            f"{MAX_QUESTIONS}; choose rows with --where"
        )
    if len(names) < 2:
        return {min(names, default=""): table}
    rows: dict[str, list[Row]] = {name: [] for name in names}
    for row in table.rows:
        if row.text(QUESTION_NAME):
            rows[row.text(QUESTION_NAME)].append(row)
        elif not row.is_missing("rating"):
            raise row.error(f"the {table.heading(QUESTION_NAME)} is empty, though other rows name a question")
    names.sort(key=lambda name: parse_number(rows[name][0].text("question_number")) or 0)
    return {name: replace(table, rows=rows[name]) for name in names}


def _joined(parts: dict[str, Table], *, origin: Sequence[str] = ()) -> Table:
    """The reverse of `by_question`."""
    tables = [
        part.with_columns({QUESTION_NAME: [name] * len(part.rows)}, origin=origin)
        for name, part in parts.items()
    ]
    return stack(tables[0].source, tables)


def _selected(table: Table, layout: Layout) -> Table:
    for heading, cell in layout.where.items():
        column = find_column(table, heading)
        if not (rows := [row for row in table.rows if row.text(column) == cell]):
            raise BadInput(
                f"{table.source}: no {heading} is {cell!r}; it has {some_of(table.values(column))}"
            )
        table = replace(table, rows=rows).noting(f"Only the rows whose {heading} is {cell} were read.")
    ignored = {column for names in layout.ignore for column in find_columns(table, names)}
    if set(table.columns) <= ignored:
        raise BadInput(f"{table.source}: --ignore leaves no column")
    table = without_metadata(table, but=layout.names()).without(ignored)
    if {"round", "test_method"} <= {*table.columns} and "round" not in map(column_name, layout.names()):
        table = table.renamed({"round": ROUND})
    table = crowd.without_rejected(webmushra.mushra_pages_only(table))
    return crowd.unpacked(table, layout.names())


def _by_questions(table: Table, layout: Layout) -> Table:
    if layout.questions and lists_columns(table, layout.questions):
        return _joined(_from_columns(table, find_columns(table, layout.questions), layout))
    if layout.questions:
        table = name_roles(table, (), {QUESTION_NAME: layout.questions})
    table = crowd.with_p808_questions(table)
    if len(parts := by_question(table)) == 1 and not layout.questions:
        return _one_question(table, layout)
    read = {name: _one_question(part.without([QUESTION_NAME]), layout) for name, part in parts.items()}
    return _joined(read, origin=table.origin(QUESTION_NAME))


def _from_columns(table: Table, columns: Sequence[str], layout: Layout) -> dict[str, Table]:
    """Each question has a column of ratings."""
    if "rating" in layout.columns:
        raise BadInput(f"{table.source}: --questions names the columns of ratings; leave out --rating")
    return {
        table.heading(column): _one_question(
            table.without(set(columns) - {column}),
            replace(layout, columns={**layout.columns, "rating": column}),
        )
        for column in columns
    }


def _one_question(table: Table, layout: Layout) -> Table:
    table = with_stimuli(_with_roles(table, layout), layout.pattern, layout.columns)
    table = doubts.settled(table, layout.columns)
    if crowd.is_ccr(table):
        return crowd.as_comparisons(table)
    if webmushra.discriminates(table):
        return webmushra.as_abx(table)
    if "system_a" in table.columns:
        table.require("system_b")
        return table if _is_graded(table) else _as_sides(table)
    return table


def _is_graded(table: Table) -> bool:
    """Its ratings of pairs are numbers, and not the names of systems that are called 1 and 2."""
    return bool(table.values("test_scale")) or any(
        parse_number(cell := row.text("rating")) is not None
        and cell not in {row.text("system_a"), row.text("system_b")}
        for row in table.rows
    )


def _with_roles(table: Table, layout: Layout) -> Table:
    """Afterwards it has a column `rating`, or transcripts."""
    named = layout.columns
    if listed := [role for role in _ACROSS if lists_columns(table, named.get(role, ""))]:
        return _across(table, listed, layout)
    if webmushra.is_results(table):
        return webmushra.with_roles(table, named)
    if texts := _texts_among(table, named):
        return name_roles(table, _ROLES, {**named, **texts})
    table = name_roles(table, _ROLES, named)
    if {"system", "file"} & set(table.columns) and "system_a" not in table.columns:
        return shapes.as_long(table, layout)
    paired = name_roles(table, ["system_a", "system_b"], {})
    # Numbers under "System A" and "System B" are a wide table's ratings, unless words choose between them.
    chooses = "rating" in paired.columns and not paired.holds_numbers("rating")
    if "system_a" in paired.columns and (chooses or not paired.holds_numbers("system_a")):
        if "rating" not in paired.columns:
            raise no_column(table, "rating", each_as(paired, "rating", unexplained(paired)))
        return paired
    return shapes.as_long(table, layout)


def _across(table: Table, listed: Sequence[str], layout: Layout) -> Table:
    """For a wide table whose columns the user has listed, as in `--system a,b,c`."""
    role, *others = listed
    if clash := [other for other in (*others, "rating") if other in layout.columns]:
        raise BadInput(f"{table.source}: --{role} lists the columns of ratings; leave out --{clash[0]}")
    # Renamed first, so that a system called `score` or `b` gets no other role.
    rated = {
        column: f"rating {place}" for place, column in enumerate(find_columns(table, layout.columns[role]))
    }
    named = {other: name for other, name in layout.columns.items() if other != role}
    table = name_roles(table.renamed(rated), [key for key in wide.KEYS if key != role], named)
    return wide.lengthen(table, wide.as_role(table, role, list(rated.values())))


def _texts_among(table: Table, named: Mapping[str, str]) -> dict[str, str]:
    """The headings of what listeners typed and of what was said, if the table has both."""
    found = name_roles(table, ["transcript"], named)
    if "transcript" not in found.columns:
        return {}
    # Beside ratings, a transcript and a `reference` or `text` more likely describe the stimulus.
    rated = "rating" in name_roles(table, ["rating"], named, surely=True).columns
    found = name_roles(table, _TEXTS, named, surely=rated and "transcript" not in named)
    if "expected_text" in found.columns:
        return {role: found.heading(role) for role in _TEXTS}
    if "transcript" in named:
        raise no_column(table, "expected_text", each_as(found, "expected_text", unexplained(found)))
    return {}


def _as_sides(table: Table) -> Table:
    """Makes each rating a, b or equal, where it is a word for one of these or the name of the winner."""
    by_word = [_MEANING.get(column_name(row.text("rating"))) for row in table.rows]
    by_name = [_side_named(row) for row in table.rows]
    pairs = list(zip(by_name, by_word, strict=True))
    named = any(name and not word for name, word in pairs)
    only_sides = set(table.values("rating")) <= set(_WORDS)
    as_exported = only_sides and column_name(table.heading("rating")) == "rating"
    could_be_names = all(name or word in {None, "equal"} for name, word in pairs)
    if not (named or as_exported) and could_be_names and any(name and name != word for name, word in pairs):
        raise BadInput(
            f"{table.source}: the answers could be sides or the systems' names; rename the systems, "
            "or call the column rating and write a, b and equal in it for the sides"
        )
    sides = [(name if named else None) or word for name, word in pairs]
    cells = {"rating": [side or row.text("rating") for side, row in zip(sides, table.rows, strict=True)]}
    return table.with_columns(cells, origin=table.origin("rating"))


def _side_named(row: Row) -> str | None:
    return next((side for side in "ab" if row.text(f"system_{side}") == row.text("rating") != ""), None)
