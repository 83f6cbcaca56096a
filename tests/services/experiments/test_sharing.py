import pytest

from earmark.errors import EarmarkError
from earmark.services.accounts import experimenters
from tests.support.accounts import colleague, who
from tests.support.api import AUTH, Experiment


def visible(client, headers):
    return {found["id"] for found in client.get("/api/v1/experiments", headers=headers).json()}


def test_a_colleague_can_do_all_but_delete_erase_and_share(client, context):
    ben, cleo = colleague(context, "ben"), colleague(context, "cleo")
    experiment, _ = Experiment.opened(client), Experiment.draft(client)
    url = f"/api/v1/experiments/{experiment.id}"
    for name, status in [("Ben", 204), ("ben", 204), ("nobody", 404), ("admin", 409)]:
        assert experiment.call("PUT", f"/shares/{name}").status_code == status
    assert (visible(client, ben), visible(client, cleo)) == ({experiment.id}, set())
    assert client.get(f"{url}/shares", headers=ben).json() == {"owner": "admin", "shared_with": ["ben"]}
    assert client.post(f"{url}/close", headers=ben).json()["state"] == "closed"

    twin = client.post(f"{url}/copy", headers=ben).json()["id"]
    assert twin in visible(client, ben) - visible(client, AUTH)
    experiment.call("PUT", "/shares/cleo")
    erase = ("DELETE", "/listeners?listener=L001")
    for verb, path in [("DELETE", ""), erase, ("PUT", "/shares/cleo"), ("DELETE", "/shares/cleo")]:
        assert client.request(verb, url + path, headers=ben).status_code == 403
    assert client.delete(f"{url}/shares/ben", headers=ben).status_code == 204
    assert experiment.call("DELETE", "/shares/cleo").status_code == 204
    assert [client.get(url, headers=headers).status_code for headers in (ben, cleo)] == [404, 404]


def test_removing_an_experimenter_keeps_their_experiments(client, context):
    cleo, ben = colleague(context, "cleo"), colleague(context, "ben")
    made = client.post("/api/v1/experiments", json={"name": "His", "method": "mos"}, headers=ben).json()["id"]
    for name in ("admin", "cleo"):
        client.put(f"/api/v1/experiments/{made}/shares/{name}", headers=ben)
    for name, heir in [("admin", "ben"), ("ben", "ben"), ("ben", "nobody")]:
        with pytest.raises(EarmarkError):
            experimenters.remove(context, name, heir)
    experimenters.remove(context, "ben", "cleo")
    sharing = client.get(f"/api/v1/experiments/{made}/shares", headers=cleo).json()
    assert sharing == {"owner": "cleo", "shared_with": ["admin"]}
    newcomer = colleague(context, "ben")  # SQLite gives out the same id again
    assert (who(client, ben), visible(client, newcomer)) == (None, set())
