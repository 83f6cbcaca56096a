import pytest
from typer.testing import CliRunner

from earmark.cli.main import app
from earmark.errors import BadInput, Conflict, NotFound
from earmark.services.core.address import announcing
from tests.support.accounts import PASSWORD, bearer, on_sqlite, sign_in_as, who
from tests.support.api import rows_of


@pytest.fixture
def user(context, database_url):
    env = {
        "EARMARK_DATA": str(context.settings.data),
        "EARMARK_DATABASE_URL": database_url,
        "EARMARK_PUBLIC_URL": "http://testserver",
    }

    def run(*arguments, typed=None):
        result = CliRunner().invoke(app, ["user", *arguments], typed, env, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout.strip()

    return run


def test_an_account_from_adding_to_removing(user, client):
    assert user("add", "Anna", "--ask-password", typed=f"{PASSWORD}\n") == ""
    token, link = bearer(user("token", "anna")), user("link", "anna")
    sign_in_as(client, "anna")
    assert who(client) == who(client, token) == "anna"
    client.post("/api/v1/experiments", json={"name": "Hers", "method": "mos"})
    assert rows_of(user("list"))[1] == {"name": "anna", "experiments": "1", "password": "yes"}

    invitation = user("reset", "anna")
    assert (who(client), who(client, token)) == (None, None)
    assert client.get(link).status_code == sign_in_as(client, "anna").status_code == 401
    assert "Choose a password" in client.get(invitation).text
    assert "Hers" in client.get(user("link", "anna")).text

    user("remove", "anna")
    assert who(client) is None
    assert rows_of(user("list")) == [{"name": "admin", "experiments": "1", "password": "no"}]


@on_sqlite
def test_a_link_leads_to_the_running_service_unless_the_public_url_is_set(user, context):
    def link():
        env = {"EARMARK_DATA": str(context.settings.data), "EARMARK_PUBLIC_URL": None}
        return CliRunner().invoke(app, ["user", "link", "admin"], env=env).stdout

    with announcing(context.settings.model_copy(update={"public_url": "http://127.0.0.1:9123"})):
        assert link().startswith("http://127.0.0.1:9123/signin/")
        assert user("link", "admin").startswith("http://testserver/signin/")
    assert link().startswith("http://127.0.0.1:8000/signin/")


@on_sqlite
def test_a_mistake_changes_nothing(user):
    for arguments, error in [
        (("add", "ADMIN"), Conflict),
        (("add", "a/b"), BadInput),
        (("add", "anna", "--ask-password"), BadInput),
        (("reset", "anna"), NotFound),
    ]:
        with pytest.raises(error):
            user(*arguments, typed="short\n")
    assert len(rows_of(user("list"))) == 1
