"""Looks a new issue up, and keeps at most one comment on it."""

import re
from dataclasses import replace

from ingest.bot_mark import BOT_MARK, is_bot_comment
from ingest.trackers import tracker_of
from ingest.trackers.sync import open_thread
from kb import BotAction, BotReport, Comment, KnowledgeBase, Match
from kb.agent.policy import Policy, as_filed, offers
from kb.agent.rereading import Rereader
from kb.render.markdown import match_blocks
from kb.render.markup import MARKUPS, Markup

_WITHDRAWN = f"An earlier suggestion was withdrawn.\n\n{BOT_MARK}"


def run(base: KnowledgeBase, url: str, policy: Policy, *, post: bool = False) -> BotReport:
    with open_thread(url) as thread, Rereader(url) as rereader:
        issue, posts = thread.issue(), thread.posts()
        own = thread.own_post(posts)
        # A link that someone adds after the bot's comment agrees with it, and is no reason to withdraw.
        others = [Comment(each.text) for each in posts if not is_bot_comment(each.text)]
        asked = as_filed(issue) if own else replace(issue, comments=others)
        reread = rereader.private_now if post and not policy.include_private else None
        matches = offers(base, asked, policy, reread)
        markup = MARKUPS[tracker_of(thread.kind).markup]
        text = comment(matches, markup) if matches else _WITHDRAWN if own else None
        action: BotAction = "none"
        if text and own is None:
            action = "add"
            if post:
                thread.add(text)
        elif text and own:
            action = "keep" if _words(own.text) == _words(text) else "edit"
            if post and action == "edit" and not thread.edit(own, text):
                action = "cannot-edit"
    keys = [match.bug.key for match in matches]
    return BotReport(issue.key, action, post and action in ("add", "edit"), keys, text)


def comment(matches: list[Match], markup: Markup) -> str:
    is_back = matches[0].verdict == "regression"
    headline = "A fixed bug may be back" if is_back else "This may be a known bug"
    blocks = [block for match in matches for block in match_blocks(match, markup)]
    return "\n\n".join((markup.heading(headline, 3), *blocks, BOT_MARK))


def _words(text: str) -> list[str]:
    """Jira Cloud stores a comment in another form, and gives it back with other spaces and escapes."""
    return re.findall(r"[^\W_]+", text)
