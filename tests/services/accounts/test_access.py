"""Signing in, tokens, and the limits on both and on new listeners."""

import stat
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher

from earmark.errors import NotSignedIn, TooOften
from earmark.services.accounts import experimenters, passwords, rate_limits
from earmark.storage.schema import attempts, credentials, now, users
from tests.support.accounts import (
    PASSWORD,
    another_browser,
    another_server,
    bearer,
    colleague,
    on_sqlite,
    sign_in_as,
    who,
)
from tests.support.api import AUTH, TOKEN, Experiment

NEW = {"name": "x", "method": "mos"}


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch):
    monkeypatch.setattr(passwords, "_ARGON2", PasswordHash([Argon2Hasher(1, 8, 1)]))


def expire(context, table):
    with context.db.write() as connection:
        connection.execute(table.update().values(expires_at=now() - timedelta(seconds=1)))


@on_sqlite
def test_a_sign_in_link_works_once_and_signing_out_ends_the_session(client):
    link = f"/signin/{client.app.state.access.new_link()}"
    assert "New experiment" in client.get(link).text
    cookie = {"cookie": f"earmark_session={client.cookies['earmark_session']}"}
    assert client.get(link).status_code == 401
    assert who(client, cookie) == "admin"
    client.post("/signout")
    assert who(client, cookie) is None


@on_sqlite
def test_a_secret_serves_only_its_own_purpose_and_only_for_a_time(client, context):
    link = client.app.state.access.new_link()
    sign_in_as(client, "", TOKEN)
    session, browser = client.cookies["earmark_session"], client.cookies["earmark_browser"]
    for secret in (link, session, browser):
        assert who(client, bearer(secret)) is None
    for secret in (link, browser, TOKEN):
        assert who(client, {"cookie": f"earmark_session={secret}"}) is None
    assert who(client) == "admin"
    expire(context, credentials)
    assert (who(client), client.get(f"/signin/{link}").status_code) == (None, 401)


def test_a_password_signs_in_and_a_refusal_does_not_say_who_exists(client, context):
    experimenters.add(context, "Zoë", PASSWORD)
    refusals = [sign_in_as(client, name, "wrong") for name in ("zoë", "nobody", "admin", "a\0")]
    assert {(r.status_code, "password or token is wrong" in r.text) for r in refusals} == {(401, True)}
    assert sign_in_as(client, "admin", "").status_code == sign_in_as(client, "zoë", TOKEN).status_code == 401
    decomposed = [unicodedata.normalize("NFD", text) for text in (" ZOË", PASSWORD)]
    assert (sign_in_as(client, *decomposed).status_code, who(client)) == (303, "zoë")


@on_sqlite
def test_an_invitation_survives_being_looked_at_and_sets_a_password_once(client, context):
    link = experimenters.new_link(context, experimenters.add(context, "anna"), "invitation")
    link = link.removeprefix(context.settings.public_url)
    assert ("anna" in client.get(link).text, who(client)) == (True, None)
    assert client.post(link, data={"password": "short"}).status_code == 422
    assert (client.post(link, data={"password": PASSWORD}).status_code, who(client)) == (200, "anna")
    assert client.post(link, data={"password": "someone else's"}).status_code == 401
    assert sign_in_as(client, "anna").status_code == 303


def test_a_new_password_needs_the_old_one_and_signs_other_browsers_out(client, context):
    token, other = colleague(context, "anna", PASSWORD), another_browser(client)
    for browser in (client, other):
        sign_in_as(browser, "anna")
    for current, new, status in [
        ("", "a newer password", 422),
        (PASSWORD, "short", 422),
        (PASSWORD, "a newer password", 204),
    ]:
        assert who(other) == "anna"
        assert (
            client.put("/api/v1/account/password", json={"current": current, "new": new}).status_code
            == status
        )
    assert (who(client), who(other), who(other, token)) == ("anna", None, "anna")
    assert [sign_in_as(other, "anna", word).status_code for word in (PASSWORD, "a newer password")] == [
        401,
        303,
    ]


