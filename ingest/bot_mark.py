"""How the bot knows its own comments, and how they are kept from becoming knowledge."""

from dataclasses import replace

from ingest.model import Bug

BOT_MARK = "Suggested by bugkb, which can be wrong and changes nothing else here."


def is_bot_comment(text: str) -> bool:
    """A reply that quotes the bot has something before the mark on its line, or after it."""
    return text.rstrip().rpartition("\n")[2] == BOT_MARK


def without_bot_text(bug: Bug) -> Bug:
    """The bot's comments keep their places, and lose the other bugs' errors and fixes that they quote."""
    if not any(is_bot_comment(comment.text) for comment in bug.comments):
        return bug
    comments = [replace(c, text=BOT_MARK) if is_bot_comment(c.text) else c for c in bug.comments]
    return replace(bug, comments=comments)
