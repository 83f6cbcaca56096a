"""How the files were read, in one line."""

from collections.abc import Iterable, Sequence

from earmark.formats.names import in_order
from earmark.formats.ratings.columns import in_words
from earmark.formats.ratings.questions import NAME
from earmark.formats.ratings.vocabulary import ROLES, STATED
from earmark.formats.tables.table import Table, some_of
from earmark.methods.grouping import group_by
from earmark.report.ingest.ratings import Intake
from earmark.report.ingest.scores import Scores
from earmark.report.wording import counted, listing

_SELDOM_TOLD = ("file", "system_b")  # where a system is read from the same column
_NAMED_ROLES = ("rating", *(role for role in ROLES if role != "rating"), "group", NAME)


def reading(questions: Sequence[Intake], scores: Sequence[Scores] = ()) -> str:
    tables, first = [intake.table for intake in questions], questions[0]
    origins = role_origins(tables)
    metrics = _once(metric for own in scores for metric in own.metrics)
    used = {heading for headings in origins.values() for heading in headings} | {
        heading for table in tables for c in STATED if c in table.columns for heading in table.origin(c)
    }
    used |= {heading for own in scores for heading in own.from_ratings}
    listed = {
        "metrics": metrics,
        "ignored": [heading for heading in _once(h for t in tables for h in t.typed) if heading not in used],
        "ignored in the scores": _once(heading for own in scores for heading in own.ignored),
    }
    parts = [
        f"Read {_amount(questions)} as {first.method.name}{_scales(questions)}: {counts(questions)}",
        *([f"from {first.table.batches}"] if first.table.batches else []),
        *_sources(origins),
        *([f"reference: {first.study.reference}"] if first.study.reference else []),
        *(f"{what}: {', '.join(map(_quoted, names))}" for what, names in listed.items() if names),
    ]
    return "; ".join(parts) + "."


def role_origins(tables: Sequence[Table]) -> dict[str, list[str]]:
    """For each role, the headings that it was read from."""
    return {
        role: _once(heading for table in tables if role in table.columns for heading in table.origin(role))
        for role in _NAMED_ROLES
    }


def counts(questions: Sequence[Intake], *, with_names: bool = False) -> str:
    ratings = [rating for intake in questions for rating in intake.ratings]
    systems = in_order({system for rating in ratings for system in rating.systems})
    listeners, sentences = (
        {getattr(r, field) for r in ratings} - {""} for field in ("listener", "utterance")
    )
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
    names = [intake.study.question for intake in questions if intake.study.question]
    if len(names) > 1:
        return f"{amount} of {len(names)} questions ({', '.join(names)})"
    return f"{amount} of {names[0]}" if names else amount


def _scales(questions: Sequence[Intake]) -> str:
    method = questions[0].method
    if not method.graded or method.terms.task:
        return ""
    ends = (intake.study.scale for intake in questions)
    scales = _once(f"{low:g}{' to ' if low < 0 else '-'}{high:g}" for low, high in ends)
    return f" on the {'scales' if scales[1:] else 'scale'} {listing(scales, len(scales))}"


def _sources(origins: dict[str, list[str]]) -> list[str]:
    """A column that has its role's own name goes without saying, but for the rating's."""
    told = [
        role for role, headings in origins.items() if headings and (role == "rating" or headings != [role])
    ]
    parts = []
    for headings, roles in group_by(told, lambda role: tuple(origins[role])).items():
        names = [in_words(role) for role in roles if role not in _SELDOM_TOLD or len(roles) == 1]
        parts.append(f"{listing(names)} from {some_of([*map(_quoted, headings)], 20)}")
    return parts


def _quoted(heading: str) -> str:
    return f"`{' '.join(heading.split())}`"


def _once(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
