"""Secrets in a pasted terminal session: what a command printed, and what was typed at a prompt."""

import re
from collections.abc import Iterator

from ingest.redact.rule import QUOTE, Hit, SecretRule, Span, before
from ingest.redact.settings import is_secret
from ingest.redact.values import Holds, holds, is_made_up, is_password, is_token

# One word on a line, as in `hunter2`. Without a final line break it runs into the next prompt, as in
# `hunter2[dev@host ~]$ ls`.
_OUTPUT = r"""
    \+?+ [ \t]*+ ["']? (?P<secret>[^\s"']{3,4096}?) ["']?
    (?: %? [ \t]*+ (?![^\r\n])          # the end of the line, which zsh marks with %
      | (?= \[[\w.-]++@ | @[\w.-]++:[~/] | [$\#]\ )   # the next prompt
    )"""
_REST_OF_COMMAND = r"(?P<rest>(?:[^\r\n\\]|\\\r?\n|\\){0,400}+) (?:\r?\n){1,2}"
_PRINTERS = (
    *("cat ", "more ", "less ", "head ", "tail ", "get-content ", "echo ", "printenv ", "output "),
    *("base64 -d", "base64 --d", "base64decode", "@base64d", "jsonpath", "-field", "--query ", "pass show "),
)
"""These print a secret if the command names one, as `cat auth/kubeadmin-password` does."""
_TOKEN_PRINTERS = (
    *("whoami -t", "whoami --show-token", "auth token", "create token", "token create", "get-token"),
    *("print-access-token", "print-identity-token", "get-login-password", "secrets versions access"),
)
# A shell's prompt ends so, as in `[dev@host ~]$ `.
_AT_A_PROMPT = re.compile(r"(?:^|\S|\] ?)[$#%>❯] ")
_REDIRECT = re.compile(r"(?<!2)> ?[\w$~./\"]")
_NO_BARE_VALUE = re.compile(r"[\w.-]+(?:=[^=]|:$|:[^:]*:)")
"""As `A=b`, `data:` and `root:x:0:0`."""
# A prompt starts so, as in `Enter password:` and `? Password`.
_ASKS = re.compile(r"(?i)^\W*(?:please )?(?:(?:re-?)?(?:enter|type)|confirm|repeat|paste|provide)\b|^\s*\? ")


def _any_of(words: tuple[str, ...]) -> str:
    return rf"(?<![a-zA-Z])(?i:{'|'.join(map(re.escape, words))})"


def _secret_names(command: str) -> Iterator[tuple[Holds, str]]:
    """The files, variables and fields in a command that hold a secret. Of a path, the last part counts."""
    for path in re.findall(r"[\w./\\-]+", command):
        *folders, name = re.split(r"[/\\]", path)
        name = name.removesuffix(".txt")
        if kind := holds(name):
            yield kind, name
        elif folders[-1:] in (["secrets"], ["secret"]):
            yield Holds.PERHAPS, "secret"


def _printed(found: Hit) -> Iterator[Span]:
    earlier = found.string[max(0, found.start() - 400) : found.start()]
    command = re.split(r"(?<![\\\r])\r?\n", earlier)[-1] + found.string[found.start() : found.end("rest")]
    value = found["secret"]
    # In a script, the next line is another command, and a plain word there is no output.
    is_output = _AT_A_PROMPT.search(command) or not re.fullmatch(r"[a-z_./-]+", value)
    if not is_output or _NO_BARE_VALUE.match(value) or _REDIRECT.search(found["rest"]):
        return
    names = list(_secret_names(command))
    is_decoded_secret = "base64" in command and any("secret" in name.lower() for _, name in names)
    if any(is_secret(kind, name, value) for kind, name in names) or (is_decoded_secret and _is_odd(value)):
        yield found.span("secret")


def _is_odd(value: str) -> bool:
    """Whether a value of a Secret is more than a name such as `db-1`, a host or an address."""
    return is_made_up(value) and not re.fullmatch(r"[a-z0-9]{1,15}(?:[-.:][a-z0-9]{1,15})+", value)


def _printed_token(found: Hit) -> Iterator[Span]:
    if is_token(found["secret"]):
        yield found.span("secret")


def _extracted(found: Hit) -> Iterator[Span]:
    """`oc extract --to=-` prints each value below a comment that holds its name."""
    entries = re.compile(rf"^(?:\#\ (?P<name>[\w.-]++)\r?\n)?{_OUTPUT}", re.MULTILINE | re.VERBOSE)
    for entry in entries.finditer(found.string, *found.span("lines")):
        is_named_password = holds(entry["name"] or "") is Holds.PASSWORD
        if _is_odd(entry["secret"]) or (is_named_password and is_password(entry["secret"])):
            yield entry.span("secret")


