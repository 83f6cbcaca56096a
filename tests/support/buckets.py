"""SeaweedFS as an S3 server on loopback, behind a relay that a test can cut."""

import json
import secrets
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress

from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.support.api import wait_for

NAME, KEY, SECRET = "earmark", "test-key", "test-secret"


def free_ports(count):
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def _store(port, prefix=None):
    return S3Store(
        NAME,
        prefix=prefix,
        endpoint=f"http://127.0.0.1:{port}",
        access_key_id=KEY,
        secret_access_key=SECRET,
        client_options={"allow_http": True},
        retry_config={"max_retries": 0},
    )


@contextmanager
def running_s3(weed, folder):
    """Gives its port."""
    keys = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "test", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [weed, "server", "-s3", "-dir=.", "-s3.config=s3.json", "-master.peers=none"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    command += ["-master.volumeSizeLimitMB=256", "-volume.max=32", *(f"-{k}={v}" for k, v in ports.items())]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

    def takes_files():  # an administrator's first file makes the bucket
        assert process.poll() is None, (folder / "log").read_text()
        with suppress(BaseError, OSError):
            return _store(ports["s3.port"]).put("ready", b"ready")

    try:
        wait_for(takes_files)
        yield ports["s3.port"]
    finally:
        process.kill()
        process.wait()


class Bucket:
    """Earmark reaches it through the relay. `store` goes straight to the server."""

    def __init__(self, port):
        prefix = f"lab/{secrets.token_hex(4)}"
        self.url, self.store = f"s3://{NAME}/{prefix}", _store(port, prefix)
        self.away = False
        self.on_request = lambda data: None
        self._port, self._listening = port, socket.create_server(("127.0.0.1", 0))
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._listening.getsockname()[1]}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
        }
        threading.Thread(target=self._accept, daemon=True).start()

    def names(self):
        return {entry["path"] for entry in self.store.list().collect()}

    def close(self):
        self._listening.shutdown(socket.SHUT_RDWR)
        self._listening.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listening.accept()
                far = socket.create_connection(("127.0.0.1", self._port))
                for arguments in ((near, far, True), (far, near, False)):
                    threading.Thread(target=self._relay, args=arguments, daemon=True).start()

    def _relay(self, source, sink, is_request):
        with source, suppress(OSError):
            while data := source.recv(2**16):
                if is_request:
                    self.on_request(data)
                if self.away:
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
