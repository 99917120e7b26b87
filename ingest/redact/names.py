"""What a name says of its value."""

from enum import Enum
from functools import lru_cache

from ingest.redact.rule import listed
from ingest.redact.values import words

STEMS = (
    *("pass", "pw", "secret", "token", "key", "auth", "cred", "sess", "psk", "salt", "pepper", "hmac", "jwt"),
    *("bearer", "csrf", "xsrf", "cookie", "community", "sid=", "sid:", "pin=", "pin:", "_pat=", "_pat:"),
    *("kennwort", "contrase", "senha", "wachtwoord"),
)
"""Every name of a secret holds one of these."""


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
