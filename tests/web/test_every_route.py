"""Walks the routes of the app itself, so that a new one is tested without being listed."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from earmark.services.accounts import api_tokens
from earmark.services.scoring import inversion_models
from earmark.storage.schema import FIRST_USER
from tests.support.accounts import colleague, on_sqlite
from tests.support.api import AUTH, Experiment
from tests.support.articulation import articulated_corpus
from tests.support.sounds import zipped

PUBLIC = re.compile(
    r"/healthz|/docs|/openapi\.json|/static|/static-offline-docs|/signin(/{secret})?"
    r"|(/api/v1)?/listen/{code}(/.*)?|/api/v1/listeners/{token}(/.*)?"
)
PARAMETER = re.compile(r"{[^}]+}")
NAME = "Anna’s secret"


@pytest.fixture
def private(client):
    found = [
        (verb, route.path)
        for route in iter_route_contexts(client.app.routes)
        if not PUBLIC.fullmatch(route.path)
        for verb in route.methods or ["GET"]
    ]
    assert {("GET", "/"), ("DELETE", "/api/v1/models/{id}"), ("GET", "/experiments/{id}")} < set(found)
    return found


@pytest.fixture
def owned(client, context):
    """The ids of the first experimenter's things, by the part of a path that comes before them."""
    corpus = zipped(articulated_corpus(5, seconds=0.2))
    model = client.post("/api/v1/models/train", files={"file": (NAME, corpus)}, headers=AUTH).json()
    token = api_tokens.create(context, FIRST_USER, NAME)
    return {"experiments": Experiment.opened(client, name=NAME).id, "models": model["id"], "tokens": token.id}


def filled(path, ids):
    return PARAMETER.sub("1", re.sub(r"(\w+)/{[^}]+}", lambda at: f"{at[1]}/{ids.get(at[1], 1)}", path))


@on_sqlite
def test_only_the_public_routes_answer_without_credentials(client, private, owned):
    strangers = [
        {},
        {"authorization": "Bearer wrong"},
        {"authorization": "Bearer"},
        {"cookie": "earmark_session=x"},
    ]
    for verb, path in private:
        refusal = (401, "") if path.startswith("/api/") else (303, "/signin")
        for headers in strangers:
            response = client.request(verb, filled(path, owned), headers=headers, follow_redirects=False)
            leads_to = response.headers.get("location", "").partition("?")[0]
            assert (response.status_code, leads_to) == refusal, (verb, path)


def test_no_route_shows_or_changes_what_is_another_experimenters(client, context, private, owned):
    ben, missing = colleague(context, "ben"), dict.fromkeys(owned, "0123456789ab")
    before = Experiment(client, owned["experiments"]).status()
    for verb, path in private:
        response = client.request(verb, filled(path, owned), headers=ben, follow_redirects=False)
        assert not [word for word in (NAME, before["code"], *owned.values()) if word in response.text], path
        if PARAMETER.search(path):
            assert filled(path, owned) != filled(path, missing), f"say in `owned` whose {path} is"
            absent = client.request(verb, filled(path, missing), headers=ben)
            assert (response.status_code, response.text) == (404, absent.text), (verb, path)
    assert Experiment(client, owned["experiments"]).status() == before
    assert inversion_models.get(context, owned["models"]).name == NAME
    for page in ("/", "/models", "/account", f"/experiments/{owned['experiments']}"):
        assert NAME in client.get(page, headers=AUTH).text


@on_sqlite
def test_no_route_takes_a_cookie_from_another_site(client, private, owned):
    client.get(f"/signin/{client.app.state.access.new_link()}")
    for verb, path in [*private, ("POST", "/signin"), ("POST", "/signin/{secret}")]:
        if verb not in {"GET", "HEAD"}:
            response = client.request(verb, filled(path, owned), headers={"sec-fetch-site": "cross-site"})
            assert response.status_code == 403, (verb, path)
