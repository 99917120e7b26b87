import json

import pytest

from kb import Bug, Change, Comment, InputError, LimitError, Link

LEASE = 'level=error msg="cannot renew lease for volume ledger: quorum token was revoked by the arbiter"'
TIMEOUT = (
    'level=fatal msg="failed to wait for bootstrapping to complete: timed out waiting for the condition"'
)


def bug(number, text, title=None, **fields):
    return Bug(id=number, title=title or f"Report {number}", description=text, **fields)


def ids(answer):
    return [match.bug.id for match in answer.matches]


def test_an_error_of_one_family_is_known_with_its_fix_and_workaround(base_of):
    fix = "https://github.com/example/ledger/pull/7"
    base = base_of(
        bug(1, f"Jan 03 10:00:01 a.example.com ledger[12]: {LEASE}", links=[Link("duplicate_of", "2")]),
        bug(2, "The arbiter forgets tokens.", changes=[Change(fix, "fix")], status="CLOSED", resolution="FIXED",
            comments=[Comment("Workaround: restart the arbiter service.")]),
    )  # fmt: skip
    answer = base.lookup(f"starting\nMar 09 22:10:41 b.example.com ledger[9981]: {LEASE}")
    match = answer.matches[0]
    assert (answer.verdict, match.bug.id, match.master) == ("known", "1", "local:2")
    assert sorted(match.family) == ["local:1", "local:2"]
    assert "2" not in ids(answer)
    assert [change.url for change in match.fixes] == [fix]
    assert "restart the arbiter" in match.workarounds[0].text
    evidence = match.evidence[0]
    assert ("b.example.com" in evidence.query, "a.example.com" in evidence.bug, evidence.line) == (
        True,
        True,
        2,
    )
    assert json.loads(json.dumps(answer.to_dict())) == answer.to_dict()


@pytest.mark.parametrize("ending", ["", "  ", "\r\n", "\t\n\n"])
@pytest.mark.parametrize("backwards", [False, True])
def test_each_unique_line_finds_its_family(base_of, ending, backwards):
    subjects = ["ledger", "mailbox", "router", "catalog"]
    lines = [f"ERROR could not open the {subject} journal: header checksum mismatch" for subject in subjects]
    bugs = [bug(n, f"It broke.\r\n{line} \r\nPlease help.") for n, line in enumerate(lines)]
    base = base_of(*(bugs[::-1] if backwards else bugs))
    for number, line in enumerate(lines):
        answer = base.lookup(line + ending)
        assert (answer.verdict, ids(answer)[0]) == ("known", str(number))
        assert [match.verdict for match in answer.matches].count("known") == 1


@pytest.mark.parametrize("titled", [False, True])
@pytest.mark.parametrize(
    ("line", "stored", "asked"),
    [
        ("ERROR nova.compute.manager [instance: web] VM {} (Lifecycle Event) while syncing the power state failed", "started", "paused"),
        ("INFO nova.compute.manager [instance: web] VM {} (Lifecycle Event) during sync of the power state", "started", "paused"),
        ("VM {} (Lifecycle Event) during sync of the power state on the compute node", "started", "paused"),
        ("error: upload of the release image to the mirror registry failed with HTTP status {}", "400", "409"),
        ("systemd[1]: ledger-firstboot.service: Failed with result '{}'.", "signal", "exit-code"),
    ],
)  # fmt: skip
def test_lines_that_differ_in_one_meaningful_word_are_never_known(base_of, line, stored, asked, titled):
    base = base_of(bug(1, line.format(stored), "The node misbehaves"))
    answer = base.lookup(line.format(asked), title="The node misbehaves" if titled else "")
    assert answer.verdict not in ("known", "regression")
    assert titled or not answer.errors or answer.matches[0].confidence <= 0.5


def test_a_variable_part_of_one_word_or_two_still_matches(base_of):
    line = "ERROR login for user {} failed: the directory entry has no primary group"
    assert base_of(bug(1, line.format("ann"))).lookup(line.format("bo lee")).verdict == "known"


def test_the_inner_cause_matches_under_other_outer_wording(base_of):
    cause = "quorum token was revoked by the arbiter"
    base = base_of(bug(1, f"error: syncing volumes: renewing the lease: {cause}"))
    answer = base.lookup(f"error: reconcile of the storage operator gave up: {cause}")
    assert (answer.verdict, ids(answer)[0]) in (("known", "1"), ("related", "1"))
    assert answer.matches[0].evidence[0].kind == "signature"


