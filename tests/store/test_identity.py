import json

import pytest

from kb import AmbiguousBugError, Bug, InputError, KnowledgeBase, Link
from tests.store.making import DATA, contents, export, family, links, record, thread

XML = """<bugzilla version="5.0" urlbase="https://bugs.example.com/"><bug>
<bug_id>5</bug_id><short_desc>Failure 5</short_desc><bug_status>NEW</bug_status><product>Widget</product>
<creation_ts>2024-01-01 10:00:00 +0000</creation_ts><delta_ts>2024-01-02 10:00:00 +0000</delta_ts>
<long_desc><comment_count>0</comment_count><thetext>It fails.</thetext></long_desc>
<long_desc><comment_count>1</comment_count><bug_when>2024-01-01 11:00:00 +0000</bug_when><thetext>Here too.</thetext></long_desc>
</bug></bugzilla>"""


def test_the_tracker_is_the_flag_else_the_sources_own_else_local(base, load):
    load(XML)
    load(XML, tracker="https://Other.Example.com/buglist.cgi")
    load(record(5))
    assert [bug.key for bug in base.bugs()] == ["bugs.example.com:5", "other.example.com:5", "local:5"]


def test_the_same_bug_from_two_formats_is_one_row(base, load):
    load(XML)
    report = load(
        record(5, severity="high", comments=thread("It fails.", "Here too.")), tracker="Bugs.Example.com"
    )
    (bug,) = base.bugs()
    assert (report.added, report.updated) == (0, 1)
    assert (bug.product, bug.severity, [c.text for c in bug.comments]) == ("Widget", "high", ["Here too."])


def test_another_bug_under_a_local_number_is_refused_not_merged(base, load):
    load(record(5))
    other = record(5, summary="Unrelated", description="Other words.", creation_time="2019-01-01T00:00:00Z")
    report = load(other)
    assert (report.updated, report.unchanged, base.get(5).title) == (0, 0, "Failure 5")
    assert "--tracker" in str(report.problems[0])
    assert load(other, tracker="other.example.com").added == 1


def test_two_lists_that_share_an_id_do_not_replace_each_other(base, tmp_path):
    def listed(row, **options):
        (path := tmp_path / "list.csv").write_text(f"Bug ID,Product,Summary,Opened\n{row}\n")
        return base.ingest(path, **options)

    listed("5,Widget,Gears slip,")
    (problem,) = listed("5,Mailer,Digest is sent twice,").problems
    assert ("--tracker" in problem.cause, base.get(5).title) == (True, "Gears slip")
    assert listed("5,Widget,Gears slip when cold,").updated == 1
    assert listed("5,Gearbox,Gears slip when cold,2024-03-01 10:00").updated == 1
    assert listed("5,Widget,Cold gears slip,2024-03-01 10:00").updated == 1
    assert listed("5,Mailer,Digest is sent twice,", tracker="mail.example.com").added == 1


def test_a_bare_id_that_fits_two_names_both(base, load):
    load(record(5), tracker="a.example.com")
    load(record(5), tracker="b.example.com")
    with pytest.raises(AmbiguousBugError, match=r"a\.example\.com:5, b\.example\.com:5"):
        base.get(5)
    assert base.get("b.example.com:5").tracker == "b.example.com"


@pytest.mark.parametrize(
    "ref", [5, " 5 ", "#5", "bug 5", "BZ#5", "cve-2024-1", "https://bugs.example.com/show_bug.cgi?id=5#c1"]
)
def test_the_ways_to_name_a_bug(base, load, ref):
    load(record(5, alias=["CVE-2024-1"]), tracker="bugs.example.com")
    assert base.get(ref).key == "bugs.example.com:5"


@pytest.mark.parametrize(
    "ref", ["6", "", "other.example.com:5", "https://example.com/5", "\0", "\ud800", "%"]
)
def test_what_names_no_bug_gives_none(base, load, ref):
    load(record(5), tracker="bugs.example.com")
    assert base.get(ref) is None


def test_odd_ids_and_addresses_are_found_as_written(base):
    base.add(Bug(id="1", title="One"))
    base.add(Bug(id="bug1", title="Other", url="https://example.com/t/bug1"))
    assert base.get("bug1").title == base.get("https://example.com/t/bug1").title == "Other"


