"""Fixtures. A test whose program is absent skips, unless EARMARK_TEST_ALL is set, as it is in CI."""

import os
import secrets
import shutil
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from importlib.util import find_spec
from random import Random
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

from earmark.services.startup import open_context
from earmark.settings import Settings
from earmark.web.app import create_app
from tests.support.api import TOKEN
from tests.support.browsing import DESKTOP, FAST_AUDIO
from tests.support.buckets import Bucket, running_s3

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def _require(found, advice):
    if not found:
        (pytest.fail if os.environ.get("EARMARK_TEST_ALL") else pytest.skip)(advice)
    return found


def require_module(name):
    _require(find_spec(name), f"pip install {name}")
    return import_module(name)


def require_program(name, package, path=None):
    return _require(shutil.which(name, path=path), f"install {package}, such as from conda-forge, for {name}")


@pytest.fixture(autouse=True)
def _seeded_plans(monkeypatch):
    """Listeners who join in this process get the same trials in every run. A `Server` still draws afresh."""
    rng = Random(0)
    monkeypatch.setattr("earmark.services.listening.joining.Random", lambda: rng)


@contextmanager
def _postgres_database():
    advice = "install PostgreSQL and set EARMARK_TEST_POSTGRES, such as postgresql:///postgres"
    url = sa.make_url(_require(os.environ.get("EARMARK_TEST_POSTGRES"), advice))
    name = f"earmark_test_{secrets.token_hex(6)}"
    admin = sa.create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    admin.dispose()


@pytest.fixture
def new_database():
    """Gives the URL of an empty database of a kind: None for SQLite."""
    with ExitStack() as made:
        yield lambda kind: None if kind == "sqlite" else made.enter_context(_postgres_database())


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, new_database):
    return new_database(request.param)


@pytest.fixture
def install(tmp_path, new_database):
    """Opens further installations, each with its `context` and a `client`."""
    with ExitStack() as opened:

        def opener(name, kind="sqlite", **changes):
            own = {"data": tmp_path / name, "database_url": new_database(kind), "token": TOKEN} | changes
            context = open_context(Settings(**own))
            opened.callback(context.db.close)
            client = opened.enter_context(TestClient(create_app(context)))
            return SimpleNamespace(context=context, client=client)

        yield opener


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with running_s3(require_program("weed", "seaweedfs"), tmp_path_factory.mktemp("s3")) as port:
        yield port


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """An empty prefix on a real S3 server, with the AWS_ variables set for it."""
    with closing(Bucket(s3_server)) as own:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in own.environment.items():
            monkeypatch.setenv(name, value)
        yield own


@pytest.fixture
def context(tmp_path, database_url):
    own = Settings(
        data=tmp_path / "data", database_url=database_url, token=TOKEN, public_url="http://127.0.0.1:8000"
    )
    opened = open_context(own)
    yield opened
    opened.db.close()


@pytest.fixture
def client(context):
    with TestClient(create_app(context)) as testing:
        yield testing


@pytest.fixture(scope="module")
def browser():
    path = _require(shutil.which("chromium") or shutil.which("chromium-browser"), "install chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        # Playwright's own flags turn background networking off. The policy is a desktop browser's.
        flags = ["--autoplay-policy=document-user-activation-required"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def open_page(browser):
    """Opens pages, each in its own browser profile. A script error or policy violation fails the test."""
    profiles, faults = [], []

    def opener(viewport=DESKTOP, *, fast=True, **options):
        profiles.append(browser.new_context(viewport=viewport, **options))
        if fast:
            profiles[-1].add_init_script(FAST_AUDIO)
        page = profiles[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return page

    yield opener
    for profile in profiles:
        profile.close()
    assert not faults
