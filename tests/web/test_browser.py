"""The site in real Chromium, served by `bugkb serve`."""

import shutil
import tarfile
from contextlib import ExitStack
from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe
from itsdangerous import URLSafeSerializer
from playwright.sync_api import expect

from kb import KnowledgeBase
from tests.runs.making import junit
from tests.web.serving import ATTACK, FIX, HOSTILE_LINE, OUR_LINE, SYMPTOM, THEIR_LINE, running

RUN = junit(attaches=OUR_LINE, moors="panic: zeppelin mooring winch overheated").read().decode()


@pytest.fixture(scope="module")
def served(database, tmp_path_factory):
    path = shutil.copy(database, tmp_path_factory.mktemp("served") / "acme.db")
    with KnowledgeBase(path) as base:
        base.lookup(RUN, record="nightly 1", url="https://ci.example.com/1")
    return path


@pytest.fixture(scope="module")
def sign_in_link(browser, served):
    command = "-m", "kb.cli", "serve", "--db", served, "--port", 0, "--edit"
    with running(*command, until=r"http://\S+token=\w+") as link:
        yield link


@pytest.fixture(scope="module")
def address(sign_in_link):
    return sign_in_link.partition("/-/")[0]


@pytest.fixture(scope="module")
def signed_in(browser, sign_in_link):
    """The cookies of the one person who could follow the link."""
    with browser.new_context() as context:
        statuses = [context.new_page().goto(sign_in_link).status for _ in range(2)]
        assert statuses == [200, 403]
        return context.storage_state()


@pytest.fixture
def visit(browser, address):
    """Opens a page. The test fails if that logs an error or asks another host for anything."""
    faults = []
    with ExitStack() as contexts:

        def open_page(path, **options):
            page = contexts.enter_context(browser.new_context(base_url=address, **options)).new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on(
                "console",
                lambda said: said.type == "error" and "404" not in said.text and faults.append(said.text),
            )
            page.on(
                "request",
                lambda request: request.url.startswith((address, "data:")) or faults.append(request.url),
            )
            page.goto(path)
            return page

        yield open_page
    assert not faults


@pytest.mark.parametrize("scripts", [True, False])
def test_paste_a_report(visit, scripts):
    page = visit("/-/lookup", java_script_enabled=scripts)
    page.get_by_label("Report, error or log").fill(f"It broke today.\n{OUR_LINE}")
    page.get_by_role("button", name="Look up").click()
    expect(page.locator("h1")).to_have_text("This is a known bug")
    expect(page.get_by_role("link", name="acme/store#12")).to_have_attribute("href", FIX)
    ours, theirs = (page.locator(".beside pre").nth(n) for n in (0, 1))
    expect(theirs).to_have_text(THEIR_LINE)
    assert ours.bounding_box()["y"] == theirs.bounding_box()["y"]


def test_upload_a_bundle_without_javascript(visit, tmp_path):
    (tmp_path / "node.log").write_text(f"starting\n{OUR_LINE}\n{SYMPTOM}\n")
    with tarfile.open(tmp_path / "bundle.tar.gz", "w:gz") as bundle:
        bundle.add(tmp_path / "node.log", "logs/node.log")
    page = visit("/-/lookup", java_script_enabled=False)
    page.get_by_label("Log files or a bundle").set_input_files(tmp_path / "bundle.tar.gz")
    page.get_by_role("button", name="Look up").click()
    expect(page.locator("h1")).to_have_text("This is a known bug")
    expect(page.locator("figcaption").first).to_contain_text("logs/node.log:2")


def test_drop_a_log_unless_it_is_too_large(visit):
    page = visit("/-/lookup")
    make = "text => { const d = new DataTransfer(); d.items.add(new File([text], 'dropped.log')); return d }"
    picker = page.locator("#files")
    with_limit = "(input, text) => Object.defineProperty(File.prototype, 'size', {value: input.dataset.mostBytes * 2, configurable: true}) && null"
    picker.evaluate(with_limit)
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(make, OUR_LINE)})
    assert "Over the limit of 512 MB" in picker.evaluate("input => input.validationMessage")
    page.reload()
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(make, OUR_LINE)})
    expect(page.locator("figcaption").first).to_contain_text("dropped.log:1")


