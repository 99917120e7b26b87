"""The role of each pull request or commit that a thread names. When unsure, it is a mention.

Each citation of a change makes a claim about it. The claims of a thread are gathered in one account for each
change, which is then judged by how the bug ended. The patterns read the lower-case words before or after a
citation, which stands as URL in the examples.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from ingest.facts.citations import Citation
from ingest.facts.delivery import ANY_CHANGE, bot_event, is_announced_commit, is_handed_in, listed_as
from ingest.facts.thread import (
    ANOTHER_BUG,
    Sentence,
    ThreadText,
    denied,
    doubted,
    last_clause,
    last_match,
    subject_of,
)
from ingest.logs.vocabulary import any_of
from ingest.model import Bug, Change, ChangeState
from ingest.products import is_named, product_names
from ingest.references import change_id
from ingest.state import State, is_closed, is_reopened

_ANY_URL = re.compile(r"https?://\S+")
_CLOSERS = r"[\])>,]*"  # Brackets may close after an address.
_PULL_REQUEST = re.compile(r"/(?:pull|merge_requests|pull-requests?)/")
_REPOSITORY = re.compile(r"://[^/]+/([^/]+/[^/]+)(?:/-)?/(?:pull|merge_requests|commit)/")
_MIRRORED_TITLE = re.compile(r"\A\s*\[?([a-z][a-z0-9_]+-\d+)\b")  # [gear-12] update the client
_PART_OF_A_LIST = re.compile(rf"{ANY_CHANGE.pattern}|\band\b|^\W*[\w./-]{{1,40}}: ")  # stable: URL and URL
_NEXT_BRANCH = re.compile(  # … and in stable branch URL
    r"\W*(?:(?:and|in|on|for|to|commit) )*"
    r"(?:(?!(?:by|of|but|not|is|was|see|from|since|after|tests?)\b)[\w.-]+[ /]){0,2}"
    r"(?:branch |commit )?\W*"
)

_FOOTNOTE = re.compile(r"\[(\d\d?)\]:?(?: -)? ?$")  # [1]: URL
_FOOTNOTE_MARK = re.compile(r"\[(\d\d?(?:, ?\d\d?){0,9})\](?!:?(?: -)?\s{0,3}https?:)")  # as [1, 2] shows
_FOOTNOTE_REACH = 6000

_CAUSE_BEFORE = re.compile(
    r"\b"
    + any_of(
        r"(?:introduced|caused|broken|broke|regressed|triggered|started) (?:by|in|with|after|since)",
        r"(?:came|crept|slipped|snuck) in (?:with|via|through|from)",
        r"regressed here",
        r"(?:started|began) (?:failing|happening|to fail|breaking) (?:with|after|since|when)",
        r"regression came (?:in )?(?:with|from)",
        r"root cause(?: is| was)?(?=:? (?:the |this )?(?:pr |commit )?$)",  # root cause: URL
        r"(?:this|it|issue|bug) (?:is|was) (?:due to|a result of)(?= $)",
        r"(?:regression|side[- ]effect|fallout) (?:is |was )?(?:from|of|in|since|due to)",
        r"(?:due to|because of) (?:the |this )?(?:change|commit|pr)",
        r"bisect\w* (?:\w+ ){0,3}(?:to|at)",  # bisected it down to URL
        r"culprit|first bad commit",
        r"(?:offending|guilty|breaking) (?:commit|change|pr)",
        r"(?:commit|change|pr) (?:that|which) (?:broke|caused|introduced)",
    )
    + r"\b"
)
_CAUSE_AFTER = re.compile(
    rf"{_CLOSERS} (?:which |that |has |this )?(?:(?:seems|appears) to have |is what )?"
    + any_of(
        r"broke|broken|regressed",
        r"(?:introduced|caused|causes|is causing) "  # URL caused this, or URL introduced the crash
        r"(?:(?:this|it)\b(?! (?!to )\w)"
        r"|(?:this|the|an?) (?:\w+ )?(?:bug|issue|regression|problem|failure|crash|error))",
        r"is the (?:culprit|cause|first bad)",
    )
)
_ALSO_SAID_OF_FEATURES = ("introduced", "started", "triggered", "came", "crept", "slipped", "snuck")
_FAULT_AS_SUBJECT = re.compile(
    r"\b(?:this|it|bug|issue|problem|regression|failure|crash|error|behaviou?r)\b"
    r"|^\W*(?:\w+ )?$"  # A sentence without a subject speaks of the bug.
)
# The 12 of #12, GEAR-12 or bug 12, or the beginning of a hash
_SHORT_NAME = re.compile(r"(?:(?<=#)|(?<=[a-z]-)|(?<=bug ))\d+(?![\d.]\d)|\b(?=[a-f]*\d)[0-9a-f]{7}")

_FIX_BEFORE = re.compile(
    r"\b"
    + any_of(
        r"(?:fixed|resolved|addressed|solved|corrected|closed(?= (?:by|via)\b))"  # fixed upstream by URL
        r"(?: (?:this|it|now|upstream|here|already|yesterday|today|last \w+))*"
        r"(?: (?:by|in|with|via|on|at|for|as of|as (?:a )?part of|through)\b"
        r"|\W*$| ?[(;](?=[^;]*$)| (?=[\w./-]+: $))",
        r"fix(?:es)?(?: for (?:this|it|the \w+)(?: \w+)?)?"  # the fix for this has landed in URL
        r"(?: (?:is|was|has been|has|are))?(?: (?:in|at|here|landed|merged|committed|pushed)\b|\W*$)",
        r"(?:pr|commit|patch|change) (?:that |which )?(?:fixes|fixed|resolves) (?:this|it)",
        r"fixing (?:commit|pr)",
    )
)
_FIX_AFTER = re.compile(
    rf"{_CLOSERS} (?:which |that |has |should |will )?"
    + any_of(
        r"(?:fix(?:es|ed)?|resolve[sd]?|address(?:es|ed)?|solve[sd]?)"  # URL fixes the crash
        r" (?:this|it|the (?:issue|bug|problem|crash))\b",
        r"(?:is|has|contains) the fix",
    )
)
_COMMITTED = re.compile(  # pushed to trunk as URL
    r"\b(?:commit+ed|checked in|done in|pushed|landed|merged|backported"
    r"|(?:applied|implemented|closed)(?= (?:it )?(?:in|with|as)\b))\b"
    r"(?!.*\b(?:against|before|after|since|from|by)\b)"
    r"(?:[^;]{0,80}(?: as| in| at| with| on| to \S+|[:,(/])|(?: it| this)?)"
    r" ?(?:svn |git |commit |changeset )*$"
)
_OF_A_BUILD = re.compile(  # tested with HASH
    r"\b(?:verif|tested|testing|against|build|version|sdk|using|running|unit test)|^(?:git )?revision: $"
)
_PARTIAL = re.compile(
    r"\b(?:partial\w*|partly|(?<!as )(?<!as a )part of|half"
    r"|workaround|worked around|temporar\w+|attempt\w*|tried|my (?:\w+ ){0,2}fork)\b"
)
_TENTATIVE = re.compile(r"\b(?:should|will|proposed?|candidate|pending|wip|think|believe|try|please)\b")
_BUG_AS_SUBJECT = re.compile(  # bug 12 was fixed by URL
    r"(?:\b(?:bug|bz|issue) ?#?|#|\b(?=[a-z]\w{1,20}-\d))(?P<id>(?:[a-z]\w{1,20}-)?\d{1,10})\)?,?"
    r" (?:which |that )?(?:was|is|has been|got|were) (?:\w+ )?(?:fixed|resolved|addressed|caused|introduced)"
)
_OTHER_BUG_AFTER = re.compile(  # URL for bug 12
    r"\bfor (?:bug|bz|issue) ?#?\d|\b(?:different|another|other|similar) (?:bug|issue)"
)
_BACKPORT = re.compile(r"(?i)back.?port|cherry|branch|also|\b(?:in|on|for) \S*\d[._]")  # fixed in 4.6 by URL

_MAY_UNDO = re.compile(
    r"revert|back(?:ed|ing) out|n['’]t|not |clos|abandon|supersed|reject|broke|caused|introduc"
)
_ABANDONS = re.compile(  # abandoning my old pr URL
    r"\b(?:abandon(?:ed|ing)|withdr(?:ew|awing)|supersedes|replaces|instead of|dropp(?:ed|ing))"
    r"(?: (?:the|my|this|pr|pull request|old|first))*:? \W?$"
)
_WAS_ABANDONED = re.compile(  # URL was rejected
    rf"{_CLOSERS} \(?(?:which |that )?(?:(?:was|has been|got|is|now) )*"
    r"(?:abandoned|rejected|declined|withdrawn|superseded|obsolete"
    r"|(?:never|not) merged\b(?! yet)|closed,? (?:without|unmerged|in favou?r))"
)
_UNMERGED = re.compile(  # closed URL without merging
    rf"{_CLOSERS} (?:without|unmerged|in favou?r|as (?:obsolete|superseded)|and (?:open|creat))"
)
_REVERTS = re.compile(  # reverted the commit URL
    r"\b(?:revert(?:s|ed|ing)?|back(?:ed|ing) out)(?: of)?"
    r"(?: (?:the|this|commit|pr|change|fix|revision))*\W*$"
)
_HAD_TO = re.compile(r"\b(?:had|decided|chose|forced) to $")  # we had to …
_WAS_REVERTED = re.compile(  # URL had to be backed out
    rf"{_CLOSERS} (?:which |that )?(?:was|has been|got|is being|had to be) (?:\w+ )?(?:reverted|backed out)"
)
_REVERTS_ANOTHER = re.compile(rf"{_CLOSERS} (?:which |that )?(?:reverts|backs out)\b")
_REVERTED_BY_THE_FIX = re.compile(  # #12 reverts URL, or fixed by reverting URL
    rf"(?:\d{_CLOSERS} (?:which |that )?(?:reverts|backs out)|by reverting) (?:pr |commit )?$"
)
_CURES = re.compile(  # reverting URL makes it go away
    rf"{_CLOSERS} (?:locally )?(?:fixe[sd]|(?:re)?solve[sd]|makes? (?:\w+ ){{1,3}}go away)\b"
)
_DOES_NOT_CURE = re.compile(  # URL did not help
    rf"{_CLOSERS} (?:\w+ )?(?:did|does)(?: not|n['’]t) (?:\w+ )?(?:fix|help|solve|resolve|work)"
)
_HAS_BEEN = r"(?:is|was|has been|has|got)(?: (?:now|just|already|finally|been))* "
_IS_MERGED = re.compile(rf"{_CLOSERS} (?:which |that )?{_HAS_BEEN}(?:merged|landed)\b")
_IT_IS = re.compile(  # the PR has now been …
    rf"(?:\b(?:it|this|that|pr|pull request|fix|patch|change)(?: {_HAS_BEEN}|['’]s (?:now |been )*)"
    r"|^\W*(?:pr |now )?)$"
)
_NOT_YET_MERGED = re.compile(r"\b(?:when|after|before|as soon as|till|wait\w*|ensure|sure)\b")
# These two stand round "reverted" or "backed out": the patch was …, or … the fix
_FIX_AS_SUBJECT = re.compile(r"\b(?:fix|patch|pr|commit|change|this|it) (?:was|has been|got|is) (?:\w+ )?$")
_FIX_AS_OBJECT = re.compile(r"(?:ut)? (?:the|this|my) (?:fix|patch)| ?(?:ut )?changeset")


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


_CLAIM_OF_EVENT = {
    "opened": _Claim.OPENED,
    "closed": _Claim.CLOSED,
    "merged": _Claim.FIX,
    "talk": _Claim.MENTION,
}


@dataclass
class _Account:
    """All that a thread says of one change."""

    change: Change
    claim: _Claim = _Claim.MENTION
    ended: ChangeState | None = None
    """How it was taken back, if it was."""
    is_useless: bool = False
    """Whether someone found that it does not help."""
    revert: Sentence | None = None
    """Reports that it was reverted, after it had been called the fix."""
    is_merged: bool = False
    report: str = ""
    """What follows its address where a bot first mirrors it."""
    is_mirrored: bool = False
    """Whether its claim rests on a bot's word alone."""

    @property
    def withdrawn(self) -> bool:
        return self.is_useless or self.ended is not None


