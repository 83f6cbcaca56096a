"""Attaches and removes outside scores. A file is read as `earmark analyze --scores` reads it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from earmark.errors import BadInput, NotFound, TooLarge
from earmark.formats.corpus.ids import Pattern
from earmark.formats.metadata import Metadata
from earmark.formats.names import clean_name, in_order
from earmark.formats.ratings.scores import read_scores
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import column_name, some_of
from earmark.offline.ratings.matching import Matcher
from earmark.offline.ratings.scores import scores_in
from earmark.report.ingest.scores import SWEEP, ScoreSet
from earmark.services.core.context import Context
from earmark.services.core.queries import load_stimuli, load_utterances, load_whole
from earmark.services.core.records import Key
from earmark.services.scoring import outside_scores
from earmark.services.scoring.annotations import changing
from earmark.services.scoring.experiment_scores import plan
from earmark.services.scoring.outside_scores import MAX_COLUMNS, MAX_NAME_LENGTH, OutsideScores

_MOST_NAMED = 10


@dataclass(frozen=True)
class AttachedScores:
    rows: int
    matched: int  # rows that name a stimulus
    unmatched: list[str]  # the first of the others
    columns: list[str]  # by the names that they now have
    ignored: list[str]  # the file's other columns


def attach(
    context: Context, experiment_id: str, file: File, system: str | None, pattern: str | None
) -> AttachedScores:
    """All or nothing. For each system that the file scores, a column replaces the one of its name."""
    with context.db.read() as connection:
        experiment = load_whole(connection, experiment_id, "upload them")
        clips = {clip.key: clip for clip in load_stimuli(connection, experiment.id)}
        metadata = Metadata(load_utterances(connection, experiment.id))
        computed = {metric.name for metric in plan(connection, experiment).metrics}
    table, carried = read_scores(file)
    matcher = Matcher(clips.keys(), Pattern(pattern) if pattern else None)
    found = scores_in(table, clean_name(system or "") or None, matcher, metadata | carried)
    names = _names(found, computed)
    new: dict[Key, dict[str, float]] = defaultdict(dict)
    unmatched = []
    for row in found.rows:
        if row.subject and (key := (row.subject[0], row.subject[1] or "")) in clips:
            new[key] |= {names[metric]: value for metric, value in row.values.items() if metric in names}
        else:
            unmatched.append(row.name)
    if not new:
        raise _no_match(found, clips)
    if not (columns := outside_scores.columns_of(new)):
        raise BadInput(
            f"{file.name}: it has no score for this experiment's stimuli that is not computed here"
        )
    with changing(context, experiment.id, (clips[key] for key in new)) as connection:
        merged = _replacing(outside_scores.load(connection, experiment.id), new)
        if len(outside_scores.columns_of(merged)) > MAX_COLUMNS:
            raise TooLarge(
                f"{file.name}: an experiment takes at most {MAX_COLUMNS} columns of outside scores"
            )
        outside_scores.store(connection, experiment.id, merged)
    unused = [heading for metric, heading in found.metrics.items() if names.get(metric) not in columns]
    n_rows = len(found.rows)
    return AttachedScores(
        n_rows, n_rows - len(unmatched), unmatched[:_MOST_NAMED], list(columns), [*unused, *found.ignored]
    )


def remove(context: Context, experiment_id: str, column: str | None) -> None:
    """One column, or all."""
    with changing(context, experiment_id) as connection:
        scores = outside_scores.load(connection, experiment_id)
        if column is not None and column not in (known := outside_scores.columns_of(scores)):
            raise NotFound(
                f"there is no outside score {column!r}; there are {some_of(list(known)) or 'none'}"
            )
        kept = {
            key: {name: value for name, value in values.items() if column not in {None, name}}
            for key, values in scores.items()
        }
        outside_scores.store(connection, experiment_id, kept)


def _names(found: ScoreSet, computed: Collection[str]) -> dict[str, str]:
    """By metric. Those that Earmark computes here are passed over, so scores.csv can come back enlarged."""
    ours = {metric for row in found.rows for metric in row.signatures if metric in computed}
    names: dict[str, str] = {}
    for metric, heading in found.metrics.items():
        if metric in ours or SWEEP.fullmatch(metric):
            continue
        name = outside_scores.own_name(heading)
        if not name.isprintable() or not 0 < len(name) <= MAX_NAME_LENGTH:
            raise BadInput(
                f"{found.source}: give the column {heading[:30]!r} a name of up to {MAX_NAME_LENGTH} letters"
            )
        if column_name(name) in map(column_name, names.values()):
            raise BadInput(f"{found.source}: two of its columns would be named {name}; rename one")
        names[metric] = name
    return names


def _no_match(found: ScoreSet, stimuli: Collection[Key]) -> BadInput:
    if not stimuli:
        return BadInput(
            f"{found.source}: the experiment has no audio that it could be about; upload that first"
        )
    if not any(row.subject is None or row.subject[1] for row in found.rows):
        return BadInput(f"{found.source}: it needs a row for each stimulus, and names no utterance or file")
    theirs, ours = some_of([row.name for row in found.rows], 2), some_of(in_order(map("/".join, stimuli)), 2)
    return BadInput(
        f"{found.source}: no row names a stimulus of this experiment. It has {theirs}, and the experiment "
        f"has {ours}. Give it the columns system and utterance, or say which system it is about"
    )


def _replacing(old: OutsideScores, new: OutsideScores) -> OutsideScores:
    """Many tools write a file for each system, so the other systems keep their scores."""
    spelling = {column_name(name): name for name in outside_scores.columns_of(new)}
    replaced = {(system, column_name(name)) for (system, _), values in new.items() for name in values}
    return {
        key: {
            spelling.get(column_name(name), name): value
            for name, value in old.get(key, {}).items()
            if (key[0], column_name(name)) not in replaced
        }
        | dict(new.get(key, {}))
        for key in {*old, *new}
    }
