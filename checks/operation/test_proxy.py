"""Chromium, through nginx with the documented configuration and a self-signed certificate."""

import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.api import rows_of, wait_for
from tests.support.browsing import Taker, go_to_tab, sign_in
from tests.support.processes import environment
from tests.support.sounds import corpus, zipped

DOCUMENTED = re.search(
    r"```nginx\n(.*?)```", (Path(__file__).parents[2] / "docs/guides/server.md").read_text(), re.S
)[1]
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    server { listen 127.0.0.1:%d ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem; %s }
}
"""
CERTIFICATE = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=127.0.0.1"


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as two:
        return one.getsockname()[1], two.getsockname()[1]


@contextmanager
def listening(command, port, **options):
    def ready():
        assert process.poll() is None, f"{command[0]} ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, **options) as process:
        try:
            wait_for(ready)
            yield
        finally:
            process.terminate()


@pytest.fixture(
    params=[("/listen", "kept"), ("/listen", "stripped"), ("", "kept")], ids=["kept", "stripped", "root"]
)
def url(request, tmp_path):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    assert nginx, "install nginx-light"
    (prefix, way), (outer, inner) = request.param, free_ports()
    public, target = f"https://127.0.0.1:{outer}{prefix}", f":{inner}{'/' if way == 'stripped' else ''}"
    location = DOCUMENTED.replace("/listen/", f"{prefix}/").replace(":8000", target)
    (tmp_path / "nginx.conf").write_text(NGINX % (outer, location))
    subprocess.run(["openssl", *CERTIFICATE.split()], cwd=tmp_path, check=True, capture_output=True)
    serve = [sys.executable, "-m", "earmark", "serve", "--workers", "0", "--port", str(inner)]
    with (
        listening(serve, inner, env=environment(tmp_path / "data") | {"EARMARK_PUBLIC_URL": public}),
        listening([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], outer),
    ):
        assert httpx2.get(f"http://127.0.0.1:{inner}/healthz", trust_env=False, timeout=120).is_success
        yield public


def test_from_signing_in_to_the_ratings(url, open_page, tmp_path):
    strays = []

    def watched():
        page = open_page(ignore_https_errors=True)
        page.on("response", lambda got: got.ok or got.status in {303, 304} or strays.append(got.url))
        page.on(
            "request",
            lambda sent: sent.url.startswith((f"{url}/", "blob:", "data:")) or strays.append(sent.url),
        )
        return page

    page = watched()
    sign_in(page, f"{url}/")
    cookies = {(cookie["secure"], cookie["path"]) for cookie in page.context.cookies()}
    assert cookies == {(True, urlsplit(url).path or "/")}
    page.get_by_label("Name").fill("Proxied")
    page.get_by_label("Mean opinion score").check()
    page.get_by_role("button", name="Create").click()
    (tmp_path / "audio.zip").write_bytes(zipped(corpus(utterances=1)))
    page.locator("#pick-zip").set_input_files(tmp_path / "audio.zip")
    page.get_by_role("button", name="Open the test").click()

    listener = watched()
    listener.goto(page.locator("#link").input_value())
    assert len(Taker(listener).take()) == 3
    assert listener.context.cookies() == []
    go_to_tab(page, "Results")
    expect(page.locator("#results table")).to_be_visible()
    expect(page.locator(".figures dd").first).to_have_text("1")
    with page.expect_download() as download:
        page.get_by_role("link", name="ratings.csv").click()
    assert len(rows_of(download.value.path().read_text())) == 3

    page.get_by_role("link", name="API", exact=True).click()
    call = page.locator("#operations-experimenter-get_account_api_v1_account_get")
    call.locator(".opblock-summary-control").click()
    for button in ("Try it out", "Execute"):
        call.get_by_role("button", name=button).click()
    expect(call.locator(".live-responses-table")).to_contain_text('"admin"')
    page.goto(f"{url}/account/")
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_url(f"{url}/signin")
    assert strays == []
