"""What a name says of its value, and whether a value is a secret or only a word, a code or a placeholder."""

import re
from enum import Enum
from functools import lru_cache

from ingest.redact.rule import MARK, listed

# What stands where a secret would, as in `****`, `$TOKEN`, `<password>` and `/run/secrets/db`.
_STAND_IN = r"""(?ix)
      [*x.\#•?_…-]+ | \W+ | .{0,8}\*{3}.* | .*redacted.* | n/a | correct                       # masks
    | \$[a-z_]+ | \$(?-i:[A-Z0-9_]+) | \$env:\w+ | (?:\$[({]|\#\{|\{\{|%[({]|%\w+%).*          # variables
    | %[-\d]*[a-z@] | @[a-z_]+@? | \{[\w .]*\}? | \{["'\\].*
    | <[a-z _.-]*>? | <.*> | \[[a-z _.-]*(?:\].*)? | \([a-z _.-]*\)? | your[_ -][a-z_ -]+      # blanks
    | (?:my|the|new|old|some|a)?[_ -]?(?:pass(?:word|wd)?|pwd|token|secret|value|(?:api|access)?[_ -]?key)
      (?:[_ -]?here)?
    | ~?/(?-i:[a-z][a-z0-9_.-]*|[A-Z][a-z]+)/.* | (?-i:/[a-z]+) | \.\.?/.* | [a-z]:\\.*        # places
    | arn:.* | (?:env|file|vault|secret):[/a-z].*
    | 0x[0-9a-f]{1,16} | \(0x.* | ffff[0-9a-f]{12} | \[[BC]@[0-9a-f]+                          # handles
    | (?-i:String!|ENC[\[(].*|AWS4-HMAC-SHA256)                                                # no values
    | \d+(?:ms|[smhd]) | \d{4}-\d\d-\d\d.*                                                     # times
"""
_STATES = listed(
    """null nil none true false yes no on off ok not undefined empty blank string str text hidden masked
    omitted removed filtered sensitive scrubbed snip incorrect valid invalid expired expires expiry
    required optional missing absent present provided given wrong bad denied failed failure fail error err
    exception unknown mismatch unauthorized unauthenticated forbidden rejected refused revoked changed
    unchanged updated set unset reset too short long weak locked disabled enabled malformed unavailable
    unsupported timeout timed found cannot must needed prompt stale accepted success succeeded pending
    authentication permission ignored skipped default auto encrypted exceeded violation mismatched
    throttled throttling blocked suspended deprecated exhausted limited inactive reused compromised insecure
    conflict duplicate corrupt corrupted unreadable unverified deleted cancelled canceled aborted
    unprocessable rotated wrongpass bcrypt scrypt plaintext cleartext"""
)
# As in `ERR_INVALID_GRANT`, `EACCES`, `ORA-01017` and `401`.
_ERROR_CODE = r"""(?x) [A-Z]{2,}(?:[0-9]{1,3}|[0-9][A-Z]{2,4})?(?:_[A-Z]+[0-9]{0,3}|_[0-9]+)+ | E[A-Z]{3,14}
    | [A-Z]{1,8}[-_]?[0-9]{3,7}[A-Z]? | [1-5][0-9][0-9] | -[0-9]+ | SQLSTATE\[\w+\]?
    | [0-9]{2}[0-9A-Z]{3}"""
# As in `get_password()`, `os.environ` and `userToken`.
_CODE = r"""(?ix)
      [a-z_$][\w$]*(?:(?:\.|->|::)[a-z_$][\w$]*)*                                 # a call or a subscript
      (?:\((?:["'\\)].*|[a-z_.,]*\)?[.;].*|[a-z_.,{]*|\d+|[a-z_]{3,}=\w*) | \[(?:["'\\].*|\w{0,3}))
    | (?:this|self|os|env|process|config|conf|settings|args|options|var|req|request|params|secrets)\..*
    | (?:java|org|com)\..* | \(?(?:[a-z]+\.)+[a-z]+[@:].*                         # a class or an object
    | (?-i:[a-z]+(?:[A-Z][a-z]*)?(?:Password|Token|Secret|Key))                   # a variable
    | \[[0-9a-f]+ | .*&amp;.* | (?:sha\d+:|\w+://).*
"""
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_UNSAYABLE = re.compile(r"(?i)[b-df-hj-np-tv-xz]{6}|q[^ul]|^[b-df-hj-np-tv-xz]{5}|[jxzv][jxzqkw]")
_LITTLE_WORDS = listed("id is no of to in on by at or as be up ok io db ip os ui it my do if an")
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


