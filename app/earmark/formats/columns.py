"""The names that people and other tools give to the columns of ratings and scores."""

import re
from collections.abc import Mapping, Sequence

from earmark.errors import BadInput
from earmark.formats.sheets import HeaderRank
from earmark.formats.tables import Table, column_name, count_named, parse_number

# For each role, the names that mean it surely, then those that mean it only if there is nothing better.
_USUAL_NAMES = {
    "listener": (
        "listener subject rater participant worker judge annotator evaluator assessor respondent user "
        "prolific_pid session_uuid",
        "session vp pid person",
    ),
    "system": ("system condition condition_num model algorithm codec sys", "method voice engine"),
    "utterance": ("utterance sentence item utt sample", "text prompt phrase excerpt track"),
    "rating": (
        "rating score mos vote avg_score mean_score mean_rating opinion_score winner preferred preference",
        "answer response choice value grade mean average cmos ccr dmos",
    ),
    "system_a": ("system_a model_a condition_a system_1 system1", "a left"),
    "system_b": ("system_b model_b condition_b system_2 system2", "b right"),
    "transcript": ("transcript transcription hypothesis hyp typed typed_text", ""),
    "expected_text": (
        "expected_text reference_text ref_text target_text prompt_text true_text ground_truth",
        "expected text prompt reference ref target truth",
    ),
    "file": (
        "file filename file_path filepath file_url path wav wav_path audio audio_file audio_path url "
        "clip key",
        "short_file_name stimulus stimuli",
    ),
}
# With these an export's header outranks any line of a listener's comment.
_EXPORTED = (
    "group reference_system position seconds plays comment answered_at finished simulated screened_out "
    "question_name test_method test_question test_labels test_scale test_screening"
)
_ENDINGS = ("", "_id", "id", "_name")
_TIERS = {
    role: [{name + ending for name in tier.split() for ending in _ENDINGS} for tier in tiers]
    for role, tiers in _USUAL_NAMES.items()
}
# Numbers that are neither a system's ratings nor a metric.
_BOOKKEEPING = (
    "(unnamed) unnamed:_0 id index no row n count votes n_votes n_ratings n_listeners num_ratings rank "
    "sd std stdev se sem ci ci95 95%_ci ci_low ci_high lower upper min max median mean average avg sum total "
    "age gender sex timestamp date time start_time end_time duration duration_(in_seconds) seconds progress "
    "finished order position trial trial_id group comment comments frames"
)
_ALSO_BOOKKEEPING = r"vote_\d+|\w+_(id|sd|std|ci|ci95|count|time)|(sd|std|ci)_\w+|95_?%.*"


def is_bookkeeping(column: str) -> bool:
    return column in _BOOKKEEPING.split() or bool(re.fullmatch(_ALSO_BOOKKEEPING, column))


def header_rank(more_names: Sequence[str] = ()) -> HeaderRank:
    """A header has the most known names, then the fewest numbers, and is as wide as the table."""
    known = {name for tiers in _TIERS.values() for tier in tiers for name in tier if len(name) > 1}
    known -= {"reference", "ref", "target"}  # more often a system, in a row of ratings
    known |= {*_EXPORTED.split(), *map(column_name, more_names)}

    def rank(cells: Sequence[str]) -> tuple[int, ...] | None:
        filled = [cell.strip() for cell in cells if cell.strip()]
        if len(filled) < 2 or filled[0].startswith("# "):
            return None
        words = sum(parse_number(cell) is None for cell in filled)
        named = count_named(filled, known)
        return (
            (min(named, 2) if named > 1 else 0, words == len(filled), named, len(filled)) if words else None
        )

    return rank


def name_roles(
    table: Table, roles: Sequence[str], named: Mapping[str, str], *, surely: bool = False
) -> Table:
    """Renames the column that plays each role: the one `named` for it, else one with a usual name."""
    chosen = {column_name(heading): role for role, heading in named.items()}
    table.require(*chosen)
    if len(chosen) < len(named):
        raise BadInput(f"{table.source}: one column is named for two purposes")
    for role in roles:
        if role not in named and (column := _usual_column(table, role, taken=list(chosen), surely=surely)):
            chosen[column] = role
    return table.renamed(chosen)


def no_column(table: Table, role: str) -> BadInput:
    return BadInput(
        f"{table.source}: no column is plainly the {role}; "
        f"name one of {table.listed(table.columns)} with --{role.replace('_', '-')}"
    )


def _usual_column(table: Table, role: str, *, taken: Sequence[str], surely: bool) -> str | None:
    free = [column for column in table.columns if column not in taken]
    for tier in ({role}, *_TIERS[role][: 1 if surely else None]):
        found = [column for column in free if column in tier]
        if len(found) > 1 and role != "file" and (role == "rating" or not _split_alike(table, found)):
            raise BadInput(
                f"{table.source}: {table.listed(found)} could each be the {role}; "
                f"name one with --{role.replace('_', '-')}, or call it {role}"
            )
        if found:
            return max(found, key=lambda column: len(table.values(column))) if found[1:] else found[0]
    return None


def _split_alike(table: Table, columns: Sequence[str]) -> bool:
    """As a sentence's id and its text do."""
    together = {tuple(map(row.text, columns)) for row in table.rows}
    return all(len({cells[at] for cells in together}) == len(together) for at in range(len(columns)))
