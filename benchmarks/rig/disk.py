"""A small file system of the benchmark's own, which it can fill. Linux only, as root."""

import errno
import subprocess


class CannotMount(Exception):
    pass


class SmallDisk:
    def __init__(self, folder, megabytes):
        self._folder, self._megabytes, self._ballast = folder, megabytes, folder / "ballast"

    def __enter__(self):
        command = ["mount", "-t", "tmpfs", "-o", f"size={self._megabytes}m,mode=711", "earmark", self._folder]
        if (mounted := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise CannotMount(f"cannot mount a tmpfs: {mounted.stderr.strip().splitlines()[0]}")
        return self

    def __exit__(self, *_):
        subprocess.run(["umount", "--lazy", self._folder], check=True)

    def fill(self):
        with self._ballast.open("ab", buffering=0) as ballast:
            try:
                for _ in range(self._megabytes + 1):
                    ballast.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self):
        self._ballast.unlink()
