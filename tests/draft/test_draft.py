import gzip
from urllib.parse import parse_qsl, urlsplit

import pytest

from ingest.trackers.client import Client
from kb import Bug, InputError
from tests.store.making import ERROR, OTHER_ERROR
from tests.trackers.servers import FakeBugzilla, Server

PASSWORD = "hunter2" + "Xq81kkd"
LOG = f"""2025-03-01T10:00:01Z INFO starting the witness pool
2025-03-01T10:00:02Z INFO connecting to postgres://keeper:{PASSWORD}@db.example.com/keys
2025-03-01T10:00:03Z {OTHER_ERROR}
2025-03-01T10:00:04Z INFO shutting the pool down
"""
TOPICS = {
    "Keys": "gossip keyring rotation",
    "Storage": "volume mount",
    "Export": "csv row",
    "Login": "session cookie",
}


@pytest.fixture(autouse=True)
def only_loopback_is_asked(monkeypatch):
    def local_client(site, **options):
        assert site.startswith("http://127.0.0.1:"), f"the draft would ask {site}"
        return Client(site, **options)

    monkeypatch.setattr("ingest.trackers.addresses.Client", local_client)


def fill(base, url="https://bugs.example.com/show_bug.cgi?id={}"):
    for number, (component, words) in enumerate([*TOPICS.items()] * 2, 1):
        fields = {"product": "Store", "components": [component], "created": f"2024-01-0{number}"}
        base.add(
            Bug(
                tracker="bugs.example.com", id=number, url=url.format(number), title=f"Slow {words}", **fields
            )
        )


def query(url):
    return dict(parse_qsl(urlsplit(url).query))


def test_a_log_becomes_a_report(base):
    fill(base)
    draft = base.draft(LOG, version="4.6.2")
    assert draft.title.endswith("failed to rotate the gossip keyring: quorum of witnesses refused (4.6.2)")
    assert ("2025" in draft.title, draft.product) == (False, None)
    assert (draft.likely_product, draft.components[0], len(draft.components)) == ("Store", "Keys", 3)
    assert all(
        line in draft.to_markdown() for line in ("starting the witness pool", "shutting the pool down")
    )
    assert PASSWORD not in str(draft.to_dict())
    assert (draft.description, "steps" in draft.markdown.lower()) == ("", False)
    fields = query(draft.url)
    assert draft.url.startswith("https://bugs.example.com/enter_bug.cgi?")
    assert [fields[name] for name in ("product", "component", "version", "short_desc")] == ["Store", "Keys", "4.6.2", draft.title]  # fmt: skip
    assert OTHER_ERROR in fields["comment"]


def test_the_askers_title_and_words_are_kept(base):
    words = "I ran the rotation twice, and it is stuck since then.\n- the cluster has 3 nodes"
    draft = base.draft(f"{words}\n\n{OTHER_ERROR}", title="Keys never rotate")
    assert (draft.title, draft.description) == ("Keys never rotate", words)
    assert words in draft.markdown
    assert (draft.url, draft.components, "--tracker" in draft.note) == (None, [], True)


