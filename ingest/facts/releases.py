"""Which versions have the bug, which was the last good one, and which hold the fix."""

import re
from collections.abc import Iterator

from ingest.facts.delivery import ANY_CHANGE
from ingest.facts.thread import ANOTHER_BUG, Sentence, ThreadText, denied, last_clause
from ingest.logs.vocabulary import any_of
from ingest.model import REVERTED, Bug, Inference
from ingest.state import State
from ingest.tags import first_releases, spans_of
from ingest.versions import parse_version

_NUMBER = (
    r"(?P<version>[0-9]{1,4}(?:\.[0-9]{1,6}){1,4}+(?:\.[xz]\b)?"  # 4.7.12, 4.7.z
    + any_of(
        r"-0\.(?:nightly|ci|okd)(?:-[a-z][a-z0-9]*+)?(?:-[0-9]++){4}",  # -0.nightly-2021-03-04-101112
        r"[-.]?(?:alpha|beta|rc|fc|ec)[.-]?[0-9]{1,2}\b(?<!fc\d\d)",  # -rc.1, but not Fedora's .fc34
        r"\.(?:ga\b|v20[0-9]{12})",
    )
    + r"?)"
    # A number that goes on as a time, a share or a quantity is no version.
    r"(?![0-9%]|:[0-9]|/[0-9]+\b(?!\.)|[a-z]| ?(?:[kmg]i?b|seconds?|secs?|minutes?|hours?|ms|times)\b)"
)
_VERSION = re.compile(rf"(?<![\w./=@])(?<![0-9]:)v?{_NUMBER}")
_ADDRESS = re.compile(r"(?:10|127|172|192)(?:\.\d+){3}")
_OWNER = re.compile(  # The etcd of "etcd version: 3.4"
    r"([a-z][\w.+#-]*?)[-_:= \t(\"']*(?:(?:version|release|build|ver)s?[:= \t\"']*)?$"
)
_NEUTRAL = re.compile(
    r"in|on|with|of|to|and|or|is|the|a|at|from|for|since|using|running|against|than"
    r"|version|versions|release|build|builds|payload|nightly|cluster|latest|stable|master|trunk|branch"
    r"|client|server|now|as|under|current"
)
"""A word before a version that does not say whose it is."""
_OPENSHIFT = re.compile(
    r"ocp|okd|ose|rhocp|oc|platform|(?:atomic-)?openshift(?:-(?:install|installer|ansible))?"
)
_OTHER_SOFTWARE = re.compile(
    r"rhel|rhcos|centos|fedora|ubuntu|debian|linux|kernel|windows|macos|osx|os|x|ios|android|xcode"
    r"|kubernetes|k8s|kube\w*|etcd|go|golang|python|java|jdk|gcc|ansible|docker|cri-o"
    r"|openstack|osp|rhosp|vsphere|vmware|esxi|rhv|chrome|firefox|safari|node|npm|kustomize"
)
_SECTION = re.compile(
    any_of(
        r"version-release number[^:\n]{0,60}:?",  # Version-Release number of selected component:
        r"(?:(?<=^)|(?<=[\n#*] )|(?<=[\n*]))versions?\**(?::|[ \t]*\r?\n)",  # ## Version
        r"(?<=affected )versions?:|(?<=affects )versions?:",
    )
)
_SECTION_END = re.compile(
    any_of(
        r"how reproducible|steps to repro|actual results|expected results|additional info|what happened",
        r"\n#{2,} ",
        # Any heading ends it that is not a version's own, as "Server Version:" is.
        r"\n\s{0,4}\**(?!(?:client|server|openshift|ocp|kub)\w* ?)[a-z][a-z ]{3,40}"
        r"(?<!version)\**[:?]\**[ \t]*\r?\n",
    )
)
_SAME_LINE = re.compile(r"[ *]*[^\s*].*")
_SECTION_CHARS = 700

