"""What a proxy passes on. checks/operation/test_proxy.py has a real one."""

import re

import pytest
from pydantic import ValidationError

from earmark.settings import Settings
from tests.support.accounts import another_server, on_sqlite
from tests.support.api import AUTH, TOKEN, Experiment

pytestmark = on_sqlite


@pytest.mark.parametrize("prefix", ["/lab/earmark", "/listen", "/static", "/models"])
def test_a_prefix_works_whether_or_not_it_was_stripped(client, context, prefix):
    experiment = Experiment.opened(client)
    proxied = another_server(context, public_url=f"https://lab.example{prefix}/")
    for start in (prefix, ""):

        def get(path, start=start, **options):
            return proxied.get(start + path, follow_redirects=False, **options)

        assert get("/healthz").json() == {"status": "ok"}
        assert get("/").headers["location"] == f"{prefix}/signin"
        assert get("/api/v1/experiments").status_code == 401
        assert get("/openapi.json").json()["servers"] == [{"url": prefix}]
        assert get("/static/base.css").headers["cache-control"] == "no-cache"
        assert "Inversion models" in get("/models", headers=AUTH).text
        status = get(f"/api/v1/experiments/{experiment.id}", headers=AUTH).json()
        assert status["link"] == f"https://lab.example{prefix}/listen/{experiment.code}"
        tabs = (f"/experiments/{experiment.id}{tab}" for tab in ("", "/setup", "/audio", "/listeners"))
        for page in ("/docs", "/signin", f"/listen/{experiment.code}/", *tabs):
            links = re.findall(r'(?:href|src|action|data-url)="(/[^"]*)', get(page, headers=AUTH).text)
            assert {link.startswith(f"{prefix}/") for link in links} == {True}, page
            assert get(page, headers=AUTH).status_code == 200
        token = proxied.post(f"{start}/api/v1/listen/{experiment.code}").json()["token"]
        audio = get(f"/api/v1/listeners/{token}/page").json()["trials"][0]["audio"][0]["url"]
        assert audio.startswith(f"{prefix}/api/v1/")
        assert get(audio.removeprefix(prefix)).content.startswith(b"fLaC")
    assert proxied.get(prefix, headers=AUTH).status_code == 200


@pytest.mark.parametrize(("prefix", "guard"), [("", "__Host-"), ("/lab", "__Secure-")])
def test_cookies_and_origins_go_by_the_public_url(context, prefix, guard):
    proxied = another_server(context, "https://backend", public_url=f"https://Lab.example:443{prefix}")
    signed_in = proxied.post(f"{prefix}/signin", data={"token": TOKEN}, follow_redirects=False)
    for cookie, kind in zip(signed_in.headers.get_list("set-cookie"), ("session", "browser"), strict=True):
        assert cookie.startswith(f"{guard}earmark_{kind}=")
        assert {"HttpOnly", "Secure", "SameSite=lax", f"Path={prefix or '/'}"} < set(cookie.split("; "))
    for origin, status in [
        ("https://lab.example", 201),
        ("http://lab.example", 403),
        ("https://lab.example:8443", 403),
    ]:
        made = proxied.post(
            f"{prefix}/api/v1/account/tokens", json={"label": "x"}, headers={"origin": origin}
        )
        assert made.status_code == status
    proxied.post(f"{prefix}/signout")
    assert list(proxied.cookies) == [f"{guard}earmark_browser"]


def test_no_page_allows_inline_or_foreign_scripts(client):
    for path in ("/", "/docs", "/signin", "/nothing", "/static/icon.svg"):
        policy = client.get(path, headers=AUTH).headers["content-security-policy"]
        assert policy.startswith("default-src 'self';") and not re.search(r"unsafe|script-src|\*", policy)
        assert "frame-ancestors 'none'" in policy


def test_a_public_url_that_links_cannot_start_with_is_refused(database_url):
    for rest in (
        "a.example/?x",
        "a.example//b",
        "a.example/..",
        "a.example/a;b",
        "me:hidden@a.example",
        "a:b",
    ):
        with pytest.raises(ValidationError) as refusal:
            Settings(public_url=f"https://{rest}")
        assert "hidden" not in str(refusal.value)
