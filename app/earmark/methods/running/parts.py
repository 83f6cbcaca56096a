"""One listener's way through the tests of a study."""

from collections.abc import Sequence

from earmark.methods.running.design import Design
from earmark.methods.running.trials import Kind, Step

_OPENING = {Kind.BEFORE, Kind.VOLUME, Kind.HEADPHONES}
_ONCE = {*_OPENING, Kind.AFTER}


def order_of_tests(design: Design, count: int, listener_number: int) -> list[int]:
    """Balanced orders are the rows of a Williams square, handed out in turn.

    In it each test takes each place equally often, and follows each other test equally often.
    """
    if design.order == "fixed":
        return list(range(count))
    turn = listener_number - 1
    zigzag = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    row = [(test + turn) % count for test in zigzag]
    return row[::-1] if count % 2 and turn // count % 2 else row


def joined(plans: Sequence[Sequence[Step]], order: Sequence[int]) -> list[tuple[int, Step]]:
    """The steps of all tests in the listener's order, each with its test's index, and the pages numbered on.

    What a listener meets only once is taken from the first plan, which is the study's own.
    """
    if len(plans) == 1:
        return [(0, step) for step in plans[0]]
    steps = [
        *((0, step) for step in plans[0] if step.kind in _OPENING),
        *((test, step) for test in order for step in plans[test] if step.kind not in _ONCE),
        *((0, step) for step in plans[0] if step.kind == Kind.AFTER),
    ]
    pages = dict.fromkeys((test, step.page) for test, step in steps if step.page)
    numbers = {page: number for number, page in enumerate(pages, 1)}
    return [(test, step._replace(page=numbers.get((test, step.page or 0)))) for test, step in steps]
