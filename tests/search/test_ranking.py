import pytest

from kb import Bug, Comment, Link

TEMPLATE = "Description of problem:\n{}\n\nSteps to Reproduce:\n\nActual results:\n\nExpected results:\n"
CRASH = "The editor freezes when a folded region is dragged across the minimap."


def ids(answer):
    return [match.bug.id for match in answer.matches]


def test_an_exact_title_finds_its_bug_among_newer_near_copies(base_of):
    newer = [
        Bug(
            id=n,
            title=f"Editor freezes on save {n}",
            description="Editor freezes on save",
            created="2024-06-01",
        )
        for n in range(2, 40)
    ]
    base = base_of(Bug(id=1, title="Editor freezes on save", description=CRASH, created="2011-01-01"), *newer)
    assert ids(base.lookup(title="Editor freezes on save", before="2024-06-02"))[0] == "1"
    assert ids(base.lookup("editor freezes on  save\n", before="2024-06-02"))[0] == "1"


def test_template_headings_are_no_evidence(base_of):
    base = base_of(Bug(id=1, title="Editor freezes", description=TEMPLATE.format(CRASH)))
    assert ids(base.lookup(TEMPLATE.format("Printer jams"))) == []


def test_a_long_query_does_not_make_everything_alike(base_of):
    base = base_of(Bug(id=1, title="Editor freezes", description=CRASH))
    words = " ".join(f"Chapter word{n} covers topic{n}." for n in range(3000))
    answer = base.lookup(f"{words} editor logo quota zone guide", title="Notes from the quarterly meeting")
    assert answer.verdict == "new"
    assert answer.matches[0].confidence < 0.1


@pytest.mark.parametrize(
    ("title", "asked"),
    [("Échec de la mise à jour du nœud", "echec mise a jour"), ("Zertifikat ungültig", "ungültig"), ("安装程序在启动时崩溃", "启动崩溃"), ("ログイン画面が表示されない", "ログイン画面"), ("Ошибка установки", "ошибка")],
)  # fmt: skip
def test_accented_and_cjk_text_is_searchable(base_of, title, asked):
    assert ids(base_of(Bug(id=1, title=title)).lookup(asked))[0] == "1"


def test_identifiers_match_whole_and_in_parts(base_of):
    base = base_of(Bug(id=1, title="LeaseRenewer.max_retry_count is ignored"))
    assert ids(base.lookup("lease renewer retries"))[0] == ids(base.lookup("maxRetryCount"))[0] == "1"


def test_words_in_comments_find_the_bug(base_of):
    base = base_of(Bug(id=1, title="Install hangs", comments=[Comment("It is the zookeeper truststore.")]))
    assert ids(base.lookup("zookeeper truststore")) == ["1"]


def test_every_match_says_why(base_of):
    base = base_of(Bug(id=1, title="Editor freezes", description=CRASH, components=["Editor"]))
    answer = base.lookup(
        "Dragging the minimap shows a blurry logo", title="Editor freezes", component="editor"
    )
    assert all(match.evidence for match in answer.matches)
    reasons = {evidence.kind: evidence for evidence in answer.matches[0].evidence}
    assert "minimap" in reasons["terms"].query
    assert (reasons["field"].bug, reasons["title"].bug) == ("component: Editor", "Editor freezes")


def test_hints_hide_nothing(base_of):
    base = base_of(
        Bug(id=1, title="Editor freezes", description=CRASH, product="A", components=["B"], versions=["1.0"])
    )
    match = base.lookup(CRASH, product="X", component="Y", version="9.0").matches[0]
    assert match.bug.id == "1"
    assert base.lookup(CRASH, product="A", component="Y", version="9.0").matches[0].release == "other"


def test_a_bug_without_a_date_is_not_buried(base_of):
    dated = [
        Bug(id=n, title="Editor is slow", description="The minimap lags.", created="2024-06-01")
        for n in range(2, 20)
    ]
    base = base_of(Bug(id=1, title="Editor freezes", description=CRASH), *dated)
    assert ids(base.lookup(CRASH, before="2024-06-02"))[0] == "1"


def test_hidden_bugs_and_later_comments_leave_no_trace(base_of):
    early = Bug(id=1, title="Editor freezes", description=CRASH, created="2024-01-01")
    late = Bug(id=2, title="Minimap drag freezes the editor", description=CRASH, created="2024-07-01")
    error = "ERROR cannot fold region: the minimap holds the buffer lock"
    remark = Comment(error, created="2024-08-01")
    with_future = base_of(Bug(**{**vars(early), "comments": [remark]}), late)
    answers = [
        base.lookup(f"{CRASH}\n{error}", title="Freeze", before="2024-07-01")
        for base in (base_of(early), with_future)
    ]
    assert ids(answers[1]) == ids(answers[0]) == ["1"]
    assert answers[1].matches[0].confidence == pytest.approx(answers[0].matches[0].confidence, abs=0.01)
    assert answers[1].matches[0].evidence[0].kind != "signature"


def test_a_stored_bug_leaves_itself_out(base_of):
    base = base_of(*(Bug(id=n, title="Editor freezes", description=CRASH) for n in (1, 2)))
    assert ids(base.similar(1))[0] == ids(base.lookup(CRASH, exclude="1"))[0] == "2"
    assert "1" not in ids(base.similar(1)) + ids(base.lookup(CRASH, exclude="1"))


def test_triage_pairs_open_twins_only(base_of):
    def twin(number, **fields):
        return Bug(
            id=number,
            title="Editor freezes on minimap drag",
            description=CRASH,
            created=f"2024-06-0{number}",
            **fields,
        )

    base = base_of(twin(1, status="NEW"), twin(2, status="NEW"))
    assert base.triage() == 1
    base.mark("not-duplicate", 1, 2)
    assert base.triage() == 0
    assert base_of(twin(1, status="CLOSED", resolution="FIXED"), twin(2, status="NEW")).triage() == 0
    assert base_of(twin(1), twin(2, links=[Link("clone_of", "1")])).triage() == 0


@pytest.mark.parametrize("before", [None, "2024-06-02"])
def test_a_bug_closed_long_ago_is_still_the_answer_to_its_own_words(base_of, before):
    ended = {"created": "2009-01-01", "closed": "2009-02-01", "status": "CLOSED", "resolution": "FIXED"}
    base = base_of(Bug(id=1, title="Editor freezes on minimap drag", description=CRASH, **ended))
    assert base.lookup(CRASH, title="Editor freezes on minimap drag", before=before).verdict == "known"
    assert (
        base.lookup(
            "It hangs when I drag a folded region.", title="Minimap freezes the editor", before=before
        ).verdict
        != "new"
    )


def test_a_title_that_unrelated_bugs_have_had_is_not_known(base_of):
    base = base_of(
        *(Bug(id=n, title="Publish the manual to production", created=f"2024-0{n}-01") for n in (1, 2, 3))
    )
    answer = base.lookup(title="Publish the manual to production", before="2024-06-02")
    assert (answer.verdict, sorted(ids(answer)[:3])) == ("related", ["1", "2", "3"])