STEMS = (
    *("pass", "pw", "secret", "token", "key", "auth", "cred", "sess", "psk", "salt", "pepper", "hmac", "jwt"),
    *("bearer", "csrf", "xsrf", "cookie", "community", "sid=", "sid:", "pin=", "pin:", "_pat=", "_pat:"),
    *("kennwort", "contrase", "senha", "wachtwoord"),
)
"""Every name of a secret holds one of these."""


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def is_random(value: str, length: int = 8) -> bool:
    """Whether it holds a run of letters and digits, at least this long, that no person would make up."""
    joined = re.sub(r"[+/]", "", value) if len(value) >= 24 else value
    return any(len(run) >= length and not _is_sayable(run) for run in re.findall(r"[A-Za-z0-9]+", joined))


def _is_sayable(run: str) -> bool:
    """A number, a word, or words in camel case."""
    parts = _WORDS.findall(run[:200])
    if len(parts) == 1:
        return run.isdigit() or not _UNSAYABLE.search(run)
    if parts[-1].isdigit():
        parts.pop()
    if len(parts) == 1:
        return not _UNSAYABLE.search(parts[0])
    if (
        run.isalpha()
        and sum(len(part) > 3 and part.istitle() and not _UNSAYABLE.search(part) for part in parts) >= 2
    ):
        parts = [part for part in parts if not (part.isupper() and 1 < len(part) < 6)]  # These are acronyms.
    sound = sum(
        len(part)
        for part in parts
        if part.lower() in _LITTLE_WORDS
        or (
            len(part) > 2
            and not part.isupper()
            and re.search("[aeiouy]", part, re.I)
            and not _UNSAYABLE.search(part)
        )
    )
    return sound >= 0.8 * sum(map(len, parts)) and sum(map(len, parts)) >= 3.3 * len(parts)


def is_evidence(value: str) -> bool:
    """What no rule may take, whatever its name."""
    value = value[:200]
    if (
        not value
        or value.startswith(MARK)
        or re.fullmatch(_STAND_IN, value)
        or re.fullmatch(_ERROR_CODE, value)
        or re.fullmatch(r"[\u3040-\u9fff\uac00-\ud7af]+", value)  # Such a message has no spaces.
    ):
        return True
    return bool(
        re.fullmatch(r"(?:[A-Za-z_., -]| \d+)+(?:[:(/_-]\d{1,6}\)?)?", value)
        and any(word in _STATES for word in words(value))
        and (re.fullmatch(r"(?:[A-Z][a-z]+)+", value) or not is_random(value))
    )


def is_code(value: str) -> bool:
    return bool(re.fullmatch(_CODE, value[:100]))


def is_password(value: str) -> bool:
    """For a place where only a password can stand, so that a plain word is one too."""
    return len(value) >= 3 and not is_evidence(value)


def is_made_up(value: str) -> bool:
    """For a place where a word, a number, a name or a path may stand as well."""
    if len(value) < 6 or is_evidence(value) or is_code(value):
        return False
    if is_random(value):
        return not re.fullmatch(r"[a-z]+|[A-Z]+", value) or len(value) >= 16
    if re.fullmatch(
        r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\S*[/\\]\S*|\S+\.[a-z]{2,5}(?::\d+)?|[\d.:,-]+\w{0,2}", value
    ):
        return False
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^&*+].", value)
    return bool(mixed) and " " not in value


