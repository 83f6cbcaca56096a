"""How much faster two workers score than one.

python -m benchmarks.workers
"""

import time
from contextlib import ExitStack

from benchmarks.rig import command
from benchmarks.rig.site import running_site
from benchmarks.rig.speech import stimuli
from tests.support.api import Experiment, wait_for

_CLIP_SECONDS = 7
_LEAST_GAIN = 1.7


def seconds_to_score(client, files):
    """From the end of the upload to the last score. It asks seldom, since asking takes the workers' cores."""
    experiment = Experiment.draft(client)
    experiment.upload(files).raise_for_status()
    start = time.perf_counter()
    while (scoring := experiment.status()["scoring"])["done"] < scoring["total"]:
        spent = time.perf_counter() - start
        assert not scoring["failed"] and spent < 600, scoring
        left = spent * (scoring["total"] / max(1, scoring["done"]) - 1)
        time.sleep(min(max(0.1, left / 2), 2))
    spent = time.perf_counter() - start
    experiment.call("DELETE").raise_for_status()  # its scores go with it
    return scoring["total"], spent


def scaling(database, options):
    files, warm_up = stimuli(options.utterances, _CLIP_SECONDS), stimuli(8, 2)
    pairs, spent = {1: 0, 2: 0}, {1: 0, 2: 0}
    with running_site(database) as site, site.worker():
        watched = Experiment.draft(site.server.client)
        for count, runs in ((1, 1), (2, 2), (1, 1)):  # so that a drift in the machine's speed cancels
            with ExitStack() as stack:
                if count == 2:
                    stack.enter_context(site.worker())
                wait_for(lambda count=count: watched.status()["workers"] == count)
                seconds_to_score(site.server.client, warm_up)
                for _ in range(runs):
                    scored, seconds = seconds_to_score(site.server.client, files)
                    pairs[count] += scored
                    spent[count] += seconds
    one, two = (pairs[count] / spent[count] for count in (1, 2))
    figures = f"{two:.1f} pairs a second, {one:.1f} with one: {two / one:.2f} ×"
    yield "two workers", figures, two / one >= _LEAST_GAIN


if __name__ == "__main__":
    command.run(__doc__, {"scaling": scaling}, {"utterances": (100, "of four pairs each")})