def test_a_reset_wins_over_a_sign_in_that_is_under_way(client, context, monkeypatch):
    experimenters.add(context, "anna", PASSWORD)
    matches = passwords.matches
    monkeypatch.setattr(
        passwords, "matches", lambda *given: experimenters.reset(context, "anna") and matches(*given)
    )
    assert (sign_in_as(client, "anna").status_code, who(client)) == (401, None)


def test_revoking_a_token_ends_it_and_its_sessions_only(client):
    made, kept = (
        client.post("/api/v1/account/tokens", json={"label": label}, headers=AUTH).json() for label in "ab"
    )
    assert client.post("/api/v1/account/tokens", json={"label": "\0"}, headers=AUTH).status_code == 422
    other = another_browser(client)
    sign_in_as(client, "", made["token"])
    sign_in_as(other, "admin", kept["token"])
    assert who(client) == who(client, bearer(made["token"])) == "admin"
    assert client.delete(f"/api/v1/account/tokens/{made['id']}").status_code == 204
    assert (who(client), who(client, bearer(made["token"])), who(other)) == (None, None, "admin")
    assert other.get("/api/v1/account/tokens").json() == [
        {key: kept[key] for key in ("id", "label", "created_at")}
    ]


@on_sqlite
def test_the_database_holds_no_secret(client, context):
    token = colleague(context, "anna", PASSWORD)["authorization"].split()[1]
    sign_in_as(client, PASSWORD, "in the wrong field")
    sign_in_as(client, "", TOKEN)
    secrets = [PASSWORD, TOKEN, token, client.app.state.access.new_link(), *client.cookies.values()]
    with context.db.read() as connection:
        stored = str([connection.execute(sa.select(table)).all() for table in (users, credentials, attempts)])
    assert "$argon2id$" in stored
    assert [secret for secret in secrets if secret in stored] == []


def test_machines_without_a_shared_folder_agree(context, tmp_path):
    one, two = (another_server(context, data=tmp_path / name, token=None) for name in "ab")
    files = [server.app.state.access.token_file for server in (one, two)]
    tokens = [file.read_text().strip() for file in files]
    assert tokens[0] != tokens[1]
    assert stat.S_IMODE(files[0].stat().st_mode) == 0o600
    assert who(two, bearer(tokens[0])) == who(one, bearer(tokens[1])) == "admin"
    two.get(f"/signin/{one.app.state.access.new_link()}")
    one.cookies = two.cookies
    assert who(one) == "admin"

    another_server(context, data=tmp_path / "a", token=None)
    assert files[0].read_text().strip() == tokens[0]
    experimenters.reset(context, "admin")
    another_server(context, data=tmp_path / "a", token=None)
    assert (who(one), who(one, bearer(tokens[0])), who(one, bearer(""))) == (None, None, None)
    assert who(two, bearer(files[0].read_text().strip())) == "admin"


@on_sqlite
def test_changing_the_given_token_ends_its_sessions(client, context):
    client.post("/signin", data={"token": TOKEN})
    for token, name in ((TOKEN, "admin"), ("another", None)):
        restarted = another_server(context, token=token)
        restarted.cookies = client.cookies
        assert who(restarted) == who(restarted, AUTH) == name


def test_guessing_is_limited_on_every_machine_but_locks_no_one_out(context):
    anna = colleague(context, "anna", PASSWORD)
    experimenters.add(context, "ben", PASSWORD)
    one, two = (another_server(context, max_sign_in_attempts=3) for _ in "ab")
    hers, his = another_browser(one), another_browser(one)
    sign_in_as(hers, "anna")
    sign_in_as(his, "ben")
    assert [sign_in_as(guesser, "anna", "guess").status_code for guesser in (one, two, his, one)] == [
        401
    ] * 3 + [429]
    refused = sign_in_as(two, "anna")
    assert (refused.status_code, 0 < int(refused.headers["retry-after"]) <= 300) == (429, True)
    assert (sign_in_as(hers, "anna").status_code, who(two, anna)) == (303, "anna")
    assert [sign_in_as(another_browser(two), "ben").status_code for _ in range(4)] == [303] * 4
    expire(context, attempts)
    assert sign_in_as(two, "anna").status_code == 303


def test_guesses_sent_at_once_are_all_counted(client):
    def guess(_):
        with pytest.raises((NotSignedIn, TooOften)) as refusal:
            client.app.state.access.sign_in("admin", "guess", "")
        return refusal.type

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(guess, range(24))).count(NotSignedIn) == 10


