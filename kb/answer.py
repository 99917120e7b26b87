"""A lookup's result as callers get it: able to render itself, which the stages that make it need not."""

from typing import Any

from kb.render import markdown
from kb.render.brief import brief_answer
from kb.results import LookupResult
from kb.results.brief import BriefAnswer


class Answer(LookupResult):
    def to_markdown(self) -> str:
        """A comment ready to post, in which quoted text can neither mention people nor leave its fence."""
        return markdown.render(self)

    def brief(self) -> BriefAnswer:
        """The verdict, the failures and the top matches, in at most 4 KB of JSON."""
        return brief_answer(self)

    def to_dict(self, *, brief: bool = False) -> dict[str, Any]:
        return self.brief().to_dict() if brief else super().to_dict()