_WORKS = any_of(
    r"last (?:known )?(?:good|working)(?: (?:build|version|release|nightly|one))?(?: (?:is|was))?",
    r"\b(?:work(?:s|ed|ing)|passed|succeed(?:s|ed))"  # worked fine in
    r"(?: (?:fine|well|ok|correctly|properly|as expected))? (?:in|on|with)",
    r"(?:\bnot|n't) (?:be )?(?:reproduc\w+|happen\w*|occur\w*|seen|present)"  # can't reproduce this on
    r"(?: (?:this|it|issue))* (?:in|on|with)",
    r"regression (?:from|since)",
)
_NOT_SEEN = [
    f"{no} {verb}" for no in ("not", "n't") for verb in ("be ", "repro", "happ", "occur", "seen", "pres")
]
_GOOD = re.compile(_WORKS)
_GOOD_CLAIM = re.compile(rf"(?P<claim>{_WORKS})[: ]+(?:[a-z][\w.]* ){{0,3}}?v?{_NUMBER}")
_BAD = re.compile(
    r"\b(?:reproduc\w+|seen|see|seeing|hit|hitting|happen\w*|occur\w*|observed|encounter\w+|fail\w*"
    r"|found|affects?|broken|exists?|present|same (?:issue|problem|error))\b"
)
_SAME_ISSUE = re.compile(
    r"\b(?:encounter\w+|hit|saw|see|seeing|met|got) (?:the same|this) (?:issue|problem|error|bug)"
)
_FIXED = re.compile(
    r"\b"
    + any_of(
        r"(?:fixed|resolved|addressed)(?: now| already)? (?:in|since|as of|for|with)",
        r"(?:fix|patch) (?:is|was|will be|has been|has) (?:\w+ )?in",  # the fix will be included in
        r"fix (?:landed|shipped) in",
        r"(?P<verified>verified(?: (?:this|it|the|bug|issue|fix|fixed|as)){0,3} (?:on|in|with|using))",
    )
    + rf"[: ]+(?P<owner>(?:[a-z][\w.]*[ -]){{0,3}}?)v?{_NUMBER}"  # OpenShift 4.7.12
)
_REVERTED_IN = re.compile(  # had to revert URL in 2.5.1
    r"(?:revert|back(?:ed|ing) (?:\w+ )?out)\w*"
    r"(?:(?! (?:because|since|as|after|which|but|fix\w* in) ).){0,200}?"
    rf" (?:in|for|from|with|as of) (?P<owner>(?:[a-z]\w*[ -]){{0,2}}?)v?{_NUMBER}"
)
_FIXED_AGAIN_WORDS = (
    *("committed", "commited", "recommit", "re-commit", "merged", "pushed", "landed", "reland", "re-land"),
    *("reappl", "re-appl", "fixed", "verified", "resolved"),
)
_FIXED_AGAIN = re.compile(rf"\b(?:{'|'.join(_FIXED_AGAIN_WORDS)})")
_PUT_BACK = re.compile(r"\band (?:then )?(?:re-?(?:commit|appl|land)|committed|pushed)")
_ERRATA_TITLE = re.compile(r"advisory\s+\(([^()]{1,200})")
_MOST_VERSIONS = 10


def find_versions(thread: ThreadText, state: State, *, is_reopened: bool) -> list[Inference]:
    bug = thread.bug
    fixed: list[Inference] = []
    if not bug.fixed_in and state in (State.FIXED, State.UNKNOWN):
        fixed += list(_fixed_in(thread, state))[:_MOST_VERSIONS]
    fixed += [] if is_reopened else _tagged(bug, [*bug.fixed_in, *(fact.value for fact in fixed)])
    listed = [] if bug.versions else list(_listed_versions(thread))[:_MOST_VERSIONS]
    known = [*bug.versions, *(fact.value for fact in listed)]
    settled = bool(fixed) or state is State.DECLINED
    told = [] if bug.versions else list(_told_versions(thread, known))
    known = known or [fact.value for fact in told]
    good = [] if bug.last_good else list(_good_versions(thread, known, settled))
    spared = {fact.value for fact in (*good, *fixed)}
    # The first version in the template's section is affected, whatever else is said of it.
    affected = [*listed[:1], *(fact for fact in (*listed[1:], *told) if fact.value not in spared)]
    bad = {*bug.versions, *(fact.value for fact in affected)}
    good = [fact for fact in good if fact.value not in bad]
    newest = max(good, key=lambda fact: parse_version(fact.value) or 0, default=None)
    return [*affected[:_MOST_VERSIONS], *([newest] if newest else []), *fixed]