def find_changes(
    thread: ThreadText, citations: list[Citation], state: State, listed: list[Change]
) -> tuple[list[Change], list[Sentence]]:
    """The changes, and the sentences that report a revert of the fix.

    `listed` are those of a pull request field. A change that the source only links may get a role here.
    """
    undoings = list(_undoings(thread))
    if not citations and not listed:
        return [], undoings
    stated = {name: change for change in thread.bug.changes for name in change.ids}
    accounts = {change_id(change.url): _Account(change, _Claim.HANDED_IN) for change in listed}
    reverts: list[Sentence] = []
    for cited in citations:
        known = stated.get(change_id(cited.target))
        if known is None or (known.role == "mention" and known.state is None):
            _hear(thread, cited, accounts, state)
        elif known.role == "fix" and _reports_revert(sentence := thread.sentence(cited.start, cited.end)):
            reverts.append(sentence)
    reverts += [account.revert for account in accounts.values() if account.revert]
    _hear_of_merges(thread, accounts.values())
    undone_at = undoings[-1].place if undoings else -1
    changes = []
    for name, account in accounts.items():
        change = _judged(account, accounts.values(), state, thread.bug, undone_at)
        if known := stated.get(name):
            is_settled = known.state is not None or known.role == "cause"
            says_more = change.role not in ("mention", known.role)
            if says_more and not is_settled:
                changes.append(replace(change, url=known.url))
        elif change.role != "mention" or change.state or "://" in change.url:
            changes.append(change)  # A bare hash that is only mentioned is not worth keeping.
    return changes, [*reverts, *undoings]


