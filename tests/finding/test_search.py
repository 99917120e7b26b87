"""The one search, through the API, the command line and MCP."""

import json

import pytest

from kb import Bug, Change, Comment, InputError, KnowledgeBase, Workaround
from kb.agent.mcp_server import Tools
from kb.cli import main

PULL = "https://git.example.com/acme/store/pull/12"
TIMEOUT = "error: timed out waiting for the condition"
CHATTER = "We are still looking into it. "
THREAD = [Comment(f"{CHATTER}Attempt {n}.") for n in range(40)]
THREAD[30] = Comment("The cause is the rtl8139 driver, which drops large frames.")
THREAD[35] = Comment(f"{CHATTER * 300}It ends in the quokka allocator at 0xdeadbeef01.")
LEASE = "ERROR cannot renew lease for volume ledger: quorum token was revoked by the arbiter"
BUGS = [
    {"title": "Volumes are lost after a power cut", "versions": ["3.4.6"], "advisories": ["RHBA-2024:1"]},
    {"title": "Power button is cut off", "description": "The volume slider too.", "versions": ["3.40"]},
    {"title": "Install hangs", "description": TIMEOUT, "comments": THREAD, "changes": [Change(PULL, "fix")]},
    {
        "title": "NameNode stalls",
        "description": f"{LEASE}\n{TIMEOUT}",
        "workarounds": [Workaround("Reboot.")],
    },
    {"title": "Upgrade is waiting for a condition", "comments": [Comment("Ask Wombat Ltd.", private=True)]},
]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("finding") / "bugs.db") as base:
        for number, fields in enumerate(BUGS, 1):
            bug = Bug(id=number, product="Acme", created=f"2024-01-0{number}", **fields)
            base.add(bug, include_private=True)
        yield base


def ids(page):
    return "".join(bug.key[-1] for bug in page.bugs)


@pytest.mark.parametrize(
    ("words", "options", "expected"),
    [
        ("volume lost power zeppelin", {}, "124"),
        ("volume lost power", {"sort": "newest"}, "421"),
        ("volume power", {"all_words": True, "sort": "newest"}, "21"),
        ("volume zeppelin", {"all_words": True}, ""),
        ('"power cut" volume', {}, "1"),
        ("“large frame”", {}, "3"),
        ("rtl8139", {}, "3"),
        ("quokka", {}, "3"),
        ("0xdeadbeef01", {}, "3"),
        ("node", {}, "4"),
        ("DataNode", {}, ""),
        ("into it", {}, "3"),
        ('NEAR( " * \0', {}, ""),
        ("power", {"version": "3.4"}, "1"),
        ("", {"version": "3.4.x"}, "1"),
        ("", {"version": "9.9"}, ""),
        ("", {"family": 2}, "2"),
        ("volume lost power", {"offset": 1, "limit": 1}, "2"),
        ("#2", {}, "23"),
        ("rhba-2024:1", {}, "1"),
        ("acme/store#12", {}, "3"),
    ],
)
def test_the_api_and_mcp_find_the_same_bugs(base, words, options, expected):
    assert ids(base.search(words, **options)) == expected
    if "offset" not in options:
        assert ids(Tools(base, []).search_bugs(words, **options)) == expected


@pytest.mark.parametrize(
    ("words", "comment", "matched"),
    [
        ("rtl8139 drivers", 31, ["rtl8139", "driver"]),
        ("quokka", 36, ["quokka"]),
        ("stalling", None, ["stalls"]),
    ],
)
def test_a_row_has_the_passage_that_matched(base, words, comment, matched):
    passage = base.search(words).bugs[0].passage
    assert (passage.comment, passage.matched, passage.private) == (comment, matched, False)
    assert matched[0] in passage.text and len(passage.text) < 210