def test_a_symptom_of_unrelated_bugs_is_generic(base_of):
    base = base_of(bug(1, f"{LEASE}\n{TIMEOUT}"), bug(2, f"The proxy drops requests.\n{TIMEOUT}"))
    answer = base.lookup(TIMEOUT)
    assert answer.verdict == "generic"
    assert "timed out waiting for the condition" in answer.reason
    assert answer.matches[0].confidence <= 0.5
    assert base.lookup(TIMEOUT, title="Install failed").verdict == "generic"
    assert ids(base.lookup(f"{TIMEOUT}\n{LEASE}"))[0] == "1"


def test_a_stock_symptom_is_not_known_even_if_one_bug_shows_it(base_of):
    answer = base_of(bug(1, TIMEOUT)).lookup(TIMEOUT)
    assert (answer.verdict, ids(answer)[0]) == ("generic", "1")


def test_duplicates_and_clones_do_not_make_an_error_common(base_of):
    copies = [bug(n, LEASE, links=[Link("clone_of" if n % 2 else "duplicate_of", "1")]) for n in range(2, 20)]
    answer = base_of(bug(1, LEASE), *copies).lookup(LEASE)
    assert (answer.verdict, len(answer.matches[0].family), answer.errors[0].families) == ("known", 19, 1)


def test_a_healthy_log_is_new_even_where_a_bug_quotes_it(base_of):
    healthy = 'level=info msg="Install complete!"\nok=12 changed=3 failed=0\nlevel=info msg="0 errors, Failing: False"'
    answer = base_of(bug(1, f"{healthy}\n{LEASE}")).lookup(healthy)
    assert (answer.verdict, answer.errors) == ("new", [])
    assert answer.matches[0].confidence < 0.25


def test_age_does_not_outvote_a_rare_error(base_of):
    recent = [
        bug(
            n,
            f"The arbiter cannot renew a lease or quorum token for ledger volume {n}.",
            created="2024-06-01",
        )
        for n in range(2, 30)
    ]
    base = base_of(bug(1, f"Found in the journal:\n{LEASE}", created="2009-01-01"), *recent)
    assert ids(base.lookup(LEASE, before="2024-06-02"))[0] == "1"
    assert (
        ids(base.lookup(f"The install stops with\n{LEASE}", title="Install fails", before="2024-06-02"))[0]
        == "1"
    )


def test_an_unrelated_report_is_new(base_of):
    answer = base_of(bug(1, LEASE)).lookup(
        "The page of my calendar shows holidays twice.", title="Holidays doubled"
    )
    assert answer.verdict == "new"
    assert all(match.confidence < 0.25 for match in answer.matches)


def test_marks_outrank_extraction(base_of):
    base = base_of(bug(1, TIMEOUT), bug(2, TIMEOUT), bug(3, "No log here."), bug(4, LEASE))
    means = base.mark("means", "3", TIMEOUT)
    assert (base.lookup(TIMEOUT).verdict, ids(base.lookup(TIMEOUT))[0]) == ("known", "3")
    base.undo(means.id)
    assert base.lookup(TIMEOUT).verdict == "generic"
    base.mark("noise", LEASE)
    assert (base.lookup(LEASE).verdict, base.lookup(LEASE).errors) == ("new", [])


def test_secrets_are_not_echoed(base_of, tmp_path):
    line = "ERROR cannot reach the mirror through http://ann:hunter2secret@proxy.example.com:3128: access refused"
    (tmp_path / "a.log").write_text(line)
    base = base_of(bug(1, line))
    for answer in (base.lookup(line, title=line), base.lookup(files=[tmp_path / "a.log"])):
        assert ids(answer)[0] == "1"
        assert "hunter2" not in json.dumps(answer.to_dict()) + answer.to_markdown()


@pytest.mark.parametrize(
    "text", ["", " \n", '"AND (* NEAR', "\0\ud800", "%s {0} \\", "the of and", "x" * 3_000_000], ids=range(7)
)
@pytest.mark.parametrize("empty", [False, True])
def test_any_text_is_a_query(base_of, text, empty):
    answer = base_of(bystanders=not empty).lookup(text, title=text[:9], product=text[:9], version=text[:9])
    assert answer.verdict == "new"


def test_bad_arguments_name_their_cause(base_of):
    base = base_of()
    with pytest.raises(InputError, match="text must be text"):
        base.lookup(b"bytes")
    with pytest.raises(InputError, match="limit"):
        base.lookup("x", limit=0)
    with pytest.raises(LimitError, match="16 MB"):
        base.lookup("x" * 17_000_000)


def test_a_title_beside_a_known_error_leaves_it_known(base_of):
    answer = base_of(bug(1, LEASE, created="2012-01-01")).lookup(LEASE, title="My install hangs")
    assert (answer.verdict, ids(answer)[0]) == ("known", "1")