def _hear(thread: ThreadText, cited: Citation, accounts: dict[str, _Account], state: State) -> None:
    """Adds what one citation says to its change's account."""
    start, end, url = cited
    account = accounts.get(change_id(url))
    if account and "://" in url and "://" not in account.change.url:
        account.change = replace(account.change, url=url)
    # Hooks repeat a commit after every build, so a fix is heard of again only if that may undo it.
    is_fix = account and account.claim is _Claim.FIX
    if is_fix and not _MAY_UNDO.search(thread.lower, max(start - 60, 0), end + 60):
        return
    sentence = _citing_sentence(thread, thread.sentence(start, end))
    claim, evidence = _claim(thread, sentence, cited, state)
    change = Change(url, "mention", evidence, inferred=True, comment=sentence.place)
    account = accounts.setdefault(change_id(url), _Account(change))
    was_claimed = account.claim >= _Claim.HANDED_IN
    is_mirrored = bot_event(thread, start) is not None
    if is_mirrored and not account.report:
        account.report = thread.lower[end : min(end + 200, thread.span(sentence.place)[1])]
    if claim is not _Claim.CAUSE and _reports_revert(sentence):
        account.ended = "reverted"
        was_the_fix = _Claim.HANDED_IN <= account.claim <= _Claim.FIX
        account.revert = account.revert or (sentence if was_the_fix and sentence.own else None)
    elif sentence.own and _is_abandoned(sentence):
        account.ended = "unmerged"
    elif sentence.own and _DOES_NOT_CURE.match(sentence.after):
        account.is_useless = True
    elif claim is _Claim.CAUSE and _REVERTED_BY_THE_FIX.search(sentence.before):
        account.ended = "reverted"
        if account.claim >= _Claim.HANDED_IN:
            return  # The thread had called it the fix, so it is a fix that was taken back, and no cause.
    elif sentence.own and not sentence.unsure and _IS_MERGED.match(sentence.after):
        account.is_merged = True
    if claim > account.claim and (claim is _Claim.CAUSE or not account.withdrawn):
        account.claim = claim
        account.change = replace(change, url=account.change.url)
        account.is_mirrored = is_mirrored and (account.is_mirrored or not was_claimed)
    elif claim >= _Claim.HANDED_IN and not is_mirrored:
        account.is_mirrored = False


