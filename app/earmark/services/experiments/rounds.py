"""A test that has ratings grows by rounds: systems are added, and all that listeners have rated stays."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from statistics import fmean

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict
from earmark.formats.names import default_reference, in_order
from earmark.formats.tables.table import some_of
from earmark.methods.grouping import group_by
from earmark.report.wording import counted, listing
from earmark.services.core.queries import has_ratings
from earmark.services.core.records import Addition, Experiment, Key, Setup
from earmark.services.experiments import queries
from earmark.services.listening.pool import naming_part, possible_items
from earmark.services.playback.clip_faults import unlike_the_first
from earmark.services.playback.levels import with_matching_levels


def fixed_rounds(connection: sa.Connection, experiment: Experiment) -> int:
    """How many rounds can no longer change: none before the first answer, and the latest once it has one."""
    if has_ratings(connection, experiment.id, since_round=experiment.round):
        return experiment.round
    return experiment.round - 1 if has_ratings(connection, experiment.id) else 0


def with_additions(setup: Setup, additions: Sequence[Addition]) -> Setup:
    experiment = replace(setup.experiment, round=len(additions) + 1, additions=tuple(additions))
    return replace(setup, experiment=experiment)


def old_systems(setup: Setup, fixed: int) -> list[str]:
    """Those whose clips can no longer change."""
    return setup.systems_until(fixed) if fixed else []


def require_unchanged(changed: Collection[Key]) -> None:
    if changed:
        raise Conflict(
            "this experiment has ratings, so the clips of its systems cannot change: "
            f"{some_of(in_order(map('/'.join, changed)), 3)}. You can add a new system, under a new name, "
            "or copy the experiment and change the copy"
        )


def next_addition(
    connection: sa.Connection, setup: Setup, fixed: int, systems: Collection[str], anchors: Sequence[str]
) -> Addition | None:
    """The round that follows the fixed ones, if the experiment is to have these `systems`."""
    experiment, old = setup.experiment, old_systems(setup, fixed)
    added, named = in_order({*systems} - {*old}), _named(anchors, old) if experiment.needs_anchors else []
    if not added:
        if named and experiment.additions and {*named} != {*experiment.additions[-1].anchors}:
            raise Conflict(f"round {fixed} has ratings, so its anchors cannot change")
        return None
    reserved = {name for test in experiment.tests for name in test.method.made_systems} & {*added}
    if taken := min(reserved, default=None) or (not experiment.reference and default_reference(added)):
        raise Conflict(f"the name {taken!r} would change what the ratings so far mean; rename this system")
    named = named or [name for unfixed in experiment.additions[fixed - 1 :] for name in unfixed.anchors]
    if experiment.needs_anchors and not named:
        raise Conflict(
            f"ratings on a scale do not carry over to a new round, so {listing(added)} must be rated beside "
            f"some of the old systems. Name them in `anchors`, such as {_suggested(connection, setup, fixed)}"
        )
    return Addition(tuple(added), tuple(named))


def _named(anchors: Sequence[str], old: Sequence[str]) -> list[str]:
    """Commas separate names, unless a system is called so."""
    names = [name for typed in anchors for name in ([typed] if typed in old else typed.split(","))]
    names = in_order(filter(None, map(str.strip, names)))
    if unknown := [name for name in names if name not in old]:
        raise BadInput(f"anchors: {unknown[0]!r} is not one of the old systems: {some_of(old, 20)}")
    return names


def _suggested(connection: sa.Connection, setup: Setup, fixed: int) -> str:
    """The two ends of the latest ratings, so that listeners meet the same range of quality."""
    test = next(test for test in setup.experiment.tests if test.method.compares_means)
    old = old_systems(setup, fixed)
    others = [name for name in old if name != test.reference] or old
    answers = (row for row in queries.count_answers(connection, test.id, fixed) if row[0] in others)
    means = {
        name: fmean([value for _, value, _ in rows], [count for _, _, count in rows])
        for name, rows in group_by(
            (row for row in answers if not isinstance(row[1], str)), itemgetter(0)
        ).items()
    }
    if len(means) < 2:
        return ",".join(others[:2])
    lowest, *_, highest = sorted(means, key=means.__getitem__)
    return f"{highest},{lowest} (the highest and the lowest mean)"


def grown(setup: Setup, fixed: int, addition: Addition | None) -> Setup:
    """`setup` has the clips of the addition already."""
    kept = setup.experiment.additions[: fixed - 1]
    if addition is None:
        return with_additions(setup, kept)
    return with_matching_levels(with_additions(setup, [*kept, addition]))


def require_comparable(setup: Setup) -> None:
    """Raises unless listeners would rate each anchor, and each added system beside an old one."""
    addition, old = setup.experiment.additions[-1], setup.systems_until(setup.experiment.round - 1)
    rated = [(test.experiment, _rated_utterances(test)) for test in setup.tests]
    on_scales = {name for test, said in rated if test.method.compares_means for name in said}
    if unrated := [name for name in addition.anchors if name not in on_scales]:
        raise Conflict(f"anchors: this test does not rate {listing(unrated)}; name another system")
    for test, said in rated:
        kind, rivals = ("anchors", addition.anchors) if test.method.compares_means else ("old systems", old)
        shared = {utterance for name in rivals for utterance in said.get(name, ())}
        if alone := [name for name in addition.systems if shared.isdisjoint(said.get(name, ()))]:
            theirs = some_of(in_order(shared or setup.grid.utterances[rivals[0]]), 3)
            with naming_part(test):
                raise Conflict(
                    f"{alone[0]} shares no utterance with the {kind} that this test can play, so it "
                    f"cannot be compared; name its files like theirs: {theirs}"
                )


def _rated_utterances(test: Setup) -> dict[str, set[str]]:
    """By system, in the latest round."""
    said = defaultdict(set)
    with naming_part(test.experiment):
        for item in possible_items(test.experiment, test.grid):
            for system in () if item.control else item.systems:
                said[system].add(item.utterance)
    return said


def notes(before: Setup, after: Setup, anchors: Sequence[str]) -> Iterator[str]:
    """What an upload did to the rounds."""
    experiment = after.experiment
    if anchors and not (experiment.additions and experiment.needs_anchors):
        yield "The anchors were not used. They serve to add a system to a test on a scale that has ratings."
    same = before.experiment.additions == experiment.additions and before.stimuli == after.stimuli
    if same or not experiment.additions:
        return
    addition = experiment.additions[-1]
    how = "The votes so far stay, and most new ones go to the new pairs."
    if addition.anchors:
        how = (
            f"It is rated anew, with {counted(len(addition.anchors), 'anchor')}: {listing(addition.anchors)}."
        )
    yield f"Round {experiment.round} adds {listing(addition.systems)}. {how}"
    yield from unlike_the_first(after)
    if experiment.state != "open":
        yield "The test is closed. Open it, so that listeners can take this round."