def find_reverted_in(thread: ThreadText, reverts: list[Sentence]) -> list[Inference]:
    """For each report that the fix was taken back, the release that lost it, or none.

    A revert that names no release is dropped once the thread tells of a new fix.
    """
    facts: dict[str, Inference] = {}
    for sentence in reverts:
        found = _REVERTED_IN.search(thread.lower, sentence.start, sentence.end)
        is_ours = found and _is_products(thread, found["owner"]) is not False
        release = thread.text[slice(*found.span("version"))] if found and is_ours else ""
        news = list(filter(_is_news_of_a_fix, thread.sentences_with(_FIXED_AGAIN, *_FIXED_AGAIN_WORDS)))
        # With no fix before it, what was reverted is the cause, and the revert is the fix.
        is_of_a_fix = (
            release or ANY_CHANGE.search(sentence.text) or any(n.end <= sentence.start for n in news)
        )
        if not sentence.place or not is_of_a_fix:
            continue
        is_put_back = _PUT_BACK.search(sentence.text.lower())
        is_fixed_again = is_put_back or any(report.start >= sentence.end for report in news)
        is_exact = release.count(".") > 1 and release not in thread.bug.fixed_in
        if is_exact or not is_fixed_again:
            facts.setdefault(release, sentence.infer(REVERTED, release))
    return list(facts.values())


def _is_news_of_a_fix(report: Sentence) -> bool:
    is_unsure = report.unsure or denied(last_clause(report.before))
    return bool(report.place) and not is_unsure and "revert" not in report.text.lower()


def _tagged(bug: Bug, named: list[str]) -> list[Inference]:
    """The releases that git shows to have the fix, but for those that have a name already."""
    fixes = [c for c in bug.changes if c.role == "fix" and c.state not in ("reverted", "unmerged")]
    known = set(map(parse_version, named))
    urls = {span.first: change.url for change in reversed(fixes) for span in spans_of(change)}
    return [
        Inference("fixed_in", name, f"{name} is the first tag that holds {urls[name]}")
        for name in first_releases(fixes)
        if parse_version(name) not in known
    ]


def product_versions(thread: ThreadText) -> list[str]:
    """The versions that are written under the product's name."""
    numbers = _numbers(thread, 0, _SECTION_CHARS)
    return [thread.text[slice(*found.span("version"))] for found, ours in numbers if ours]


def _numbers(thread: ThreadText, start: int, end: int) -> Iterator[tuple[re.Match[str], bool | None]]:
    """The version numbers in a span, and whether each is the product's (None if nothing says whose)."""
    for found in _VERSION.finditer(thread.lower, start, end):
        left = thread.lower[max(start, found.start() - 60) : found.start()].rpartition("\n")[2]
        in_address = "/" in left.rpartition(" ")[2]
        if not in_address and not _ADDRESS.fullmatch(found["version"]):
            yield found, "-0." in found["version"] or _is_products(thread, " ".join(left.split(" ")[-3:]))


def _is_products(thread: ThreadText, left: str) -> bool | None:
    owner = _OWNER.search(left[-40:])
    if owner is None or _NEUTRAL.fullmatch(owner[1]):
        return None
    if _OTHER_SOFTWARE.fullmatch(owner[1]) and owner[1] not in thread.bug.tracker:
        return False
    product = (thread.bug.product or "").lower()
    if owner[1] in (product, product.rpartition(" ")[2]) or thread.bug.tracker.endswith(f"/{owner[1]}"):
        return True
    return _OPENSHIFT.fullmatch(owner[1]) is not None and (not product or "openshift" in product)


def _fact(
    thread: ThreadText, field: str, found: re.Match[str], sentence: Sentence | None = None
) -> Inference:
    start, end = found.span("version")
    return (sentence or thread.sentence(start, end)).infer(field, thread.text[start:end])


def _listed_versions(thread: ThreadText) -> Iterator[Inference]:
    """The affected versions in the template's section, which also lists those of other software."""
    last = thread.span(0)[1]
    heading = next(thread.matches(_SECTION, "version"), None)
    if heading is None or heading.end() > last:
        return
    end = min(last, heading.end() + _SECTION_CHARS)
    if not heading[0].startswith("version-release"):
        if _is_under_another_name(thread, heading.start()):
            return
        if value := _SAME_LINE.match(thread.lower, heading.end(), end):
            end = value.end() if heading[0].endswith(":") else end
    closing = _SECTION_END.search(thread.lower, heading.end(), end)
    numbers = list(_numbers(thread, heading.end(), closing.start() if closing else end))
    unowned = [found for found, ours in numbers if ours is None]
    chosen = [found for found, ours in numbers if ours] or unowned[:1]
    if not chosen and heading[0].startswith("version-release"):
        # The section asks for the component's own package.
        for found, _ in numbers[:1]:
            owner = _OWNER.search(thread.lower[max(heading.end(), found.start() - 40) : found.start()])
            chosen = [found] if owner and not _OTHER_SOFTWARE.fullmatch(owner[1]) else []
    for found in chosen:
        if not _GOOD.search(thread.sentence(*found.span()).before):
            yield _fact(thread, "versions", found)


