"""A triager's and a reporter's jobs from start to end, in real Chromium, on a site that a team signs in to."""

import re
import shutil
import sqlite3
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.web.serving import OUR_LINE, running

UNKNOWN = "panic: zeppelin mooring winch overheated"

# It offers a way to sign in as Datasette's authentication plugins do, and holds the search until it is polled.
PLUGIN = """
import threading
from datasette import Response, hookimpl
from kb import KnowledgeBase

released = threading.Event()
search = KnowledgeBase.triage

def held_search(base, progress):
    return search(base, progress=lambda done, total: (progress(done, total), released.wait(60)))

KnowledgeBase.triage = held_search

def log_in(datasette):
    response = Response.redirect("/")
    response.set_cookie("ds_actor", datasette.sign({"a": {"id": "ana"}}, "actor"))
    return response

@hookimpl
def register_routes():
    return [("^/-/login$", log_in), ("^/-/go-on$", lambda: released.set() or Response.text(""))]

@hookimpl
def menu_links():
    return [{"href": "/-/login", "label": "Log in"}]
"""


@pytest.fixture(scope="module")
def command(database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    path = shutil.copy(database, folder / "acme.db")
    with closing(sqlite3.connect(path)) as connection:
        never_run = (
            "DELETE FROM triage; DELETE FROM kb_triaged; DELETE FROM kb_settings WHERE name GLOB 'triage*'"
        )
        connection.executescript(never_run)
    (folder / "log_in.py").write_text(PLUGIN)
    (folder / "team.yml").write_text("plugins: {bugkb: {edit: true}}")
    options = "-m", folder / "team.yml", "--plugins-dir", folder, "--secret", "for tests", "--port", 0
    return "-m", "datasette", path, *options


@pytest.fixture(scope="module")
def address(browser, command):
    with running(*command) as started:
        yield started


@pytest.fixture
def page(browser, address):
    faults = []
    with browser.new_context(base_url=address, permissions=["clipboard-read", "clipboard-write"]) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error))
        yield opened
    assert not faults


def press(within, name):
    within.get_by_role("button", name=name).click()


def follow(within, name):
    within.get_by_role("link", name=name, exact=True).click()


def sign_in(page):
    page.goto("/-/lookup")
    follow(page, "Sign in")
    expect(page.locator(".visitor")).to_contain_text("Signed in as ana")


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return [found["id"] for found in violations if found["impact"] in ("serious", "critical")]


def test_triage_from_the_first_search_to_the_list_of_decisions(page):
    sign_in(page)
    follow(page, "Triage")
    search = page.locator("#pair-search")
    expect(search).to_contain_text("has never run")
    press(page, "Search for duplicates")
    expect(search).to_contain_text("0 of 8 bugs compared")
    assert not serious_faults(page)
    page.request.get("/-/go-on")
    expect(search).to_contain_text("The last search ran just now")

    press(page.get_by_role("article", name="#8 and #7"), "Skip")
    expect(page.get_by_role("status")).to_contain_text("are skipped")
    press(page, "Search what changed")
    expect(page.locator(".empty")).to_contain_text("All done")
    expect(page.get_by_role("link", name="1 skipped")).to_be_visible()

    page.set_viewport_size({"width": 340, "height": 700})
    follow(page, "All decisions")
    decision = page.locator(".decisions li").first
    expect(decision).to_contain_text(re.compile(r"#8 and #7 are skipped\s+by ana, \d{4}-"))
    undo = decision.get_by_role("button", name="Undo").bounding_box()
    assert undo["width"] > undo["height"] and not serious_faults(page)
    press(decision, "Undo")
    expect(decision).to_contain_text("Undone")

    page.goto("/-/bug/7")
    follow(page.locator("#similar"), "Compare with #8")
    expect(page.locator("h1")).to_have_text("Is #8 a duplicate of #7?")
    page.goto("/-/bug/2")
    press(page, "part them")
    expect(page.get_by_role("status")).to_contain_text("#2 and #1 are not duplicates")
    expect(page.locator("#family")).to_have_count(0)
    press(page.get_by_role("status"), "Undo")
    expect(page.locator("#family")).to_be_visible()

    follow(page, "Sign out")
    press(page, "Log out")
    expect(page.locator(".visitor")).to_have_text("Sign in")


