"""The queue of pairs, and the marks that people make on the site."""

import sqlite3
from contextlib import closing

import pytest

from kb import ConflictError, InputError, KnowledgeBase
from tests.web.serving import (
    FIX,
    MARK,
    OUR_LINE,
    SYMPTOM,
    THEIR_LINE,
    TRACKER,
    TWIN,
    Person,
    bug,
    closed,
    document,
    facts,
    texts,
)

EDIT = {"plugins": {"bugkb": {"edit": True}}}
DUPLICATE = {"kind": "duplicate", "bug": "8", "value": "7"}


def pairs(site, **filters):
    return site.page("/-/triage", **filters).xpath("//article/@aria-label")


def queued(path, *rows):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("DELETE FROM triage")
        connection.executemany("INSERT INTO triage VALUES (?, ?, ?, 'alike')", rows)
    return path


def test_the_queue_filters_by_any_component_and_drops_closed_bugs(serve, copy):
    site = serve(queued(copy, (8, 7, 0.9), (6, 5, 0.6), (5, 4, 0.7)))
    assert pairs(site) == ["#8 and #7", "#6 and #5"]
    assert pairs(site, component="Network") == ["#6 and #5"]
    with KnowledgeBase(copy) as base:
        base.add(bug(7, TWIN, components=["Storage", "Cron"], updated="2025-01-01"))
        assert pairs(site, component="Cron") == ["#8 and #7"]
        base.add(bug(7, TWIN, updated="2025-02-01", **closed("WONTFIX")))
    assert pairs(site) == ["#6 and #5"]


def test_a_decision_holds_for_the_whole_family(serve, copy):
    site = serve(queued(copy, (8, 7, 0.9), (9, 7, 0.8), (9, 8, 0.7), (8, 6, 0.6)))
    with KnowledgeBase(copy) as base:
        base.mark("duplicate", 8, 7)
        assert pairs(site) == ["#9 and #7", "#9 and #8"]
        base.mark("not-duplicate", 9, 7)
    assert pairs(site) == []


def test_a_pair_opens_side_by_side(serve, copy):
    with KnowledgeBase(copy) as base:
        base.add(bug(20, "Volumes cannot be attached today", f"{THEIR_LINE}\n{SYMPTOM}", versions=["2.0"]))
    page = serve(copy).page("/-/triage/pair", a=20, b=1)
    ours, theirs = map(facts, page.xpath("//*[@id='bugs']//dl"))
    assert (ours["Versions"], ours["Fix"]) == ("2.0", "None is known.")
    assert (theirs["Versions"], theirs["Fix"]) == ("1.2.0", "acme/store#12")
    assert texts(page, "//*[@id='bugs']//mark") == ["today", "after a power cut"]
    (shared,) = texts(page, "//*[@id='shared']//li")
    assert "ledger checksum" in shared
    assert texts(page, "//*[@id='own']//li") == [
        "rollout did not complete: timed out waiting for the condition",
        "None.",
    ]


@pytest.mark.parametrize(
    ("label", "kind", "subject"),
    [
        ("Duplicate", "duplicate", 8),
        ("Reverse", "duplicate", 7),
        ("Not a", "not-duplicate", 8),
        ("Skip", "skip", 8),
    ],
)
def test_a_decision_is_signed_leads_on_and_can_be_undone(serve, copy, label, kind, subject):
    site = serve(queued(copy, (8, 7, 0.9), (6, 5, 0.6)), metadata=EDIT)
    ana = Person(site)
    page = ana.press(ana.open("/-/triage/pair?at=0"), label)
    assert texts(page, "//h1") == ["Is #6 a duplicate of #5?"]
    assert pairs(site) == ["#6 and #5"]
    assert pairs(site, skipped=1) == (["#8 and #7"] if kind == "skip" else [])
    with KnowledgeBase(copy, read_only=True) as base:
        (mark,) = base.corrections()
    assert (mark.kind, mark.by) == (kind, "ana") and mark.created
    assert kind == "skip" or mark.subject == f"{TRACKER}:{subject}"
    assert texts(ana.press(page, "Undo"), "//h1") == ["Is #8 a duplicate of #7?"]
    assert pairs(site) == ["#8 and #7", "#6 and #5"]


