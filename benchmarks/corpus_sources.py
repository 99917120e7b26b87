"""The public archives that the corpora are made from, and a reader for each."""

import csv
import hashlib
import html
import json
import re
import subprocess
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

FIRST_NUMBER = 100_001
"""Bugs whose keys are no numbers are numbered from here, oldest first."""


class Post(NamedTuple):
    time: str
    author: str
    text: str


@dataclass
class Report:
    """A bug as its archive has it, with all that became known later. Times are in UTC, as ISO 8601."""

    id: int
    summary: str
    text: str
    product: str
    created: str
    closed: str | None
    resolution: str
    dupe_of: int | None
    alias: str | None = None
    creator: str = ""
    component: list[str] = field(default_factory=list)
    version: list[str] = field(default_factory=list)
    comments: list[Post] = field(default_factory=list)
    was_triaged: bool = True
    """Whether a link would have been made, had this bug been a duplicate."""


def files_in(clone, pattern):
    """The path and the bytes of each committed file whose path fits the pattern."""
    git = ["git", "-C", str(clone)]
    listing = subprocess.check_output([*git, "ls-tree", "-r", "HEAD"], encoding="utf-8", errors="replace")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*git, "cat-file", "--batch"], **pipes) as reader:
        for row in listing.splitlines():
            _mode, _kind, blob, path = row.split(maxsplit=3)
            if not re.fullmatch(pattern, path):
                continue
            reader.stdin.write(f"{blob}\n".encode())
            reader.stdin.flush()
            size = reader.stdout.readline().split()[-1]
            if size != b"missing":
                yield path, reader.stdout.read(int(size))
                # Git ends each file with a newline of its own.
                reader.stdout.readline()


def pseudonym(name):
    return "user-" + hashlib.sha256(name.encode()).hexdigest()[:8] if name else ""


# Jira's JSON, one issue a file.


def in_utc(time):
    return datetime.fromisoformat(time).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if time else None


def name_of(thing):
    return (thing or {}).get("name", "")


def linked_as_duplicates(fields):
    """The keys at the other end of an issue's duplicate links, those that it points to first."""
    links = [link for link in fields.get("issuelinks") or [] if "uplic" in link["type"]["name"]]
    links.sort(key=lambda link: "outwardIssue" not in link)
    return [(link.get("outwardIssue") or link["inwardIssue"])["key"] for link in links]


def jira_reports(documents):
    issues = {document["key"]: document["fields"] for document in documents if "fields" in document}
    oldest_first = sorted(issues, key=lambda key: (in_utc(issues[key]["created"]), key))
    numbers = {key: number for number, key in enumerate(oldest_first, FIRST_NUMBER)}
    for key, fields in issues.items():
        resolution = name_of(fields.get("resolution"))
        masters = [other for other in linked_as_duplicates(fields) if other in issues and other != key]
        comments = (fields.get("comment") or {}).get("comments", [])
        yield Report(
            id=numbers[key],
            alias=key,
            summary=fields.get("summary") or "",
            text=fields.get("description") or "",
            product=key.split("-")[0],
            component=[component["name"] for component in fields.get("components") or []],
            version=[version["name"] for version in fields.get("versions") or []],
            creator=pseudonym(name_of(fields.get("reporter"))),
            created=in_utc(fields["created"]),
            closed=in_utc(fields.get("resolutiondate")),
            resolution=re.sub(r"\W", "", resolution).upper(),
            dupe_of=numbers[masters[0]] if masters and resolution == "Duplicate" else None,
            comments=[jira_post(comment) for comment in comments],
        )


def jira_post(comment):
    author = pseudonym(name_of(comment.get("author")))
    return Post(in_utc(comment["created"]), author, comment.get("body") or "")


def hadoop(clone):
    documents = []
    for _, content in files_in(clone, r"bug_reports/\w+/details/(?:HADOOP|HDFS|MAPREDUCE|YARN)-\d+\.json"):
        # A file that is not JSON holds no issue.
        with suppress(ValueError):
            documents.append(json.loads(content))
    return jira_reports(documents)


def titanium(clone):
    return jira_reports(json.loads(content) for _, content in files_in(clone, r"data/.*/[A-Z]+-\d+\.json"))


# Bugzilla's HTML, one page a bug.

COMMENT_START = re.compile(r'<div id="c(?=\d+" class="bz_comment)')  # <div id="c3" class="bz_comment">
SHOW_OTHER_BUGS = re.compile(r"\s*\((show other bugs)?\)$")
REPORTED = r"Reported:\s*</th>\s*<td>\s*(\d{4}-\d\d-\d\d \d\d:\d\d)"  # Reported:</th><td>2013-01-31 09:15


def text_at(pattern, markup):
    """The pattern's first group, without tags."""
    found = re.search(pattern, markup, re.DOTALL)
    return html.unescape(re.sub(r"<[^>]*>", "", found[1])) if found else ""


def words_at(pattern, markup):
    return " ".join(text_at(pattern, markup).split())