def _answered(found: Hit) -> Iterator[Span]:
    lead = before(found, 100)
    is_question = bool(_ASKS.search(lead))
    if not (is_question or found["hint"] or found["owner"]):
        return
    name = " ".join((lead + found["name"]).split()[-2:])
    kind = holds(name)
    value = found["secret"]
    if kind and is_secret(kind, name, value) and (is_question or is_made_up(value)):
        yield found.span("secret")


def _encoded(found: Hit) -> Iterator[Span]:
    """The password of a pair that is being encoded, and the encoded pair where it follows."""
    start, end = found.span("plain")
    user, colon, password = found["plain"].partition(":")
    if colon and is_password(password) and not re.match(r"//|\d{1,5}$", password):
        yield start + len(user) + 1, end
    elif not colon and _is_odd(user):
        yield start, end
    else:
        return
    result = re.compile(r"[^\r\n]{0,80}+\r?\n *+([A-Za-z0-9+/]{8,}+=*+)(?![^\r\n])")
    if output := result.match(found.string, found.end()):
        yield output.span(1)


def _decoded(found: Hit) -> Iterator[Span]:
    """Both sides of `echo ENCODED | base64 -d`, where the result is a password or a pair."""
    value = found["secret"]
    if _NO_BARE_VALUE.match(value) or _REDIRECT.search(found["rest"]):
        return
    if _is_odd(value) or re.fullmatch(r"[\w.@-]+:(?!//|\d+$)\S{3,}", value):
        yield found.span("encoded")
        yield found.span("secret")


_PLAIN = r"""(?P<plain>[^\s"'|]{3,300}+)"""
RULES = (
    SecretRule(_PRINTERS, rf"{_any_of(_PRINTERS)} {_REST_OF_COMMAND} {_OUTPUT}", _printed),
    SecretRule(_TOKEN_PRINTERS, rf"{_any_of(_TOKEN_PRINTERS)} {_REST_OF_COMMAND} {_OUTPUT}", _printed_token),
    # As in `oc extract secret/db --to=-`.
    SecretRule(
        ("extract ",),
        rf"""extract\ (?=[^\r\n]{{0,200}}\bsecrets?[/\ ]) {_REST_OF_COMMAND}
            (?P<lines>(?:(?:\#\ )?\S*+\r?\n){{0,60}}+ [^\r\n]{{0,400}}+)""",
        _extracted,
    ),
    # As in `AWS Secret Access Key [None]: …`, `Enter passphrase for key 'id_rsa': …` and `? Password …`.
    SecretRule(
        ("password", "passphrase", "token", "secret", "key"),
        rf"""(?P<name>[a-zA-Z]{{3,10}}+) (?:\ again)?
            (?P<owner>\ for\ (?:[^\r\n:\[(]|:(?=\S)){{1,100}}(?=:|\ [\[(]))?
            (?P<hint>(?:\ \[[^\]\r\n]{{0,60}}+\] | \ \([^)\r\n]{{0,60}}+\)){{1,2}})?
            (?: \ ?[:?>]\ | (?<=\])\ ) {_OUTPUT}""",
        _answered,
    ),
    # As in `echo -n 'dev:hunter2' | base64`.
    SecretRule(
        ("echo ", "printf "),
        rf"""(?:echo|printf)\ (?:-\w++\ |["']%s["']\ )? {QUOTE}? {_PLAIN} {QUOTE}?
            \ *+\|\ *+ (?:openssl\ (?:enc\ -)?)? base64 (?!\ ++-(?:-decode|\w?[dD]))""",
        _encoded,
    ),
    # As in `base64 <<< dev:hunter2` and `btoa("dev:hunter2")`.
    SecretRule(
        ("base64 ", "btoa(", "b64encode("),
        rf"(?:base64\ (?:-w\ ?0\ )?<<<\ ?{QUOTE}? | (?:btoa|b64encode)\(b?{QUOTE}) {_PLAIN}",
        _encoded,
    ),
    SecretRule(
        ("echo ",),
        rf"""echo\ (?:-n\ )? {QUOTE}? (?P<encoded>[A-Za-z0-9+/]{{8,400}}+=*+) {QUOTE}?
            \ *+\|\ *+ base64\ ++-(?:-decode|[dD]) {_REST_OF_COMMAND} {_OUTPUT}""",
        _decoded,
    ),
)