def _hear_of_merges(thread: ThreadText, accounts: Collection[_Account]) -> None:
    """ "It is merged" speaks of the pull request that was last handed in, unless two came together."""
    offered = [
        account
        for account in accounts
        if account.claim in (_Claim.OPENED, _Claim.HANDED_IN, _Claim.FIX)
        and _PULL_REQUEST.search(account.change.url)
        and not account.withdrawn
    ]
    for position in thread.find("merged", "landed") if offered else ():
        sentence = thread.sentence(position, position + len("merged"))
        is_news = _IT_IS.search(sentence.before) and not _NOT_YET_MERGED.search(sentence.before)
        if not is_news or not sentence.own or sentence.unsure or ANY_CHANGE.search(sentence.text):
            continue
        earlier = [account for account in offered if (account.change.comment or 0) < sentence.place]
        last = max((account.change.comment or 0 for account in earlier), default=0)
        latest = [account for account in earlier if (account.change.comment or 0) == last]
        if len(latest) == 1:
            latest[0].is_merged = True


def _judged(
    account: _Account, accounts: Collection[_Account], state: State, bug: Bug, undone_at: int
) -> Change:
    """The change with the role that its account and the bug's end give it."""
    ended = account.ended or ("merged" if account.is_merged else None)
    change = replace(account.change, role="mention", state=ended, proposed=False)
    if account.claim is _Claim.CAUSE:
        return replace(change, role="cause")
    if account.claim is _Claim.CLOSED:
        return replace(change, state="unmerged")
    is_undone = change.comment is not None and change.comment < undone_at
    if account.claim is _Claim.MENTION or account.withdrawn or is_undone:
        return change
    if _is_another_projects(account, accounts, bug):
        return change
    if account.claim is _Claim.FIX or (account.is_merged and state is not State.DECLINED):
        return change if is_reopened(bug.status) else replace(change, role="fix")
    if state is not State.FIXED:
        is_over = state is State.DECLINED or is_closed(bug.status, bug.resolution)
        return replace(change, proposed=not is_over)
    rivals = [other for other in accounts if other is not account and not other.withdrawn]
    if account.claim is _Claim.OPENED:
        has_rival = any(other.claim in (_Claim.OPENED, _Claim.HANDED_IN, _Claim.FIX) for other in rivals)
        is_outdone = has_rival or any(other.role == "fix" for other in bug.changes)
    else:
        is_outdone = any(_supersedes(other.change, change) for other in rivals if other.claim is _Claim.FIX)
    return change if is_outdone else replace(change, role="fix")


