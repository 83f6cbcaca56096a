"""Where a sign-in leads, and who gets an error as a page."""

import re
from html import unescape

from tests.support.accounts import another_server, on_sqlite
from tests.support.api import AUTH, TOKEN

pytestmark = on_sqlite
BROWSER = {"accept": "text/html,*/*"}


def signed_in_to(client, wanted, prefix=""):
    form = {"token": TOKEN, "next": wanted}
    return client.post(f"{prefix}/signin", data=form, follow_redirects=False).headers["location"]


def test_it_leads_back_to_the_path_and_query_under_a_prefix(context):
    for wanted in (
        "/experiments/a/compare?system=a%26b&utterance=%C3%BC",
        "/api/v1/experiments/a/report.html",
    ):
        proxied = another_server(context, public_url="http://testserver/lab")
        form = proxied.get(f"/lab{wanted}", headers=BROWSER).text
        kept = unescape(re.search(r'name="next" value="([^"]*)"', form)[1])
        assert signed_in_to(proxied, kept, "/lab") == f"/lab{wanted}"


def test_it_never_leads_to_another_site(client):
    others = ["//other.example", "/\\other.example", "/\t/other.example", "https://other.example", ""]
    assert {signed_in_to(client, wanted) for wanted in others} == {"/"}


def test_only_an_experimenters_browser_gets_an_api_error_as_a_page(client):
    def reply(path, headers):
        response = client.get(f"/api/v1{path}", headers=headers)
        return response.status_code, response.headers["content-type"].partition(";")[0]

    report = "/experiments/none/report.html"
    assert reply(report, {}) == (401, "application/json")
    assert reply(report, BROWSER) == (401, "text/html")
    assert (
        reply(report, BROWSER | AUTH) == reply("/listeners/none/page", BROWSER) == (404, "application/json")
    )
    signed_in_to(client, "/")
    assert (reply(report, BROWSER), reply(report, {})) == ((404, "text/html"), (404, "application/json"))
