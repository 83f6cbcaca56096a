import re
import stat
from importlib import import_module
from pkgutil import iter_modules

from fastapi import APIRouter

from earmark import web
from earmark.services.access import Access
from earmark.services.context import Context
from earmark.settings import Settings
from tests.support.api import TOKEN, Experiment

NEW = {"name": "x", "method": "mos"}


def test_every_other_route_needs_credentials(client):
    described = client.get("/openapi.json").json()["paths"]
    routes = {(verb.upper(), path) for path, verbs in described.items() for verb in verbs}
    modules = [import_module(f"earmark.web.{found.name}") for found in iter_modules(web.__path__)]
    routers = [value for module in modules for value in vars(module).values() if isinstance(value, APIRouter)]
    declared = {(verb, route.path) for router in routers for route in router.routes for verb in route.methods}
    assert routes < declared
    private = [route for route in declared if not re.match(r"/healthz|/signin|(/api/v1)?/listen", route[1])]
    experiment = Experiment.opened(client)
    for verb, path in private:
        for headers in (
            {},
            {"authorization": "Bearer wrong"},
            {"authorization": "Bearer"},
            {"cookie": "earmark_session=x"},
        ):
            url = re.sub(r"{\w+}", "systems", path.replace("{id}", experiment.id))
            response = client.request(verb, url, headers=headers, follow_redirects=False)
            assert response.status_code == 401 or response.headers["location"] == "/signin", (verb, path)


def test_a_sign_in_link_works_once_and_signing_out_ends_the_session(client):
    link = f"/signin/{client.app.state.access.new_link()}"
    assert "New experiment" in client.get(link).text
    cookie = {"cookie": f"earmark_session={client.cookies['earmark_session']}"}
    assert client.get(link).status_code == 401
    assert client.get("/api/v1/experiments", headers=cookie).status_code == 200
    client.post("/signout")
    assert client.get("/api/v1/experiments", headers=cookie).status_code == 401


def test_another_site_cannot_use_the_cookie(client):
    assert client.post("/signin", data={"token": "wröng"}).status_code == 401
    client.post("/signin", data={"token": TOKEN})
    for headers, status in [
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://testserver"}, 201),
        ({"sec-fetch-site": "same-origin"}, 201),
    ]:
        assert client.post("/api/v1/experiments", json=NEW, headers=headers).status_code == status


def test_a_listeners_request_is_small_even_without_a_stated_length(client):
    response = client.put("/api/v1/listeners/x/ratings/1", content=iter([b" " * 2**20, b"{}"]))
    assert response.status_code == 413


def test_there_is_no_default_secret(tmp_path):
    files = [
        Access(Context.open(Settings(data=tmp_path / name, token=None, database_url=None))).token_file
        for name in "ab"
    ]
    assert files[0].read_text() != files[1].read_text()
    assert stat.S_IMODE(files[0].stat().st_mode) == 0o600
