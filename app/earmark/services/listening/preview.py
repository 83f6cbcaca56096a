"""The test as a listener would get it, for the experimenter, storing nothing."""

from collections.abc import Callable
from random import Random

from earmark.methods.running.parts import joined, order_of_tests
from earmark.methods.running.pool import Pool, Tally
from earmark.services.core.context import Context
from earmark.services.listening.crowd import Arrival, Ending, ending
from earmark.services.listening.live import LiveTest
from earmark.services.listening.pages import Content, Page, PendingPage, Slot
from earmark.services.listening.pool import naming_part, possible_items
from earmark.services.listening.queries.pool import item_of, pool_rows


def preview(context: Context, experiment_id: str, audio_url: Callable[[str, str, str], str]) -> list[Page]:
    """Every page, the end included. `audio_url` takes a system, an utterance and an effect."""
    with context.db.read() as connection:
        test = LiveTest.load(connection, experiment_id)
    rng, plans = Random(), []
    for one in (test, *map(LiveTest.of, test.setup.parts)):
        with naming_part(one.experiment):
            plans.append(one.plan(_pool(context, one), rng))
    steps = joined(plans, order_of_tests(test.experiment.design, len(plans), rng.randint(1, 2 * len(plans))))
    plan = [step for _, step in steps]

    def url(at: int, button: int) -> str:
        clip = plan[at].clips[button]
        return audio_url(clip.system, clip.utterance or plan[at].utterance, clip.effect)

    slots = [Slot(at, s.kind, s.page, s.position, s.part, index) for at, (index, s) in enumerate(steps)]
    contents = {at: Content(s.utterance, s.clips, s.expected, s.rating, None) for at, s in enumerate(plan)}
    pages = [PendingPage(test, slots, number, url) for number in range(1, (plan[-1].page or 0) + 1)]
    code = ending(test.experiment.design, Arrival(None, {}), "", screened_out=False).code
    end = Page(True, [], ending=Ending(False, code or None, None))
    return [*(page.filled(contents) for page in pages), end]


def _pool(context: Context, test: LiveTest) -> Pool:
    """In a later round, what a listener gets depends on the ratings so far."""
    if not test.experiment.additions:
        return Pool.unrated(possible_items(test.experiment, test.grid))
    with context.db.read() as connection:
        rows = pool_rows(connection, test.experiment)
        return Pool(Tally(item_of(row), row.load, row.lean, row.round) for row in rows)