def _is_another_projects(account: _Account, accounts: Collection[_Account], bug: Bug) -> bool:
    """A bot mirrors every pull request that names the bug, also one that only takes up its fix elsewhere.

    What a person calls the fix may well be in another repository, such as a library's.
    """
    repository = _repository(account.change.url)
    if not repository or is_named(repository, product_names(bug)):
        return False
    told = [other.change for other in accounts if other.claim is _Claim.FIX and not other.is_mirrored]
    homes = {home for change in (*told, *bug.changes) if (home := _repository(change.url))}
    if repository in homes:
        return False
    if not account.is_mirrored:
        owners = {home.partition("/")[0] for home in homes}
        return bool(owners) and repository.partition("/")[0] not in owners
    everywhere = {_repository(other.change.url) or "" for other in accounts}
    has_home = bool(homes) or any(is_named(other, product_names(bug)) for other in everywhere)
    # One product may have many repositories, but its pull requests then begin with the bug's key.
    title = _MIRRORED_TITLE.search(account.report)
    is_for_another_bug = title is not None and title[1].upper() not in (bug.id, *bug.aliases)
    return has_home or is_for_another_bug


def _repository(url: str) -> str | None:
    found = _REPOSITORY.search(url)
    return found[1].lower() if found else None


def _supersedes(fix: Change, handed_in: Change) -> bool:
    """A pull request that is later called the fix, in the same repository, replaced one handed in before."""
    is_same_repository = fix.url.rpartition("/")[0] == handed_in.url.rpartition("/")[0]
    is_later = handed_in.comment is not None and (fix.comment or 0) > handed_in.comment
    is_backport = _BACKPORT.search(fix.evidence or "")
    return "/pull/" in handed_in.url and is_same_repository and is_later and not is_backport


def _is_abandoned(sentence: Sentence) -> bool:
    before = _ANY_URL.split(sentence.before)[-1]
    is_closed_unmerged = re.search(r"\bclos(?:ed|ing)\b", before[-30:]) and _UNMERGED.match(sentence.after)
    is_said = _WAS_ABANDONED.match(sentence.after) or _ABANDONS.search(before) or is_closed_unmerged
    return bool(is_said) and not sentence.unsure and not denied(last_clause(before))


