"""The page of a release, and the links that lead to it."""

import pytest

from kb import Bug, KnowledgeBase
from kb.web.server import make_datasette
from tests.web.serving import Client

ERROR = "ERROR cannot renew lease for volume ledger: quorum token was revoked by the arbiter"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    path = tmp_path_factory.mktemp("release") / "bugs.db"
    with KnowledgeBase(path) as base:
        releases = {"versions": ["3.4.5", "unspecified"], "fixed_in": ["3.4.7"]}
        fixed = {"status": "CLOSED", "resolution": "FIXED"}
        base.add(Bug(id=1, title="Lease <b>is</b> lost", description=ERROR, **fixed, **releases))
        base.mark("means", "1", ERROR)
    client = Client(make_datasette(path))
    yield client
    client.close()


def test_the_page_lists_what_an_upgrade_fixes_with_its_advice(site):
    page = site.get("/-/release/3.4.6?to=3.4.7").text
    assert "Fixed by going from 3.4.6 to 3.4.7" in page and "Lease &lt;b&gt;is" in page
    assert 'Upgrade to <a href="/-/release/3.4.7">3.4.7</a>.' in page
    assert [bug["key"] for bug in site.get("/-/release/3.4.6.json?to=3.4.7").json()["fixes"]] == ["local:1"]


@pytest.mark.parametrize("path", ["/-/bug/1", "/-/bugs", f"/-/lookup?text={ERROR}&version=3.4.6"])
def test_each_releases_name_leads_to_its_page(site, path):
    page = site.get(path).text
    assert 'href="/-/release/3.4.5"' in page and 'href="/-/release/3.4.7"' in page
    assert "/-/release/unspecified" not in page


@pytest.mark.parametrize("path", ["trunk", "3.4.6?to=%3Cb%3E", "3.4.6.json?limit=0", "3.4.6.json?limit=9999"])
def test_bad_input_is_refused(site, path):
    response = site.get(f"/-/release/{path}")
    assert response.status_code == 400 and "<b>" not in response.text