@pytest.mark.parametrize(
    ("kind", "facts_name", "value"),
    [
        ("fix", "fixes", "https://git.example.com/acme/store/pull/77"),
        ("cause", "causes", "The ledger is written before the superblock."),
        ("workaround", "workarounds", "Stop the node.\nRun fsck."),
    ],
)
def test_the_next_lookup_reflects_a_correction(serve, copy, kind, facts_name, value):
    def stated():
        found = site.post("/-/lookup.json", json={"text": OUR_LINE}).json()["matches"][0][facts_name]
        return [fact.get("url") or fact["text"] for fact in found]

    site = serve(copy, metadata=EDIT)
    ana, before = Person(site), stated()
    page = ana.press(ana.open("/-/bug/1"), f"Add the {kind}", value=value)
    assert set(stated()) == {*before, value} and "by ana" in texts(page, "//*[@id='outcome']")[0]
    for _ in range(len(before) + 1):
        page = ana.press(page, f"Not a {kind}")
    assert stated() == []


def test_only_a_signed_in_editor_on_this_site_can_write(serve, copy):
    before = copy.read_bytes()
    read_only = serve(copy)
    site = serve(copy, metadata={"plugins": {"bugkb": {"edit": True, "editors": {"id": "ana"}}}})
    ana = Person(site)
    refused = {
        "without edit": Person(read_only).post(DUPLICATE),
        "not signed in": site.post(MARK, data=DUPLICATE),
        "no editor": Person(site, "bo").post(DUPLICATE),
        "no token": ana.post(DUPLICATE | {"csrftoken": ""}),
        "another origin": ana.post(DUPLICATE, origin="http://other.example.com"),
        "another port": ana.post(DUPLICATE, **{"sec-fetch-site": "same-site"}),
        "multipart": site.post(MARK, data=DUPLICATE, files={"a": b""}, headers=ana.headers),
    }
    assert {name: response.status_code for name, response in refused.items()} == dict.fromkeys(refused, 403)
    assert site.request("GET", MARK, params=DUPLICATE, headers=ana.headers).status_code == 405
    for page in (site.page("/-/triage"), Person(read_only).open("/-/bug/1")):
        assert MARK not in page.xpath("//form/@action")
    assert copy.read_bytes() == before
    assert ana.post(DUPLICATE, origin="http://localhost").status_code == 303


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"kind": "same-tracker", "bug": TRACKER, "value": "other"}, 400, "Kind must be"),
        ({"kind": "fix", "bug": "1", "value": "soon"}, 400, "soon"),
        ({"kind": "fix", "bug": "404", "value": FIX}, 404, "No bug 404"),
        ({"undo": "5"}, 400, "no correction 5"),
    ],
)
def test_a_wrong_mark_says_why(serve, copy, fields, status, cause):
    assert (
        cause
        in texts(document(Person(serve(copy, metadata=EDIT)).post(fields), status), "//*[@role='alert']")[0]
    )


def test_a_refused_mark_leads_back_to_its_page(serve, copy):
    response = Person(serve(copy, metadata=EDIT)).post(
        {"kind": "fix", "bug": "1", "value": "soon", "next": "/-/bug/1"}
    )
    assert document(response, 400).xpath("//a[.='Go back']/@href") == ["/-/bug/1"]


def test_the_site_undoes_only_marks_that_it_could_make(serve, copy):
    with KnowledgeBase(copy) as base:
        forgotten = base.forget(9)
    assert Person(serve(copy, metadata=EDIT)).post({"undo": forgotten.id}).status_code == 403


