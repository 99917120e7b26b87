"""Tokens that their shape gives away, wherever they stand."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from ingest.redact.rule import Hit, SecretRule, Span, listed, where
from ingest.redact.values import is_random

_SHORTEST_RUN = 20
_REACH_CHARS = 100
_AS_RUNS = bytes(ord("a" if bytes([byte]).isalnum() else " ") for byte in range(256))

_DETECTORS = (
    *("artifactory", "aws", "discord", "github_token", "gitlab_token", "mailchimp", "openai", "pypi_token"),
    *("sendgrid", "slack", "square_oauth", "stripe", "telegram_token", "twilio"),
)
"""The plugins of detect-secrets that know a token by its shape. The others go by a name beside it."""

_PREFIXES = listed(
    """sha256~ AIza ya29. GOCSPX- ATATT3 ATBB AGE-SECRET-KEY- hvs. hvb. hvr. dp.pt. dp.st. dt0c01. NRAK-
    PMAK- dapi ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ sk_live_ sk_test_ rk_live_ rk_test_ whsec_ npm_ hf_
    dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ rubygems_ sqa_ sqp_ squ_ glsa_ glc_ dckr_pat_
    lin_api_ sntrys_ sntryu_ sbp_ bkua_ glpat- glrt- gldt- glptt- xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-
    sk- pul- key- xkeysib- tskey- SG. sk.eyJ atlasv1. pat-na1- pat-eu1- CCIPAT_ CFPAT- LTAI 1//0 dp.ct. dp.sa.
    sq0atp- sgp_ sl.B sl.u."""
)
"""The library lacks these, or knows them only at their full length, and logs cut tokens short."""

# A maker's name before a token, as `acme_live_`.
_UNLISTED = re.compile(r"(?<![A-Za-z0-9])(?P<maker>[a-z][a-z0-9]{1,11})(?:[_-][a-z0-9]{1,8}){0,2}[_-]$")
# A random run after one of these names a thing, as in `req_…` and `trace id: …`.
_NAMES_OF_THINGS = re.compile(
    r"(?i)(?:\b|_)(?:id|req|request|trace|span|msg|evt|txn|job|run|tmp|pi|ch|cus|sub|sha\d+)\W{0,4}$"
)


def _runs(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_AS_RUNS)


def has_long_run(text: str) -> bool:
    return b"a" * _SHORTEST_RUN in _runs(text)


def tokens(text: str) -> Iterator[Span]:
    """Digests, numbers and long words are everywhere, and are passed over."""
    runs = _runs(text) + b" "
    end = 0
    while (start := runs.find(b"a" * _SHORTEST_RUN, end)) >= 0:
        end = runs.find(b" ", start)
        run = text[start:end]
        if run.isalpha() or run.isdigit() or (run.islower() and not text.startswith("-us", end)):
            continue
        if is_random(run) and not re.fullmatch(r"[0-9A-F]+|[0-9a-f]+[LR]\d+", run):
            yield from list(_unlisted(text, start, end)) or _by_library(text, start, end)


def _unlisted(text: str, start: int, end: int) -> Iterator[Span]:
    """New formats are all alike: the maker's short name, then a random run in both cases."""
    found = _UNLISTED.search(text, max(0, start - 32), start)
    run = text[start:end]
    if found and len(run) >= 24 and not run.isupper() and not re.match(r"[+=]|\.\w", text[end : end + 2]):
        lead = text[max(0, found.start() - 20) : found.start()]
        if not (
            _NAMES_OF_THINGS.search(found["maker"]) or _NAMES_OF_THINGS.search(lead) or lead.endswith("/")
        ):
            yield found.start(), _token_end(text, end)


def _by_library(text: str, start: int, end: int) -> Iterator[Span]:
    for pattern in _library():
        for found in pattern.finditer(
            text, max(0, start - _REACH_CHARS), min(end, start + 500) + _REACH_CHARS
        ):
            first = found.end() - len(found[0].lstrip(' \t\n=:"'))
            last = found.start() + len(found[0].rstrip(' \t\n"'))
            follows_a_run = re.fullmatch(r"[A-Za-z0-9+]", text[first - 1 : first])
            in_a_blob = follows_a_run and not text.endswith("bot", 0, first)
            names_an_account = found[0].startswith("AC")  # Twilio's account ids are no secret.
            if first < end and last > start and not in_a_blob and not names_an_account:
                yield first, _token_end(text, last)


def _token_end(text: str, place: int) -> int:
    rest = re.compile(r"[\w-]*+", re.ASCII).match(text, place)
    return rest.end() if rest else place


def _with_its_head(found: Hit) -> Iterator[Span]:
    yield max(0, found.start() - 3), found.end()


@cache
def _library() -> list[re.Pattern[str]]:
    from detect_secrets.plugins.base import RegexBasedDetector

    for name in _DETECTORS:
        import_module(f"detect_secrets.plugins.{name}")
    wanted = (kind for kind in RegexBasedDetector.__subclasses__() if kind.__module__.endswith(_DETECTORS))
    return [pattern for kind in wanted for pattern in kind().denylist]


RULES = (
    SecretRule(
        tuple(prefix.lower() for prefix in _PREFIXES),
        rf"""(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{{2}})|(?<=\\[nt]))(?<!\w-)
            (?P<secret>(?:{"|".join(map(re.escape, _PREFIXES))})[\w~+=-]{{16,}}+(?:\.[\w~+=-]{{6,}}+)*+)""",
        where(lambda token: is_random(token[4:], 12)),
    ),
    # This is the id of an AWS key.
    SecretRule(("akia", "asia"), r"(?<![A-Za-z0-9])(?P<secret>A[KS]IA[A-Z0-9]{16})(?![A-Za-z0-9])"),
    # These are tokens of Facebook and NuGet.
    SecretRule(
        ("eaa", "oy2"), r"(?<![\w+/=\n-])(?P<secret>EAA[A-Za-z0-9]{90,}+|oy2[A-Za-z0-9]{43})(?![\w+/=])"
    ),
    # As in Braintree's `access_token$production$…`.
    SecretRule(("$production$", "$sandbox$"), r"(?<=access_token)\$\w++\$(?P<secret>\w{16}\$\w{32})"),
    # This is a token of DataStax Astra.
    SecretRule(("astracs:",), r"AstraCS:(?P<secret>\w{24}:\w{64})"),
    # This is a token of Airtable.
    SecretRule((" pat", '"pat', "=pat"), r".(?P<secret>pat[A-Za-z0-9]{14}\.[0-9a-f]{64})"),
    # This is a key of Firebase Cloud Messaging.
    SecretRule((":apa91b",), r":(?P<secret>APA91b[\w-]{100,}+)"),
    # An Azure client secret has this mark after its first three characters.
    SecretRule(("7q~", "8q~"), r"(?<=[\w~.-]{3})[78]Q~[\w~.-]{30,}+", _with_its_head),
)
