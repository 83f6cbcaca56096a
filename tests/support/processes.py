"""The `earmark` command as a real process."""

import os
import re
import signal
import subprocess
import sys

import httpx2

from tests.support.api import TOKEN, wait_for


def environment(data, database_url=None):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("EARMARK_")}
    return inherited | {
        "EARMARK_DATA": str(data),
        "EARMARK_TOKEN": TOKEN,
        "EARMARK_DATABASE_URL": database_url or "",
    }


def earmark(*arguments, env=None):
    command = [sys.executable, "-m", "earmark", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=900)


class Server:
    def __init__(self, folder, database_url=None, *, command="serve", workers=0, env=None, program=None):
        self.folder, self.port, self.client = folder, 0, None
        self.env = environment(folder / "data", database_url) | (env or {})
        self.command = [*(program or [sys.executable, "-m", "earmark"]), command, "--workers", str(workers)]

    def start(self):
        """On the same port as before, if it ran before."""
        log = self.folder / "server.log"
        with log.open("w") as output:
            command = [*self.command, "--port", str(self.port)]
            self.process = subprocess.Popen(
                command, stdout=output, stderr=output, env=self.env, cwd=self.folder
            )
        wait_for(lambda: "Ctrl-C" in log.read_text() or self.process.poll() is not None)
        self.output = log.read_text()
        assert self.process.poll() is None, self.output
        self.url = re.search(r"Earmark is at (\S+),", self.output)[1]
        self.port = int(self.url.rpartition(":")[2])
        self.sign_in_link = re.search(r"\S+/signin\S*", self.output)[0]
        self.client = self.client or httpx2.Client(base_url=self.url, timeout=120, trust_env=False)
        assert self.client.get("/healthz").status_code == 200
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.client.close()
        self.client = None
        self.process.terminate()
        self.process.wait(30)


class Worker:
    """`earmark worker` beside a server, with one scoring process."""

    def __init__(self, server):
        self._server = server

    def __enter__(self):
        command = [sys.executable, "-m", "earmark", "worker", "--workers", "1"]
        with (self._server.folder / "worker.log").open("a") as output:
            self.process = subprocess.Popen(
                command, stdout=output, stderr=output, env=self._server.env, process_group=0
            )
        return self

    def kill(self):
        """With its supervisor, as when a machine loses power."""
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)
