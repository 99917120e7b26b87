"""One small export in each format, and helpers that read them."""

import io
import json

from ingest.model import Bug, Located, Note, Problem
from ingest.readers import read_located
from ingest.trackers.bugzilla.text import read_pages

TITLE = "Café gear slips"

BUGZILLA_BUG = {
    "id": 7001, "summary": TITLE, "product": "Widget", "component": ["Gears"], "version": ["2.1"],
    "target_release": ["---"], "status": "CLOSED", "resolution": "DUPLICATE", "dupe_of": 7002,
    "creation_time": "2024-03-25T10:30:00Z", "last_change_time": "2024-04-01T08:00:00Z",
    "comments": [{"count": 0, "text": "It slips."}, {"count": 1, "text": "Same here.", "author": "dev2"}],
}  # fmt: skip

BUGZILLA_XML = f"""<?xml version="1.0" standalone="yes"?>
<!DOCTYPE bugzilla SYSTEM "bugzilla.dtd">
<bugzilla urlbase="https://bugs.example.com/">
<bug><bug_id>7001</bug_id><short_desc>{TITLE}</short_desc><creation_ts>2024-03-25 06:30 EDT</creation_ts>
<bug_status>CLOSED</bug_status><resolution>DUPLICATE</resolution><dup_id>7002</dup_id>
<dependson>1</dependson><dependson>2</dependson>
<long_desc><who name="">one</who><thetext>It slips.</thetext></long_desc>
<long_desc isprivate="1"><who>dev2</who><thetext>Same here.</thetext></long_desc>
<attachment><attachid>5</attachid><filename>gear.log</filename><data encoding="base64">Z2VhciBmYWlsZWQ=</data></attachment>
</bug>
</bugzilla>
"""

BUGZILLA_HTML = f"""<html><head><title>7001 – {TITLE}</title><style>.bz_comment_text {{}}</style>
<link rel="Top" href="https://bugs.example.com/"></head><body><table>
<tr><th>Status:</th><td>RESOLVED DUPLICATE of <a
  href="show_bug.cgi?id=7002">bug 7002</a></td></tr>
<tr><th>Product:</th><td><select><option>Other</option><option selected>Widget</option></select></td></tr></table>
<div id="c0" class="bz_comment"><span class="bz_comment_user">One</span>
<span class="bz_comment_time">2024-03-25 10:30:00 UTC</span><pre class="bz_comment_text">It slips.</pre></div>
<div id="c1" class="bz_comment"><span class="bz_comment_user">Two</span><pre class="bz_comment_text">Same here.</pre></div>
</body></html>
"""

JIRA_ISSUE = {
    "id": "10010", "key": "GEAR-7", "self": "https://jira.example.com/rest/api/2/issue/10010",
    "fields": {"summary": TITLE, "description": "It slips.", "created": "2024-03-25T11:30:00.000+0100"},
}  # fmt: skip

JIRA_XML = f"""<!-- exported for a test -->
<rss version="0.92"><channel><item><title>[GEAR-7] {TITLE}</title><key id="1">GEAR-7</key>
<link>https://jira.example.com/browse/GEAR-7</link><description>&lt;p&gt;It slips.&lt;/p&gt;</description>
<created>Mon, 25 Mar 2024 12:30:00 +0200 (EET)</created><resolution id="10002">Дубликат</resolution>
<comments><comment author="dev2" rolelevel="Developers">Same here.</comment></comments>
<issuelinks><issuelinktype><name>Duplicate</name><outwardlinks description="duplicates">
<issuelink><issuekey>GEAR-8</issuekey></issuelink></outwardlinks></issuelinktype></issuelinks>
</item></channel></rss>
""".replace("Дубликат", "".join(f"&#{ord(letter)};" for letter in "Дубликат"))

GITHUB_ISSUE = {
    "number": 7, "title": TITLE, "body": "It slips.", "state": "open", "comments": 1,
    "html_url": "https://github.com/Example/widget/issues/7", "created_at": "2024-03-25T10:30:00Z",
}  # fmt: skip

TABLES = {
    "bugzilla": [["bug_id", "short_desc", "opendate", "version"], ["7001", TITLE, "2024-03-25 10:30:00", "2.1"]],
    "bugzilla, human": [["Bug ID", "Summary", "Opened", "Keywords"], ["7001", TITLE, "2024-03-25 10:30:00", "---"]],
    "jira": [
        ["Summary", "Issue key", "Created", "Labels", "Labels", "Comment", "Outward issue link (Cloners)", "Outward issue link (Cloners)"],
        [TITLE, "GEAR-7 ", "25/Mar/24 10:30 AM", "a", "b", "26/Mar/24 8:08 PM;dev2;Same; here.\nAgain.", "GEAR-1", "GEAR-2"],
    ],
    "plain": [["id", "title", "description", "created"], ["7001", TITLE, 'It slips,\nand "stops".', "2024-03-25 10:30"]],
}  # fmt: skip


def table(rows, separator=","):
    return "".join(separator.join('"' + cell.replace('"', '""') + '"' for cell in row) + "\n" for row in rows)


EXPORTS = {
    "bugzilla json": json.dumps({"bugs": [BUGZILLA_BUG]}, indent=1, ensure_ascii=False),
    "bugzilla lines": json.dumps(BUGZILLA_BUG, ensure_ascii=False) + "\n",
    "bugzilla xml": BUGZILLA_XML,
    "bugzilla html": BUGZILLA_HTML,
    "bugzilla text": f"Bug 7001 - {TITLE}\nProduct: Widget\nStatus: NEW\nVersion: 2.1\nDescription One 2024-03-25 10:30:00 UTC\nIt slips.\n",
    "jira json": json.dumps({"issues": [JIRA_ISSUE]}, indent=1, ensure_ascii=False),
    "jira xml": JIRA_XML,
    "github": json.dumps([GITHUB_ISSUE], indent=1, ensure_ascii=False),
    "plain lines": json.dumps({"Title": TITLE, "Body": "It slips.", "Date": "25 March 2024 10:30"}, ensure_ascii=False),
    "markdown": f"# {TITLE}\nDate: 2024-03-25 10:30\nVersion: 2.1\n\nIt fails.\n\n## Steps to reproduce\nTurn it.\n",
    **{f"{name} csv": table(rows) for name, rows in TABLES.items()},
}  # fmt: skip


def read_paths(paths, **options):
    """The records in files, without their places and the notes."""
    found = read_located(paths, **options)
    return [one.bug if isinstance(one, Located) else one for one in found if not isinstance(one, Note)]


def read_text(text, file):
    return (page.bug if isinstance(page, Located) else page for page in read_pages(text, file))


def read(*files, **options):
    """The records in bytes, text, or values saved as JSON."""
    texts = (file if isinstance(file, str | bytes) else json.dumps(file) for file in files)
    return list(read_paths([io.BytesIO(t.encode() if isinstance(t, str) else t) for t in texts], **options))


def read_bug(file):
    (bug,) = read(file)
    assert isinstance(bug, Bug), bug
    return bug


def outline(records):
    """Each bug's id, and each problem's cause."""
    return [record.cause if isinstance(record, Problem) else record.id for record in records]


def links(bug):
    return [(link.kind, link.target.rpartition(":")[2]) for link in bug.links]