def test_a_report_without_an_id_is_updated_by_a_new_comment(base):
    base.add(Bug(title="It hangs", description="At boot,\nevery time. password=hunter2x9"))
    report = base.add(
        Bug(title="It hangs", description="At boot, every time. password=hunter2x9", comments=["Yes."])
    )
    (bug,) = base.bugs()
    assert (report.updated, bug.id, len(bug.comments)) == (1, None, 1)
    assert base.get(bug.key) == bug


def test_a_link_to_an_address_reaches_a_local_bug_until_the_trackers_own_comes(base):
    base.add(Bug(id=5, title="Copied page"))
    address = "https://bugs.example.com/show_bug.cgi?id=5"
    base.add(Bug(tracker="jira.example.com", id="WID-1", title="Clone", links=[Link("clone_of", address)]))
    assert links(base.get("WID-1")) == {("clone_of", "local:5")}
    base.add(Bug(tracker="bugs.example.com", id=5, title="Exported"))
    assert links(base.get("WID-1")) == {("clone_of", "bugs.example.com:5")}
    assert (family(base, "local:5"), links(base.get("local:5"))) == ({"5"}, set())


@pytest.mark.parametrize(
    ("product", "relatives"), [(None, {"5", "6"}), ("widget", {"5", "6"}), ("Other", {"6"})]
)
def test_a_page_that_names_no_tracker_reaches_the_one_bug_of_that_number(base, product, relatives):
    base.add(Bug(id=6, title="Copied page", product=product, links=[Link("clone_of", "5")]))
    base.add(Bug(tracker="bugs.example.com", id=5, title="Exported", product="Widget"))
    assert family(base, 6) == relatives
    base.add(Bug(tracker="other.example.com", id=5, title="Unrelated"))
    assert family(base, 6) == {"6"}


def test_a_moved_host_is_one_tracker(base):
    base.add(Bug(tracker="issues.redhat.com", id="WID-1", title="Old"))
    base.add(Bug(tracker="redhat.atlassian.net", id="WID-1", title="New"))
    assert (
        [bug.title for bug in base.bugs()]
        == [base.get("https://issues.redhat.com/browse/WID-1").title]
        == ["New"]
    )


def test_merging_two_trackers_lasts_and_can_be_undone(base, load):
    load(record(1), record(2, resolution="DUPLICATE", dupe_of=3), tracker="old.example.com")
    load(record(3), tracker="new.example.com")
    apart = contents(base.path)
    merge = base.mark("same-tracker", "old.example.com", "new.example.com")
    assert family(base, "old.example.com:2") == {"2", "3"}
    assert load(record(1), tracker="old.example.com").unchanged == 1
    assert {bug.tracker for bug in base.bugs()} == {"new.example.com"}
    fix = base.mark("fix", 1, "https://github.com/example/widget/pull/3")
    base.undo(merge.id)
    assert [change.role for change in base.get("old.example.com:1").changes] == ["fix"]
    base.undo(fix.id)
    assert contents(base.path) == apart


def test_the_same_input_gives_the_same_json_in_any_order(tmp_path):
    files = sorted(path for path in (DATA / "bugs").rglob("*") if path.is_file())
    with KnowledgeBase(tmp_path / "a.db") as first, KnowledgeBase(tmp_path / "b.db") as second:
        first.ingest(DATA / "bugs")
        for path in reversed(files):
            second.ingest(path)
        again = first.ingest(files)
        assert (again.added, again.updated, again.unchanged) == (0, 0, len(first.bugs()))
        first.reindex()
    assert contents(tmp_path / "a.db") == contents(tmp_path / "b.db")
    assert str(DATA) not in json.dumps(contents(tmp_path / "a.db"))


def test_a_bad_record_is_named_and_the_rest_goes_on(base, tmp_path):
    path = export(tmp_path / "bugs.jsonl", record(1), record("a:b"), record(3))
    path.write_text(path.read_text() + "{broken\n" + json.dumps(record(4)))
    report = base.ingest([path, tmp_path / "missing"])
    assert [bug.id for bug in base.bugs()] == ["1", "3", "4"]
    assert len(report.problems) == 3
    assert (report.problems[1].file, report.problems[1].position) == (str(path), "line 4")


@pytest.mark.parametrize("name", ["", " ", "a\nb"])
def test_a_tracker_needs_a_name(load, name):
    with pytest.raises(InputError, match="cannot name a tracker"):
        load(record(1), tracker=name)