def bugzilla_posts(thread):
    """Each post by its number. The description is number 0."""
    posts = {}
    for markup in COMMENT_START.split(thread)[1:]:
        number = int(markup.partition('"')[0])
        time = words_at(r'bz_comment_time">(.*?)</span>', markup)
        posts[number] = Post(
            time=time.replace(" UTC", "Z").replace(" ", "T"),
            author=pseudonym(words_at(r'bz_comment_user">(.*?)</span>', markup)),
            text=text_at(r'<pre class="bz_comment_text[^>]*>(.*?)</pre>', markup),
        )
    return posts


def closing_time(form, comments):
    """A page gives no such time. A duplicate's is that of its notice, and any other's its last change."""
    notices = [post for post in comments if "This bug has been marked as a duplicate" in post.text]
    if notices:
        return notices[-1].time
    return text_at(r'name="delta_ts" value="(.*?)"', form).replace(" ", "T") + "Z"


def xamarin(clone):
    for path, content in files_in(clone, r"\d+/\d+/bug\.html"):
        page = content[content.find(b'<div id="bugzilla-body"') :].decode(errors="replace")
        form, _, thread = page.partition('<div id="comments"')
        status = words_at(r'id="static_bug_status">(.*?)</span>', form)  # RESOLVED DUPLICATE of bug 12
        if not status or not thread:
            continue
        resolution = status.split()[1] if " " in status else ""
        master = text_at(r"bug (\d+)", status) if resolution == "DUPLICATE" else ""
        posts = bugzilla_posts(thread)
        opening = posts.pop(0, Post("", "", ""))
        comments = list(posts.values())
        component = words_at(r'id="field_container_component">(.*?)</td>', form)
        yield Report(
            id=int(path.split("/")[1]),
            summary=words_at(r'id="short_desc_nonedit_display">(.*?)</span>', form),
            text=opening.text,
            product=words_at(r'id="field_container_product">(.*?)</td>', form),
            component=[SHOW_OTHER_BUGS.sub("", component)],
            version=[words_at(r">Version:</a>\s*</th>\s*<td>(.*?)</td>", form)],
            creator=opening.author,
            created=opening.time or text_at(REPORTED, form).replace(" ", "T") + ":00Z",
            closed=closing_time(form, comments) if resolution else None,
            resolution=resolution,
            dupe_of=int(master) if master else None,
            comments=comments,
        )


# syzbot's crashes: an SQL dump, and a file for each crash's log.

INSERTED_VALUES = re.compile(r"^INSERT INTO \S+ VALUES \((.*)\);\s*$", re.MULTILINE)
COMMIT = re.compile(r"[0-9a-f]{40}")
KEY_LENGTH = 40


class Crash(NamedTuple):
    key: str
    title: str
    reported: str
    patched: str
    fix: frozenset[str]


def syzbot_crashes(clone):
    [(_, dump)] = files_in(clone, r"syzbot_data/syzbot_bug_info\.sql")
    inserted = INSERTED_VALUES.findall(dump.decode())
    for row in csv.reader(inserted, quotechar="'", escapechar="\\", skipinitialspace=True):
        key, title = row[:2]
        state = row[6]
        reported, patched, commits = row[9:12]
        is_fixed = state == "fixed" and patched != "NULL"
        if reported != "NULL":
            yield Crash(key, title, reported, patched, frozenset(COMMIT.findall(commits) if is_fixed else ()))


def syzbot(clone):
    """Two crashes are duplicates when the same commits fixed them. Dates are whole days."""
    logs = {
        Path(path).stem[-KEY_LENGTH:]: content.decode(errors="replace")
        for path, content in files_in(clone, r"syzbot_data/sample_crash_report/\w+\.txt")
    }
    crashes = [crash for crash in syzbot_crashes(clone) if logs.get(crash.key, "").strip()]
    crashes.sort(key=lambda crash: (crash.reported, crash.key))
    first_with_fix = {}
    for number, crash in enumerate(crashes, FIRST_NUMBER):
        report = Report(
            id=number,
            alias=crash.key,
            summary=crash.title,
            text=logs[crash.key],
            product="linux",
            created=f"{crash.reported}T00:00:00Z",
            closed=None,
            resolution="",
            dupe_of=None,
            was_triaged=bool(crash.fix),
        )
        if crash.fix:
            master = first_with_fix.setdefault(crash.fix, number)
            report.closed = f"{max(crash.reported, crash.patched)}T23:59:59Z"
            report.resolution = "FIXED" if master == number else "DUPLICATE"
            report.dupe_of = None if master == number else master
        yield report


class Source(NamedTuple):
    address: str
    read: Callable[[Path], Iterable[Report]] | None
    """None for a corpus that can be checked, but not built."""


SOURCES = {
    "hadoop": Source("https://github.com/SPEAR-SE/LogInBugReportsEmpirical_Data", hadoop),
    "titanium": Source("https://github.com/tidev/jira-archive", titanium),
    "xamarin": Source("https://github.com/xamarin/bugzilla-archives", xamarin),
    "syzbot": Source("https://github.com/seclab-fudan/SyzbotCauseBisectionStudy", syzbot),
    "openshift": Source("https://github.com/openshift/lightspeed-rag-content", None),
}