@pytest.mark.parametrize(("path", "field"), [("/-/lookup", "#title"), ("/", "[type=search]")])
def test_candidates_follow_typing_and_the_keyboard(visit, path, field):
    page = visit(path)
    first = page.locator("#candidates a").first
    page.locator(field).press_sequentially("jumbo frames")
    expect(first).to_contain_text("Jumbo frames break the overlay")
    page.locator(field).fill("")
    expect(page.locator("#candidates")).to_be_empty()
    page.locator(field).fill("volumes after power cut")
    expect(first).to_contain_text("Volumes cannot be attached")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("#1 Volumes cannot be attached after a power cut")


def test_walk_from_a_duplicate_to_its_original_and_its_signature(visit):
    page = visit("/-/bug/2")
    page.locator("svg.family a").first.click()
    expect(page.locator("h1")).to_contain_text("#1 Volumes")
    page.locator(".error-line a").click()
    expect(page.locator("h1")).to_contain_text("ledger checksum disagrees")
    expect(page.locator("#releases")).to_contain_text("1.2.0")
    expect(page.locator(".timeline rect")).to_be_visible()


def focused(page):
    return page.evaluate("document.activeElement.id || document.activeElement.textContent")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_result_can_be_sent_on_and_history_works(visit, scripts):
    page = visit("/-/lookup", java_script_enabled=scripts)
    heading = page.locator("h1")
    page.locator("#text").fill(f"password=hunter2Zq81xVb\n{OUR_LINE}")
    page.locator("#version").press("Enter")
    expect(heading).to_have_text("This is a known bug")
    page.locator("#version").fill("1.2.4")
    page.locator("#version").press("Enter")
    expect(heading).to_have_text("A fixed bug may be back")
    expect(page.locator("div:has(> .tag:text-is('your release'))")).to_contain_text("acme/store#12")
    assert "hunter2" not in page.url
    expect(visit(page.url).locator("h1")).to_have_text("A fixed bug may be back")
    for step, headline in (
        (page.go_back, "This is a known bug"),
        (page.go_back, "Look up a failure"),
        (page.go_forward, "This is a known bug"),
        (page.reload, "This is a known bug"),
        (page.go_forward, "A fixed bug may be back"),
    ):
        step()
        expect(heading).to_have_text(headline)


@pytest.mark.parametrize("scripts", [True, False])
def test_changing_the_version_keeps_the_upload(visit, scripts):
    page = visit("/-/lookup", java_script_enabled=scripts)
    log = {"name": "node.log", "mimeType": "text/plain", "buffer": f"starting\n{OUR_LINE}\n".encode()}
    page.locator("#files").set_input_files(log)
    for version, headline in (("1.2.1", "This is a known bug"), ("1.2.7", "A fixed bug may be back")):
        page.locator("#version").fill(version)
        page.locator("#version").press("Enter")
        expect(page.locator("h1")).to_have_text(headline)
    assert not scripts or focused(page) == "version"
    expect(visit(page.url).locator("figcaption").first).to_contain_text("node.log:2")
    page.get_by_label("Keep node.log").uncheck()
    page.locator("#title").fill("zeppelin mooring")
    page.locator("#title").press("Enter")
    expect(page.locator("h1")).to_have_text("Nothing known matches")


@pytest.mark.parametrize("scripts", [True, False])
def test_nothing_known_leads_to_a_filled_in_form(visit, scripts):
    page = visit("/-/lookup", java_script_enabled=scripts)
    log = b"INFO docking with password=hunter2Zq81xVb\npanic: zeppelin mooring winch overheated\n"
    page.locator("#files").set_input_files({"name": "dock.log", "mimeType": "text/plain", "buffer": log})
    page.locator("#version").press("Enter")
    if not scripts:
        page.get_by_role("button", name="Draft a report").click()
    form = page.get_by_role("link", name="Open the filled-in form").get_attribute("href")
    assert form.startswith("https://bugs.example.com/enter_bug.cgi?") and "winch%20overheated" in form
    assert "hunter2" not in form + page.url
    assert not scripts or (focused(page) == "version" and "docking" in form)


