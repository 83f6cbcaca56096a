"""A backup and a restore take the same memory however many ratings there are. `-s` shows the figures."""

import subprocess
import sys
import time

import sqlalchemy as sa

from earmark.storage.schema import listeners, trials
from tests.support.api import Experiment
from tests.support.processes import environment
from tests.support.sounds import corpus

# A child starts with its parent's peak, so a small process stands between this one and the command.
PEAK = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "earmark", *sys.argv[1:]], check=True, stdout=sys.stderr)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss // 1024, usage.ru_utime + usage.ru_stime)
"""


def multiply_listener(context, count):
    """Copies of the one listener, with their answers."""
    number = sa.select(sa.literal_column("2").label("n")).cte(recursive=True, nesting=True)
    number = number.union_all(sa.select(number.c.n + 1).where(number.c.n < count))
    copies = {"id": number.c.n, "number": number.c.n, "token_hash": sa.cast(number.c.n, sa.Text)}
    with context.db.write() as connection:
        for table, changes in ((listeners, copies), (trials, {"listener_id": number.c.n})):
            columns = {column.name: column for column in table.c if column.name != "id"} | changes
            rows = sa.select(*columns.values()).select_from(table.join(number, sa.true()))
            connection.execute(table.insert().from_select(list(columns), rows))


def peak_megabytes(*arguments, env):
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-c", PEAK, *map(str, arguments)], env=env, capture_output=True, text=True
    )
    assert "1,000,000 ratings" in done.stderr, done.stderr
    megabytes, cpu = map(float, done.stdout.split())
    where = "PostgreSQL" if env["EARMARK_DATABASE_URL"] else "SQLite"
    print(
        f"{arguments[0]}, {where}: {time.monotonic() - started:.0f} s, {cpu:.0f} s of CPU, {megabytes:.0f} MB"
    )
    return megabytes


def test_a_million_ratings_move_in_bounded_memory(client, context, database_url, new_database, tmp_path):
    files = corpus(("a", "b"), utterances=25)
    Experiment.opened(client, files=files, practice_trials=0).join().answer()
    multiply_listener(context, 1_000_000 // len(files))
    other = environment(tmp_path / "other", new_database("sqlite" if database_url else "postgresql"))
    path = tmp_path / "backup.zip"
    assert peak_megabytes("backup", path, env=environment(context.settings.data, database_url)) < 200
    assert peak_megabytes("restore", path, env=other) < 200
