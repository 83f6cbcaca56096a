"""The results table in sentences: who is best, which checkpoint to keep, and how it was computed."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from urllib.parse import unquote

from earmark.methods.grouping import group_by
from earmark.report.results.records import Column, Results
from earmark.report.results.verdicts import standings
from earmark.report.text.ranking import TIER, tiers_sentence
from earmark.report.wording import listing
from earmark.stats.word_errors import words_of

_MODEL = re.compile(r"\|(?:asr|\w+_model):([^|]+)")

Marked = list[tuple[str, bool]]  # each word, and whether it differs


def results_summary(results: Results) -> list[str]:
    lines = [_column_summary(column, results.table.systems) for column in results.headline]
    if any(tiers_sentence(column.ranking) and not column.fallback for column in results.headline):
        lines.append(TIER)
    for one in (one for one in results.checkpoints if one.keep):
        peers = [
            other.system
            for other in results.checkpoints
            if other.run == one.run and other != one and other.reason == one.reason
        ]
        also = f" The same holds for {listing(peers)}." if peers else ""
        cause = (
            one.reason if one.reason.startswith("it ") else f"none does better overall, though {one.reason}"
        )
        lines.append(f"Keep the checkpoint {one.system}: {cause}.{also}")
    return [line for line in lines if line]


def _column_summary(column: Column, systems: Sequence[str]) -> str | None:
    """Tiers would mislead where the answers make no scale."""
    said = " ".join(filter(None, [_best(column, systems), column.fallback or tiers_sentence(column.ranking)]))
    return said and f"{column.measure.title}: {said}"


def _best(column: Column, systems: Sequence[str]) -> str | None:
    ranked = [column.results[system] for system in systems if system in column.results]
    if not (best := [result.system for result in ranked if result.best]):
        return None
    levels = standings(column, [result.system for result in ranked])
    best.sort(key=lambda system: -levels.get(system, 0))
    unknown = [result.system for result in ranked if result.best is None]
    if len(best) == 1:
        verdict = f"{best[0]} is the best"
    elif len(best) + len(unknown) == len(ranked):
        verdict = f"no system can be told from the top one, {best[0]}"
    else:
        verdict = f"{best[0]} is at the top, but {listing(best[1:])} cannot be told from it"
    return f"{verdict}." + (f" No verdict on {listing(unknown)}." if unknown else "")


def scoring_methods(results: Results) -> list[str]:
    """For the scores in the table that a paper prints."""
    columns = [column for column in results.headline if not column.measure.from_listeners]
    measures = [column.measure for column in columns]
    lines = [
        f"{_without_unit(one.title)} was computed with {unquote(model[1]).replace(',', ' in ')}."
        for one in measures
        if (model := _MODEL.search(one.signature or ""))
    ]
    if outside := [one.title for one in measures if not one.signature]:
        lines.append(f"The scores for {listing(outside)} are from [tool and version].")
    if not (sampled := [column for column in columns if column.clips]):
        return lines
    pooled = [_without_unit(one.title) for one in measures if one.pooled]
    but = f", except {listing(pooled)}: all its errors over the length of all its texts" if pooled else ""
    lines.append(f"A system's score is the mean over its own utterances{but}.")
    by_unit = group_by(sampled, lambda column: "speakers" if column.by_speaker else "utterances")
    units = " and ".join(
        f"the {unit} as the sample"
        + (f" for {listing([c.measure.title for c in own])}" if by_unit.keys() - {unit} else "")
        for unit, own in by_unit.items()
    )
    lines.append(
        f"Intervals (95 %) use leverage-corrected cluster-robust variances and Student's t, with {units}; "
        "rates of errors get Fay and Feuer's gamma interval. Systems were compared on the utterances that "
        "both have, by two-sided paired tests at 5 %, Holm-corrected across the pairs of each measure."
    )
    if signatures := [one.signature for one in measures if one.signature]:
        lines.append(f"The table's signatures: {'; '.join(signatures)}.")
    return lines


def _without_unit(title: str) -> str:
    return title.removesuffix(" (%)")


def set_against(text: str, transcript: str) -> tuple[Marked, Marked]:
    """Both, word by word. Case and punctuation are no difference.

    >>> set_against("Yes, we can.", "yes we we can")[1]
    [('yes', False), ('we', False), ('we', True), ('can', False)]
    """
    words = text.split(), transcript.split()
    written, heard = ([tuple(words_of(word)) for word in side] for side in words)
    blocks = SequenceMatcher(None, written, heard, autojunk=False).get_matching_blocks()
    same = [
        {at for block in blocks for at in range(block[side], block[side] + block.size)} for side in (0, 1)
    ]
    first, second = ([(word, at not in same[side]) for at, word in enumerate(words[side])] for side in (0, 1))
    return first, second
