"""Listeners and scoring that go on in the background, whatever happens to the service."""

import asyncio
import threading
from collections import Counter

import uvloop

from benchmarks.rig.ledger import Ledger
from benchmarks.rig.listener import BadReply, Listener
from benchmarks.rig.speech import SYSTEMS, stimuli
from tests.support.api import Experiment, wait_for

_LISTENERS, _PAUSE_SECONDS = 32, 0.2
_BATCH, _CLIP_SECONDS = 10, 7
_UNAVAILABLE = 503


class Crowd:
    """Each repeats a failed call until it works, as the page does. Who finishes is replaced."""

    def __init__(self, server):
        self.experiment = Experiment.opened(server.client, files=stimuli(12, 1), practice_trials=0)
        self.ledger, self.refused, self.cut_off, self.wrong = Ledger(), 0, 0, Counter()
        self._port, self._stopping = server.port, False
        self._thread = threading.Thread(target=lambda: uvloop.run(self._run()))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping = True
        self._thread.join()

    def wait_for_ratings(self, count=2 * _LISTENERS):
        wanted = len(self.ledger.acknowledged) + count
        wait_for(lambda: len(self.ledger.acknowledged) >= wanted)

    async def _run(self):
        await asyncio.gather(*(self._take_tests() for _ in range(_LISTENERS)))

    async def _take_tests(self):
        while not self._stopping:
            listener = Listener(self._port, self.experiment.code, self.ledger)
            await self._insist(listener.join)
            while await self._insist(listener.page) and listener.trial:
                await self._insist(listener.audio)
                await self._insist(listener.rating)
            listener.connection.close()

    async def _insist(self, call):
        """False once it is time to stop."""
        while not self._stopping:
            try:
                await call()
                return True
            except OSError:
                self.cut_off += 1
            except Exception as error:
                if isinstance(error, BadReply) and error.args[0] == _UNAVAILABLE:
                    self.refused += 1
                else:
                    self.wrong[f"{call.__name__}: {error!r}"] += 1
            await asyncio.sleep(_PAUSE_SECONDS)
        return False


class Backlog:
    """Audio for the workers to score."""

    def __init__(self, server):
        self.experiment, self._utterances = Experiment.draft(server.client), 0

    @property
    def pairs(self):
        """How many were acknowledged."""
        return self._utterances * (len(SYSTEMS) - 1)

    def add(self):
        reply = self.experiment.upload(stimuli(_BATCH, _CLIP_SECONDS, first=self._utterances))
        self._utterances += _BATCH * reply.is_success
        return reply

    def wait_until_busy(self):
        """Until a worker has just stored a score, and has more to do."""
        while True:
            before = self.settled()
            if self.pairs - before < 2 * _BATCH:
                self.add().raise_for_status()
            if wait_for(lambda before=before: (done := self.settled()) > before and done) < self.pairs:
                return

    def settled(self):
        scoring = self.experiment.status()["scoring"]
        return scoring["done"] + scoring["failed"]
