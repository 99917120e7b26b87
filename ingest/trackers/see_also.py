"""What a tracker's "see also" and remote links point at: other bugs, changes and advisories."""

import re
from dataclasses import dataclass, field, replace

from ingest.fix_claims import claimed_bugs
from ingest.keys import host_of, split_key
from ingest.model import Change, ChangeState, Link, Role
from ingest.references import change_url, key_from_url
from ingest.state import State

_ADVISORY = re.compile(r"\bRH[SBE]A-\d{4}:\d{4,6}\b")
_REVERT = re.compile(r"(?:^|[:\]] ?)(?:revert(?:s|ed|ing)?|back(?:ed)? ?out)\b", re.IGNORECASE)
_PULL_NAME = re.compile(r"[\w./-]+[#!]\d+: ")
_KEY = re.compile(r"\b[A-Z][A-Z0-9_]*+-\d++(?=(?:,? ?[A-Z][A-Z0-9_]*+-\d++){0,20}:)")
_CLAIMS_NOTHING = re.compile(r'\bREVERT "|\b(?:WIP|DNM|DO NOT MERGE)\b')
_OPEN = ("open", "opened", "new", "draft")
_STATES: dict[str, ChangeState] = {
    **dict.fromkeys(("merged", "submitted", "landed", "resolved"), "merged"),
    **dict.fromkeys((*_OPEN, "abandoned", "declined"), "unmerged"),
}


def is_revert(title: str) -> bool:
    return len(_REVERT.findall(title.replace('"', ":"))) % 2 == 1


@dataclass
class SeeAlso:
    own_key: str
    links: list[Link] = field(default_factory=list)
    changes: dict[str, Change] = field(default_factory=dict)
    advisories: list[str] = field(default_factory=list)
    _titles: dict[str, str] = field(default_factory=dict)

    def add(self, url: str, evidence: str, *, status: str | None = None, title: str | None = None) -> None:
        """A change is a fix only if it was merged. "Closed" does not tell: a rejected one is closed too."""
        if host_of(url) is None:
            return
        if change := change_url(url):
            url = change if url.startswith(change) else url
            state = _STATES.get((status or "").lower())
            fixes = state == "merged" and not is_revert(title or "")
            if state or url not in self.changes:
                evidence = f"{evidence}: {title}" if title else evidence
                proposed = (status or "").lower() in _OPEN
                self.changes[url] = Change(
                    url, "fix" if fixes else "mention", evidence, state=state, proposed=proposed
                )
                self._titles[url] = "" if status else title or ""
        elif advisory := _ADVISORY.search(url) or ("errata" in url and _ADVISORY.search(title or "")):
            self.advisories.append(advisory[0])
        elif (key := key_from_url(url)) and key != self.own_key:
            self.links.append(Link("related", key, evidence))

    def trust_titles(self, own_ids: list[str], state: State) -> None:
        """A bot links each pull request whose title claims the bug, without a status, and unlinks one that is
        closed unmerged. So the bug's own state tells whether it has merged.
        """
        for url, title in self._titles.items():
            claimed = {split_key(key)[1] for key, _ in claimed_bugs(_PULL_NAME.sub("", title, count=1), None)}
            claimed.update(_keys_before_a_colon(title))
            if not claimed.isdisjoint(own_ids):
                role: Role = "fix" if state is State.FIXED else "mention"
                self.changes[url] = replace(self.changes[url], role=role, proposed=state is State.OPEN)


def _keys_before_a_colon(title: str) -> list[str]:
    """OpenShift's bot takes these anywhere in a title, in any case, as in "UPSTREAM: <carry>: KEY: text"."""
    return _KEY.findall(_CLAIMS_NOTHING.split(title.upper())[0])


def distinct_links(links: list[Link], own_key: str) -> list[Link]:
    first: dict[tuple[str, str], Link] = {}
    for link in links:
        if link.target != own_key:
            first.setdefault((link.kind, link.target), link)
    return list(first.values())