def test_a_line_that_is_no_error_still_finds_the_one_bug_that_quotes_it(base_of):
    line = "arbiter hands the quorum token to the standby ledger"
    recent = [
        bug(
            n,
            "The standby ledger, its quorum, the arbiter and a token.",
            "Ledger arbiter token",
            created="2024-06-01",
        )
        for n in range(2, 12)
    ]
    base = base_of(bug(1, f"The log ends with\n{line}", created="2009-01-01"), *recent)
    assert ids(base.lookup(line, before="2024-06-02"))[0] == "1"


def test_an_idle_thread_that_two_dumps_share_is_not_known(base_of):
    idle = "   at Pool.Worker.Park ()\n   at Pool.Worker.Loop ()\n   at Pool.Runner.Begin ()\n"
    base = base_of(bug(1, f"{LEASE}\n\n{idle}"))
    assert (
        base.lookup(f"ERROR thumbnail cache rejected a palette without colours\n\n{idle}").verdict != "known"
    )


def test_a_healthy_run_without_log_prefixes_is_new(base_of):
    recap = (
        "PLAY RECAP ****\nlocalhost : ok=12 changed=0 failed={}\nINSTALLER STATUS ***\nLedger Install : {}"
    )
    base = base_of(bug(1, f"{LEASE}\n{recap.format(1, 'In Progress')}", "Ledger install fails"))
    assert base.lookup(recap.format(0, "Complete")).verdict == "new"


def test_a_title_on_the_same_subject_is_not_known_among_few_bugs(base_of):
    base = base_of(bug(1, LEASE, "Service catalog fails to install with the multitenant driver"))
    for title in (
        "Service catalog install is slow",
        "Document the multitenant driver",
        "Service catalog fails to start",
    ):
        assert base.lookup(title=title).verdict in ("related", "new")


@pytest.mark.parametrize(
    "stock",
    [
        "collect2: error: ld returned 1 exit status",
        "E: Sub-process /usr/bin/dpkg returned an error code (1)",
        "error: subprocess-exited-with-error",
        "error: could not compile `ledger` due to 2 previous errors",
        "npm ERR! code ELIFECYCLE",
        "FAILURE: Build failed with an exception.",
        "ledger.service: Failed with result 'exit-code'.",
        "SyntaxError: invalid syntax",
        "docker: invalid reference format.",
    ],
)
def test_a_tools_stock_line_is_never_enough(base_of, stock):
    base = base_of(bug(1, f"{LEASE}\n{stock}"), bystanders=False)
    for text in (stock, f"ERROR thumbnail cache rejected a palette without colours\n{stock}"):
        assert base.lookup(text).verdict != "known"


@pytest.mark.parametrize("asked", ["{}", "ERROR netplugin: {}", "I see {}, any idea?"])
def test_an_error_that_stands_only_in_a_title_is_not_new(base_of, asked):
    base = base_of(
        bug(1, "It happens after each reboot.", "Node is not ready: no overlay manifest in the plugin folder")
    )
    answer = base.lookup(asked.format("no overlay manifest in the plugin folder"))
    assert (answer.verdict != "new", ids(answer)[0]) == (True, "1")


def test_the_unlinked_bugs_of_a_telling_error_come_first(base_of):
    talk = bug(
        9, "The arbiter cannot renew a lease or quorum token for a ledger volume.", "Lease was revoked"
    )
    answer = base_of(talk, *(bug(n, LEASE) for n in range(4))).lookup(LEASE)
    assert sorted(ids(answer)[:4]) == ["0", "1", "2", "3"]
    assert {match.verdict for match in answer.matches[:4]} == {"related"}


def test_it_does_not_matter_how_an_error_is_typed(base_of):
    base, error = (
        base_of(bug(1, LEASE)),
        "Error: cannot renew lease for volume ledger: quorum token was revoked by the arbiter",
    )
    answers = [base.lookup(error), base.lookup(title=error), base.lookup(f"{error} any idea?")]
    assert [(answer.verdict, ids(answer)[0]) for answer in answers] == [("known", "1")] * 3


@pytest.mark.parametrize("asked", ["404", "#404", "bug 404", "https://bugs.example.com/show_bug.cgi?id=404"])
def test_an_id_or_address_lists_its_bug_first_as_related(base_of, asked):
    named = Bug(tracker="bugs.example.com", id=404, title="Lease is lost")
    answer = base_of(named, bug(2, "The server answers 404.", "404")).lookup(asked)
    assert (answer.verdict, ids(answer)[0]) == ("related", "404")


def test_no_error_is_both_matched_and_unmatched(base_of):
    base = base_of(
        bug(1, "error: syncing volumes: renewing the lease: quorum token was revoked by the arbiter")
    )
    answer = base.lookup("error: reconcile gave up: quorum token was revoked by the arbiter")
    assert (answer.matches[0].evidence[0].kind, answer.unmatched_errors) == ("signature", [])