def _is_under_another_name(thread: ThreadText, position: int) -> bool:
    """An "About" box or a crash report lists one "Version:" under each thing's name."""
    above = thread.lower[max(position - 80, 0) : position].rstrip().rpartition("\n")[2]
    return re.fullmatch(r"=+ .* =+|[\w.]+(?: [\w.]+){0,2}(?<!\.)|identifier:.*", above) is not None


def _fits(version: str, ours: bool | None, known: list[str]) -> bool:
    """A number that nobody owns is the product's if it starts like the versions known to be."""
    if ours is not None:
        return ours
    parsed = parse_version(version)
    majors = {other.numbers[0] for other in map(parse_version, known) if other}
    return parsed is not None and parsed.numbers[0] in majors


def _told_versions(thread: ThreadText, known: list[str]) -> Iterator[Inference]:
    """The affected versions in sentences such as "also seen on 4.6"."""
    read_to = 0
    words = ("reproduc", "seen", "seeing", "hit", "happen", "occur", "observed", "encounter", "affect")
    for position in thread.find(*words, "same ", "nightly", "ocp", "openshift 3", "openshift 4"):
        if position < read_to or not _VERSION.search(thread.lower, max(position - 100, 0), position + 100):
            continue
        around = thread.sentence(position, position + 1)
        read_to = around.end
        for found, ours in _numbers(thread, around.start, around.end):
            if not _fits(found["version"], ours, known):
                continue
            sentence = thread.sentence(*found.span())
            clause = last_clause(sentence.before)
            if sentence.unsure or denied(clause) or _GOOD.search(clause) or ANOTHER_BUG.search(clause):
                continue
            if re.search(r"fix|verif|upgrad\w+ from|target", clause[-45:]):
                continue
            ahead = re.split(r"[(;]| but ", sentence.after)[0]
            opening = ours and sentence.place == 0 and not known and not re.search(r"work|fine|\bok\b", ahead)
            said = _BAD.search(clause) or (_SAME_ISSUE.search(ahead) and not denied(ahead))
            if said or (opening and not denied(ahead[:30])):
                yield _fact(thread, "versions", found, sentence)


def _good_versions(thread: ThreadText, known: list[str], settled: bool) -> Iterator[Inference]:
    """Versions said to work that are older than an affected one; newer ones tell of the fix instead.

    In a `settled` bug, a comment that a version works is a verdict on the report.
    """
    affected = [version for version in map(parse_version, known) if version]
    words = ("last ", "work", "regression ", "passed", "succeed", *_NOT_SEEN)
    for claim in thread.matches(_GOOD_CLAIM, *words):
        for found, ours in _numbers(thread, claim.end("claim"), claim.end()):
            version = parse_version(found["version"])
            if version is None or not _fits(found["version"], ours if affected else ours is not False, known):
                continue
            sentence = thread.sentence(claim.start(), found.end())
            clause = last_clause(sentence.before)
            if sentence.unsure or denied(clause):
                continue
            if clause.endswith("will ") or sentence.after.startswith(" onward"):
                continue
            older = bool(affected) and all(version < bad for bad in affected)
            said_so = claim[0].startswith(("last", "regression", "worked"))
            if (said_so and not affected) or (older and (said_so or sentence.place == 0 or not settled)):
                yield _fact(thread, "last_good", found, sentence)


def _fixed_in(thread: ThreadText, state: State) -> Iterator[Inference]:
    for found in thread.matches(_FIXED, "fix", "resolved", "addressed", "patch ", "verified"):
        sentence = thread.sentence(*found.span())
        before = sentence.before
        if sentence.copied or sentence.unsure or denied(last_clause(before)):
            continue
        if ANOTHER_BUG.search(before) or re.search(r"\d{4}\W* (?:\w+ ){1,3}$|\b(?:should|to) be $", before):
            continue
        if state is not State.FIXED and "will be " in before[-8:] + found[0]:
            continue
        # QA also "verifies" that a bug is there.
        still_there = re.search(r"\b(?:but|still|fail\w*|reproduc\w+|exists?|not fixed)\b", sentence.after)
        others_build = found["verified"] and "-0." not in found["version"] and found["owner"]
        if still_there or others_build or sentence.place == 0:
            continue
        if "-0." in found["version"] or _is_products(thread, found["owner"]) is not False:
            yield _fact(thread, "fixed_in", found, sentence)
    for title in thread.matches(_ERRATA_TITLE, "advisory"):
        for found, ours in _numbers(thread, *title.span(1)):
            if ours and (sentence := thread.sentence(*found.span())).own:
                yield _fact(thread, "fixed_in", found, sentence)
