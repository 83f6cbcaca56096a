"""The test as a listener would get it, for the experimenter, storing nothing."""

from collections.abc import Callable
from random import Random

from earmark.methods.running.pool import Pool
from earmark.services.core.context import Context
from earmark.services.listening.crowd import Arrival, Ending, ending
from earmark.services.listening.live import LiveTest
from earmark.services.listening.pages import Content, Page, PendingPage, Slot
from earmark.services.listening.pool import possible_items


def preview(context: Context, experiment_id: str, audio_url: Callable[[str, str, str], str]) -> list[Page]:
    """Every page, the end included. `audio_url` takes a system, an utterance and an effect."""
    with context.db.read() as connection:
        test = LiveTest.load(connection, experiment_id)
    plan = test.plan(Pool.unrated(possible_items(test.experiment, test.grid)), Random())

    def url(at: int, button: int) -> str:
        clip = plan[at].clips[button]
        return audio_url(clip.system, clip.utterance or plan[at].utterance, clip.effect)

    slots = [Slot(at, step.kind, step.page, step.position, step.part) for at, step in enumerate(plan)]
    contents = {at: Content(s.utterance, s.clips, s.expected, s.rating, None) for at, s in enumerate(plan)}
    pages = [PendingPage(test, slots, number, url) for number in range(1, (plan[-1].page or 0) + 1)]
    code = ending(test.experiment.design, Arrival(None, {}), "", screened_out=False).code
    end = Page(True, [], ending=Ending(False, code or None, None))
    return [*(page.filled(contents) for page in pages), end]
