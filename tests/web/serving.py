"""Bugs to serve, and ways to serve them."""

import asyncio
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import lxml.html

from kb import Bug, Change, Comment, KnowledgeBase, Link, Workaround

TRACKER = "bugs.example.com"
FIX = "https://git.example.com/acme/store/pull/12"
CAUSE = "https://git.example.com/acme/store/commit/0123abcd4567ef890123abcd4567ef890123abcd"
ERROR = 'level=error msg="cannot attach volume on {}: ledger checksum disagrees with superblock generation"'
THEIR_LINE = "Jan 03 10:00:01 node-1.example.com stored[11]: " + ERROR.format("192.0.2.7")
OUR_LINE = "Mar 09 22:15:40 edge-4.example.com stored[907]: " + ERROR.format("198.51.100.23")
SYMPTOM = 'level=fatal msg="rollout did not complete: timed out waiting for the condition"'
ATTACK = (
    "\"'></title></textarea></svg><script>window.attacked=1</script><img src=x onerror=window.attacked=1>"
)
HOSTILE_LINE = f"ERROR: widget renderer rejected the sprocket manifest {ATTACK}"
FORMULA = '=HYPERLINK("http://example.com","x")'
MARK = "/-/bugkb/mark"
TWIN = "Scheduler forgets cron jobs after a daylight saving change"


def bug(number, title, description="", **fields):
    defaults = {
        "tracker": TRACKER,
        "product": "Acme",
        "components": ["Storage"],
        "status": "NEW",
        "created": f"2024-{number % 12 + 1:02}-03",
    }
    return Bug(id=number, title=title, description=description, **defaults | fields)


def closed(resolution):
    return {"status": "CLOSED", "resolution": resolution}


BUGS = [
    bug(
        1,
        "Volumes cannot be attached after a power cut",
        f"The node comes back without its volumes.\n\n{THEIR_LINE}\n{THEIR_LINE.replace('10:00:01', '10:00:31')}\n\nIt never recovers.",
        url=f"https://{TRACKER}/show_bug.cgi?id=1",
        versions=["1.2.0"],
        fixed_in=["1.2.4"],
        keywords=["Regression"],
        advisories=["RHBA-2024:900001"],
        changes=[Change(FIX, "fix"), Change(CAUSE, "cause")],
        comments=[Comment("Workaround: run storectl rebuild-ledger and restart the node.", "dev@example.com")],
        **closed("FIXED"),
    ),
    bug(2, "Disks missing following an unclean shutdown", links=[Link("duplicate_of", f"{TRACKER}:1")], **closed("DUPLICATE")),
    bug(3, "[1.1] Backport of the ledger repair", links=[Link("clone_of", f"{TRACKER}:1"), Link("has_clone", f"{TRACKER}:99")], target_releases=["1.1.9"], **closed("FIXED")),
    bug(4, "Proxy settings are ignored by the fetcher", SYMPTOM, components=["Network"], versions=["1.0"], **closed("WONTFIX")),
    bug(5, "Jumbo frames break the overlay", SYMPTOM, components=["Network"], versions=["1.0"]),
    bug(6, "Clock skew makes the certificate invalid", SYMPTOM, versions=["1.1"], product="Other"),
    bug(7, TWIN, "Nightly cron jobs vanish from the scheduler queue when daylight saving time starts."),
    bug(8, TWIN + " again", "Nightly cron jobs vanish from the scheduler queue when daylight saving time starts."),
    bug(9, FORMULA, "-2+3\n@SUM(A1)", components=["@risk"], product="\t=1", severity="-5"),
    bug(
        10,
        f"Sprocket widget {ATTACK}",
        f"See javascript:window.attacked=1 and https://example.com/{ATTACK}\n{HOSTILE_LINE}",
        url="javascript:window.attacked=1",
        status=ATTACK,
        product=ATTACK,
        components=[ATTACK],
        versions=[ATTACK],
        advisories=[ATTACK],
        comments=[Comment(ATTACK, ATTACK)],
        changes=[Change("javascript:window.attacked=1//pull/1", "fix", ATTACK), Change(f"https://example.com/{ATTACK}", "cause")],
        workarounds=[Workaround(ATTACK)],
        links=[Link("has_clone", f"{TRACKER}:98")],
    ),
    bug(11, "A report from a repository", tracker="git.example.com/acme/store"),
    bug(11, "The same number on the tracker"),
]  # fmt: skip


def fill(path, bugs=BUGS):
    with KnowledgeBase(path) as base:
        for each in bugs:
            assert not base.add(each).problems
        base.triage()
    return path


class Client:
    """Sends requests to a Datasette in this process."""

    def __init__(self, datasette):
        self.datasette, self.app = datasette, datasette.app()
        self.loop = asyncio.new_event_loop()
        self.http = httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url="http://localhost")

    def request(self, method, path, **options):
        self.http.cookies.clear()
        return self.loop.run_until_complete(self.http.request(method, path, **options))

    def get(self, path, **parameters):
        return self.request("GET", path, params=parameters or None)

    def post(self, path, **options):
        return self.request("POST", path, **options)

    def follow(self, response):
        assert response.status_code in (302, 303), response.text
        return self.get(response.headers["location"])

    def page(self, path, status=200, **parameters):
        return document(self.get(path, **parameters), status)

    def close(self):
        self.loop.close()
        self.datasette.executor.shutdown()


class Person:
    """Someone who is signed in, and sends the forms of a page as a browser does."""

    def __init__(self, site, name="ana"):
        self.site = site
        self.token = site.datasette.sign("any", "csrftoken")
        actor = site.datasette.sign({"a": {"id": name}}, "actor")
        self.headers = {"cookie": f"ds_actor={actor}; ds_csrftoken={self.token}"}

    def open(self, address):
        response = self.site.request("GET", address, headers=self.headers, follow_redirects=False)
        return self.open(response.headers["location"]) if response.is_redirect else document(response)

    def post(self, fields, **headers):
        return self.site.post(MARK, data={"csrftoken": self.token, **fields}, headers=self.headers | headers)

    def press(self, page, label, **typed):
        form = page.xpath(f"//form[.//button[starts-with(., '{label}')]]")[0]
        response = self.post(dict(form.form_values()) | typed)
        assert response.status_code == 303, response.text
        return self.open(response.headers["location"])


def document(response, status=200):
    assert response.status_code == status, response.text
    return lxml.html.fromstring(response.text)


def texts(element, xpath):
    return [" ".join(found.text_content().split()) for found in element.xpath(xpath)]


def numbers(page):
    """The bugs in the list's rows."""
    return texts(page, "//td[@class='number']")


def facts(element):
    return dict(zip(texts(element, ".//dt"), texts(element, ".//dd"), strict=True))


@contextmanager
def running(*arguments, until=r"http://127\.0\.0\.1:[1-9]\d*", **options):
    """A Python process that serves on a free port of the loopback interface. Gives the address it prints."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    ) as process:
        try:
            said = ""
            while not (address := re.search(until, said)):
                line = process.stdout.readline()
                assert line, f"the server stopped: {said}"
                said += line
            yield address[0]
        finally:
            process.terminate()
