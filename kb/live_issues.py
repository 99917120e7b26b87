"""Issues as their trackers show them now: the one that the bot comments on, and those that it quotes."""

import re
from contextlib import ExitStack
from dataclasses import replace

from ingest.bot_mark import BOT_MARK, is_bot_comment
from ingest.errors import InputError
from ingest.facts import add_facts
from ingest.keys import audience_of
from ingest.model import Bug, Comment
from ingest.redact import redact_bug
from ingest.trackers import tracker_of
from ingest.trackers.addresses import parse_source
from ingest.trackers.feed import Feed
from ingest.trackers.paging import BEGINNING, Place
from ingest.trackers.sync import connect, open_thread
from ingest.trackers.tracker import SyncSource
from kb.render.markup import MARKUPS
from kb.results.reports import BotAction
from kb.store.privacy import Private

_WORD = re.compile(r"[^\W_]+")


class LiveIssue(ExitStack):
    """An issue on which the bot keeps at most one comment."""

    def __init__(self, url: str) -> None:
        super().__init__()
        with ExitStack() as opened:
            self._thread = opened.enter_context(open_thread(url))
            issue = self._thread.issue()
            posts = self._thread.posts()
            self._own_post = self._thread.own_post(posts)
            self.push(opened.pop_all())
        self.has_comment = self._own_post is not None
        self.markup = MARKUPS[tracker_of(self._thread.kind).markup]
        self.bug = replace(
            issue, comments=[Comment(post.text) for post in posts if not is_bot_comment(post.text)]
        )

    def say(self, words: str, *, post: bool) -> tuple[BotAction, str]:
        """Gives what it takes for the bot's comment to say this, and the comment. Only `post` writes."""
        text = f"{words}\n\n{BOT_MARK}"
        if self._own_post is None:
            if post:
                self._thread.add(text)
            return "add", text
        # Jira Cloud stores a comment in another form, and gives it back with other spaces and escapes.
        if _WORD.findall(self._own_post.text) == _WORD.findall(text):
            return "keep", text
        if post and not self._thread.edit(self._own_post, text):
            return "cannot-edit", text
        return "edit", text


def linked_keys(issue: Bug) -> set[str]:
    """The bugs that an issue links, in its fields or in its prose."""
    return {link.target for link in add_facts(issue).links}


def have_same_readers(one: Bug, other: Bug) -> bool:
    return audience_of(one.key) == audience_of(other.key)


class Rereader(ExitStack):
    """Reads again the bugs that the bot is about to quote, since the base may be hours old.

    `url` is the address of the issue that the bot comments on.
    """

    def __init__(self, url: str) -> None:
        super().__init__()
        self._own_source = parse_source(url)
        self._feeds: dict[str, Feed] = {}

    def private_now(self, held: Bug) -> Private:
        """What the tracker no longer shows to everyone, of a bug with its comments."""
        source = self._source_of(held)
        if source is None:
            return Private()
        feed = self._feed(source)
        records = [record for records in feed.read_all(feed.one(held.key) or []) for record in records]
        shown = next((record for record in records if isinstance(record, Bug)), None)
        if shown is None or shown.private or shown.id != held.id:  # Another id is another project's.
            return Private(bugs=frozenset([held.key]))
        return _missing(held, redact_bug(shown)[0])

    def _source_of(self, bug: Bug) -> SyncSource | None:
        """None for a report that stands on no tracker."""
        if bug.tracker == self._own_source.tracker:
            return self._own_source
        try:
            # BUGKB_TOKEN names no host, and was given for the issue's.
            return replace(parse_source(bug.url), use_default_token=False) if bug.url else None
        except InputError:
            return None

    def _feed(self, source: SyncSource) -> Feed:
        if source.tracker not in self._feeds:
            feed = self._feeds[source.tracker] = self.enter_context(connect(source))
            feed.holds_files = True
            feed.begin({"bugs": Place(BEGINNING)}, BEGINNING)
        return self._feeds[source.tracker]


def _missing(held: Bug, shown: Bug) -> Private:
    """A held post may be in another markup, so it counts as shown if a public post has all its words."""
    posts = [shown.description or "", *(comment.text for comment in shown.comments if not comment.private)]
    public_words = [_word_set(text) for text in posts]
    places = [
        place
        for place, text in enumerate(held.thread())
        if not any(map(_word_set(text).issubset, public_words))
    ]
    listed = {file.id or file.name for file in shown.attachments if not file.private}
    text = "\n".join(posts)  # GitHub and GitLab list no attachments: the text links to them.
    files = [
        file
        for file in held.attachments
        if (file.id or file.name) not in listed and f"/{file.id}/" not in text
    ]
    return Private(
        posts=frozenset((held.key, place) for place in places),
        files=frozenset((held.key, file.name) for file in files),
    )


def _word_set(text: str) -> set[str]:
    return set(_WORD.findall(text))