def test_a_correction_outlives_a_typo_a_lost_session_and_a_restart(page, command):
    def edit(kind, text):
        row = page.locator(f"#outcome dt:text-is('{kind.capitalize()}') + dd")
        row.get_by_text("Edit", exact=True).click()
        row.get_by_role("textbox").fill(text)
        press(row, f"Save the {kind}")
        return row

    sign_in(page)
    page.goto("/-/bug/1")
    row = edit("fix", "acme/store 13")
    expect(page.get_by_role("textbox")).to_have_value("acme/store 13")
    page.get_by_role("textbox").fill("acme/store#13")
    press(page, "Send it again")
    expect(row).to_contain_text(re.compile(r"acme/store#13\s+corrected by ana"))
    press(page.get_by_role("status"), "Undo")
    expect(row.get_by_role("link")).to_have_text(["acme/store#12"])

    page.context.clear_cookies()
    row = edit("workaround", "Run fsck.\nThen reboot.")
    expect(page.locator("h1")).to_have_text("This form has expired")
    expect(page.get_by_role("textbox")).to_have_value("Run fsck.\nThen reboot.")
    assert not serious_faults(page)
    with page.expect_popup() as tab:
        follow(page, "Sign in in a new tab")
    expect(tab.value.locator(".visitor")).to_contain_text("ana")
    press(page, "Send it again")
    expect(row.locator(".as-written")).to_have_text(["Run fsck. Then reboot."])

    with running(*command) as restarted:
        page.goto(f"{restarted}/-/lookup?text={OUR_LINE}")
        expect(page.locator(".visitor")).to_contain_text("Signed in as ana")
        expect(page.locator(".match").first).to_contain_text("corrected by ana")


def test_a_report_from_its_uploads_to_the_tracker_s_form(page):
    def look_up(name=None, text=""):
        if name:
            page.locator("#files").set_input_files(
                {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
            )
        with page.expect_response("**/lookup"):
            press(page, "Look up")
        expect(page.locator("form.lookup")).not_to_have_attribute("aria-busy", "true")

    errors = page.locator("#result .errors li")
    page.goto("/-/lookup")
    look_up("node.log", OUR_LINE)
    expect(page.locator("#result .state:visible")).to_have_text(["Fixed"])
    assert "CLOSED" not in page.locator("#result").inner_text()
    look_up("dock.log", UNKNOWN)
    expect(errors).to_have_count(2)
    page.reload()
    look_up("pool.log", "error: the lease keeper refused orphaned tickets")
    expect(errors).to_have_count(3)

    page.route("**/lookup", lambda route: route.abort())
    press(page, "Look up")
    expect(page.get_by_role("alert")).to_contain_text("the server does not answer")
    expect(page.locator(".verdict")).to_have_count(0)
    page.unroute("**/lookup")

    words = "Our airship drifts off whenever it is windy, and we have to chase it."
    report = (
        f"{words}\n" + "".join(f"10:00:{n % 60:02} INFO step {n} went well\n" for n in range(900)) + UNKNOWN
    )
    page.get_by_label("Keep node.log, dock.log, pool.log").uncheck()
    page.locator("#text").fill(report)
    look_up()
    expect(errors).to_have_count(1)
    page.reload()
    expect(page.locator("#text")).to_have_value(report)

    text = page.get_by_label("The report's text")
    expect(text).to_contain_text(words)
    page.get_by_label("The report's title").fill("The winch overheats")
    text.fill("Steps: moor in a gale & wait.")
    link = page.get_by_role("link", name="Open the filled-in form")
    sent = dict(parse_qsl(urlsplit(link.get_attribute("href")).query))
    assert [sent[name] for name in ("short_desc", "comment")] == ["The winch overheats", text.input_value()]
    press(page, "Copy the draft")
    assert page.evaluate("navigator.clipboard.readText()") == f"The winch overheats\n\n{text.input_value()}"
    text.fill("It is windy. " * 900)
    expect(page.locator("#draft-cut")).to_be_visible()
    assert len(link.get_attribute("href")) <= 4000