def test_asking_for_a_draft_keeps_the_focus_there(visit):
    page = visit(f"/-/lookup?text={OUR_LINE}")
    page.get_by_role("button", name="Draft a report").press("Enter")
    expect(page.get_by_label("The report's text")).to_contain_text("ledger checksum")
    assert focused(page) == "draft-heading"


def test_from_a_failed_run_to_the_failures_page(visit):
    page = visit("/-/lookup")
    page.locator("#text").fill(RUN)
    page.locator("#text").press("Control+Enter")
    rows = page.locator(".failures tbody tr")
    expect(rows).to_have_count(2)
    expect(rows.filter(has_text="attaches")).to_contain_text("#1")
    expect(rows.filter(has_text="moors")).to_contain_text("seen in 1 of the last 1 run")
    page.get_by_role("link", name="Failures").click()
    page.get_by_role("link", name="moors").click()
    page.get_by_role("link", name="Draft a report").click()
    expect(page.get_by_label("The report's text")).to_contain_text("winch overheated")


def test_focus_survives_new_suggestions(visit):
    page = visit("/")
    box = page.get_by_role("searchbox")
    box.fill("jum")
    expect(page.locator("#candidates a").first).to_contain_text("Jumbo frames")
    held = []
    page.route("**/candidates", lambda route: held.append(route))
    with page.expect_request("**/candidates"):
        box.press("b")
    page.keyboard.press("ArrowDown")
    old = page.evaluate_handle("document.activeElement")
    held[0].continue_()
    for _ in range(200):
        if not old.evaluate("link => link.isConnected"):
            break
        page.wait_for_timeout(100)
    assert not old.evaluate("link => link.isConnected")
    expect(page.locator("#candidates a").first).to_be_focused()
    page.keyboard.press("Escape")
    expect(box).to_be_focused()


@pytest.mark.parametrize("path", ["/", "/-/lookup", "/-/bugs", "/-/triage", "/nope", "/acme/bugs"])
def test_an_id_in_any_search_box_goes_to_its_bug(visit, path):
    page = visit(path)
    box = page.locator("[type=search], #title").first
    box.fill("#5")
    box.press("Enter")
    expect(page.locator("h1")).to_contain_text("#5 Jumbo frames")


def test_decide_a_pair_by_keyboard(visit, signed_in, served):
    def marks():
        with KnowledgeBase(served, read_only=True) as base:
            return [mark.kind for mark in base.corrections()]

    page = visit("/-/triage", storage_state=signed_in)
    page.get_by_label("Component").select_option("Storage")
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url("**component=Storage")
    for key in "jo":
        page.keyboard.press(key)
    for key, kind in (("d", "duplicate"), ("n", "not-duplicate"), ("s", "skip")):
        expect(page.locator("h1")).to_have_text("Is #8 a duplicate of #7?")
        page.wait_for_load_state()
        left, right = (side.bounding_box() for side in page.locator("#bugs .title").all())
        assert left["y"] == right["y"] and left["x"] < right["x"]
        with page.expect_navigation():
            page.keyboard.press(key)
        assert marks() == [kind]
        expect(page.get_by_role("article", name="#8 and #7")).to_have_count(0)
        with page.expect_navigation():
            page.keyboard.press("u")
        assert marks() == []
        page.goto("/-/triage/pair?a=8&b=7&component=Storage")


def test_correct_a_workaround(visit, signed_in):
    page = visit("/-/bug/5", storage_state=signed_in)
    page.get_by_text("Correct the fix, cause or workaround").click()
    page.get_by_label("What gets around it").press_sequentially("Use MTU 1400")
    page.get_by_role("button", name="Add the workaround").click()
    expect(page.get_by_role("status")).to_contain_text("Workaround: Use MTU 1400 by ")
    expect(visit("/-/lookup?title=Jumbo frames break the overlay").locator(".match").first).to_contain_text(
        "Use MTU 1400"
    )
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    expect(page.locator("#outcome")).not_to_contain_text("MTU 1400")


def test_from_a_chart_to_the_list_and_its_csv(visit):
    page = visit("/")
    page.locator(".timeline a").last.focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator("td.number")).to_have_text(["#10"])
    page.get_by_role("link", name="Bugs", exact=True).click()
    for menu, choice in (("state", "closed"), ("component", "Network")):
        page.locator(f"#filter-{menu}").select_option(choice)
        page.wait_for_url(f"**{menu}={choice}**")
    expect(page.locator("td.number")).to_have_text(["#4"])
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.path().read_text().splitlines()[1].startswith("bugs.example.com:4,4,Proxy")


