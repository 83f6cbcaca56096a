"""How the files were read, in one line."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from earmark.formats.names import in_order
from earmark.formats.tables.table import some_of
from earmark.report.ingest.ratings import Intake
from earmark.report.ingest.scores import Scores
from earmark.report.wording import counted, listing


class Sources(NamedTuple):
    """Where the ratings were read from."""

    origins: Sequence[str]  # such as "rating from `score`"
    unused: Sequence[str]  # the headings that have no role


def reading(
    questions: Sequence[Intake], sources: Sources, scores: Sequence[Scores] = (), reference: str | None = None
) -> str:
    """`reference`: if the scores showed it."""
    reference = reference or questions[0].procedure.reference
    from_ratings = {heading for joined in scores for heading in joined.from_ratings}
    listed = {
        "metrics": once(metric for joined in scores for metric in joined.metrics),
        "ignored": [heading for heading in sources.unused if heading not in from_ratings],
        "ignored in the scores": once(heading for joined in scores for heading in joined.ignored),
    }
    methods = listing(once(intake.method.name for intake in questions))
    parts = [
        f"Read {_amount(questions)} as {methods}{_scales(questions)}: {counts(questions)}",
        *sources.origins,
        reference and f"reference: {reference}",
        *(f"{what}: {', '.join(map(quoted, names))}" for what, names in listed.items() if names),
    ]
    return "; ".join(filter(None, parts)) + "."


def reading_of_scores(scores: Scores, reference: str | None) -> str:
    subjects = scores.subjects
    systems, utterances = (
        {system for system, _ in subjects},
        {utterance for _, utterance in subjects} - {None},
    )
    listed = {"metrics": scores.metrics, "ignored": once(scores.ignored)}
    parts = [
        f"Read {counted(scores.n_rows, 'row')} of scores: {counted(len(systems), 'system')}, "
        + (counted(len(utterances), "utterance") if utterances else "no utterances named"),
        reference and f"reference: {reference}",
        *(f"{what}: {', '.join(map(quoted, names))}" for what, names in listed.items() if names),
    ]
    return "; ".join(filter(None, parts)) + "."


def counts(questions: Sequence[Intake], *, with_names: bool = False) -> str:
    stimuli = {stimulus for intake in questions for stimulus in intake.stimuli}
    systems, sentences = in_order(s for s, _ in stimuli), {utterance for _, utterance in stimuli} - {""}
    listeners = {rating.listener for intake in questions for rating in intake.ratings} - {""}
    names = f" ({some_of(systems, 5)})" if with_names and systems else ""
    return ", ".join(
        [
            "no listeners" if questions[0].of_means else counted(len(listeners), "listener"),
            counted(len(systems), "system") + names,
            counted(len(sentences), "sentence") if sentences else "no sentences named",
        ]
    )


def _amount(questions: Sequence[Intake]) -> str:
    total = sum(len(intake.ratings) for intake in questions)
    amount = f"a table of {counted(total, 'mean')}" if questions[0].of_means else counted(total, "rating")
    names = [intake.question for intake in questions if intake.question]
    if len(names) > 1:
        return f"{amount} of {len(names)} questions ({', '.join(names)})"
    return f"{amount} of {names[0]}" if names else amount


def _scales(questions: Sequence[Intake]) -> str:
    ends = [one.procedure.scale for one in questions if one.method.graded and not one.method.terms.task]
    if not ends:
        return ""
    scales = once(f"{low:g}{' to ' if low < 0 else '-'}{high:g}" for low, high in ends)
    return f" on the {'scales' if scales[1:] else 'scale'} {listing(scales, len(scales))}"


def quoted(heading: str) -> str:
    return f"`{' '.join(heading.split())}`"


def once(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
