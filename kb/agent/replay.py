"""What the bot would have said over the base's own history."""

from dataclasses import replace

from kb import Bug, InputError, KnowledgeBase, Progress, ReplayReport, ThresholdScore
from kb.agent.policy import Policy, as_filed, offers

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95)


def replay(base: KnowledgeBase, policy: Policy, limit: int, progress: Progress | None = None) -> ReplayReport:
    """The latest bugs up to the last that is known as a duplicate: nobody has triaged the later ones."""
    dated = [bug for bug in base.search(limit=None).bugs if bug.created]
    if not dated:
        raise InputError("nothing to replay: no bug says when it was filed")
    last = next((place for place, bug in enumerate(dated) if bug.master != bug.key), 0)
    keys = [bug.key for bug in dated[last : last + limit]][::-1]
    thresholds = sorted({*THRESHOLDS, policy.threshold})
    lowest = replace(policy, threshold=thresholds[0])
    duplicates, comments = 0, []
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
