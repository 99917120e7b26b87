"""GitHub's issues, pull requests, comments and timelines, from REST, GraphQL or `gh --json`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ingest.errors import InputError
from ingest.fix_claims import claimed_bugs
from ingest.formats import values
from ingest.formats.values import Json, as_object, label
from ingest.keys import LOCAL, host_of, make_key, split_key
from ingest.model import Bug, Change, ChangeState, Comment, Field, Link, Record, Role, Skipped, Supplement
from ingest.trackers.see_also import is_revert
from ingest.trackers.tracker import JsonReader

# As in `https://github.com/acme/widget/issues/12`, on the site or in its API.
_ADDRESS = re.compile(
    r"""(https?://[^/]++) (?:/api/v3)? (?:/repos)?
        /([\w.-]++/[\w.-]++) /(issues|pulls?|commits?) /(\w++)
    """,
    re.VERBOSE,
)
_PULL_REQUEST_FIELDS = frozenset(("merged_at", "mergedAt", "headRefName", "baseRefName", "isDraft", "head"))
_STATED_BY = {
    "status": "state",
    "keywords": "labels",
    "target_releases": "milestone",
    "assignee": "assignees",
}
_NOT_GITHUB_FIELDS = frozenset(
    ("description", "status", "resolution", "created", "product", "component", "version")
)
_GH_COMMENT_PAGE = 100
_STALE = re.compile(r"\b(?:stale|rotten|inactiv\w*|no[- ](?:\w+[- ])?activity)\b", re.IGNORECASE)
_FILE = "GitHub"
_LINKED = "linked as closing this issue"
REOPENED = "closed this issue, which was then reopened"


class GitHubJson(JsonReader):
    def read(self, record: Json) -> Iterable[Record] | None:
        return read_item(record) if _is_github(record) else None

    def is_event(self, record: Json) -> bool:
        return "event" in record and ("actor" in record or "node_id" in record)

    def read_events(self, events: list[Json]) -> Iterable[Record]:
        return read_timeline(events)


def _is_github(record: Json) -> bool:
    if "issue_url" in record and "body" in record:
        return True
    named = "number" in record or "/issues/" in (url := str(record.get("url"))) or "/pull/" in url
    return named and ("title" in record or "body" in record) and _NOT_GITHUB_FIELDS.isdisjoint(record)


def read_item(item: Json, tracker: str = LOCAL) -> Iterator[Record]:
    """An issue, a pull request or a lone comment. Raises InputError if it cannot be used."""
    item = as_object(item, "an issue")
    if "number" not in item and "issue_url" in item:
        yield _lone_comment(item, tracker)
    elif _is_pull_request(item):
        yield from _pull_request(item, tracker)
    else:
        bug = _issue(item)
        yield bug if tracker == LOCAL else bug.on_tracker(tracker)


def read_timeline(events: list[Json]) -> Iterator[Record]:
    """One issue's events. Only its comments tell which issue that is."""
    issues = {label(event.get("issue_url"), "issue_url") for event in events} - {None}
    address = _ItemAddress(issues.pop()) if len(issues) == 1 else None
    if address and address.number and (commits := _closing_commits(events)):
        yield Supplement(Bug(tracker=address.tracker, id=address.number, changes=commits), _FILE)
    for event in events:
        source = as_object(as_object(event.get("source"), "source").get("issue"), "source")
        if event.get("event") == "commented":
            yield _lone_comment(event, LOCAL)
        elif _is_pull_request(source):
            yield from _pull_request(source, LOCAL)
        else:
            yield Skipped("GitHub events that add nothing")


class _ItemAddress:
    """What the first usable one of an item's addresses tells."""

    def __init__(self, *urls: object) -> None:
        self.tracker = LOCAL
        self.repository = None
        self.number = None
        self.url = None
        self.is_pull_request = False
        for url in urls:
            if isinstance(url, str) and (found := _ADDRESS.match(url)) and (host := host_of(url)):
                site, self.repository, kind, self.number = found.groups()
                self.tracker = f"{host}/{self.repository.lower()}"
                self.is_pull_request = kind.startswith("pull")
                page = {"pulls": "pull", "commits": "commit"}.get(kind, kind)
                self.url = f"{site.partition(':')[0]}://{host}/{self.repository}/{page}/{self.number}"
                return

    @classmethod
    def of(cls, item: Json) -> "_ItemAddress":
        return cls(item.get("html_url"), item.get("url"))


def _field(item: Json, name: str) -> object:
    """A field by its REST name, or by its GraphQL name, which is the same in camel case."""
    first, _, second = name.partition("_")
    return item.get(name, item.get(first + second.title()))


def _nodes(value: object, field: str) -> list[object]:
    return values.as_list(value.get("nodes") if isinstance(value, dict) else value, field)


def _author(item: Json) -> str | None:
    return values.named(item.get("user") or item.get("author"), "login", "the author")


def label_names(item: Json) -> tuple[str, ...]:
    return values.unique(values.named(tag, "name", "a label") for tag in _nodes(item.get("labels"), "labels"))


def _comment(item: Json) -> Comment:
    created = values.time(_field(item, "created_at"), "a comment's time")
    return Comment(values.prose(item.get("body"), "a comment's body"), _author(item), created)


def _issue(item: Json) -> Bug:
    address = _ItemAddress.of(item)
    number = values.identifier(item.get("number"), "number") or address.number
    title = values.line(item.get("title"), "title")
    description = values.prose(item.get("body"), "body")
    if not (title or description):
        raise InputError("the issue has neither a title nor a body")
    status = (label(item.get("state"), "state") or "").upper() or None
    keywords = label_names(item)
    assignee = item.get("assignee") or next(iter(_nodes(item.get("assignees"), "assignees")), None)
    thread = item.get("comments_data", item.get("comments"))
    only_counted = isinstance(thread, int | str) and values.whole_number(str(thread))
    comments = [] if only_counted else values.objects(_nodes(thread, "comments"), "comments")
    events = values.objects(item.get("timeline") or item.get("events"), "events")
    history = [
        event for event in _nodes(item.get("timelineItems"), "timelineItems") if isinstance(event, dict)
    ]
    links = _duplicate_of(item, history) if status != "OPEN" else []

    changes = _closing_commits(events) + _closers(item, history)
    resolution = "DUPLICATE" if links else _resolution(item, keywords, status)
    is_unfixed = not any(change.role == "fix" for change in changes)
    if resolution == "FIXED" and is_unfixed and _closed_as_stale(item, keywords, [*events, *history]):
        resolution = "STALE"

    complete = values.stated(item, _STATED_BY)
    if status == "OPEN":
        complete |= {"resolution", "closed", "duplicate_of"}
    # gh stops at one page of comments without saying so.
    if isinstance(thread, list) and (len(thread) != _GH_COMMENT_PAGE or "created_at" in item):
        complete.add("comments")
    # A page of a GraphQL reply comes with its `pageInfo`. A sync joins the pages, and leaves that out.
    if isinstance(thread, dict) and thread.keys() == {"nodes"}:
        complete.add("comments")
    return Bug(
        tracker=address.tracker,
        id=number,
        url=address.url,
        title=title,
        product=address.repository,
        target_releases=values.unique([values.named(item.get("milestone"), "title", "milestone")]),
        status=status,
        resolution=resolution,
        keywords=keywords,
        reporter=_author(item),
        assignee=values.named(assignee, "login", "assignee"),
        created=values.time(_field(item, "created_at"), "created_at"),
        updated=values.time(_field(item, "updated_at"), "updated_at"),
        closed=None if status == "OPEN" else values.time(_field(item, "closed_at"), "closed_at"),
        description=description or None,
        comments=[_comment(comment) for comment in comments],
        links=links,
        changes=changes,
        fields=[Field("State reason", "reopened")]
        if status == "OPEN" and _was_reopened(item, [*events, *history])
        else [],
        complete=frozenset(complete),
    )


def _resolution(item: Json, keywords: tuple[str, ...], status: str | None) -> str | None:
    """A label outranks "completed", which is only what the Close button does by default."""
    if status == "OPEN":
        return None
    reason = values.resolution(_field(item, "state_reason"), "state_reason")
    if status != "CLOSED" or reason == "DUPLICATE":
        return reason
    return labelled_resolution(keywords) or reason


def _was_reopened(item: Json, events: list[Json]) -> bool:
    told = [
        _field(item, "state_reason"),
        *(event.get("event") or event.get("__typename") for event in events),
    ]
    return any(str(word).lower() in ("reopened", "reopenedevent") for word in told)


def _closed_as_stale(item: Json, keywords: tuple[str, ...], events: list[Json]) -> bool:
    """Such a bot often closes without a word, and a list of issues has no comments anyway."""
    closings = [e for e in events if e.get("event") == "closed" or e.get("__typename") == "ClosedEvent"]
    closer = closings[-1].get("actor") if closings else item.get("closed_by")
    name = values.named(closer, "login", "the closer") or ""
    is_bot = isinstance(closer, dict) and "Bot" in (closer.get("type"), closer.get("__typename"))
    return (is_bot or name.lower().endswith("bot")) and any(map(_STALE.search, (name, *keywords)))


def labelled_resolution(keywords: tuple[str, ...]) -> str | None:
    """What a label such as `triage/duplicate` or `closed::wontfix` says of a closed issue."""
    labelled = {values.resolution(re.split(r"[:/]", keyword)[-1]) for keyword in keywords}
    not_fixed = ("DUPLICATE", "WONTFIX", "NOTABUG", "WORKSFORME", "INVALID")
    return next((resolution for resolution in not_fixed if resolution in labelled), None)


def _duplicate_of(item: Json, history: list[Json]) -> list[Link]:
    """From GraphQL. The event that marks a duplicate stands in the histories of both issues."""
    master = item.get("duplicateOf")
    for event in () if master else history:
        kind = event.get("__typename")
        if kind == "MarkedAsDuplicateEvent" and _url(event.get("canonical")) != item.get("url"):
            master = event.get("canonical")
        elif kind == "ReopenedEvent" or (
            kind == "UnmarkedAsDuplicateEvent" and _url(event.get("canonical")) != item.get("url")
        ):
            master = None
    address = _ItemAddress(_url(master))
    if address.number is None or address.is_pull_request:
        return []
    return [Link("duplicate_of", make_key(address.tracker, address.number), "marked as a duplicate")]


def _closers(item: Json, history: list[Json]) -> list[Change]:
    """From GraphQL: the pull requests and commits that closed the issue, or are linked to close it."""
    changes: dict[str, Change] = {}
    for pull in _nodes(item.get("closedByPullRequestsReferences"), "closing pull requests"):
        if isinstance(pull, dict) and (url := _ItemAddress.of(pull).url):
            state = _merge_state(pull)
            fixes = state == "merged" and item.get("state") == "CLOSED" and not _reverts(pull)
            changes[url] = Change(
                url, "fix" if fixes else "mention", _LINKED, state=state, proposed=_is_open(pull)
            )
    closed_by: list[str] = []
    for event in history:
        if event.get("__typename") == "ReopenedEvent":
            changes |= {url: replace(changes[url], role="mention", evidence=REOPENED) for url in closed_by}
        elif (closer := _ItemAddress(_url(event.get("closer")))).url:
            role: Role = "mention" if _reverts(event["closer"]) else "fix"
            evidence = f"closed by this {'pull request' if closer.is_pull_request else 'commit'}"
            changes[closer.url] = Change(closer.url, role, evidence, state="merged")
            closed_by.append(closer.url)
    return list(changes.values())


def _url(node: object) -> object:
    return node.get("url") if isinstance(node, dict) else None


def _reverts(pull: Json) -> bool:
    return is_revert(values.line(pull.get("title"), "title") or "")


def _closing_commits(events: list[Json]) -> list[Change]:
    commits: list[Change] = []
    for event in events:
        if event.get("event") == "reopened":
            commits = [replace(commit, role="mention") for commit in commits]
        elif event.get("event") == "closed" and (url := _ItemAddress(event.get("commit_url")).url):
            commits.append(Change(url, "fix", "closed by this commit", state="merged"))
    return commits


def _lone_comment(item: Json, tracker: str) -> Supplement | Skipped:
    if _ItemAddress.of(item).is_pull_request:
        return Skipped("comments on pull requests")
    address = _ItemAddress(item.get("issue_url"), item.get("html_url"), item.get("url"))
    if not (address.number or "").isdigit():
        raise InputError("the comment does not say which issue it belongs to")
    tracker = address.tracker if tracker == LOCAL else tracker
    return Supplement(Bug(tracker=tracker, id=address.number, comments=[_comment(item)]), _FILE)


def _is_pull_request(item: Json) -> bool:
    return (
        bool(item.get("pull_request") or item.get("isPullRequest"))
        or not _PULL_REQUEST_FIELDS.isdisjoint(item)
        or item.get("state") == "MERGED"
        or _ItemAddress.of(item).is_pull_request
    )


def _merge_state(item: Json) -> ChangeState | None:
    details = item | as_object(item.get("pull_request"), "pull_request")
    state = (label(item.get("state"), "state") or "").lower()
    if _field(details, "merged_at") or details.get("merged") is True or state == "merged":
        return "merged"
    # Older REST replies call a merged pull request "closed" and say no more; gh says "MERGED".
    told = "merged_at" in details or "mergedAt" in details or item.get("state") == "CLOSED"
    return "unmerged" if told or state == "open" else None


def _is_open(pull: Json) -> bool:
    return str(pull.get("state")).lower() == "open"


def _pull_request(item: Json, tracker: str) -> Iterator[Record]:
    address = _ItemAddress.of(item)
    if address.url is None:
        yield Skipped("pull requests exported without their url")
        return
    url = f"{address.url.rsplit('/', 2)[0]}/pull/{address.number}"
    title = values.line(item.get("title"), "title") or ""
    claims = dict(claimed_bugs(f"{title}\n{values.prose(item.get('body'), 'body')}", address.tracker))
    for closed in values.objects(_nodes(item.get("closingIssuesReferences"), "closing issues"), "issues"):
        if (issue := _ItemAddress.of(closed)).number:
            claims.setdefault(make_key(issue.tracker, issue.number or ""), _LINKED)
    if not claims:
        yield Skipped("pull requests that name no bug as fixed")
    state = _merge_state(item)
    fixes = state == "merged" and not is_revert(title)
    for key, sentence in claims.items():
        owner, bug_id = split_key(key)
        owner = tracker if owner == address.tracker and tracker != LOCAL else owner
        change = Change(url, "fix" if fixes else "mention", sentence, state=state, proposed=_is_open(item))
        yield Supplement(Bug(tracker=owner, id=bug_id, changes=[change]), url, optional=True)
