"""A lookup's result as callers get it: able to render itself, which the stages that make it need not."""

from kb.render import markdown
from kb.results import LookupResult


class Answer(LookupResult):
    def to_markdown(self) -> str:
        """A comment ready to post, in which quoted text can neither mention people nor leave its fence."""
        return markdown.render(self)