def _reports_revert(sentence: Sentence) -> bool:
    if sentence.quoted:
        return False
    if _WAS_REVERTED.match(sentence.after):
        return True
    found = _REVERTS.search(sentence.before)
    if found is None or sentence.unsure or denied(sentence.before):
        return False
    # "Revert: URL" names the change that reverts, though "Revert r1234" does not.
    is_revision = re.match(r"r\d", sentence.text[len(sentence.before) :])
    names_the_revert = found[0].startswith(("revert:", "revert ")) and not is_revision
    names_the_revert = names_the_revert and not _HAD_TO.search(sentence.before, 0, found.start())
    is_experiment = re.search(r"local|fixe[sd]", re.split(r" (?:because|since|as) |;", sentence.after)[0])
    return not (names_the_revert or is_experiment)


def _undoings(thread: ThreadText) -> Iterator[Sentence]:
    """The sentences that say, without an address, that the fix was taken back."""
    for position in thread.find("reverted", "backed out"):
        sentence = thread.sentence(position, position + len("reverted"))
        is_of_the_fix = _FIX_AS_SUBJECT.search(sentence.before) or _FIX_AS_OBJECT.match(sentence.after)
        if is_of_the_fix and not (sentence.copied or sentence.unsure or denied(sentence.before)):
            yield sentence


def _claim(thread: ThreadText, sentence: Sentence, cited: Citation, state: State) -> tuple[_Claim, str]:
    """What a citation claims, and the words that show it."""
    is_fixed = state is State.FIXED
    if event := bot_event(thread, cited.start):
        first, _ = thread.span(sentence.place)
        report = " ".join(thread.text[first : sentence.end].split())[:400]
        return _Claim.HANDED_IN if event == "merged" and not is_fixed else _CLAIM_OF_EVENT[event], report
    evidence = sentence.text
    before = sentence.before
    if sentence.quoted or sentence.asks or _ends_a_revert(thread, sentence):
        return _Claim.MENTION, evidence
    if is_fixed and is_announced_commit(thread, cited.start) and not _REVERTS.search(before):
        return _Claim.FIX, evidence
    if _has_no_words(before) and _has_no_words(sentence.after) and (lead := _lead_in(thread, sentence)):
        if lead.quoted or lead.text.endswith("?"):
            return _Claim.MENTION, evidence
        before = f"{lead.text.lower().rstrip('.')} {before}"
        evidence = f"{lead.text[-300:]} {evidence}"
    claim = _claim_in_words(thread, sentence, before, cited.target, state)
    listed = claim is _Claim.MENTION and is_fixed and listed_as(thread, cited.start, cited.end)
    if listed and not _speaks_of_another_bug(thread, before):
        if listed == "fix":
            return _Claim.HANDED_IN, evidence
        if _PULL_REQUEST.search(cited.target):
            return _Claim.OPENED, evidence
    return claim, evidence


def _claim_in_words(thread: ThreadText, sentence: Sentence, before: str, url: str, state: State) -> _Claim:
    after = sentence.after
    is_fixed = state is State.FIXED
    is_first = not ANY_CHANGE.search(before)
    before = _own_words(before, after)
    is_unsure = doubted(before) or (is_first and _speaks_of_another_bug(thread, before))
    if _is_cause(before, after, url) or (is_fixed and _REVERTED_BY_THE_FIX.search(sentence.before)):
        return _Claim.MENTION if is_unsure or doubted(after[:30]) else _Claim.CAUSE
    if is_unsure or sentence.copied or state is State.DECLINED or denied(last_clause(before)):
        return _Claim.MENTION
    if _PARTIAL.search(before) or _PARTIAL.search(after[:60]) or _OTHER_BUG_AFTER.search(after[:60]):
        return _Claim.MENTION
    has_address = "://" in url
    is_build = _OF_A_BUILD.search(before) or _OF_A_BUILD.match(sentence.before)
    if not has_address and (is_build or thread.is_code(sentence.start)):
        return _Claim.MENTION
    verb = last_match(_FIX_BEFORE, before)
    if (verb and _is_near(before[verb.end() :])) or _FIX_AFTER.match(after):
        is_tentative = _TENTATIVE.search(before + after[:12]) or sentence.place == 0
        return _Claim.HANDED_IN if is_tentative else _Claim.FIX
    if is_fixed and _REVERTS_ANOTHER.match(after) and not before.strip(" (["):
        return _Claim.HANDED_IN
    if is_fixed and _COMMITTED.search(before) and not _REVERTS.search(before):
        return _Claim.FIX
    # A hash without words before it is usually the build that somebody tested.
    may_be_handed_in = has_address or (is_fixed and re.search(r"[a-z]{2}", before))
    if may_be_handed_in and is_handed_in(sentence, before, _ANY_URL.sub("", after)):
        return _Claim.HANDED_IN
    return _Claim.MENTION