def test_private_text_is_marked_and_is_not_found_unless_it_was_asked_to_be_stored(base, tmp_path):
    assert base.search("wombat").bugs[0].passage.private
    with KnowledgeBase(tmp_path / "public.db") as public:
        public.add(Bug(id=5, **BUGS[4]))
        assert not public.search("wombat").total and not public.search_thread(5, "wombat")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"product": "Acne"}, "try Acme"),
        ({"version": ">=3.4"}, "one release"),
        ({"fixed_in": "banana"}, "one release"),
        ({"fixed_by": "the last one"}, "fixed_by takes"),
        ({"advisory": "soon"}, "advisory takes"),
        ({"family": "77"}, "no bug 77"),
        ({"since": "2025-01-01", "before": "2024-01-01"}, "later than"),
        ({"sort": "best"}, "sort must be"),
        ({"words": "word " * 300}, "at most 1,000"),
    ],
)
def test_what_cannot_be_understood_is_an_error(base, options, cause):
    with pytest.raises(InputError, match=cause):
        base.search(**options)


@pytest.mark.parametrize("name", ["777", "GEAR-7", "local:77", "RHSA-2024:9", "acme/store#13", "0123abcd"])
def test_a_name_that_is_not_held_is_said_to_be_so(base, name):
    assert f"{name} is not in this knowledge base" in base.search(name).note


@pytest.mark.parametrize("text", ["UTF-8", "defaced", "parser.c:12", "error 404", "python-3"])
def test_other_text_is_no_name(base, text):
    assert base.named(text) is None


def test_a_lookup_of_a_name_leads_to_its_bug_or_says_that_it_is_not_held(base):
    assert base.lookup("RHBA-2024:1").matches[0].bug.id == "1"
    assert base.lookup("777").reason == "Bug 777 is not in this knowledge base."


def test_the_command_prints_the_passage_or_the_page(base, capsys):
    assert main(["search", "rtl8139", "--db", str(base.path)]) == 0
    assert "comment 31: The cause is the rtl8139 driver" in capsys.readouterr().out
    main(["search", "power", "--version", "3.4", "--json", "--db", str(base.path)])
    assert json.loads(capsys.readouterr().out) == base.search("power", version="3.4").to_dict()


def test_show_bug_searches_a_thread(base):
    shown = Tools(base, []).show_bug(3, words="quokka rtl8139 driver")
    assert ([part.comment for part in shown.comments], shown.pages) == ([31, 36], 1)
    assert "quokka" in shown.comments[1].text


def test_a_common_symptom_lists_its_bugs_with_what_tells_them_apart(base):
    answer = base.lookup(TIMEOUT)
    assert {(match.bug.id, match.verdict) for match in answer.matches} == {("3", "generic"), ("4", "generic")}
    apart = [found.bug for match in answer.matches for found in match.evidence if found.kind == "distinct"]
    assert apart == [LEASE] and "quorum token" in answer.to_markdown()
    assert [match.also_shows.text for match in answer.brief().matches if match.also_shows] == [LEASE]


def test_a_brief_answer_keeps_the_first_workaround_at_any_verdict(base):
    first = base.lookup(TIMEOUT, exclude=3, brief=True).matches[0]
    assert (first.verdict, [quote.text for quote in first.workarounds]) == ("generic", ["Reboot."])


def test_facets_follow_a_bug_that_changes(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        assert base.facets("stall")["state"] == {}
        base.add(Bug(id=1, title="Stalls", status="NEW", updated="2024-01-01"))
        assert base.facets("stall")["state"] == {"open": 1}
        base.add(Bug(id=1, title="Stalls", status="CLOSED", resolution="FIXED", updated="2024-02-01"))
        assert base.facets("stall", state="open")["state"] == {"closed": 1, "fixed": 1}


def test_a_common_symptom_is_quoted_as_it_was_written(tmp_path):
    with KnowledgeBase(tmp_path / "bugs.db") as base:
        for part in ("boiler", "turbine", "gearbox", "flywheel"):
            base.add(Bug(id=part, title=f"The {part} stops", description="java.lang.NullPointerException"))
        reason = base.lookup("java.lang.NullPointerException").reason
    assert 'unrelated bugs show "java.lang.NullPointerException"' in reason
