"""What the ratings so far tell a plan: the spread of the answers, and who rated what."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from statistics import fmean

from earmark.methods.analysing.findings import Findings, Rating
from earmark.methods.analysing.standings import NOT_TRANSITIVE
from earmark.methods.grouping import group_by
from earmark.report.ingest.ratings import Intake
from earmark.report.power.linking import Links, links_of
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
    each_pair_alone: bool  # these answers show that the joint model will not give the verdicts
    links: Links | None  # if it gives them already
    settled: int  # pairs that clearly differ already. Holm's correction is then milder for the others
    notes: Sequence[str]


def measure(intake: Intake, typical: Spread, difference: float) -> Pilot:
    """Raises `Undefined` if these ratings cannot show their spread."""
    answers, compared = _typical_answers(intake), intake.method.compares_means
    listeners, sentences = [a.listener for a in answers], [a.utterance for a in answers]
    findings = intake.method.analyse(intake.kept(), intake.procedure)
    circular = findings.joint_model is not None and findings.joint_model.reason == NOT_TRANSITIVE
    alone = circular or bool(findings.discriminations)
    links = None if compared or alone else links_of(answers, difference, graded=intake.method.graded)
    spread, split = estimate_spread(
        [a.value for a in answers],
        [a.systems for a in answers],
        listeners,
        sentences,
        compared=compared,
        typical=typical,
        sides=links.answers.sides if links else None,
    )
    if not intake.method.graded:
        spread = _as_for_a_close_pair(spread, answers, difference, links.mean_telling if links else 1)
    notes = []
    if circular:
        notes.append(
            "The preferences so far fit no single scale, so the plan counts on each pair's own answers."
        )
    if split:
        notes.append(
            "Listeners or sentences have one answer a system, so their share of the spread is assumed."
        )
    if min(len(set(listeners)), len(set(sentences))) < _SMALL:
        notes.append(
            f"With under {_SMALL} listeners or sentences so far, the spread and this plan are rough."
        )
    conditions = len({answer.systems for answer in answers})
    if links:
        n_listeners, contrasts = len(set(listeners)), links.answers.count - 1
        coverage = Coverage(len(set(sentences)), len(answers) / conditions / n_listeners)
        heard = coverage.heard * conditions / contrasts  # for each taste that is measured
    else:
        n_listeners, coverage = _shape(answers)
        contrasts, heard = conditions - 1 if compared else conditions, coverage.heard
    cautious = spread.with_margin(n_listeners, coverage.sentences, heard, contrasts)
    return Pilot(spread, cautious, n_listeners, coverage, alone, links, _settled_pairs(findings), notes)


def best_pilot(rounds: Sequence[Intake]) -> Intake | None:
    """The first that has enough listeners, or else the largest."""
    rated = (intake for intake in rounds if intake.ratings)
    return max(rated, key=lambda intake: min(len(intake.listeners), _SMALL), default=None)


def systems_of(intake: Intake) -> int:
    return len({system for rating in intake.ratings if not rating.control for system in rating.systems})


def _settled_pairs(findings: Findings) -> int:
    adjusted = [test.p_adjusted for test in findings.comparisons or findings.discriminations]
    return sum(p is not None and p < _BEYOND_DOUBT for p in adjusted)


def _typical_answers(intake: Intake) -> list[Rating]:
    """Without the reference and the anchors: at the ends of the scale, ratings vary less than elsewhere."""
    method = intake.method
    answers = method.contrasts(intake.kept(), intake.procedure)
    ends = {(system,) for system in (intake.procedure.reference, *method.made_systems)}
    between = [answer for answer in answers if answer.systems not in ends]
    return between if len({answer.systems for answer in between}) > 1 else answers


def _as_for_a_close_pair(
    spread: Spread, votes: Sequence[Rating], difference: float, telling: float
) -> Spread:
    """Votes on a lopsided pair hardly vary. At a net preference of d their variance is decided - d².

    Their variance shrinks with what they tell, and the part that tastes cause with its square.
    """
    spread = replace(
        spread, listener=spread.listener / sqrt(telling), sentence=spread.sentence / sqrt(telling)
    )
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
