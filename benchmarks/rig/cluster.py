"""A PostgreSQL cluster of the benchmark's own, with default durability, on a free loopback port."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

_OWNER = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


def programs():
    """The folder of initdb and pg_ctl, which Debian keeps off the PATH."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    if not (installed := list(Path("/usr/lib/postgresql").glob("*/bin"))):
        raise SystemExit("Install PostgreSQL, or pass --database sqlite.")
    return max(installed, key=lambda folder: float(folder.parent.name))


class Cluster:
    def __init__(self, folder, log_folder):
        self._folder, self._log = folder, log_folder / "postgresql.log"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"postgresql://earmark@127.0.0.1:{self._port}/postgres"

    def __enter__(self):
        self._folder.mkdir()
        self._log.touch()
        if _OWNER:
            for path in (self._folder, self._log):
                shutil.chown(path, _OWNER)
        self._run(
            "initdb", "--username=earmark", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop("immediate")

    def running(self):
        return self._run("pg_ctl", "status", check=False).returncode == 0

    def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log", self._log, "--options", options)

    def stop(self, mode):
        self._run("pg_ctl", "stop", "--wait", "--mode", mode, check=self.running())

    def _run(self, program, *arguments, check=True):
        command = [programs() / program, "--pgdata", self._folder, *arguments]
        done = subprocess.run(command, user=_OWNER, cwd=self._folder, capture_output=True, text=True)
        if check and done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}{self._log.read_text()[-2000:]}")
        return done