@on_sqlite
def test_trying_many_names_is_limited_too(context, monkeypatch):
    monkeypatch.setattr("earmark.services.accounts.access._STRANGERS_A_MINUTE", 3)
    known = another_server(context)
    sign_in_as(known, "", TOKEN)
    assert [sign_in_as(another_browser(known), name).status_code for name in "abc"] == [401, 401, 429]
    assert sign_in_as(known, "", TOKEN).status_code == 303


@pytest.fixture
def clock(monkeypatch):
    """It stands still, and notes how long each token was made to wait."""
    stopped = SimpleNamespace(now=0.0, waits=[])

    async def sleep(seconds):
        stopped.waits.append(seconds)

    monkeypatch.setattr(rate_limits, "monotonic", lambda: stopped.now)
    monkeypatch.setattr("earmark.services.accounts.access.asyncio", SimpleNamespace(sleep=sleep))
    return stopped


def try_token(client, token):
    return client.get("/api/v1/account", headers=bearer(token))


@pytest.mark.parametrize("length", [len(TOKEN), 51])
def test_wrong_tokens_are_limited_and_lock_nobody_out(client, context, clock, length):
    anna, experiment = colleague(context, "anna"), Experiment.opened(client)
    client.post("/signin", data={"token": TOKEN})
    replies = [try_token(client, str(guess).zfill(length)) for guess in range(30)]
    assert [reply.status_code for reply in replies] == [401] * 10 + [429] * 20
    assert replies[-1].headers["retry-after"] == "60"
    assert (who(client, AUTH), who(client, anna), who(client)) == ("admin", "anna", "admin")
    assert experiment.join().answer(limit=2)
    clock.now = 60
    assert try_token(client, "x" * length).status_code == 401


@on_sqlite
def test_a_script_with_a_revoked_token_hears_the_cause_for_a_while(client, clock):
    assert [try_token(client, "x" * 51).status_code for _ in range(121)] == [401] * 120 + [429]


@on_sqlite
def test_a_short_token_cannot_be_found_by_guessing_fast(client, context, clock):
    """A hundred at once, then ten a second. A right guess waits like the others."""
    anna = colleague(context, "anna")
    for _ in range(110):
        try_token(client, TOKEN)
    for guess in range(150):
        try_token(client, f"guess-{guess}")
    assert who(client, AUTH) == "admin"
    assert clock.waits == pytest.approx([0] * 210 + [turn / 10 for turn in range(1, 52)], abs=1e-9)
    for guess in range(150):
        try_token(client, f"flood-{guess}")
    assert max(clock.waits) == pytest.approx(10, abs=0.11)
    assert (try_token(client, TOKEN).status_code, who(client, anna)) == (429, "anna")


@on_sqlite
def test_new_listeners_are_limited_by_experiment_and_by_minute(context, monkeypatch):
    client, clock = another_server(context, max_new_listeners=2), [0.0]
    monkeypatch.setattr(rate_limits, "monotonic", lambda: clock[0])
    busy, quiet = Experiment.opened(client), Experiment.opened(client)
    listener, _ = busy.join(), busy.join()
    clock[0] = 45
    refused = client.post(f"/api/v1/listen/{busy.code}")
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "15")
    assert listener.answer(limit=3) and quiet.join()
    clock[0] = 60
    busy.join()
    assert busy.status()["listeners"]["total"] == 3


@on_sqlite
def test_another_site_cannot_use_the_cookie(client):
    client.post("/signin", data={"token": TOKEN})
    for headers, status in [
        ({"sec-fetch-site": "same-site"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://["}, 403),
        ({"origin": "http://testserver"}, 201),
        ({"sec-fetch-site": "same-origin"}, 201),
    ]:
        assert client.post("/api/v1/experiments", json=NEW, headers=headers).status_code == status


@on_sqlite
def test_only_an_upload_may_be_large(client):
    response = client.put("/api/v1/listeners/x/ratings/1", content=iter([b" " * 2**20, b"{}"]))
    assert response.status_code == 413
    assert client.post("/api/v1/experiments", files={"file": b" " * 2**21}, headers=AUTH).status_code == 413