def is_token(value: str) -> bool:
    """For a place that holds a token, if it holds anything secret."""
    if re.fullmatch(UUID, value):
        return True
    is_label = re.fullmatch(
        r"(?i:test)\w+|(?:[A-Za-z]+[-_.:@=])+[\d_.:-]+|\w+@entry=.*|[A-Za-z_]{5,}[({].*", value
    )
    return is_made_up(value) and not is_label and (is_random(value) or not re.search(r"[:@&]", value))


class Holds(Enum):
    PASSWORD = "anything, a plain word included"
    TOKEN = "something that is no word"
    PERHAPS = "a secret only if it looks random"


_PASSWORDS = listed(
    """password passwd passphrase passcode passwort kennwort contrase senha wachtwoord pwd psk storepass
    keypass requirepass masterauth sshpass rootpw bindpw authtok keymaterial clientsecret appsecret apisecret
    jwtsecret sharedsecret secretkey secretkeybase"""
)
_OWNED_PASSWORDS = listed("pass pw passe pin community")
"""`DB_PASS` holds a password, but `pass` alone may count tests."""
_KINDS_OF_KEY = listed(
    """api access account private priv subscription license licence master app application encryption signing
    shared auth client consumer service admin deploy fernet hmac session storage functions write unseal
    recovery activation"""
)
_TOKENS = listed("token authorization jwt bearer credential credentials creds")
_TOKENS += tuple(f"{kind}key" for kind in _KINDS_OF_KEY)
_PERHAPS = listed(
    """secret secrets secretid key keys auth authcode authorizationcode salt pepper hmac csrf xsrf cookie
    session sessionid sessionsid connectsid sessid tokens passwords"""
)
_SAME_THING = listed("value data string str text plain hash b base hex confirm confirmation")
_ABOUT_IT = listed(
    """name names file path dir id ids ref type kind url uri endpoint class provider length size count policy
    version alias label format algorithm digest fingerprint thumbprint checksum sha uid uuid"""
)
_NOT_SECRET = listed(
    """public pub unexpected unrecognized invalid page next continuation continue cancellation window
    idempotency cache partition primary foreign row sort host gpg recv reporter object resume sync
    fencing lock bypass compass render first second last tests single multi per all"""
)


@lru_cache(maxsize=4096)
def holds(name: str) -> Holds | None:
    parts = [word for word in words(name) if not word.isdigit()]
    while len(parts) > 1 and parts[-1] in _SAME_THING:
        parts.pop()
    if found := _by_ending(parts):
        return found
    # As in PASSWORD_PROD, SECRET_FOR_CI or account.key.HOST.
    if parts and parts[-1] not in _ABOUT_IT:
        is_telling = {"password", "passwd", "secret", "token", "api"} & {*parts}
        if "accountkey" in "".join(parts) or (is_telling and any(_by_ending(parts[:-n]) for n in (1, 2))):
            return Holds.PERHAPS
    return None


def _by_ending(parts: list[str]) -> Holds | None:
    joined = "".join(parts)
    if joined.endswith(_PASSWORDS):
        return None if joined in ("oldpwd", "nopasswd") else Holds.PASSWORD
    if not parts or (len(parts) > 1 and parts[-2] in _NOT_SECRET) or "publickey" in joined:
        return None
    if parts[-1] in _OWNED_PASSWORDS:
        return Holds.PASSWORD if len(parts) > 1 and parts[-1] != "pin" else Holds.TOKEN
    if joined.endswith(_TOKENS) or (joined.endswith("pass") and parts[-1] not in _NOT_SECRET):
        return Holds.TOKEN
    return Holds.PERHAPS if joined.endswith(_PERHAPS) or parts[-1] == "pat" else None


@lru_cache(maxsize=4096)
def is_name_end(end: str) -> bool:
    """Whether a secret's name can end so. It spares reading the name around `keyboard` or `passed`."""
    return any(holds(start + end) for start in ("", "api_", "root", "php"))
