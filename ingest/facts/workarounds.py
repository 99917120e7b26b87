"""The sentences that say how to get past a bug without its fix.

They either name a workaround, or tell of a remedy: an act after which the trouble was gone. The patterns
read the lower-case words before or after what was found, which stands as … in the examples.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ingest.facts.thread import (
    Sentence,
    ThreadText,
    denied,
    doubted,
    is_prose,
    quote,
    steps_after,
    subject_of,
)
from ingest.facts.workaround_vetoes import VETOES, Offer
from ingest.logs.vocabulary import any_of
from ingest.model import Workaround

_MOST = 10

_NAMED = re.compile(
    r"\b"
    + any_of(
        r"work(?:ed|s|ing)?[ -]?arounds?|workarounded|mitigat(?:ion|e)|w/a|wa(?=:)|g[eo]t around",
        r"temporary (?:fix|solution)",
        r"(?:(?<=can )|(?<=can be )|(?<=to ))(?:avoid(?:ed)?|prevent)"  # you can avoid this by
        r"(?= (?:this|it|the (?:issue|problem|bug|crash|error)|by)\b)",
    )
    + r"\b(?![./_=]\w|\((?!s\))\w)"  # A name in code, such as workaround.sh, does not count.
)
_QUALIFIER = (
    any_of(
        r" (?:for|to|of|in) (?:[\w']+ ){0,3}?\w+",  # … for this crash
        # … that I found
        r" (?:that )?(?:i|we)(?:'ve| have| had|'m| am| are| could| can)?(?: been)?"
        r" (?:found|find|discover\w*|us\w+|have|know of|suggest)",
        r" (?:\w+ed|given|known) (?:in|by|on|at|above|below|there)(?: [\w']+){0,3}?",  # … described above
        r" (?:exists )?which",
        r" ?\([^()]{1,80}\)| --? [^-]{1,80} --?",
        r" instead of \S+(?: \S+)?",
        r" here| now| so far| at the moment| right now| at this (?:point|time)",
        r" used| though| however| option",
    )
    + "{0,3}"
)
_ACTS = (
    r"(?:use|add|set|run|remove|delete|disable|enable|restart|reboot|change|call|put|create|pass|edit|copy"
    r"|move|install|downgrade|switch|rename|replace|turn|make|specify|open|close|clean|wrap|avoid|try"
    r"|manually|increase|decrease|clear|rebuild|reinstall|upgrade|update|apply|export|include|comment"
    r"|uncheck|select|write|type)\b"
)
_INTRODUCES = re.compile(
    any_of(
        rf"{_QUALIFIER},? "  # … would be simply to
        r"(?:is|was|are|has been|involves|consists of"
        r"|(?:would(?: likely| probably)?|could|might|may|seems to|appears to) be),?"
        r" (?:(?:simply|just|obviously|currently|of course) )?"
        rf"(?:to |by |not to |that (?:you|we|i) |(?!being|working|going)\w+ing |for \w+ to |{_ACTS})",
        rf"{_QUALIFIER}, (?:just |simply |you can )?{_ACTS}",  # …, just restart
        r"(?: (?!not |but |and |it )[\w']+){1,7} (?:is|was|(?:may|would|could) be) (?:not )?to ",
        r" \((?:\w+ly )?\w+ing \S+ \S",
        r'"?,? which (?:is to|consists of) ',
        r"(?: for this(?: \w+)?)? [-–] (?:either |just )?" + _ACTS,
        r",? i\.e\.,? \w+ \S+ \S",
        rf"{_QUALIFIER} (?:exists by|is (?:simple|easy)[^.]{{0,20}}(?:[:,]| -)) \w+ \S+ \S",
        r"(?: [\w&]+){0,3},? where (?:you|we|i) (?:can|have to|need to|just|use) ",
    )
)
_ANNOUNCES = re.compile(  # … is as follows:
    rf"(?:\(s\))?{_QUALIFIER}(?: (?:is|are|would be)(?: (?:to|this|as follows|the following|below|simple))?)?"
    r"(?: ?\([^()]*\))?(?:[*_ \"]|</\w+>)*(?::|- |---|=|$)"
)
_MEANS = re.compile(  # … the crash by clearing the cache
    r"(?: (?!but|and)[\w'-]+){0,6}? (?:by|using|via) \S+ \S|(?: \w+){1,3} (?:with|if you) \S+ \S"
)
_THING = re.compile(  # to … this issue in 4.6,
    r"(?: (?:this|it|that|the)(?: \w+){0,2}?)?(?: (?:for|in|on)(?: \w+){1,3}?)?"
    r"(?:[,:]| (?=(?:you|i|we|just|please) ))"
)
_AS_ONE = re.compile(  # as a quick …
    r"(?:\bas (?:for )?|^\W*for |^you can .* for (?=an? $))(?:an? (?:[\w-]+ ){0,2}|temporary )?$"
)
_IS_ONE = re.compile(  # restarting the pod is a possible …
    r"\b\w+ing .{2,}(?<!there) (?:is|seems to be|was|serves as|works as)"
    r" (?:an?|the|some kind of|one) (?:[\w-]+ ){0,2}$"
)
_FOUND_ONE = re.compile(
    r"\b(?:there is|there's|found|have|here is|here's) (?:an?|the|my|one) (?:[\w-]+ ){0,2}$"
)
_FOR_THOSE_WHO_NEED = re.compile(  # for anyone looking for a …
    r"\b(?:for|if) (?:those|anyone|anybody|people|others|you)(?: \w+){0,2}"
    r" (?:needs?|needing|looking for) an? (?:\w+ )?$"
)
_NONE = re.compile(r"\bno (?:\w+ )?$")
_ALL_BUT = re.compile(r"(?: for \w+)?,? (?:other than|except(?: for)?|besides|apart from) (?:to )?\w+ \S")
_URL = re.compile(r"https?://\S+")
_UNDERLINE = re.compile(r"[ \t\r]*\n[-=~]{3,}")
_INSTRUCTION = re.compile(
    rf"\W*(?:(?:just|simply|first|(?:you|people|users|one) can|you need to|if (?:you|i)),? ){{0,2}}{_ACTS}",
    re.I,
)
_NEXT_STEP = re.compile(r"(?:then|after that|afterwards|next|finally|alternatively)\b", re.I)
_LACKING = re.compile(
    r"\b(?:any|no|need|needs|needed|looking for|find|know of|remove|removed|removing|awaiting|thanks?"
    r"|tried|to know|what i|if there|(?:error|still) .{0,30}using)\b"
)
_FAILED = re.compile(
    r"\b"
    + any_of(
        r"(?:did|does|do|will|is)(?: not|n['’]t) (?:\w+ ){0,2}(?:work|help|fix|solve)",  # didn't really help
        r"no (?:luck|effect|avail)|no longer works|bad idea",
        r"(?:but|and) (?:it |that |this )?(?:also |still )?(?:fail|crash)",
    )
)
_NOTHING = re.compile(
    r"[\W_]*"
    + any_of(
        r"(?:none|n/?a|no|not|unknown|nothing|tbd|there is no|result|consequence|did not"
        r"|(?:i|we) (?:have|do)(?:n't| not))(?![a-z/-])",
        r"<!--[^>]*-->[\W_]*$",  # Only the template's own comment is there.
        r"$",
    )
)
_LEADS_IN = re.compile(
    r"(?:[:,]|\.\.\.|\b(?:following|follows|below|this way|like (?:this|so))\.?)(?:</\w+>|\W)*$(?<!\.\))"
    r"|\b(?:to|set|add|run|use|from|with|by|is|the|in)$"  # The sentence goes on in the next line.
)
_POINTS_BELOW = re.compile(r"^ (?:\w+ ){0,2}(?:below|follow(?:s|ing))\b|:$")
_TAG = re.compile(r"</?\w+>|\{html\}")
_TELLING_WORD = re.compile(r"[a-z]{4,}")
_COMMON_STEMS = {
    *("this", "that", "tried", "worka", "work", "aroun", "sugge", "above", "your", "unfor", "sadly", "have"),
    *("with", "also", "still", "thank", "sorry"),
}
_IN_THE_PRODUCT = re.compile(
    r"\b(?:added|implement(?:ed)?|landed|pushed|merged|we (?:could|can|should|will)) (?:\w+ ){0,3}$"
)

_RESETS = (
    r"(?:reboot|restart|delet|remov|disabl|clear|clean|reinstall|downgrad|recreat|re-creat|kill|uninstall"
    r"|reload|rebuild|drain|approv|resett|revert)"
)
_GERUND = (
    rf"(?:{_RESETS}|enabl|switch|mov|chang|sett|us|add|turn|increas|decreas|renam|runn|rerunn|re-runn|retry"
    r"|roll|replac|clos|unplugg|scal|patch|comment|edit|uncheck|install|upgrad|updat|putt|specify|call|pass"
    r"|copy|creat|wrapp|export|includ|untick|bump|rais|lower|pinn|skipp"
    r"|open|sav)ing"
)
_ACT_AS_SUBJECT = re.compile(  # simply restarting the pod …
    r"(?:^\W*|(?:\b(?:that|but|however|and|so|though|fyi|fwiw)|[,:]) )"
    r"(?:(?:manually|simply|just|not|explicitly) )?"
    rf"(?:{_GERUND} |(?:an? )?(?:\w+ )?(?:reboot|restart|reinstall)\b)"
)
_CURES = re.compile(
    r"\b"
    + any_of(
        r"(?:fix(?:es|ed)|(?:re)?solve[sd]|avoids|cleared|clears)(?: up)? "  # fixes it
        r"(?:it\b|this\b|things|the (?:issue|problem|error|crash|bug))",
        r"(?:(?<=to )|(?<=will ))(?:fix|solve|resolve) (?:it\b|this\b|the (?:issue|problem|error|crash))",
        r"(?<!as )work(?:s|ed) for (?:me|us)",
        r"helped(?=[.,!]|\s*$| for| me| us)|helps(?=[.,!]|\s*$)",
        r"(?:(?<=did )|(?<=does ))the trick",
        r"(?:(?<=go )|(?<=goes )|(?<=went ))away",
        r"brings? (?:\w+ ){1,3}back",
        # allows the install to continue
        r"(?:allow(?:s|ed)|made|makes) (?:\w+ ){1,3}(?:continue|succeed|complete|proceed|finish|recover)\b",
    )
)
_AFTER_RESET = re.compile(
    rf"\b(?:after (?:(?:manually )?{_RESETS}ing|(?:\w+ing )?an? (?:\w+ )?(?:reboot|restart))"
    rf"|(?:after|once) (?:i|we) (?:manually )?(?:{_RESETS}|add)ed)\b"
)
_RECOVERS = re.compile(
    r"\b"
    + any_of(
        r"(?:works|worked|started|starts|ran|runs|came up) "
        r"(?:well|fine|again|ok|correctly|normally|successfully)",
        r"recover(?:s|ed)|(?:went|goes) away|(?:is|was) gone|back to normal",
        r"became (?:ready|healthy|available)",
        r"(?:install\w*|upgrade) (?:continued|completed|succeeded)",
    )
    + r"\b"
)
_MEANWHILE = re.compile(
    any_of(
        r"(?:in the mean ?time|for now|for the time being"  # until it is fixed, you can use
        r"|until (?:then|[^,.]{1,40} (?:fixed|released|merged|lands|ships|out))),? "
        rf"(?:(?:you|users) (?:can|could|should) (?:just |simply )?|please |just ){_ACTS}",
        # what worked for me was restarting
        rf"what (?:worked|helped|(?:fixed|solved) it)(?: for (?:me|us))? (?:was|is):? "
        rf"(?:to {_ACTS}|{_GERUND})",
        rf"(?:i|we) ended up (?:just )?(?:{_RESETS}|pinn|switch)ing",
    )
)
_RECOVERY = re.compile(
    rf"(?:to recover(?: from this)?(?:,| is to) {_ACTS}"
    rf"|(?:(?:resolved|recovered|unblock(?:ed)?)(?: \w+){{0,2}}) by (?:manually )?"
    r"(?:reboot|restart|delet|reinstall|downgrad|recreat|kill|drain|approv)ing)"
)
_CURED_BY = re.compile(  # got it working by clearing
    r"(?:fix(?:ed)?|solved?|resolved?|overc[oa]me|g[eo]t(?: rid of| past|(?= \w+ (?:working|to work))))"
    r" (?:it|this|that|(?:the|this|my) \w+)?"
    rf"(?: \w+){{0,2}}? ?by (?:(?:simply|just|manually) )?(?:{_GERUND}|doing)"
)
_BY_A_USER = re.compile(
    r"\b(?:i|we|you|customer|user)(?:'ve| have| was able to| were able to| can| managed to| finally)* $"
    r"|\bsame (?:\w+ )?(?:problem|issue|error),? (?:and )?$"
)
_IN_THE_CODE = re.compile(r"\b(?:master|trunk|branch|git|commit\w*|patch|next release|pr)\b")
_GONE = re.compile(
    any_of(
        r"(?:(?<=go )|(?<=goes )|(?<=went )|(?<=gone ))away",
        r"(?:(?<=was )|(?<=is )|(?<=were ))(?:solved|gone|cleared up)",
        r"disappear(?:s|ed)|no longer (?:occurs|happens|crashes)",
        r"(?<=and that )(?:worked|fixed|helped|solved)",
    )
    + r"\b"
)
_TROUBLE = re.compile(
    r"\b(?:issue|problem|bug|error|crash|warning|exception|failure|leak|hang)e?s?\b"
    r"|and that $|, (?:it|this) \w+ $"
)
_DEED = re.compile(
    any_of(
        r"\b(?:i|we|you)(?:'ve| have)? (?:just |simply |then )?"  # I then deleted
        rf"(?:{_ACTS}|{_GERUND.removesuffix('ing')}e?d?\b|took|ran|made)",
        rf"\b(?:after|by) {_GERUND}",
        r"\bcopied\b|\bif (?:i|you) (?:re)?(?:build|compile|start|launch)\b",
        r"\b(?:when|if|once) [^.,]{3,60} (?:is|are)"
        r" (?:disabled|enabled|turned o|set to|removed|deleted|replace)",
    )
)
_WORKS_IF = re.compile(
    rf"works? (?:fine |again |correctly )?(?:if|once|after) (?:i|we|you) (?:just |first )?{_ACTS}"
)
_THEN_WORKS = re.compile(
    r"(?:(?<=and it )|(?<=and everything )|(?<=and now it ))work(?:s|ed)\b(?: fine| again| now)?[.!]"
    r"|work(?:s|ed)(?:[.!]|\s*$)"
)
_UNDOING = re.compile(
    r"(?:^\W*|: )(?:(?:i|we|just|simply) )*"
    + any_of(
        r"(?:downgrad|pinn|roll|revert|disabl)ing [^,]+ $",  # downgrading to 2.3 …
        r"(?:drop|remove|delete|disable|downgrade|take out|took out|unset|restart|clear)"
        r"(?:p?e?d)? .* and \w+(?: it)? $",  # removed the flag and it …
    )
)
_NOT_LASTING = re.compile(r"\b(?:but|then|until|(?<!as )expected|should)\b")
_DESCRIBES_CODE = re.compile(
    r"\b(?:which|that) (?:is|was) (?:just |only )?an? $|\w in order to $|\b(?:hack|code|added|change) to $"
)
_POINTS_ELSEWHERE = re.compile(r"\b(?:this|that|it)(?: \w+){0,2} as an? $")
_OF_THIS_CODE = re.compile(r"\W*\w+ing (?:this|that) (?:condition|check|change|line|code)\b[^:]*$")
_ABOUT_THE_FIX = re.compile(
    r"\b(?:patch|commit(?:ted)?|pr|this change|unit test|test case|testcase|findbugs|javac|javadoc)\b"
)


def find_workarounds(thread: ThreadText, stated: Sequence[Workaround] = ()) -> list[Workaround]:
    """Those of the thread, but for any that repeats one that is stated."""
    remedies = ((sentence, _extent(thread, sentence), False) for sentence in _remedies(thread))
    found = [*_named(thread), *remedies]
    if not found:
        return []
    reports = thread.sentences_with(_FAILED, "did", "does", "no ", "is not", "isn")
    failures = [report for report in reports if report.own and not report.unsure]
    workarounds: list[Workaround] = []
    known = [_squeezed(workaround.text) for workaround in (*thread.bug.workarounds, *stated)]
    read_to = 0
    for sentence, end, is_named in sorted(found, key=lambda one: (one[0].start, -one[1])):
        if end <= read_to or not end:
            continue
        text = quote(thread, sentence.start, end)
        read_to = end
        if any(veto(Offer(thread, sentence, text, is_named)) for veto in VETOES):
            continue
        latest = not any(sentence.place < other.place for other, *_ in found)
        failed = any(_fails(failure, sentence, text, latest) for failure in failures)
        if len(workarounds) < _MOST and not failed and not any(_squeezed(text) in other for other in known):
            known.append(_squeezed(text))
            workarounds.append(Workaround(text, sentence.place, inferred=True))
    return workarounds


def says_nothing(text: str) -> bool:
    """Whether a field or a section is filled with "none", or with what a form puts for no answer."""
    return _NOTHING.match(text.lower()) is not None


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


def _fails(failure: Sentence, advice: Sentence, text: str, latest: bool) -> bool:
    """Whether a later comment reports that this advice did not help: by its words, or as "the workaround"."""
    if failure.place <= advice.place:
        return False
    subject = failure.before
    stems = {word[:5] for word in _TELLING_WORD.findall(subject)} - _COMMON_STEMS
    shared = stems & {word[:5] for word in _TELLING_WORD.findall(text.lower())}
    tried = re.search(r"\btried\b|^\W*\w+ing ", subject)
    if _NAMED.search(subject):
        return len(shared) >= 2 or (latest and len(stems) <= 2)
    answers = failure.place == advice.place + 1 and not stems
    return answers or (bool(tried) and len(shared) >= 2 and 2 * len(shared) >= len(stems))


def _named(thread: ThreadText) -> Iterator[tuple[Sentence, int, bool]]:
    """Sentences that say what to do, where their steps end, and whether their word is more than "avoid"."""
    words = ("work", "mitigat", "w/a", "wa:", "temporary ", "get around", "got around", "avoid", "prevent")
    for found in thread.matches(_NAMED, *words):
        sentence = thread.sentence(*found.span())
        before = _URL.sub("", sentence.before)
        clause = subject_of(before)
        if _NONE.search(before) and _ALL_BUT.match(sentence.after) and _is_report(sentence, ""):
            yield sentence, _extent(thread, sentence), True
            continue
        is_lacking = _LACKING.search(clause[-30:]) and not _FOR_THOSE_WHO_NEED.search(before)
        if sentence.quoted or sentence.asks or denied(clause[-40:]) or is_lacking:
            continue
        is_code = re.search(r"(?:^| )(?://|/\*) ?(?:\w+ ){0,2}$", before) or thread.is_code(found.start())
        describes_code = _DESCRIBES_CODE.search(before) and not _AS_ONE.search(before)
        is_of_the_fix = _ABOUT_THE_FIX.search(before) or _IN_THE_PRODUCT.search(before) or describes_code
        # "To avoid this, we could" is a developer weighing designs.
        is_verb = found[0].startswith(("avoid", "prevent", "get", "mitigate"))
        is_design = is_verb and re.search(r"\bwe\b", clause + sentence.after[:25])
        if is_code or is_of_the_fix or is_design or _FAILED.search(sentence.after):
            continue
        if end := _instructions(thread, sentence):
            yield sentence, end, not found[0].startswith(("avoid", "prevent"))


def _instructions(thread: ThreadText, sentence: Sentence) -> int:
    """Where what to do ends; 0 if the sentence does not say."""
    before = _TAG.sub("", sentence.before)
    after = sentence.after
    announced = _ANNOUNCES.match(after)
    is_heading = len(before.split()) <= 3 and not re.search(r"\b(?:the|this|that|a|my|your|as|for) $", before)
    if announced and (announced[0].endswith((":", "=")) or is_heading):
        said = after[announced.end() :]
        end = _extent(thread, sentence, promised=len(_TAG.sub("", said).split()) < 2)
        return 0 if says_nothing(_TAG.sub("", f"{said} {thread.lower[sentence.end : end]}")) else end
    if _says_how(before, after):
        return _extent(thread, sentence)
    if _FOUND_ONE.search(before) or _FOR_THOSE_WHO_NEED.search(before) or _POINTS_BELOW.search(after):
        following = thread.following(sentence)
        if following and _INSTRUCTION.match(following.text):
            return _extent(thread, following)
        end = _extent(thread, sentence)
        return end if end > sentence.end else 0
    return 0


def _extent(thread: ThreadText, sentence: Sentence, *, promised: bool = False) -> int:
    """Where the advice that starts with this sentence ends; 0 for a lead-in whose steps never come."""
    while not promised and not _LEADS_IN.search(sentence.text):
        following = thread.following(sentence)
        if following is None or following.start < sentence.end or not _NEXT_STEP.match(following.text):
            return steps_after(thread, sentence.end, promised=False)
        sentence = following
    underline = _UNDERLINE.match(thread.text, sentence.end)
    start = underline.end() if underline else sentence.end
    end = steps_after(thread, start, promised=True)
    return end if end > start else 0


def _says_how(before: str, after: str) -> bool:
    """Whether the words round "workaround" say what to do."""
    if _FOUND_ONE.search(before) and re.match(r" of \w+ing \S", after):
        return True
    if _INTRODUCES.match(after) or _IS_ONE.search(before):
        return True
    if _AS_ONE.search(before):
        fewest_words = 6 if after.strip(".") else 8
        says_enough = len((before + after).split()) >= fewest_words and not _POINTS_ELSEWHERE.search(before)
        return says_enough or bool(_ACT_AS_SUBJECT.match(before))
    if before.endswith("to ") and _THING.match(after):
        return len(before.split()) <= 3 and (len(after.split()) >= 4 or after.endswith(":"))
    if re.search(r"\bcan $", before) and re.match(r"(?: \w+){0,2} (?:like (?:this|so)|as follows):", after):
        return True
    has_article = re.search(r"\b(?:an?|the|this|that|your|my|same) (?:\w+ )?$", before)
    is_said_of_an_act = before.endswith("does ") or re.match(r" (?:this|it|the)\b", after)
    if is_said_of_an_act and not before.endswith("to ") and _ACT_AS_SUBJECT.match(before):
        return True
    is_verb = not has_article or after.startswith((" it ", " this ")) or re.match(r" by \w+ing ", after)
    return bool(is_verb and _MEANS.match(after))


def _is_report(sentence: Sentence, claim: str | None = None) -> bool:
    """Whether someone tells in their own words what happened. `claim` is what must not be in doubt."""
    claim = sentence.before if claim is None else claim
    is_unsure = sentence.quoted or sentence.asks or denied(claim) or doubted(claim)
    return not is_unsure and not _ABOUT_THE_FIX.search(claim) and is_prose(sentence.text)


def _act_cures(sentence: Sentence) -> bool:
    is_act = _ACT_AS_SUBJECT.search(sentence.before) and not _OF_THIS_CODE.match(sentence.text.lower())
    return bool(is_act) and _is_report(sentence)


def _recovers_for_good(sentence: Sentence) -> bool:
    text = sentence.text.lower()
    return bool(_RECOVERS.search(text)) and not _NOT_LASTING.search(text) and _is_report(sentence, text)


def _is_cured_by_a_user(sentence: Sentence) -> bool:
    by_user = _BY_A_USER.search(sentence.before) and not re.search(r"\bwe\b", sentence.before[-20:])
    return bool(by_user) and not _IN_THE_CODE.search(sentence.text.lower()) and _is_report(sentence)


def _is_gone_after_a_deed(sentence: Sentence) -> bool:
    text = sentence.text.lower()
    is_gone = _TROUBLE.search(sentence.before[-60:]) and not _NOT_LASTING.search(sentence.after)
    is_gone = is_gone and not sentence.before.endswith("should go ")
    has_deed = is_gone and _DEED.search(text) and not _ABOUT_THE_FIX.search(text)
    return bool(has_deed) and _is_report(sentence, sentence.before[-25:].replace("if ", ""))


class _Remedy(NamedTuple):
    """One way of telling what helped, without the word "workaround"."""

    pattern: re.Pattern[str]
    words: str
    """The pattern is tried only where one of these starts. They are parted by |."""
    holds: Callable[[Sentence], object] = _is_report


_REMEDIES = (
    # Restarting the pod fixes it.
    _Remedy(
        _CURES,
        "fixe|fix |solve|resolve|avoids|clear|help|bring|the trick|away|work|allow|made |makes ",
        _act_cures,
    ),
    # After a reboot it came up fine.
    _Remedy(_AFTER_RESET, "after |once ", _recovers_for_good),
    # I solved it by clearing the cache.
    _Remedy(
        _CURED_BY,
        "fix|solve|resolve|overc|got rid|get rid|got past|get past|got it|get it|got this",
        _is_cured_by_a_user,
    ),
    # I deleted the lock file, and the error went away.
    _Remedy(_GONE, "away|solved|gone|cleared|disappear|no longer|worked|fixed|helped", _is_gone_after_a_deed),
    # It works if I disable the proxy.
    _Remedy(
        _WORKS_IF, "work", lambda said: not said.before.endswith(("only ", "should ")) and _is_report(said)
    ),
    # Downgrading to 2.3 works.
    _Remedy(_THEN_WORKS, "work", lambda said: _UNDOING.search(said.before) and _is_report(said)),
    # For now, you can use the old image.
    _Remedy(
        _MEANWHILE,
        "in the mean|for now|for the time|until |what worked|what helped|what fixed|what solved"
        "|i ended|we ended",
    ),
    # To recover, delete the pod.
    _Remedy(_RECOVERY, "to recover|resolved|recovered|unblock"),
)


def _remedies(thread: ThreadText) -> Iterator[Sentence]:
    for pattern, words, holds in _REMEDIES:
        yield from filter(holds, thread.sentences_with(pattern, *words.split("|")))