@pytest.mark.parametrize(
    "steps",
    [
        "1. Install keeper\n2. Rotate keys\n3. Wait",
        "Steps:\n- install keeper\n- rotate keys",
        "Fresh install\nThree nodes\nRan rotate twice",
        "$ keeper init\n$ keeper join node-2\n$ keeper join node-3\n$ keeper rotate",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_short_steps_above_a_log_are_kept(base, steps, gap):
    draft = base.draft(steps + gap + LOG)
    assert steps in draft.description
    assert [draft.markdown.count(line) for line in steps.splitlines()] == [1] * len(steps.splitlines())
    assert OTHER_ERROR not in draft.description


def test_the_title_is_of_the_error_that_no_bug_shows(base):
    base.add(Bug(id="1", title="Volumes stay detached", description=ERROR))
    draft = base.draft(f"{ERROR}\n{OTHER_ERROR}")
    assert "gossip keyring" in draft.title
    assert [bug.id for bug in draft.related] == ["1"]


@pytest.mark.parametrize(
    ("log", "title"),
    [
        (
            "java.lang.IllegalStateException: failed\n\tat com.example.Job.run(Job.java:3)\n"
            "Caused by: java.lang.NullPointerException\n\tat com.example.Ledger.seal(Ledger.java:9)\n",
            "java.lang.NullPointerException in com.example.Ledger.seal",
        ),
        (
            "error: the lease keeper at 192.0.2.7 refused 4 orphaned tickets\nexit status 2",
            "the lease keeper at … refused 4 orphaned tickets",
        ),
        (
            '<testsuite><testcase name="compacts"><failure>quota ledger is negative</failure></testcase></testsuite>',
            "compacts: quota ledger is negative",
        ),
    ],
)
def test_one_failure_gives_one_excerpt_and_a_title_that_fits_every_run(base, log, title):
    draft = base.draft(log)
    assert (draft.title, len(draft.errors), "<testcase" in draft.markdown) == (title, 1, False)


def test_a_long_error_keeps_its_cause_in_the_title(base):
    title = base.draft(f"error: {'cannot fetch the next asset: ' * 9}the witness refused").title
    assert (len(title) < 150, title[:12], title[-19:]) == (True, "cannot fetch", "the witness refused")


def test_the_description_reads_as_written_and_mentions_nobody(base):
    words = "I ran `keeper rotate --all` on node_7, as @ada said. Any idea?\n/close"
    draft = base.draft(f"{words}\n```\n$ keeper status\n```\nThen it said this to me:\n```\n{LOG}```")
    assert "I ran `keeper rotate --all` on node_7, as `@ada` said. Any idea?\n /close" in draft.markdown
    assert "  ```text\n  $ keeper status\n  ```" in draft.markdown
    assert [draft.markdown.count(line) for line in (OTHER_ERROR, "Then it said", "starting the")] == [1, 1, 1]


def test_a_large_log_is_read_again_for_the_lines_around_its_error(base, tmp_path):
    path = tmp_path / "big.log.gz"
    path.write_bytes(gzip.compress(("2025-03-01T09:00:00Z INFO all is well\n" * 40_000 + LOG).encode()))
    draft = base.draft(files=path)
    (excerpt,) = draft.errors
    assert (excerpt.line, "starting the witness pool" in excerpt.text) == (40_003, True)
    assert PASSWORD not in draft.markdown
    assert str(tmp_path) not in draft.markdown


@pytest.mark.parametrize(
    ("tracker", "form", "names"),
    [
        ("https://github.com/acme/store", "https://github.com/acme/store/issues/new", {"title", "body"}),
        (
            "git.example.com/acme/store/issues/4",
            "https://git.example.com/acme/store/issues/new",
            {"title", "body"},
        ),
        (
            "https://example.com/bz/show_bug.cgi?id=4",
            "https://example.com/bz/enter_bug.cgi",
            {"short_desc", "comment"},
        ),
        (
            "https://example.com/jira/secure/CreateIssueDetails!init.jspa?pid=7&issuetype=1",
            "https://example.com/jira/secure/CreateIssueDetails!init.jspa",
            {"pid", "issuetype", "summary", "description"},
        ),
    ],
)
@pytest.mark.parametrize("words", ["it broke & stays broken ", "卷が外れたままです。"])
def test_the_link_is_short_enough_for_each_tracker(base, tracker, form, names, words):
    draft = base.draft(f"{words * 400}\n{LOG}", title=words * 30, tracker=tracker)
    assert (draft.url.partition("?")[0], set(query(draft.url)), draft.note) == (form, names, None)
    assert len(draft.url) <= 4000
    assert "gossip" in draft.url


@pytest.mark.parametrize(
    ("tracker", "form"),
    [
        ("acme.atlassian.net/jira/software/c/projects/WID/boards/4", "acme.atlassian.net/secure/CreateIssue"),
        ("acme.atlassian.net/jira/for-you", "acme.atlassian.net/secure/CreateIssue"),
        ("example.com/jira/browse/WID-4", "example.com/jira/secure/CreateIssue"),
        ("gitlab.com/acme/store", "gitlab.com/acme/store/-/issues/new?issue%5Btitle%5D=failed"),
        ("git.example.com/acme/tools/store/-/issues/4", "git.example.com/acme/tools/store/-/issues/new?issue"),
        ("git.example.com/acme/store/-/issues/new", "git.example.com/acme/store/-/issues/new?issue"),
        ("git.example.com/acme/store/issues/new", "git.example.com/acme/store/issues/new?title"),
        ("example.com/tools/bugzilla/", "example.com/tools/bugzilla/enter_bug.cgi?"),
        ("bugs.example.com/12", "bugs.example.com/enter_bug.cgi?"),
    ],
)  # fmt: skip
def test_the_form_is_found_from_any_page_of_the_tracker(base, tracker, form):
    assert base.draft(LOG, tracker=tracker).url.startswith(f"https://{form}")


def test_a_host_is_asked_what_it_runs_and_learns_nothing_of_the_report(base):
    with FakeBugzilla(prefix="/tools/bugs") as server:
        assert base.draft(LOG, tracker=server.url).url.startswith(f"{server.url}/enter_bug.cgi?")
    assert "gossip" not in str(server.requests)
    with Server() as server, pytest.raises(InputError, match="which tracker"):
        base.draft(LOG, tracker=server.url)


def test_bugzillas_form_gets_a_version_that_the_product_lists(base):
    fill(base)
    base.add(Bug(tracker="bugs.example.com", id=9, title="Slow", product="Store", versions=["4.6"]))
    assert query(base.draft(LOG, version="4.6.2").url)["version"] == "4.6"


def test_jira_without_its_numbers_is_said_to_lack_them(base):
    fill(base, "https://bugs.example.com/browse/STORE-{}")
    draft = base.draft(LOG)
    assert "{noformat}" in query(draft.url)["description"]
    assert "pid=NUMBER" in draft.note


def test_components_are_learned_only_from_earlier_bugs_and_anew_after_a_change(base):
    fill(base)
    assert base.draft("The session cookie is lost", before="2024-01-02").components == ["Keys"]
    assert base.draft("The volume mount is lost", before="2024-01-03").components == ["Storage", "Keys"]
    assert base.draft("The session cookie is lost").components[0] == "Login"
    base.add(Bug(id="9", title="Printer jams paper", components=["Print"]))
    assert base.draft("The printer jams").components[0] == "Print"


def test_the_command_prints_markdown_and_the_link_and_warns_of_a_known_bug(bugkb, filled):
    result = bugkb("draft", "--tracker", "https://github.com/acme/store", stdin=LOG)
    assert (result.status, result.out[:2], result.err) == (0, "# ", "")
    assert "https://github.com/acme/store/issues/new?title=" in result.out.splitlines()[-1]
    assert "before you file" in bugkb("draft", ERROR).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({}, "nothing to draft"), ({"text": LOG, "tracker": "ftp://example.com"}, "which tracker")],
)
def test_bad_input_names_its_cause(base, arguments, cause):
    with pytest.raises(InputError, match=cause):
        base.draft(**arguments)