@pytest.mark.parametrize("address", ["https://other.example.com/-/", "//other.example.com", "/-/\r\nx: y"])
def test_a_mark_leads_back_only_to_this_site(serve, copy, address):
    response = Person(serve(copy, metadata=EDIT)).post(DUPLICATE | {"next": address})
    assert response.headers["location"] == "/-/triage?done=1"


def test_not_a_cause_then_undo_gives_a_colleague_s_text_back(serve, copy):
    site = serve(copy, metadata=EDIT)
    ana, bo = Person(site), Person(site, "bo")
    ana.press(ana.open("/-/bug/5"), "Add the cause", value="The frames are too large.")
    page = bo.press(bo.open("/-/bug/5"), "Not a cause")
    assert "It supersedes correction 1 by ana" in texts(page, "//*[@role='status']")[0]
    assert "Cause: The frames are too large. by ana" in texts(bo.press(page, "Undo"), "//*[@id='outcome']")[0]


def test_a_later_search_covers_what_changed_and_loses_no_pair(serve, copy):
    def compared(**options):
        totals = []
        base.triage(progress=lambda done, total: totals.append(total), **options)
        return totals[-1]

    site = serve(copy)
    with KnowledgeBase(copy) as base:
        assert (compared(), compared(full=True)) == (0, 8)
        base.mark("skip", 8, 7)
        compared()
        assert pairs(site, skipped=1) == ["#8 and #7"]
        for kind in ("duplicate", "not-duplicate"):
            made = base.mark(kind, 8, 7)
            assert base.triage(full=True) == 0
            base.undo(made.id)
            assert pairs(site, skipped=1) == ["#8 and #7"]
        compared()
        for number in (20, 21):
            base.add(bug(number, "Printer jams on glossy paper", "The tray folds each glossy sheet twice."))
        assert (
            "2 open bugs have not been compared" in texts(site.page("/-/triage"), "//*[@id='pair-search']")[0]
        )
        assert (compared(), [pair.later.id for pair in base.pairs()]) == (2, ["21"])
        base.add(bug(21, "Login forgets the session", "Cookies expire at once.", updated="2025-01-01"))
        assert (compared(), base.pairs()) == (1, [])


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("acme/store#77", "https://git.example.com/acme/store/pull/77"),
        ("acme/tools#3", "https://git.example.com/acme/tools/pull/3"),
        ("other/store#3", "https://github.com/other/store/pull/3"),
    ],
)
def test_a_change_is_taken_as_the_site_spells_it(copy, typed, address):
    with KnowledgeBase(copy) as base:
        assert [base.mark(kind, 5, typed).value for kind in ("fix", "cause")] == [address] * 2


def test_an_edit_is_one_step_and_does_not_overwrite_a_colleague_s(copy):
    def stated():
        return [passage.text for passage in base.get(1).workarounds]

    with KnowledgeBase(copy) as base:
        (extracted,) = stated()
        with pytest.raises(InputError, match="empty"):
            base.edit("workaround", 1, extracted, " ")
        assert stated() == [extracted]
        base.edit("workaround", 1, extracted, "Run fsck.")
        (second,) = base.edit("workaround", 1, "Run fsck.", "Run fsck twice.")
        assert stated() == ["Run fsck twice."]
        with pytest.raises(ConflictError):
            base.edit("workaround", 1, "Run fsck.", "Reboot.")
        base.undo(second.id)
        assert stated() == ["Run fsck."]
        base.edit("fix", 1, "acme/store#12", "acme/store#13")
        assert [fix.url for fix in base.family_facts(1).fixes] == [FIX.replace("12", "13")]


def test_only_an_editor_starts_the_search(serve, copy):
    site = serve(copy, metadata=EDIT)
    assert site.post("/-/triage/search").status_code == 403
    assert site.post("/-/triage/search", headers=Person(site).headers).status_code == 403
    assert not site.page("/-/triage").xpath("//*[@id='pair-search']//button")