def _own_words(before: str, after: str) -> str:
    """Words before an earlier change speak of that one, unless both changes are in one list."""
    *earlier, own = ANY_CHANGE.split(before)
    names_next_branch = earlier and _NEXT_BRANCH.fullmatch(own) and re.match(r"\W*and |/", own)
    begins_a_clause = re.search("[,;] (?:and )?$", before) and _FIX_AFTER.match(after)
    is_in_one_list = (names_next_branch or _has_no_words(own)) and not begins_a_clause
    return ANY_CHANGE.sub("", before) if is_in_one_list else own


def _ends_a_revert(thread: ThreadText, sentence: Sentence) -> bool:
    """Whether this is the address under a posted revert, which undoes a fix as often as a cause."""
    first = max(thread.span(sentence.place)[0], sentence.start - 200)
    return "this reverts commit" in thread.lower[first : sentence.start]


def _citing_sentence(thread: ThreadText, sentence: Sentence) -> Sentence:
    """For an address in a footnote, the sentence that cites the footnote."""
    if note := _FOOTNOTE.search(sentence.before):
        first = max(thread.span(sentence.place)[0], sentence.start - _FOOTNOTE_REACH)
        for found in _FOOTNOTE_MARK.finditer(thread.lower, first, sentence.end):
            if note[1] in found[1].replace(" ", "").split(","):
                return thread.sentence(*found.span())
    return sentence


def _speaks_of_another_bug(thread: ThreadText, before: str) -> bool:
    named = _BUG_AS_SUBJECT.search(before)
    own = (name.lower() for name in (thread.bug.id, *thread.bug.aliases) if name)
    return ANOTHER_BUG.search(before) is not None or (named is not None and named["id"] not in own)


def _is_cause(before: str, after: str, url: str) -> bool:
    if _CAUSE_AFTER.match(after) or (_REVERTS.search(before) and _CURES.match(after)):
        return not denied(last_clause(before))
    if not (verb := last_match(_CAUSE_BEFORE, before)):
        return False
    between = before[verb.end() :]
    # "Caused by #12: URL" may go on to the change that mends it.
    names_another = any(name not in url.lower() for name in _SHORT_NAME.findall(between))
    if names_another or not _is_near(between) or _FIX_BEFORE.search(before, verb.end()):
        return False
    subject = subject_of(before[: verb.start()])
    # In "Fixes the crash caused by the cache: URL", the change is the fix.
    tells_of_a_fix = re.search(r"\b(?:fix(?:e[sd]|ing)?|(?:re)?solves?) ", subject) and between.strip()
    may_be_a_feature = verb[0].startswith(_ALSO_SAID_OF_FEATURES) and not _FAULT_AS_SUBJECT.search(subject)
    return not (tells_of_a_fix or may_be_a_feature or denied(subject))


def _is_near(gap: str) -> bool:
    """Whether only a few words, such as "commit abc123 in master:", part a verb from the address."""
    return len(gap.split()) <= 8 and not re.search(r"\b(?:but|see|which|because|when|after|like)\b|;", gap)


def _has_no_words(text: str) -> bool:
    return not re.search(r"[^\W\d]", _PART_OF_A_LIST.sub("", text))


def _lead_in(thread: ThreadText, sentence: Sentence) -> Sentence | None:
    """The sentence that introduces an address, or a list of them, standing on lines of its own."""
    lead = thread.previous(sentence)
    for _ in range(5):
        if lead is None or not _has_no_words(lead.text):
            break
        lead = thread.previous(lead)
    return lead