def test_related_bugs_are_those_that_the_report_s_readers_can_read(base):
    def related(tracker, **options):
        return sorted(bug.id for bug in base.draft(ERROR, tracker=tracker, **options).related)

    for tracker, number in (
        ("jira.example.com", "DEV-1"),
        ("jira.example.com", "SUPPORT-2"),
        ("bugs.example.com", "3"),
    ):
        base.add(Bug(tracker=tracker, id=number, title="Volumes stay detached", description=ERROR))
    every_one = related("https://jira.example.com/browse/DEV", other_trackers=True)
    assert every_one == ["3", "DEV-1", "SUPPORT-2"]
    assert related("https://jira.example.com/browse/DEV") == ["DEV-1"]
    assert related("https://bugs.example.com/show_bug.cgi?id=3") == ["3"]


@pytest.mark.parametrize(
    ("product", "likely", "host"),
    [("store", "Store", "bugs.example.com"), ("OpenShift", "OCPBUGS", "jira.example.com"), ("Gearbox", None, None)],
)  # fmt: skip
def test_the_product_limits_the_likely_product_and_the_tracker(base, product, likely, host):
    fill(base)
    address = "https://jira.example.com/browse/OCPBUGS-1"
    base.add(Bug(tracker="jira.example.com", id="OCPBUGS-1", url=address, title="Slow", product="OCPBUGS"))
    draft = base.draft(LOG, product=product)
    assert (draft.likely_product, draft.url and urlsplit(draft.url).hostname) == (likely, host)
    assert ("Keys" in draft.components) == (likely == "Store")
