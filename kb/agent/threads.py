"""One issue's thread on each kind of tracker. The only writes are to add a comment and to edit one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, cast
from urllib.parse import quote

from ingest.bot_mark import is_bot_comment
from ingest.keys import split_key
from ingest.readers.bugzilla_json import read_bug
from ingest.readers.github_json import read_item
from ingest.readers.jira_json import read_issue
from ingest.references import key_from_url
from ingest.trackers import connect, parse_source
from ingest.trackers.bugzilla import BugzillaFeed
from ingest.trackers.client import Refused
from ingest.trackers.feed import Feed, dig, next_offset
from kb import Bug, InputError, SyncError

_NOT_AUTHORISED = 304


@dataclass(frozen=True)
class Post:
    id: str
    text: str
    author: str | None
    is_person: bool = False
    """Where the tracker tells people from apps."""


class Thread(ABC):
    kind: ClassVar[str]

    def __init__(self, feed: Feed, number: str) -> None:
        self._feed, self._client, self._source = feed, feed.client, feed.source
        self._number = quote(number, safe="")

    @abstractmethod
    def issue(self) -> Bug:
        """Without its comments."""

    @abstractmethod
    def posts(self) -> list[Post]: ...

    @abstractmethod
    def add(self, text: str) -> None: ...

    @abstractmethod
    def edit(self, post: Post, text: str) -> bool:
        """False where the tracker has no way to edit."""

    @abstractmethod
    def _is_own(self, post: Post) -> bool:
        """Whether the account that is signed in wrote the post."""

    def own_post(self, posts: list[Post]) -> Post | None:
        """Anyone can type the mark, so the author counts too.

        A dry run without a token has no account, and takes the first marked comment for the bot's.
        """
        marked = [post for post in posts if is_bot_comment(post.text)]
        if self._feed.credentials:
            return next(filter(self._is_own, marked), None)
        return next(iter(marked), None)


class GitHubThread(Thread):
    kind = "github"

    def __init__(self, feed: Feed, number: str) -> None:
        super().__init__(feed, number)
        self._repository = feed.source.url

    def issue(self) -> Bug:
        try:
            item = self._client.get(f"{self._repository}/issues/{self._number}").data
        except Refused as error:
            if error.status != 404 or "/api/v3/" not in self._repository:
                raise
            self._repository = self._repository.replace("/api/v3/", "/", 1)  # An API with a host of its own.
            return self.issue()
        item = {**self._feed.objects([item])[0], "comments": []}
        if "pull_request" in item:
            raise InputError(f"{self._source.tracker}#{self._number} is a pull request, not an issue")
        if str(item.get("number")) != self._number:
            raise InputError(f"{self._source.tracker}#{self._number} has moved; give its new address")
        return next(record for record in read_item(item, self._source.tracker) if isinstance(record, Bug))

    def posts(self) -> list[Post]:
        comments = self._feed.get_parts(f"{self._repository}/issues/{self._number}/comments?per_page=100")
        return [
            Post(
                str(c.get("id")),
                c.get("body") or "",
                dig(c, "user", "login"),
                dig(c, "user", "type") == "User",
            )
            for c in comments
        ]

    def add(self, text: str) -> None:
        self._client.send("POST", f"{self._repository}/issues/{self._number}/comments", {"body": text})

    def edit(self, post: Post, text: str) -> bool:
        self._client.send("PATCH", f"{self._repository}/issues/comments/{quote(post.id)}", {"body": text})
        return True

    def _is_own(self, post: Post) -> bool:
        # GitHub refuses to name the account of an app or a workflow.
        user = self._client.find(f"{self._repository.rpartition('/repos/')[0]}/user", absent=[403])
        return post.author == dig(user, "login") if user else not post.is_person


class JiraThread(Thread):
    """Version 2 of the API takes wiki markup, on Cloud as on Data Center."""

    kind = "jira"

    @property
    def _path(self) -> str:
        return f"/rest/api/2/issue/{self._number}"

    def issue(self) -> Bug:
        data = self._client.get(self._path, [("expand", "names")]).data
        return read_issue(self._feed.objects([data])[0], self._source.tracker, self._source.url)

    def posts(self) -> list[Post]:
        found: dict[str, Post] = {}
        while True:
            start = len(found)
            data = self._client.get(f"{self._path}/comment", [("startAt", str(start))]).data
            for comment in self._feed.objects(dig(data, "comments")):
                post = Post(
                    str(comment.get("id")), str(comment.get("body")), _jira_user(comment.get("author"))
                )
                found[post.id] = post
            if next_offset(start, len(found) - start, data.get("total")) is None:
                return list(found.values())

    def add(self, text: str) -> None:
        self._client.send("POST", f"{self._path}/comment", {"body": text})

    def edit(self, post: Post, text: str) -> bool:
        self._client.send("PUT", f"{self._path}/comment/{quote(post.id)}", {"body": text})
        return True

    def _is_own(self, post: Post) -> bool:
        return bool(post.author == _jira_user(self._client.get("/rest/api/2/myself").data))


class BugzillaThread(Thread):
    kind = "bugzilla"

    @property
    def _rest(self) -> str:
        return cast(BugzillaFeed, self._feed).rest

    def issue(self) -> Bug:
        bugs = self._feed.objects(dig(self._client.get(f"{self._rest}/bug/{self._number}").data, "bugs"))
        if not bugs:
            raise SyncError(f"{self._source.tracker} does not show bug {self._number}")
        self._number = quote(str(bugs[0].get("id")), safe="")  # It may have been asked for by an alias.
        description = [comment for comment in self._comments() if comment.get("count") == 0]
        return read_bug({**bugs[0], "comments": description}, self._source.tracker, self._source.url)

    def posts(self) -> list[Post]:
        """A private description is missing from the thread, so only a comment's number tells what it is."""
        return [
            Post(str(comment.get("id")), comment.get("text") or "", comment.get("creator"))
            for comment in self._comments()
            if comment.get("count") != 0
        ]

    def add(self, text: str) -> None:
        self._client.send("POST", f"{self._rest}/bug/{self._number}/comment", {"comment": text})

    def edit(self, post: Post, text: str) -> bool:
        """Only a Bugzilla with the EditComments extension, such as Mozilla's, has this route.

        It refuses an account that lacks the `editbugs` right.
        """
        try:
            self._client.send(
                "PUT", f"{self._rest}/editcomments/comment/{quote(post.id)}", {"new_comment": text}
            )
        except Refused as error:
            if error.status == 404 or error.code == _NOT_AUTHORISED:
                return False
            raise
        return True

    def _is_own(self, post: Post) -> bool:
        """Bugzilla 5.0 and 5.2 lack `whoami`, but show saved searches only to the user who owns them."""
        if account := dig(self._client.find(f"{self._rest}/whoami"), "name"):
            return bool(post.author == account)
        reply = self._client.get(f"{self._rest}/user", [("names", post.author or "")])
        return any("saved_searches" in user for user in self._feed.objects(dig(reply.data, "users")))

    def _comments(self) -> list[dict[str, Any]]:
        data = self._client.get(f"{self._rest}/bug/{self._number}/comment").data
        return self._feed.objects(dig(data, "bugs", self._number, "comments"))


@contextmanager
def open_thread(url: str) -> Iterator[Thread]:
    if not (key := key_from_url(url)):
        raise InputError(f"{url} is not the address of an issue on GitHub, Jira or Bugzilla")
    source = parse_source(url)
    threads = {thread.kind: thread for thread in (GitHubThread, JiraThread, BugzillaThread)}
    if source.kind not in threads:
        raise InputError(f"the bot comments on GitHub, Jira and Bugzilla, not on {source.kind}")
    with connect(source) as feed:
        yield threads[source.kind](feed, split_key(key)[1])


def _jira_user(user: Any) -> Any:
    return dig(user, "accountId") or dig(user, "name")