def test_which_bugs_did_this_change_fix(visit):
    page = visit("/")
    page.get_by_role("link", name="Which bugs did this release or change fix").click()
    page.get_by_label("A pull request or commit").fill("acme/store@0123abcd")
    page.get_by_label("A pull request or commit").press("Enter")
    expect(page.locator("#cause h2")).to_have_text("It caused 1 bug")


def test_hostile_text_stays_text(visit):
    # Without the content security policy, so that it is the escaping that is tested.
    page = visit("/-/bug/10", bypass_csp=True)

    def check():
        expect(page.locator("body")).to_contain_text("<script>window.attacked=1</script>")
        assert page.evaluate("window.attacked") is None
        assert page.locator("img, [onerror]").count() == 0
        links = page.evaluate(
            "[...document.querySelectorAll('a[href]')].map(a => new URL(a.getAttribute('href'), location).protocol)"
        )
        assert set(links) <= {"http:", "https:"}

    expect(page.locator("h1")).to_contain_text(ATTACK)
    expect(page.locator("#c1")).to_contain_text(ATTACK)
    check()
    page.locator(".error-line a").click()
    expect(page.locator("h1 code")).to_be_visible()
    check()
    for path in (
        "/",
        "/-/bugs",
        "/-/triage/pair?a=10&b=9",
        "/acme/bugs",
        "/acme/changes",
        "/acme/pull_request",
        "/-/lookup",
    ):
        page.goto(path)
        if path == "/-/lookup":
            page.locator("#title").fill(f"sprocket widget {ATTACK}")
        check()
    page.locator("#text").fill(HOSTILE_LINE)
    page.locator("#text").press("Control+Enter")
    expect(page.locator(".verdict")).to_be_visible()
    check()


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_pages_fit_the_screen_and_axe_finds_nothing_serious(visit, signed_in, width, scheme):
    options = {
        "viewport": {"width": width, "height": 700},
        "color_scheme": scheme,
        "storage_state": signed_in,
    }
    page, faults = visit("/-/bug/1", **options), []
    signature = page.locator(".error-line a").get_attribute("href")
    pages = [
        "/",
        "/-/lookup",
        f"/-/lookup?text={OUR_LINE}&version=1.2.4",
        "/-/lookup?title=zeppelin&draft=1",
        f"/-/lookup?text={quote(RUN)}",
        "/-/failures",
        signature,
    ]
    pages += ["/-/bug/1", "/-/bug/10", "/-/bugs?state=open", "/-/triage", "/-/triage/pair?a=8&b=7", "/nope"]
    pages += ["/-/decisions"]
    pages += ["/-/bugs?q=storectl+sprocket", "/-/change", f"/-/change?name={FIX}"]
    pages += [f"/-/lookup?text={quote(SYMPTOM)}", "/-/signature/1?text=rollout+did+not+complete"]
    for path in [*pages, "/acme/pull_request", "/acme", "/acme/bugs"]:
        page.goto(path)
        page.evaluate("document.querySelectorAll('main details').forEach(part => part.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        is_dark = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).every(n => n < 60)"
        assert page.evaluate(is_dark) == (scheme == "dark"), path
        faults += [
            (path, violation["id"], violation["nodes"][0]["html"][:120])
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
    assert not faults, "\n".join(map(str, faults))


def test_two_editors_on_one_pair(browser, database, tmp_path):
    def marks():
        with KnowledgeBase(path, read_only=True) as base:
            return [(mark.kind, mark.by) for mark in base.corrections()]

    def open_pair(name):
        actor = URLSafeSerializer("for tests", "actor").dumps({"a": {"id": name}})
        context = contexts.enter_context(browser.new_context())
        context.add_cookies([{"name": "ds_actor", "value": actor, "url": address}])
        page = context.new_page()
        page.goto(f"{address}/-/triage/pair?a=8&b=7")
        return page

    path = shutil.copy(database, tmp_path / "acme.db")
    (team := tmp_path / "team.yml").write_text("plugins: {bugkb: {edit: true}}")
    command = "-m", "datasette", path, "-m", team, "--secret", "for tests", "--port", 0
    with running(*command) as address, ExitStack() as contexts:
        ana, bo = open_pair("ana"), open_pair("bo")
        ana.get_by_role("button", name="Not a duplicate").click()
        expect(ana.get_by_role("status")).to_contain_text("by ana")

        bo.get_by_role("button", name="Skip").click()
        expect(bo.get_by_role("alert")).to_contain_text("by ana")
        expect(bo.get_by_role("alert")).to_contain_text("are not duplicates")
        assert marks() == [("not-duplicate", "ana")]

        # Once the page shows Ana's decision, Bo may overrule it. Her own page is then out of date.
        bo.goto(f"{address}/-/triage/pair?a=8&b=7")
        bo.get_by_role("button", name="Duplicate of #7").click()
        expect(bo.get_by_role("status")).to_contain_text("It supersedes correction 1 by ana")
        ana.get_by_role("status").get_by_role("button", name="Undo").click()
        expect(ana.get_by_role("alert")).to_contain_text("superseded by correction 2 by bo")
        assert marks() == [("duplicate", "bo")]

        bo.get_by_role("status").get_by_role("button", name="Undo").click()
        expect(bo.get_by_role("status")).to_contain_text("undone")
        assert marks() == [("not-duplicate", "ana")]


@pytest.mark.parametrize("scripts", [True, False])
def test_search_the_list_and_switch_a_filter(visit, scripts):
    page = visit("/-/bugs", java_script_enabled=scripts)
    page.get_by_label("Words or a bug number").fill("storectl jumbo zeppelin")
    page.keyboard.press("Enter")
    expect(page.locator("td.number")).to_have_text(["#5", "#1"])
    expect(page.locator(".passage mark")).to_have_text("storectl")
    assert all(row.bounding_box()["height"] < 60 for row in page.locator("tbody tr").all())
    page.get_by_role("button", name="Search").press("Tab")
    expect(page.get_by_label("State", exact=True)).to_be_focused()
    page.goto("/-/bugs?q=storectl+jumbo")
    for component, number in (("Network", "#5"), ("Storage", "#1")):
        page.get_by_label("Component", exact=True).select_option(component)
        if not scripts:
            page.get_by_role("button", name="Search").click()
        expect(page.locator("td.number")).to_have_text([number])
        page.wait_for_load_state()


def test_a_name_in_a_box_leads_to_it_or_is_said_not_to_be_held(visit):
    page = visit("/")
    for name, place, text in (
        ("acme/store#12", "#fix", "Volumes cannot be attached"),
        ("RHBA-2024:900001", "td.title", "Volumes cannot be attached"),
        ("424242", "main [role=status]", "Bug 424242 is not in this knowledge base"),
    ):
        page.locator("[type=search]").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(place)).to_contain_text(text)


def test_from_an_error_to_its_bugs_and_variants(visit):
    page = visit(f"/-/lookup?text={quote(SYMPTOM)}")
    expect(page.locator("#symptom .number")).to_have_count(3)
    expect(page.locator(".distant")).to_have_count(0)
    page.locator(".errors a:has(code)").click()
    expect(page.locator(".lead")).to_contain_text("3 bugs")
    page.goto(f"/-/lookup?text={quote(OUR_LINE.replace('superblock', 'journal'))}")
    page.locator(".errors a:has(code)").click()
    expect(page.locator("#variants mark")).to_have_text("superblock")
    page.locator("#variants a").click()
    expect(page.locator("main .bugs")).to_contain_text("Volumes cannot be attached")


def test_a_bug_with_next_to_no_chance_is_not_shown_as_similar(visit, served):
    with KnowledgeBase(served, read_only=True) as base:
        matches = base.similar(7).matches + base.similar(2).matches
    faint = {match.bug.key for match in matches if match.confidence < 0.03}
    chances = [visit(f"/-/bug/{n}").locator("#similar .sureness").all_inner_texts() for n in (7, 2)]
    assert faint and chances[0]
    assert not {"<1%", "1%", "2%"} & {*chances[0], *chances[1]}
