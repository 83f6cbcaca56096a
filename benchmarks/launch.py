"""A launch to a crowd: what slow work costs another experiment's listener, and a rush beside another release.

python -m benchmarks.launch --earlier PYTHON
"""

import os
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.rig import command, pace
from benchmarks.rig.bulk import copy_listener, score_everything
from benchmarks.rig.ledger import Ledger, coverage
from benchmarks.rig.listener import Listener
from benchmarks.rig.site import connected, running_site
from benchmarks.rig.speech import stimuli
from tests.support.api import AUTH, Experiment, wait_for

_MOST_OF_IDLE_SAVE = 100
_MOST_OF_EARLIER, _MOST_OF_IDLE_CALL = 1 / 3, 25
_MOST_OF_SMALL_JOIN = 1.5
_SHORT_CLIP_SECONDS = 0.5
_IDLE_SAMPLES = 100


class Bystander:
    """A listener of another experiment, who changes one answer again and again."""

    def __init__(self, client):
        client.timeout = 900  # for the slow work
        self._listener = Experiment.opened(client, practice_trials=0).join()
        self._trial, self._saves = self._listener.page()["trials"][0], 0
        self.idle = np.median([self._save() for _ in range(_IDLE_SAMPLES)])

    def during(self, what, work):
        """A row of the table."""
        began, waits = time.perf_counter(), []
        with ThreadPoolExecutor(1) as thread:
            working = thread.submit(work)
            while not (waits and working.done()):
                waits.append(self._save())
        working.result()
        ratio, took = max(waits) / self.idle, time.perf_counter() - began
        longest = f"longest save {1000 * max(waits):.0f} ms, {1000 * self.idle:.1f} when idle: {ratio:.0f} ×"
        return what, f"{longest}; took {took:.1f} s; {_load()}", ratio <= _MOST_OF_IDLE_SAVE

    def _save(self):
        time.sleep(0.02)
        self._saves += 1
        began = time.perf_counter()
        self._listener.rate(self._trial, 1 + self._saves % 5).raise_for_status()
        return time.perf_counter() - began


def _load():
    return f"load {os.getloadavg()[0]:.1f}"


def _join_at_once(experiment, count):
    with ThreadPoolExecutor(count) as threads:
        list(threads.map(lambda _: experiment.join(), range(count)))


def _web_process(site):
    """Its seconds of CPU time, and the most megabytes that it has held."""
    folder = Path(f"/proc/{site.server.process.pid}")
    ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
    peak = (folder / "status").read_text().partition("VmHWM:")[2].split()[0]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak) / 1024


