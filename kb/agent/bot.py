"""The bot: it keeps at most one comment on a new issue, and can replay what it would have said."""

from dataclasses import replace

from kb import BotReport, Bug, InputError, KnowledgeBase, Match, Progress, ReplayReport, ThresholdScore
from kb.agent.policy import Policy, as_filed, offers
from kb.live_issues import LiveIssue, Rereader
from kb.render.markdown import match_blocks
from kb.render.markup import Markup

_WITHDRAWN = "An earlier suggestion was withdrawn."

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95)


def answer_issue(base: KnowledgeBase, url: str, policy: Policy, *, post: bool = False) -> BotReport:
    with LiveIssue(url) as issue, Rereader(url) as rereader:
        # A link that someone adds after the bot's comment agrees with it, and is no reason to withdraw.
        asked = as_filed(issue.bug) if issue.has_comment else issue.bug
        reread = rereader.private_now if post and not policy.include_private else None
        matches = offers(base, asked, policy, reread)
        if not (matches or issue.has_comment):
            return BotReport(asked.key, "none", False, [], None)
        action, text = issue.say(_comment(matches, issue.markup) if matches else _WITHDRAWN, post=post)
    keys = [match.bug.key for match in matches]
    return BotReport(asked.key, action, post and action in ("add", "edit"), keys, text)


def _comment(matches: list[Match], markup: Markup) -> str:
    is_back = matches[0].verdict == "regression"
    headline = "A fixed bug may be back" if is_back else "This may be a known bug"
    blocks = [block for match in matches for block in match_blocks(match, markup)]
    return "\n\n".join((markup.heading(headline, 3), *blocks))


def replay(base: KnowledgeBase, policy: Policy, limit: int, progress: Progress | None = None) -> ReplayReport:
    """The latest bugs up to the last that is known as a duplicate: nobody has triaged the later ones."""
    dated = [bug for bug in base.search(limit=None).bugs if bug.created]
    if not dated:
        raise InputError("nothing to replay: no bug says when it was filed")
    last = next((place for place, bug in enumerate(dated) if bug.master != bug.key), 0)
    keys = [bug.key for bug in dated[last : last + limit]][::-1]
    thresholds = sorted({*THRESHOLDS, policy.threshold})
    lowest = replace(policy, threshold=thresholds[0])
    duplicates = 0
    comments = []
    for done, key in enumerate(keys, 1):
        family = {bug.key: bug for bug in base.family(key)}
        duplicates += any(_is_earlier(bug, family[key]) for bug in family.values())
        for match in offers(base, as_filed(family[key]), lowest)[:1]:
            comments.append((match.confidence, match.bug.key in family))
        if progress:
            progress(done, len(keys))
    made = {least: [right for confidence, right in comments if confidence >= least] for least in thresholds}
    scores = [ThresholdScore(least, len(rights), sum(rights)) for least, rights in made.items()]
    return ReplayReport(len(keys), duplicates, policy.threshold, scores)


def _is_earlier(bug: Bug, other: Bug) -> bool:
    return bool(bug.created and other.created and bug.created < other.created)
