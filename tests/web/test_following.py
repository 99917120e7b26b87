"""The whole way in a browser: record, draft, file, sync, tracked, fix, quiet, came back."""

from itertools import count
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from kb import KnowledgeBase
from tests.runs.making import junit
from tests.trackers import conftest as trackers
from tests.trackers.servers import FakeGitHub
from tests.trackers.servers.base import at, stamp
from tests.web.serving import running

waits = trackers.waits

STACK = "\n\ngoroutine 7 [running]:\nexample.com/widget/{0}.Run()\n\t/src/{0}/run.go:9 +0x1d"
BARE = "java.lang.NullPointerException"
ASSERTION = "java.lang.AssertionError: expected:<200> but was:<500>" + "".join(
    f"\n\tat com.example.Checks.{helper}(Checks.java:9)" for helper in ("same", "status", "reply")
)
FOLLOWED = {
    "ledger compacts": "panic: quota ledger is negative after compaction" + STACK.format("ledger"),
    "cart adds an item": BARE,
    "shop lists its orders": ASSERTION,
}
NEIGHBOURS = {
    "ledger replays": "panic: replay cursor points beyond the sealed journal" + STACK.format("journal"),
    "cart drops an item": BARE,
    "shop lists its refunds": ASSERTION,
}


def test_three_kinds_of_failure_go_the_whole_way_and_no_other_joins_them(browser, tmp_path):
    path = tmp_path / "bugs.db"
    minutes = count(1)
    with FakeGitHub() as tracker, KnowledgeBase(path) as base, browser.new_context() as context:
        tracker.add(1, title="The export drops the last row")
        base.sync(tracker.address)
        page = context.new_page()

        def record(runs, failed):
            for _ in range(runs):
                minute = next(minutes)
                run = {"record": f"e2e/{minute}", "url": f"https://ci.example.com/{minute}", "job": "e2e"}
                base.lookup(files=junit(**failed, **NEIGHBOURS), date=at(minute), **run)

        def expect_all(state, note):
            page.goto(f"{address}/-/failures")
            expected = dict.fromkeys(NEIGHBOURS, "untracked") | dict.fromkeys(FOLLOWED, state)
            rows = page.locator("section tbody tr")
            shown = "rows => rows.map(row => [row.querySelector('b').innerText, row.closest('section').id])"
            assert sorted(map(tuple, rows.evaluate_all(shown))) == sorted(expected.items())
            expect(rows.filter(has_text=note)).to_have_count(6 if state == "untracked" else 3)

        record(5, FOLLOWED)
        with running("-m", "kb.cli", "serve", "--db", path, "--port", 0) as address:
            expect_all("untracked", "It has no bug")
            filed = {}
            for number, name in enumerate(FOLLOWED, 2):
                page.goto(f"{address}/-/failures")
                page.get_by_role("link", name=name).click()
                page.get_by_role("link", name="Draft a report").click()
                link = page.get_by_role("link", name="Open the filled-in form").get_attribute("href")
                assert link.startswith(f"{tracker.address}/new?")
                form = parse_qs(urlsplit(link).query)
                filed[number] = {"title": form["title"][0], "text": form["body"][0]}
                assert name in filed[number]["text"] and "https://ci.example.com/5" in filed[number]["text"]
                tracker.add(number, next(minutes), **filed[number])
            base.sync()
            record(1, FOLLOWED)
            expect_all("tracked", "Its bug is open")

            for number, issue in filed.items():
                minute = next(minutes)
                closing = {"state": "closed", "state_reason": "completed", "closed_at": stamp(at(minute))}
                tracker.add(number, minute, **issue, **closing)
            base.sync()
            expect_all("tracked", "too early to say")
            record(4, {})
            expect_all("quiet", "The fix held")
            record(1, FOLLOWED)
            expect_all("came_back", "after the fix")

            for number, name in enumerate(FOLLOWED, 2):
                page.goto(f"{address}/-/bug/{number}")
                expect(page.locator("#runs h2")).to_have_text("In CI Came back")
                page.get_by_role("link", name="The failure and all its runs").click()
                expect(page.locator("#tests li")).to_have_text([name])
                expect(page.locator("#over-time h2")).to_contain_text("In 7 of 11 runs")