def intonation(database, options):
    with running_site(database) as site:
        client = site.server.client
        bystander = Bystander(client)
        small, large = (
            Experiment.opened(client, "intonation", stimuli(clips // 5, _SHORT_CLIP_SECONDS))
            for clips in (options.clips // 10, options.clips)
        )
        with connected(site.url) as db:
            score_everything(db, small.id)
        what = f"50 join an intonation test of {options.clips // 10:,} clips"
        yield bystander.during(what, lambda: _join_at_once(small, 50))
        with site.worker():
            scored = large.status()["scoring"]["done"]
            while large.status()["scoring"]["done"] == scored:
                time.sleep(1)
            what = f"the same with {options.clips:,} clips, still scoring"
            yield bystander.during(what, lambda: _join_at_once(large, 50))
        with connected(site.url) as db:
            score_everything(db, large.id)
        poll = f"/experiments/{large.id}/progress"
        yield bystander.during(
            "10 polls of its dashboard",
            lambda: [client.get(poll, headers=AUTH).raise_for_status() for _ in range(10)],
        )
        before, _ = _web_process(site)
        for _ in range(10):
            client.get(poll, headers=AUTH).raise_for_status()
        yield "one poll", f"{(_web_process(site)[0] - before) / 10:.2f} CPU s of the web process", None


def pairs(database, options):
    with running_site(database) as site:
        bystander = Bystander(site.server.client)
        small, large = (
            _preference_test(site.server.client, systems, utterances)
            for systems, utterances in ((12, 2), (options.systems, 50))
        )
        count = f"{50 * options.systems * (options.systems - 1) // 2:,} pairs"
        small.call("POST", "/open").raise_for_status()
        what = f"opening a preference test of {count}"
        yield bystander.during(what, lambda: large.call("POST", "/open").raise_for_status())
        yield bystander.during("20 join it", lambda: _join_at_once(large, 20))
        few, many = np.median([[_timed(own.join) for own in (small, large)] for _ in range(50)], axis=0)
        figures = f"{1000 * many:.1f} ms, {1000 * few:.1f} with 132 pairs: {many / few:.2f} ×"
        yield f"a join with {count}", figures, many / few <= _MOST_OF_SMALL_JOIN


def _preference_test(client, systems, utterances):
    clips = iter(stimuli(systems * utterances // 5 + 1, _SHORT_CLIP_SECONDS).values())
    files = {f"s{s}/u{u}.wav": next(clips) for s in range(systems) for u in range(utterances)}
    experiment = Experiment.draft(client, "preference")
    experiment.upload(files).raise_for_status()
    return experiment


def _timed(call):
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def many_ratings(database, options):
    with running_site(database) as site, tempfile.TemporaryFile() as archive:
        client = site.server.client
        experiment, _ = pace.opened(site)
        each = len(experiment.join().answer())  # all the same, so `flag_same` has everyone to screen out
        with connected(site.url) as db:
            copy_listener(db, options.ratings // each - 1)
        bystander, (_, before), sizes = Bystander(client), _web_process(site), []
        what = f"ratings.csv of {options.ratings:,} ratings"
        yield bystander.during(
            what, lambda: sizes.append(len(experiment.call("GET", "/ratings.csv").content))
        )
        _, after = _web_process(site)
        yield f"its {sizes[0] / 1e6:.0f} MB", f"the web process's peak: {before:.0f} to {after:.0f} MB", None
        archive.write(experiment.call("GET", "/export.zip").raise_for_status().content)
        upload = {"files": {"file": ("export.zip", archive)}, "headers": AUTH}
        steps = {
            "importing them": lambda: client.post("/api/v1/experiments/import", **upload),
            "turning on flag_same": lambda: experiment.call("PATCH", json={"flag_same": True}),
            "deleting them": lambda: experiment.call("DELETE", params={"confirm": True}),
        }
        for what, step in steps.items():
            yield bystander.during(what, lambda step=step: step().raise_for_status())


def rush(database, options):
    earlier = options.earlier and _rush(database, options, [options.earlier, "-m", "earmark"])
    own, alone = _rush(database, options), _idle_calls(database, options)
    for call in pace.CALLS:
        p50, p99 = np.percentile(own["waits"][call], [50, 99])
        idle = np.median(alone[call])
        figures = (
            f"p50 {1000 * p50:.1f} ms, p99 {1000 * p99:.0f}: {p99 / idle:.0f} × idle ({1000 * idle:.1f})"
        )
        kept = p99 <= _MOST_OF_IDLE_CALL * idle
        if earlier:
            then = np.percentile(earlier["waits"][call], 99)
            figures += f", {p99 / then:.2f} × the earlier p99 ({1000 * then:.0f})"
            kept |= p99 <= _MOST_OF_EARLIER * then
        yield f"rush: {call}", figures, bool(kept)
    yield "rush: errors", f"{own['errors'].total()} {dict(own['errors']) or ''}", not own["errors"]
    yield "rush: ratings", own["audit"], own["audit"].clean
    fewest, most = own["coverage"]
    if options.goal:
        yield "rush: choosing", f"{fewest}-{most} votes a pair, with the goal {options.goal}", None
    elif not options.leave_after:
        yield "rush: coverage", f"{fewest}-{most} ratings a stimulus", most - fewest <= 1
    scored, left, failed = own["scoring"]
    figures = f"{scored} pairs meanwhile, {left} to go, {failed} failed"
    yield "rush: scoring", figures, scored > 0 and left > 0 and not failed
    yield "rush: the machine", own["load"], None
    if earlier:
        about = f"{earlier['errors'].total()} errors; {earlier['audit']}; coverage {earlier['coverage']}"
        yield "rush: the earlier release", f"{about}; {earlier['load']}", None


def _opened(site, options, *, is_earlier=False):
    if options.goal:
        return pace.opened_with_pairs(site, "balanced" if is_earlier else options.goal, options.trials)
    return pace.opened(site, max_trials=options.trials)


def _votes_a_pair(rows):
    """The fewest and the most."""
    counts = Counter(frozenset((row["system_a"], row["system_b"])) for row in rows).values()
    return min(counts), max(counts)


def _rush(database, options, program=None):
    with running_site(database, workers=2, program=program) as site:
        experiment, files = _opened(site, options, is_earlier=bool(program))
        early = len(experiment.table("ratings"))
        # More than the run has time for: long clips, and the slowest tracker.
        backlog = Experiment.draft(site.server.client)
        backlog.call("PATCH", "/scoring", json={"f0": "harvest"}).raise_for_status()
        backlog.upload(stimuli(2 * options.trials, 20)).raise_for_status()
        wait_for(lambda: _scoring(experiment, backlog)["done"])
        before, ledger = _scoring(experiment, backlog), Ledger()
        listeners = [Listener(site.server.port, experiment.code, ledger) for _ in range(options.listeners)]
        answered = options.leave_after or options.trials
        waits, errors = uvloop.run(pace.keep_pace(listeners, answered, options.arrival))
        machine, after, rows = _load(), _scoring(experiment, backlog), experiment.table("ratings")[early:]
    return {
        "waits": waits,
        "errors": errors,
        "load": machine,
        "audit": ledger.audit(rows),
        "coverage": _votes_a_pair(rows) if options.goal else coverage(rows, files),
        "scoring": (after["done"] - before["done"], after["total"] - after["done"], after["failed"]),
    }


def _scoring(*experiments):
    return sum((Counter(experiment.status()["scoring"]) for experiment in experiments), Counter())


def _idle_calls(database, options):
    with running_site(database) as site:
        experiment = pace.heard_through(*_opened(site, options))
        return uvloop.run(_alone(site.server.port, experiment.code))


async def _alone(port, code):
    waits = defaultdict(list)
    for _ in range(_IDLE_SAMPLES):
        listener = Listener(port, code, Ledger())
        for call in pace.CALLS:
            began = time.perf_counter()
            await getattr(listener, call)()
            waits[call].append(time.perf_counter() - began)
        listener.connection.close()
    return waits


if __name__ == "__main__":
    command.run(
        __doc__,
        {"intonation": intonation, "pairs": pairs, "many-ratings": many_ratings, "rush": rush},
        {
            "clips": (5000, "intonation: of the larger test"),
            "systems": (63, "pairs: each has 50 utterances"),
            "ratings": (300_000, "many-ratings"),
            "listeners": (1000, "rush"),
            "trials": (60, "rush: of each listener, a multiple of 5"),
            "leave-after": (0, "rush: trials after which all leave, for a shorter run"),
            "arrival": (15, "rush: seconds over which they join"),
            "goal": ("", "rush: balanced, best or ranking, for a preference test of 12 systems"),
            "earlier": ("", "rush: a Python that has an earlier release installed"),
        },
    )
