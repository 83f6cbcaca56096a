"""The usual test of the benchmarks, and a crowd that takes it at a listener's pace."""

import asyncio
import math
import random
import time
from collections import Counter, defaultdict
from pathlib import PurePath

from benchmarks.rig.http import PATIENCE_SECONDS
from benchmarks.rig.listener import BadReply
from benchmarks.rig.speech import stimuli
from tests.support.api import Experiment

_UTTERANCES, _CLIP_SECONDS = 40, 4
_SYSTEMS, _EARLY_VOTES = 12, 300  # of a preference test
_PACE_SECONDS = 5
_DUE = {"page": 0, "audio": 0.5, "rating": 4.5}  # seconds into a trial
CALLS = ("join", *_DUE)


def opened(site, **settings):
    files = stimuli(_UTTERANCES, _CLIP_SECONDS)
    return Experiment.opened(site.server.client, files=files, practice_trials=0, **settings), files


def opened_with_pairs(site, goal, trials):
    """A preference test that some have finished, so that a goal has votes to choose from."""
    clips = iter(stimuli(_SYSTEMS * _UTTERANCES // 5, _CLIP_SECONDS).values())
    files = {f"s{s}/u{u}.wav": next(clips) for s in range(_SYSTEMS) for u in range(_UTTERANCES)}
    chooses = {} if goal == "balanced" else {"goal": goal}  # an earlier release has no such setting
    settings = {"practice_trials": 0, "max_trials": trials, **chooses}
    experiment = Experiment.opened(site.server.client, "preference", files, **settings)
    rng = random.Random(0)
    for _ in range(math.ceil(_EARLY_VOTES / trials)):
        experiment.join().answer(lambda trial: rng.choice(trial["choices"]))
    return experiment, files


def heard_through(experiment, files):
    """A clip is made playable when it is first asked for, which would hide the database's share."""
    for path in map(PurePath, files):
        clip = {"system": path.parent.name, "utterance": path.stem}
        experiment.call("GET", "/audio", params=clip).raise_for_status()
    return experiment


async def keep_pace(listeners, trials, arrival_seconds):
    """Each call is timed from when it was due, so a slow reply counts against all that it holds up."""
    waits, errors = defaultdict(list), Counter()

    async def take_part(listener, arrival):
        turns = [arrival + 1 + turn * _PACE_SECONDS for turn in range(trials)]
        for call, due in [("join", arrival), *((call, at + _DUE[call]) for at in turns for call in _DUE)]:
            await asyncio.sleep(due - time.monotonic())
            began = min(due, time.monotonic())
            try:
                await getattr(listener, call)()
            except (OSError, BadReply) as error:
                errors[f"{call}: {error!r}"] += 1
                break
            waits[call].append(time.monotonic() - began)
            if waits[call][-1] > PATIENCE_SECONDS:
                errors[f"{call}: over {PATIENCE_SECONDS} s late"] += 1
                break
        listener.connection.close()

    start, gap = time.monotonic() + 0.5, arrival_seconds / len(listeners)
    await asyncio.gather(*(take_part(listener, start + at * gap) for at, listener in enumerate(listeners)))
    return waits, errors
