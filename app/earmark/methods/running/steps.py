"""Everything that one listener will meet, in order."""

from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from earmark.dsp.effects import BACKWARDS
from earmark.methods.base import Method
from earmark.methods.running.assignment import Block
from earmark.methods.running.attention import draw_checks, headphone_checks
from earmark.methods.running.design import Design
from earmark.methods.running.pool import Pool
from earmark.methods.running.trials import Clip, Example, Grid, Item, Kind, Step


def plan_test(
    method: Method[Any],
    design: Design,
    grid: Grid,
    pool: Pool,
    *,
    volume: Item,
    examples: Sequence[Example],
    rng: Random,
) -> list[Step]:
    def steps_of(kind: Kind, block: Block) -> list[Step]:
        return [
            Step(kind, item.utterance, method.clips(item, side, grid, design, rng), item, side)
            for item, side in block
        ]

    drawn = method.draw(pool, design, rng)
    scored = [item for block in drawn for item, _ in block]
    items = pool.spare(scored, design.n_gold + design.n_traps + design.practice_trials, rng) + pool.controls
    test = [steps_of(Kind.SCORED, block) for block in drawn]
    heard = {item.utterance for item in scored}
    if design.n_gold or design.n_traps:
        for check in draw_checks(method, design, grid, _unheard_first(items, heard, rng), rng):
            test.insert(rng.randint(1, len(test)), [check])
            heard.add(check.utterance)
    fresh = [item for item in items if item.utterance not in heard] if method.hides_text else items
    practice = [steps_of(Kind.PRACTICE, block) for block in method.practice(fresh, scored, design, rng)]
    # Played forwards, the volume clip would give away a sentence that is to be transcribed.
    volume_effect = BACKWARDS if method.hides_text and volume.utterance in heard else ""
    played = [
        Step(Kind.VOLUME, volume.utterance, [Clip("Play", volume.systems[0], volume_effect)]),
        *(Step(Kind.EXAMPLE, example.utterance, example.clips, rating=example.score) for example in examples),
    ]
    pages = [
        [Step(Kind.BEFORE) for _ in design.before],
        *([check] for check in (headphone_checks(rng) if design.headphone_check else ())),
        *_pages(practice, method.page_size),
        *_pages(test, method.page_size),
        [Step(Kind.AFTER) for _ in design.after],
    ]
    return _numbered(played, filter(None, pages), parts=max(1, len(design.questions)))


def _unheard_first(items: Sequence[Item], heard: set[str], rng: Random) -> list[Item]:
    """One item of each utterance."""
    one_each = {item.utterance: item for item in rng.sample(items, len(items)) if not item.control}
    return sorted(one_each.values(), key=lambda item: item.utterance in heard)


def _pages(blocks: Sequence[list[Step]], size: int) -> list[list[Step]]:
    return [
        [step for block in blocks[at : at + size] for step in block] for at in range(0, len(blocks), size)
    ]


def _numbered(played: Sequence[Step], pages: Iterable[list[Step]], *, parts: int) -> list[Step]:
    """A stimulus gets one step for each question. A check judges the first."""
    placed = [(None, step) for step in played] + [
        (n, step) for n, page in enumerate(pages, 1) for step in page
    ]
    counts: Counter[str] = Counter()
    steps = []
    for page, step in placed:
        counts[step.kind] += 1
        first = step._replace(page=page, position=counts[step.kind])
        steps.append(first)
        if parts > 1 and step.kind in {Kind.PRACTICE, Kind.SCORED, Kind.GOLD, Kind.TRAP}:
            steps += [first._replace(part=part, expected=None) for part in range(1, parts)]
    return steps
