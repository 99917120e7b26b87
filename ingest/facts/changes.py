"""The role of each pull request or commit that a thread names. When unsure, it is a mention."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from ingest.facts.citations import Citation
from ingest.facts.delivery import ANY_CHANGE, bot_event, is_announced_commit, is_handed_in, listed_as
from ingest.facts.thread import Sentence, Thread
from ingest.facts.wording import ANOTHER_BUG, denied, doubted, last_clause
from ingest.model import Bug, Change, ChangeState
from ingest.references import change_id
from ingest.state import State, is_closed, is_reopened

_ANY_URL = re.compile(r"https?://\S+")

_BARE = re.compile(rf"{ANY_CHANGE.pattern}|\band\b|^\W*[\w./-]{{1,40}}: ")

_NEXT_BRANCH = re.compile(
    r"\W*(?:(?:and|in|on|for|to|commit) )*(?:(?!(?:by|of|but|not|is|was|see|from|since|after"
    r"|tests?)\b)[\w.-]+[ /]){0,2}"
    r"(?:branch |commit )?\W*"
)
_REQUEST = re.compile(r"/(?:pull|merge_requests|pull-requests?)/")

_FOOTNOTE = re.compile(r"\[(\d\d?)\]:?(?: -)? ?$")
_CITATION = re.compile(r"\[(\d\d?(?:, ?\d\d?){0,9})\](?!:?(?: -)?\s{0,3}https?:)")
_FOOTNOTE_REACH = 6000

_CAUSE_BEFORE = re.compile(
    r"\b(?:(?:introduced|caused|broken|broke|regressed|triggered|started) (?:by|in|with|after|since)"
    r"|(?:came|crept|slipped|snuck) in (?:with|via|through|from)|regressed here"
    r"|(?:started|began) (?:failing|happening|to fail|breaking) (?:with|after|since|when)"
    r"|regression came (?:in )?(?:with|from)|root cause(?: is| was)?(?=:? (?:the |this )?(?:pr |commit )?$)"
    r"|(?:this|it|issue|bug) (?:is|was) (?:due to|a result of)(?= $)"
    r"|(?:regression|side[- ]effect|fallout) (?:is |was )?(?:from|of|in|since|due to)"
    r"|(?:due to|because of) (?:the |this )?"
    r"(?:change|commit|pr)"
    r"|bisect\w* (?:\w+ ){0,3}(?:to|at)|culprit|first bad commit|(?:offending|guilty|breaking) "
    r"(?:commit|change|pr)"
    r"|(?:commit|change|pr) (?:that|which) (?:broke|caused|introduced))\b"
)
_CAUSE_AFTER = re.compile(
    r"[\])>,]* (?:which |that |has |this )?(?:(?:seems|appears) to have |is what )?(?:broke|broken|regressed"
    r"|(?:introduced|caused|causes|is causing) (?:(?:this|it)\b(?! (?!to )\w)"
    r"|(?:this|the|an?) (?:\w+ )?(?:bug|issue|regression|problem|failure|crash|error))"
    r"|is the (?:culprit|cause|first bad))"
)
_SHORT_NAME = re.compile(r"(?:(?<=#)|(?<=[a-z]-)|(?<=bug ))\d+(?![\d.]\d)|\b(?=[a-f]*\d)[0-9a-f]{7}")
_COMMITTED = re.compile(
    r"\b(?:commit+ed|checked in|done in|pushed|landed|merged|backported|(?:applied|implemented"
    r"|closed)(?= (?:it )?(?:in|with|as)\b))\b(?!.*\b(?:against|before|after"
    r"|since|from|by)\b)"
    r"(?:[^;]{0,80}(?: as| in| at| with| on| to \S+|[:,(/])|(?: it| this)?) ?(?:svn |git |commit "
    r"|changeset )*$"
)
_OF_A_BUILD = re.compile(
    r"\b(?:verif|tested|testing|against|build|version|sdk|using|running|unit test)|^(?:git )?revision: $"
)
_MAY_UNDO = re.compile(
    r"revert|back(?:ed|ing) out|n['’]t|not |clos|abandon|supersed|reject|broke|caused|introduc"
)
_ABANDONS = re.compile(
    r"\b(?:abandon(?:ed|ing)|withdr(?:ew|awing)|supersedes|replaces|instead of|dropp(?:ed|ing))"
    r"(?: (?:the|my|this|pr|pull request|old|first))*:? \W?$"
)
_WAS_ABANDONED = re.compile(
    r"[\])>,]* \(?(?:which |that )?(?:(?:was|has been|got|is|now) )*(?:abandoned|rejected|declined"
    r"|withdrawn|superseded"
    r"|obsolete|(?:never|not) merged\b(?! yet)|closed,? (?:without|unmerged|in favou?r))"
)
_UNMERGED = re.compile(
    r"[\])>,]* (?:without|unmerged|in favou?r|as (?:obsolete|superseded)|and (?:open|creat))"
)
_REVERTS_ANOTHER = re.compile(r"[\])>,]* (?:which |that )?(?:reverts|backs out)\b")
_REVERTED_BY_THE_FIX = re.compile(
    r"(?:\d[\])>,]* (?:which |that )?(?:reverts|backs out)|by reverting) (?:pr |commit )?$"
)
_FAULT = re.compile(
    r"\b(?:this|it|bug|issue|problem|regression|failure|crash|error|behaviou?r)\b|^\W*(?:\w+ )?$"
)
_FIX_BEFORE = re.compile(
    r"\b(?:(?:fixed|resolved|addressed|solved|corrected)(?: (?:this|it|now|upstream|here|already"
    r"|yesterday|today|last \w+))*"
    r"(?: (?:by|in|with|via|on|at|for|as of|as (?:a )?part of|through)\b|\W*$| ?[(;](?=[^;]*$)"
    r"| (?=[\w./-]+: $))"
    r"|fix(?:es)?(?: for (?:this|it|the \w+)(?: \w+)?)?(?: (?:is|was|has been|has|are))?"
    r"(?: (?:in|at|here|landed|merged|committed|pushed)\b|\W*$)"
    r"|(?:pr|commit|patch|change) (?:that |which )?(?:fixes|fixed|resolves) (?:this|it)|fixing (?:commit|pr))"
)
_FIX_AFTER = re.compile(
    r"[\])>,]* (?:which |that |has |should |will )?"
    r"(?:(?:fix(?:es|ed)?|resolve[sd]?|address(?:es|ed)?|solve[sd]?)"
    r" (?:this|it|the (?:issue|bug|problem|crash))\b|(?:is|has|contains) the fix)"
)
_PARTIAL = re.compile(
    r"\b(?:partial\w*|partly|(?<!as )(?<!as a )part of|half|workaround|worked around|temporar\w+|attempt\w*"
    r"|tried"
    r"|my (?:\w+ ){0,2}fork)\b"
)
_TENTATIVE = re.compile(r"\b(?:should|will|proposed?|candidate|pending|wip|think|believe|try|please)\b")
_REVERTS = re.compile(
    r"\b(?:revert(?:s|ed|ing)?|back(?:ed|ing) out)(?: of)?(?: (?:the|this|commit|pr|change|fix"
    r"|revision))*\W*$"
)
_CURED = re.compile(r"[\])>,]* (?:locally )?(?:fixe[sd]|(?:re)?solve[sd]|makes? (?:\w+ ){1,3}go away)\b")
_WAS_REVERTED = re.compile(
    r"[\])>,]* (?:which |that )?(?:was|has been|got|is being|had to be) (?:\w+ )?(?:reverted|backed out)"
)
_NO_CURE = re.compile(
    r"[\])>,]* (?:\w+ )?(?:did|does)(?: not|n['’]t) (?:\w+ )?(?:fix|help|solve|resolve|work)"
)
_ENDS_IN_FIX = re.compile(r"\b(?:fix|patch|pr|commit|change|this|it) (?:was|has been|got|is) (?:\w+ )?$")
_BUG_AS_SUBJECT = re.compile(
    r"(?:\b(?:bug|bz|issue) ?#?|#|\b(?=[a-z]{2,20}-\d))((?:[a-z]{2,20}-)?\d{1,10})\)?,?"
    r" (?:which |that )?(?:was|is|has been|got|were) (?:\w+ )?(?:fixed|resolved|addressed|caused|introduced)"
)
_OTHER_BUG_AFTER = re.compile(
    r"\bfor (?:bug|bz|issue) ?#?\d|\b(?:different|another|other|similar) (?:bug|issue)"
)


class _Claim(IntEnum):
    """What one sentence says of a change. A higher one outweighs a lower."""

    MENTION = auto()
    OPENED = auto()
    """A bot reports a new pull request, or a comment only links one."""
    HANDED_IN = auto()
    CLOSED = auto()
    """A bot reports it closed, which is also how some projects merge."""
    FIX = auto()
    CAUSE = auto()


@dataclass
class _Account:
    """All that a thread says of one change."""

    change: Change
    claim: _Claim = _Claim.MENTION
    ended: ChangeState | None = None
    """How it was taken back, if it was."""
    withdrawn: bool = False


def find_changes(
    thread: Thread, citations: list[Citation], state: State, listed: list[Change]
) -> list[Change]:
    """`listed` are those of a pull request field. A change that the source only links may get a role here."""
    if not citations and not listed:
        return []
    stated = {name: change for change in thread.bug.changes for name in change.ids}
    accounts = {change_id(change.url): _Account(change, _Claim.HANDED_IN) for change in listed}
    for cited in citations:
        known = stated.get(change_id(cited.target))
        if known is None or (known.role == "mention" and known.state is None):
            _hear(thread, cited, accounts, state)
    undone = _last_undoing(thread)
    changes = []
    for name, account in accounts.items():
        change = _judged(account, accounts.values(), state, thread.bug, undone)
        if known := stated.get(name):
            if known.state is None and known.role != "cause" and known.role != change.role != "mention":
                changes.append(replace(change, url=known.url))
        elif change.role != "mention" or change.state or "://" in change.url:
            changes.append(change)
    return changes


def _hear(thread: Thread, cited: Citation, accounts: dict[str, _Account], state: State) -> None:
    start, end, url = cited
    account = accounts.get(change_id(url))
    if account and "://" in url and "://" not in account.change.url:
        account.change = replace(account.change, url=url)
    # Hooks repeat a commit after every build.
    if (
        account
        and account.claim is _Claim.FIX
        and not _MAY_UNDO.search(thread.lower, max(start - 60, 0), end + 60)
    ):
        return
    sentence = _cited_sentence(thread, thread.sentence(start, end))
    claim, evidence = _claim(thread, sentence, cited, state)
    change = Change(url, "mention", evidence, True, sentence.place)
    if account is None:
        account = accounts[change_id(url)] = _Account(change)
    if claim is not _Claim.CAUSE and not sentence.quoted and _is_reverted(sentence):
        account.ended, account.withdrawn = "reverted", True
    elif sentence.own and _is_abandoned(sentence):
        account.ended, account.withdrawn = "unmerged", True
    elif sentence.own and _NO_CURE.match(sentence.after):
        account.withdrawn = True
    elif claim is _Claim.CAUSE and _REVERTED_BY_THE_FIX.search(sentence.before):
        # Where the thread had called it the fix, it is the fix that was taken back.
        account.ended, account.withdrawn = "reverted", True
        if account.claim >= _Claim.HANDED_IN:
            return
    if claim > account.claim and not (account.withdrawn and claim is not _Claim.CAUSE):
        account.claim, account.change = claim, replace(change, url=account.change.url)


def _judged(account: _Account, all_: Collection[_Account], state: State, bug: Bug, undone: int) -> Change:
    change, claim = (
        replace(account.change, role="mention", state=account.ended, proposed=False),
        account.claim,
    )
    if claim is _Claim.CAUSE:
        return replace(change, role="cause")
    if claim is _Claim.CLOSED:
        return replace(change, state="unmerged")
    if (
        claim is _Claim.MENTION
        or account.withdrawn
        or (change.comment is not None and change.comment < undone)
    ):
        return change
    if claim is _Claim.FIX:
        return change if is_reopened(bug.status) else replace(change, role="fix")
    if state is not State.FIXED:
        return replace(
            change, proposed=not is_closed(bug.status, bug.resolution) and state is not State.DECLINED
        )
    rivals = [other for other in all_ if other is not account and not other.withdrawn]
    if claim is _Claim.OPENED:
        outdone = any(other.claim in (_Claim.OPENED, _Claim.HANDED_IN, _Claim.FIX) for other in rivals)
        outdone = outdone or any(other.role == "fix" for other in bug.changes)
    else:
        outdone = any(_supersedes(other, account) for other in rivals)
    return change if outdone else replace(change, role="fix")


def _supersedes(later: _Account, earlier: _Account) -> bool:
    """A pull request that is later called the fix, in the same repository, replaced one handed in before."""
    theirs, ours = later.change, earlier.change
    same_repository = "/pull/" in ours.url and theirs.url.rpartition("/")[0] == ours.url.rpartition("/")[0]
    is_later = ours.comment is not None and (theirs.comment or 0) > ours.comment
    backport = re.search(
        r"(?i)back.?port|cherry|branch|also|\b(?:in|on|for) \S*\d[._]", theirs.evidence or ""
    )
    return later.claim is _Claim.FIX and same_repository and is_later and not backport


def _is_abandoned(sentence: Sentence) -> bool:
    before, after = _ANY_URL.split(sentence.before)[-1], sentence.after
    said = _WAS_ABANDONED.match(after) or _ABANDONS.search(before)
    said = said or (re.search(r"\bclos(?:ed|ing)\b", before[-30:]) and _UNMERGED.match(after))
    return bool(said) and not sentence.unsure and not denied(last_clause(before))


def _is_reverted(sentence: Sentence) -> bool:
    if _WAS_REVERTED.match(sentence.after):
        return True
    found = _REVERTS.search(sentence.before)
    if found is None or sentence.unsure or denied(sentence.before):
        return False
    # "Revert: URL" names the change that reverts, and a local experiment undoes nothing.
    names_itself = found[0].startswith(("revert:", "revert ")) and not re.match(
        r"r\d", sentence.text[len(sentence.before) :]
    )
    return not names_itself and not re.search(r"local|fixe[sd]", sentence.after)


def _last_undoing(thread: Thread) -> int:
    """The place of the last comment that says, without an address, that the fix was taken back."""
    place = -1
    for position in thread.find("reverted", "backed out"):
        sentence = thread.sentence(position, position + 8)
        said = _ENDS_IN_FIX.search(sentence.before) or re.match(
            r"(?:ut)? (?:the|this|my) (?:fix|patch)| ?(?:ut )?changeset", sentence.after
        )
        if said and not (sentence.copied or sentence.unsure or denied(sentence.before)):
            place = sentence.place
    return place


def _claim(thread: Thread, sentence: Sentence, cited: Citation, state: State) -> tuple[_Claim, str]:
    start, _, url = cited
    evidence, before, after = sentence.text, sentence.before, sentence.after
    if event := bot_event(thread, start):
        claims = {"opened": _Claim.OPENED, "closed": _Claim.CLOSED, "merged": _Claim.FIX}
        heard = claims.get(event, _Claim.MENTION)
        first = thread.span(sentence.place)[0]
        report = " ".join(thread.text[first : sentence.end].split())[:400]
        return _Claim.HANDED_IN if heard is _Claim.FIX and state is not State.FIXED else heard, report
    if sentence.quoted or sentence.asks or _ends_a_revert(thread, sentence):
        return _Claim.MENTION, evidence
    if state is State.FIXED and is_announced_commit(thread, start) and not _REVERTS.search(before):
        return _Claim.FIX, evidence
    if _is_bare(before) and _is_bare(after) and (lead := _lead_in(thread, sentence)):
        if lead.quoted or lead.text.endswith("?"):
            return _Claim.MENTION, evidence
        before, evidence = f"{lead.text.lower().rstrip('.')} {before}", f"{lead.text[-300:]} {evidence}"
    claim = _claim_in_words(thread, sentence, before, url, state)
    if (
        claim is _Claim.MENTION
        and state is State.FIXED
        and (listed := listed_as(thread, cited.start, cited.end))
    ):
        if _speaks_of_another_bug(thread, before):
            return claim, evidence
        if listed == "fix":
            return _Claim.HANDED_IN, evidence
        if _REQUEST.search(url):
            return _Claim.OPENED, evidence
    return claim, evidence


def _claim_in_words(thread: Thread, sentence: Sentence, before: str, url: str, state: State) -> _Claim:
    after, has_address = sentence.after, "://" in url
    # Words before an earlier address speak of that one, unless both are in one list.
    *earlier, own_words = ANY_CHANGE.split(before)
    next_branch = earlier and _NEXT_BRANCH.fullmatch(own_words) and re.match(r"\W*and |/", own_words)
    in_one_list = (next_branch or _is_bare(own_words)) and not (
        re.search("[,;] (?:and )?$", before) and _FIX_AFTER.match(after)
    )
    before = ANY_CHANGE.sub("", before) if in_one_list else own_words
    unsure = doubted(before) or (not earlier and _speaks_of_another_bug(thread, before))
    if _is_cause(before, after, url) or (
        state is State.FIXED and _REVERTED_BY_THE_FIX.search(sentence.before)
    ):
        return _Claim.MENTION if unsure or doubted(after[:30]) else _Claim.CAUSE
    if unsure or sentence.copied or state is State.DECLINED or denied(last_clause(before)):
        return _Claim.MENTION
    if _PARTIAL.search(before) or _PARTIAL.search(after[:60]) or _OTHER_BUG_AFTER.search(after[:60]):
        return _Claim.MENTION
    if not has_address and (
        _OF_A_BUILD.search(before) or _OF_A_BUILD.match(sentence.before) or thread.is_code(sentence.start)
    ):
        return _Claim.MENTION
    claim = _last(_FIX_BEFORE, before)
    if (claim and _is_near(before[claim.end() :])) or _FIX_AFTER.match(after):
        if _TENTATIVE.search(before + after[:12]) or sentence.place == 0:
            return _Claim.HANDED_IN
        return _Claim.FIX
    if _REVERTS_ANOTHER.match(after) and not before.strip(" ([") and state is State.FIXED:
        return _Claim.HANDED_IN
    if state is State.FIXED and _COMMITTED.search(before) and not _REVERTS.search(before):
        return _Claim.FIX
    # A hash alone is usually the build that somebody tested.
    said = has_address or re.search(r"[a-z]{2}", before)
    handed_in = said and is_handed_in(sentence, before, _ANY_URL.sub("", after))
    return _Claim.HANDED_IN if handed_in and (has_address or state is State.FIXED) else _Claim.MENTION


def _ends_a_revert(thread: Thread, sentence: Sentence) -> bool:
    """Whether this is the address under a posted revert, which undoes a fix as often as a cause."""
    first = max(thread.span(sentence.place)[0], sentence.start - 200)
    return thread.lower.find("this reverts commit", first, sentence.start) >= 0


def _cited_sentence(thread: Thread, sentence: Sentence) -> Sentence:
    """For an address in a footnote, "[1]: URL", the sentence that cites it."""
    if note := _FOOTNOTE.search(sentence.before):
        first = max(thread.span(sentence.place)[0], sentence.start - _FOOTNOTE_REACH)
        for found in _CITATION.finditer(thread.lower, first, sentence.end):
            if note[1] in found[1].replace(" ", "").split(","):
                return thread.sentence(*found.span())
    return sentence


def _speaks_of_another_bug(thread: Thread, before: str) -> bool:
    named = _BUG_AS_SUBJECT.search(before)
    own = (name.lower() for name in (thread.bug.id, *thread.bug.aliases) if name)
    return ANOTHER_BUG.search(before) is not None or (named is not None and named[1] not in own)


def _is_cause(before: str, after: str, url: str) -> bool:
    if _CAUSE_AFTER.match(after):
        return not denied(last_clause(before))
    if _REVERTS.search(before) and _CURED.match(after):
        return not denied(last_clause(before))
    found = _last(_CAUSE_BEFORE, before)
    if found is None or not _is_near(before[found.end() :]) or _FIX_BEFORE.search(before, found.end()):
        return False
    # "Caused by #12: URL" may go on to the change that mends it.
    if any(name not in url.lower() for name in _SHORT_NAME.findall(before[found.end() :])):
        return False
    subject = last_clause(before[: found.start()] + "|")[:-1]
    if re.search(r"\b(?:fix(?:e[sd]|ing)?|(?:re)?solves?) ", subject) and before[found.end() :].strip():
        return False  # "Fixes the crash caused by the cache: URL"
    # An option or a feature is "introduced in" a change too.
    needs_fault = found[0].startswith(
        ("introduced", "started", "triggered", "came", "crept", "slipped", "snuck")
    )
    return not denied(subject) and (not needs_fault or _FAULT.search(subject) is not None)


def _last(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return max(pattern.finditer(text), key=re.Match.start, default=None)


def _is_near(gap: str) -> bool:
    """Whether only a few words, such as "commit abc123 in master:", part a verb from the address."""
    return len(gap.split()) <= 8 and not re.search(r"\b(?:but|see|which|because|when|after|like)\b|;", gap)


def _is_bare(text: str) -> bool:
    return not re.search(r"[^\W\d]", _BARE.sub("", text))


def _lead_in(thread: Thread, sentence: Sentence) -> Sentence | None:
    """The sentence that introduces an address, or a list of them, standing on lines of its own."""
    lead = thread.previous(sentence)
    for _ in range(5):
        if lead is None or not _is_bare(lead.text):
            break
        lead = thread.previous(lead)
    return lead
