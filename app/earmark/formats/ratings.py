"""Ratings from any tool, brought to one shape: a row a rating, with the columns that Earmark exports.

A table of means comes out the same way, without a `listener` column.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from earmark.errors import BadInput
from earmark.formats import choices, questions, slips, webmushra, wide
from earmark.formats.columns import header_rank, name_roles, no_column
from earmark.formats.ids import Pattern, likely_split, path_parts, without_system
from earmark.formats.sheets import File
from earmark.formats.tables import Table, column_name, find_table, parse_number, some_of

ONE_SYSTEM = "all"
_ROLES = ("listener", "system", "utterance", "rating", "file")
_TEXTS = ("transcript", "expected_text")


@dataclass(frozen=True)
class Layout:
    """What the user says about a file."""

    columns: Mapping[str, str] = field(default_factory=dict)  # the heading for each role
    pattern: Pattern | None = None
    where: Mapping[str, str] = field(default_factory=dict)  # only rows with these cells are read
    ignore: Sequence[str] = ()
    sheet: str | None = None
    questions: Sequence[str] = ()  # the column that names each row's question, or a column for each


def read_ratings(file: File, layout: Layout) -> Table:
    named = [*webmushra.COLUMNS, *layout.columns.values(), *layout.questions]
    if (table := find_table(file, header_rank(named), sheet=layout.sheet)) is None:
        raise BadInput(f"{file.name}: found no header row, such as listener, system, utterance, rating")
    table = _selected(slips.without_summaries(table), layout)
    if len(layout.questions) > 1:
        return questions.joined(_from_columns(table, layout))
    if layout.questions:
        table = name_roles(table, (), {questions.NAME: layout.questions[0]})
    if len(parts := questions.by_question(table)) == 1 and not layout.questions:
        return _one_question(table, layout)
    return questions.joined(
        {name: _one_question(part.without([questions.NAME]), layout) for name, part in parts.items()}
    )


def _from_columns(table: Table, layout: Layout) -> dict[str, Table]:
    """Each question has a column of ratings."""
    if "rating" in layout.columns:
        raise BadInput(f"{table.source}: --questions names the columns of ratings; leave out --rating")
    columns = [*map(column_name, layout.questions)]
    table.require(*columns)
    return {
        table.heading(column): _one_question(
            table.without(set(columns) - {column}),
            replace(layout, columns={**layout.columns, "rating": column}),
        )
        for column in columns
    }


def _one_question(table: Table, layout: Layout) -> Table:
    table = _with_roles(table, layout.columns)
    if "rating" in table.columns or _has_texts(table):
        table = _with_stimuli(table, layout.pattern)
    else:
        table = wide.lengthen(table, layout.pattern)
    if webmushra.discriminates(table):
        table = webmushra.as_abx(table)
    elif "system_a" in table.columns:
        table.require("system_b")
        table = table if _is_graded(table) else choices.as_sides(table)
    return slips.check_repeats(slips.check_spelling(table))


def _is_graded(table: Table) -> bool:
    """Its ratings of pairs are numbers, and not the names of systems that are called 1 and 2."""
    return bool(table.values("test_scale")) or any(
        parse_number(cell := row.text("rating")) is not None
        and cell not in {row.text("system_a"), row.text("system_b")}
        for row in table.rows
    )


def _has_texts(table: Table) -> bool:
    return set(_TEXTS) <= set(table.columns)


def _texts_among(table: Table, named: Mapping[str, str]) -> dict[str, str]:
    """The headings of what listeners typed and of what was said, if the table has both."""
    found = name_roles(table, ["transcript"], named)
    if "transcript" not in found.columns:
        return {}
    # Beside ratings, a transcript and a `reference` or `text` more likely describe the stimulus.
    rated = "rating" in name_roles(table, ["rating"], named, surely=True).columns
    found = name_roles(table, _TEXTS, named, surely=rated and "transcript" not in named)
    if not _has_texts(found) and "transcript" in named:
        raise no_column(table, "expected_text")
    return {role: found.heading(role) for role in _TEXTS} if _has_texts(found) else {}


def _selected(table: Table, layout: Layout) -> Table:
    ignored = [*map(column_name, layout.ignore)]
    table.require(*ignored, *map(column_name, layout.where))
    for heading, cell in layout.where.items():
        column = column_name(heading)
        if not (rows := [row for row in table.rows if row.text(column) == cell]):
            raise BadInput(
                f"{table.source}: no {heading} is {cell!r}; it has {some_of(table.values(column))}"
            )
        table = replace(table, rows=rows).noting(f"Only the rows whose {heading} is {cell} were read.")
    if set(table.columns) <= set(ignored):
        raise BadInput(f"{table.source}: --ignore leaves no column")
    return webmushra.mushra_pages_only(table.without(ignored))


def _with_roles(table: Table, named: Mapping[str, str]) -> Table:
    """With neither a `rating` column nor transcripts afterwards, the table is wide."""
    if webmushra.is_results(table):
        return webmushra.with_roles(table, named)
    if texts := _texts_among(table, named):
        return name_roles(table, _ROLES, {**named, **texts})
    table = name_roles(table, _ROLES, named)
    if {"system", "file"} & set(table.columns) and "system_a" not in table.columns:
        return _long_or_wide(table)
    paired = name_roles(table, ["system_a", "system_b"], {})
    # Numbers under "System A" and "System B" are a wide table's ratings, unless words choose between them.
    chooses = "rating" in paired.columns and not paired.holds_numbers("rating")
    if "system_a" in paired.columns and (chooses or not paired.holds_numbers("system_a")):
        if "rating" not in paired.columns:
            raise no_column(table, "rating")
        return paired
    return _long_or_wide(table)


def _long_or_wide(table: Table) -> Table:
    numbers, has = wide.number_columns(table), set(table.columns)
    if not table.rows:
        return table.with_columns({"rating": []})
    if "rating" in has:
        if has & {"system", "utterance", "file"}:
            return table
        if wide.sums_up(table, "rating", numbers):
            return table.without(["rating"]).noting(
                f"{table.heading('rating')} is each row's mean, not a system."
            )
        if "listener" in has or table.holds_numbers(first := table.columns[0]):
            return table
        return table.renamed({first: "system"}).noting("The first column was taken for the systems.")
    if len(numbers) == 1 and has & {"system", "file"}:
        note = f"The column {table.heading(numbers[0])} was taken for the ratings."
        return table.renamed({numbers[0]: "rating"}).noting(note)
    if has & {"system", "file"}:
        by_utterance = "listener" in has and wide.names_utterances([*map(table.heading, numbers)])
        if not (numbers and by_utterance) or has & {"utterance", "file"}:
            raise no_column(table, "rating")
    elif not numbers:
        raise no_column(table, "rating")
    elif "utterance" in has and "listener" not in has:
        raise no_column(table, "listener")
    return table


def _with_stimuli(table: Table, pattern: Pattern | None) -> Table:
    """Gives each rating its system and utterance, from a file name or id where need be."""
    if pattern:
        table = _split_ids(table, pattern)
    has = set(table.columns)
    if "file" in has:
        table = _from_file_names(table)
    if "system_b" in has:
        table.require("system_a")
        return table
    unnamed = "system" not in table.columns
    if unnamed:
        table = table.with_columns({"system": [ONE_SYSTEM] * len(table.rows)})
    if len(table.values("system")) == 1 and (split := likely_split(table.values("utterance"))):
        return table.warning(
            f"This file yields one system, but its ids suggest {len(split[1])}: {some_of(split[1])}. "
            f"To tell them apart, give --pattern '{split[0].text}'."
        )
    advice = (
        "No column names the system, so all ratings count as one system's. --system or --pattern parts them."
    )
    return table.warning(advice) if unnamed and table.rows else table


def _from_file_names(table: Table) -> Table:
    has = set(table.columns)
    if "utterance" in has and has & {"system", "system_a"}:
        return table
    paths = [path_parts(row.name("file")) for row in table.rows]
    if not has & {"system", "system_a"}:
        folders = [path[-2] if len(path) > 1 else "" for path in paths]
        stimuli = {(row.text("file"), row.text("utterance")) for row in table.rows}
        if all(folders) and len(set(folders)) > 1:
            table = table.with_columns({"system": folders}).noting(
                "Each file's folder was taken for its system."
            )
        elif len(stimuli) > len(table.values("file")):  # one name with several sentences is no file
            return table.renamed({"file": "system"})
    if "utterance" in has:
        return table
    # Without the system's own name in them, the systems' files of one sentence have one name.
    stems = [path[-1] for path in paths]
    bare = [without_system(stem, row.text("system")) for stem, row in zip(stems, table.rows, strict=True)]
    return table.with_columns({"utterance": bare if all(bare) else stems})


def _split_ids(table: Table, pattern: Pattern) -> Table:
    holders = [
        column
        for column in ("file", "utterance", "system", "trial_id", "trial", "id")
        if column in table.columns
    ]
    if not holders:
        raise no_column(table, "file")
    matches = {column: {name: pattern.match(name) for name in table.values(column)} for column in holders}
    column = max(
        holders, key=lambda column: sum(bool(matches[column].get(r.text(column))) for r in table.rows)
    )
    found = []
    for row in table.rows:
        if not (fields := matches[column].get(row.text(column))):
            raise row.error(f"{row.text(column)!r} does not fit the pattern {pattern.text!r}")
        found.append(fields)
    cells = {name: [fields[name] for fields in found] for name in pattern.fields}
    ids = [row.text(column) for row in table.rows]
    return table.with_columns({"file": ids} | cells)
