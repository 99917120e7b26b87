"""Headers, cookies, addresses and connection strings."""

import re
from collections.abc import Iterator

from ingest.redact.rule import QUOTE, Hit, SecretRule, Span, where
from ingest.redact.values import is_evidence, is_made_up, is_password, is_random, is_token

_COOKIE = re.compile(r"""([\w.$%-]++)=(?:\\*")?([^\s;"'\\]++)""")
_HARMLESS_COOKIES = (
    r"(?i)path|domain|expires|max-age|samesite|version|priority|lang\w*|locale|theme|tz|timezone"
)


def _cookies(found: Hit) -> Iterator[Span]:
    for cookie in _COOKIE.finditer(found.string, *found.span("secret")):
        if not re.fullmatch(_HARMLESS_COOKIES, cookie[1]) and is_token(cookie[2]):
            yield cookie.span(2)


def _is_credential(value: str) -> bool:
    return not is_evidence(value) and (
        len(value) >= 20 or not re.fullmatch(r"[A-Za-z][a-z_-]*[.=]?|[A-Z_]+", value)
    )


RULES = (
    # As in `Authorization: Bearer …`.
    SecretRule(
        ("authorization", "authenticate:"),
        rf"""(?i:authorization|authenticate)(?:{QUOTE}|[]\[\ :=>,]){{1,12}}
            (?i:bearer|basic|token|negotiate|ntlm|api-?key|key|oauth|ssws|bot|splunk|sharedkey|aws|kerberos|\w+key)
            (?:\ ++|%20)(?P<secret>[\w+/=.~:|-]{{4,}}+)(?!(?<==){QUOTE}\w)""",
        where(lambda value: _is_credential(value) and not re.match(r"[A-Za-z_]+=\w", value)),
    ),
    # This is that header with a scheme of any name.
    SecretRule(
        ("authorization:",),
        r"\w++:\ [\w-]{2,20}+\ (?P<secret>[\w+/.~-]{20,}+=*+)(?![\w\"])",
        where(lambda value: is_random(value, 16)),
    ),
    # As in `Bearer …` without its header.
    SecretRule(
        ("bearer", "basic "), r"(?i:bearer,?|basic)(?:\ |%20)(?P<secret>[\w+/=.~-]{16,}+)", where(is_random)
    ),
    # Kubernetes passes a token so to a WebSocket.
    SecretRule(
        ("authorization.k8s.io.",), r"authorization\.k8s\.io\.(?P<secret>[\w-]{20,}+)", where(is_random)
    ),
    # This is the answer in HTTP's digest login.
    SecretRule(("response=",), rf"response={QUOTE}(?P<secret>[0-9a-f]{{32,64}}){QUOTE}"),
    # As in `Cookie: session=…` and `curl -b session=…`.
    SecretRule(
        ("cookie", " -b "),
        rf"""(?:(?i:cookies?)(?:{QUOTE}?\]?\ ?[:=,>]++[\ \[]*+|\ )|\ -b\ ){QUOTE}?
            (?P<secret>(?:[\w.$%-]++(?:=(?:\\*"[^"\s]*+"|[^\s;"']*+)(?:\ \d\d[^;\n]{{1,30}})?)?
                (?:;\ ?|(?![\w=]))){{1,60}})""",
        _cookies,
    ),
    # This is a line of a cookie jar.
    SecretRule(("\ttrue\t", "\tfalse\t"), r"\t(?:TRUE|FALSE)\t\d++\t\S++\t(?P<secret>\S++)", where(is_token)),
    # As in `https://dev:…@example.com`.
    SecretRule(
        ("://", "proxy"),
        r"""(?:://|(?i:proxy)["']?[=:\ ]\ ?["']?)
            (?P<secret>[^\s:/"'<>\[]{0,100}+:(?!\d{1,5}[/?\#,]|//)(?:[^\s/"<>]{1,2000}|[^\s@"<>,:]{1,60}))
            @(?!sha\d+:)[\w\[]""",
    ),
    # As in `https://TOKEN@example.com`.
    SecretRule(("://",), r"://(?P<secret>[\w-]{16,200}+)@[\w\[]", where(lambda user: is_random(user, 16))),
    # This is such an address within another one.
    SecretRule(
        ("%3a%2f%2f",), r"(?i:%3a%2f%2f[\w.-]{0,60}%3a)(?P<secret>(?:(?!%2[Ff])[\w%.!*~-]){3,200}?)%40"
    ),
    # As in Oracle's `jdbc:oracle:thin:dev/…@db`.
    SecretRule(("thin:", "oci:"), r"(?:thin|oci):[\w$\#]{1,60}/(?P<secret>\S{3,100})@", where(is_password)),
    # As in `?X-Amz-Signature=…`.
    SecretRule(
        ("sig=", "signature=", "signature:", "signature-256", 'signature"'),
        rf"""(?:(?<=[?&;,\ _-])|(?<=\\u0026))
            (?:sig|Signature|(?<!\ )signature|signature(?={QUOTE}?=))(?:-256)?
            {QUOTE}?(?:=|(?:(?<=-Signature)|(?<=-256)):\ )
            {QUOTE}?(?:sha\d++=)?(?P<secret>[\w%+/=~-]{{16,}}+)""",
        where(is_random),
    ),
    # As in `?code=…` after a login.
    SecretRule(
        ("code=", "key=", "ticket=", "otp=", "samlresponse=", "assertion=", "verifier="),
        r"(?<=[?&;_])(?i:code|(?<!_)key|ticket|otp|samlresponse|assertion|verifier)=(?P<secret>[\w%+/=.~-]{10,}+)",
        where(lambda value: is_random(value, 10) and is_made_up(value)),
    ),
    SecretRule(("appid=",), r"(?<=[?&])(?i:appid)=(?P<secret>[0-9a-f]{32})\b"),
    # As in `/reset-password/…`.
    SecretRule(
        ("reset/", "reset-password/", "reset_password/"),
        r"[\w-]++/(?P<secret>[\w-]{20,}+)",
        where(lambda value: is_random(value, 16)),
    ),
    # A webhook's address is its password.
    SecretRule(
        ("hooks.slack", "/webhook", "hooks.zapier"),
        r"""(?:hooks\.(?:slack|zapier)\.com/\w++|/webhook(?:s|b2)?)/(?P<secret>[\w/@-]{20,}+)""",
        where(lambda path: is_random(path, 12)),
    ),
)
