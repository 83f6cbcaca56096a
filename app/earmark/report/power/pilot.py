"""What the ratings so far tell a plan: the spread of the answers, and who rated what."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean

from earmark.methods.analysing.findings import Rating
from earmark.methods.grouping import group_by
from earmark.report.ingest.ratings import Intake
from earmark.stats.components import Spread, estimate_spread
from earmark.stats.power import Coverage

_SMALL = 10  # listeners, or sentences
_BEYOND_DOUBT = 0.001  # a corrected p


@dataclass(frozen=True)
class Pilot:
    spread: Spread
    cautious_spread: Spread  # larger, since a pilot's estimate is uncertain
    listeners: int  # on average for one system or pair, as is the coverage
    coverage: Coverage
    notes: Sequence[str]


def measure(intake: Intake, typical: Spread, difference: float) -> Pilot:
    """Raises `Undefined` if these ratings cannot show their spread."""
    answers, compared = _typical_answers(intake), intake.method.compares_means
    listeners, sentences = [a.listener for a in answers], [a.utterance for a in answers]
    spread, split = estimate_spread(
        [a.value for a in answers],
        [a.systems for a in answers],
        listeners,
        sentences,
        compared=compared,
        typical=typical,
    )
    if not intake.method.graded:
        spread = _as_for_a_close_pair(spread, answers, difference)
    notes = []
    if split:
        notes.append(
            "Listeners or sentences have one answer a system, so their share of the spread is assumed."
        )
    if min(len(set(listeners)), len(set(sentences))) < _SMALL:
        notes.append(
            f"With under {_SMALL} listeners or sentences so far, the spread and this plan are rough."
        )
    n_listeners, coverage = _shape(answers)
    conditions = len({answer.systems for answer in answers})
    contrasts = conditions - 1 if compared else conditions
    cautious = spread.with_margin(n_listeners, coverage.sentences, coverage.heard, contrasts)
    return Pilot(spread, cautious, n_listeners, coverage, notes)


def systems_of(intake: Intake) -> int:
    return len({system for rating in intake.ratings if not rating.control for system in rating.systems})


def settled_pairs(intake: Intake) -> int:
    """How many pairs clearly differ already. Holm's correction is then milder for the others."""
    findings = intake.method.analyse(intake.kept(), intake.procedure)
    adjusted = [test.p_adjusted for test in findings.comparisons or findings.discriminations]
    return sum(p is not None and p < _BEYOND_DOUBT for p in adjusted)


def _typical_answers(intake: Intake) -> list[Rating]:
    """Without the reference and the anchors: at the ends of the scale, ratings vary less than elsewhere."""
    method = intake.method
    answers = method.contrasts(intake.kept(), intake.procedure)
    ends = {(system,) for system in (intake.procedure.reference, *method.made_systems)}
    between = [answer for answer in answers if answer.systems not in ends]
    return between if len({answer.systems for answer in between}) > 1 else answers


def _as_for_a_close_pair(spread: Spread, votes: Sequence[Rating], difference: float) -> Spread:
    """Votes on a lopsided pair hardly vary. At a net preference of d their variance is decided - d²."""
    decided = fmean(vote.value != 0 for vote in votes)
    measured = spread.listener**2 + spread.sentence**2 + spread.noise**2
    return spread.scaled(sqrt(max(1, (decided - difference**2) / measured)))


def _shape(answers: Sequence[Rating]) -> tuple[int, Coverage]:
    conditions = group_by(answers, lambda answer: answer.systems).values()
    listeners = max(2, round(fmean(len({answer.listener for answer in group}) for group in conditions)))
    sentences = max(2, round(fmean(len({answer.utterance for answer in group}) for group in conditions)))

    def shared(place: Callable[[Rating], Hashable]) -> float:
        """The share of one system's trials, sentences or listeners that another has too, on average."""
        systems_at = Counter(at for at, _ in {(place(answer), answer.systems) for answer in answers})
        met = sum(count * (count - 1) for count in systems_at.values())
        return met / systems_at.total() / max(1, len(conditions) - 1)

    return listeners, Coverage(
        sentences,
        max(1, len(answers) / len(conditions) / listeners),
        same_trials=shared(lambda answer: (answer.listener, answer.utterance)),
        same_sentences=shared(lambda answer: answer.utterance),
        same_listeners=shared(lambda answer: answer.listener),
    )
