"""More experimenters, and more web processes."""

from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

from earmark.services.accounts import api_tokens, experimenters
from earmark.settings import Settings
from earmark.web.app import create_app

PASSWORD = "a löng password"
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def colleague(context, name, password=None):
    """Adds them, and returns the headers of their calls."""
    return bearer(api_tokens.create(context, experimenters.add(context, name, password).id, "tests").token)


def another_server(context, base_url="http://testserver", **changes):
    """A web process of its own on the same database, with these settings changed."""
    settings = Settings(**context.settings.model_dump() | changes)
    settings.data.mkdir(exist_ok=True)
    return TestClient(create_app(replace(context, settings=settings)), base_url)


def another_browser(client):
    return TestClient(client.app, str(client.base_url))


def sign_in_as(client, name, password=PASSWORD):
    return client.post("/signin", data={"name": name, "password": password}, follow_redirects=False)


def who(client, headers=None):
    return client.get("/api/v1/account", headers=headers).json().get("name")
