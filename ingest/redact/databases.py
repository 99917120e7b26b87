"""Passwords in SQL, and in the files that hold accounts."""

import re
from collections.abc import Iterator

from ingest.redact.rule import QUOTE, Hit, SecretRule, Span, before, listed, where
from ingest.redact.settings import VALUE, is_secret, value_of
from ingest.redact.values import holds, is_made_up, is_password, is_token

# One value of an SQL row with what ends it, as `'a', ` in `('a', 'b')`.
_CELL = re.compile(
    r"""\s*+
        (?: \w*+ \(? '((?:[^']|'')*+)' \)?    # a string, perhaps within a call
          | "([^"]*+)"
          | [^,'")]*+ (?:(?<=\()\))? )        # a number, a word, or a call such as NOW()
        \s*+ (?: , | \)\s*,\s*\( | \) | $ )
    """,
    re.VERBOSE,
)
_USER_ATTRIBUTES = listed(
    "id name agent email mail login role group host ip addr dir home path file type data hash ref version dn"
)


def _stated(found: Hit) -> Iterator[Span]:
    value, span = value_of(found)
    is_sql = (
        found["quoted"]
        or found[0].startswith("IDENTIFIED")
        or re.search(r"(?i)\b(?:create|alter|grant) ", before(found, 200))
    )
    if is_sql and is_password(value):
        yield span
        if former := re.compile(r"(?i)' replace '([^'\n]++)").match(found.string, span[1]):
            yield former.span(1)


def _inserted(found: Hit) -> Iterator[Span]:
    names = [name.strip(' \n`"[]') for name in found["names"].split(",")]
    for place, cell in enumerate(_CELL.finditer(found.string, *found.span("rows"))):
        name = names[place % len(names)]
        group = cell.lastindex
        if group and (kind := holds(name)) and is_secret(kind, name, cell[group]):
            yield cell.span(group)


def _column(found: Hit) -> Iterator[Span]:
    """The cells under a heading, in CSV or in a table drawn with bars."""
    sign = found["sign"]
    text = found.string
    heads = (before(found, 300) + found["heading"]).split(sign)
    if len(heads) < 2 or not all(re.fullmatch(r'[\w "*.-]{0,30}', head.strip()) for head in heads):
        return
    for row in re.compile(r"[^\r\n]++").finditer(text, *found.span("rows")):
        start = row.start()
        cells = row[0].split(sign)
        for head, cell in zip(heads, cells, strict=True) if len(cells) == len(heads) else ():
            value = cell.strip(' "`')
            name = head.strip(' "*')
            if (kind := holds(name)) and is_secret(kind, name, value) and is_made_up(value):
                yield start + cell.index(value), start + cell.index(value) + len(value)
            start += len(cell) + 1


def _before_address(found: Hit) -> Iterator[Span]:
    pair = re.search(r"""[\w.-]:([^\s"':]{3,100})$""", before(found, 120))
    if pair and is_password(pair[1]):
        yield found.start() - len(pair[1]), found.start()


def _jaas_user(found: Hit) -> Iterator[Span]:
    """Within a login module, every `user_NAME` is an account. Elsewhere the value must look the part."""
    earlier = found.string[max(0, found.start() - 2000) : found.start()]
    _, module, options = earlier.rpartition("LoginModule")
    if module and ";" not in options:
        is_taken = is_password(found["secret"])
    else:
        is_attribute = found["user"].lower().endswith(_USER_ATTRIBUTES)
        is_taken = not is_attribute and is_made_up(found["secret"]) and is_token(found["secret"])
    if is_taken:
        yield found.span("secret")


def _digest_login(found: Hit) -> Iterator[Span]:
    """A checksum is written the same way, as in `digest: sha256:…`."""
    is_checksum = re.match(r"(?i)sha|md\d|blake|crc|xxh", found["user"]) or re.fullmatch(
        r"[0-9a-f]{16,}", found["secret"]
    )
    says_login = re.search(r"(?i)auth|acl|super", before(found, 100))
    test = is_password if says_login else is_made_up
    if not is_checksum and test(found["secret"]):
        yield found.span("secret")


RULES = (
    # As in Kafka's and ZooKeeper's `user_admin="…";`.
    SecretRule(
        ("user_",),
        rf"""(?<![\w.$])user_(?P<user>[\w.-]{{1,60}}+)\ ?=\ ?{QUOTE}(?P<secret>[^\s"'\\]{{3,200}}+){QUOTE}""",
        _jaas_user,
    ),
    # As in ZooKeeper's `addauth digest dev:…`, `digest:dev:…:cdrwa` and `addAuthInfo("digest", "dev:…")`.
    SecretRule(
        ("digest",),
        rf"""(?i:digest) {QUOTE}? (?:[:=,]\ ?|\ ) {QUOTE}?
            (?P<user>[\w.-]{{1,60}}+) : (?P<secret>[^\s"'\\:,;)]{{3,200}}+)""",
        _digest_login,
    ),
    # As in `CREATE USER dev IDENTIFIED BY '…'`.
    SecretRule(
        ("identified ",),
        rf"""(?i:identified\ (?:(?:with|via)\ \S++\ )?(?:by|as|using)\ (?:password[\ (]|values\ )?){VALUE}""",
        _stated,
    ),
    # As in `SET PASSWORD FOR dev = '…'`.
    SecretRule(
        ("password for ",), rf"(?i:password\ for\ \S++\ ?=\ ?(?:password\()?)(?={QUOTE}){VALUE}", _stated
    ),
    # As in `INSERT INTO users (name, password) VALUES ('dev', '…')`.
    SecretRule(
        ("insert into ",),
        r"(?i:insert\ into)\ \S{1,100}?\s?\((?P<names>[^()]{1,600})\)"
        r"\s*+(?i:values)\s*+\((?P<rows>[^\n]{1,4000})",
        _inserted,
    ),
    # This is a table with a column such as `Password`.
    SecretRule(
        ("password", "secret access key", "secret key", "token"),
        r"""(?P<heading>[\w\ "*]{5,30}+(?:[,|\t][\w\ "*,|\t.-]{0,200}+)?)\r?\n
            (?:[-+]++\r?\n)?(?=[^,|\t\n]{0,200}+(?P<sign>[,|\t]))(?P<rows>(?:[^\r\n]{1,400}+\r?\n?){1,100}+)""",
        _column,
    ),
    # As in `AES_ENCRYPT(text, '…')`.
    SecretRule(
        ("_encrypt(", "_decrypt("),
        r"\w++\([^(),\n]{1,200},\ ?'(?P<secret>[^'\n]++)'",
        where(is_made_up),
    ),
    # As in `PRAGMA key = '…'`.
    SecretRule(("pragma ",), rf"(?i:pragma\ (?:re|hex)?key)\ ?=\ ?(?={QUOTE}){VALUE}", _stated),
    # As in `dsn: dev:…@db.example.com/shop`, which has no scheme.
    SecretRule(
        ("url", "uri", "dsn", "-u ", "host", "remote", "connect"),
        rf"""[\w-]{{2,12}}+{QUOTE}?(?:\ ?=\ ?|:?\ ){QUOTE}?(?!mailto:)[\w.@-]{{1,60}}+:
            (?P<secret>[^\s/:"']{{6,100}})@(?!sha\d+:)[a-zA-Z\d][\w-]*+[.:/\s]""",
        where(is_made_up),
    ),
    # As in Postfix's `[mail.example.com]:587 dev:…`.
    SecretRule(
        ("]:25", "]:465", "]:587"), r"\]:\d++[\ \t]++[\w.@-]++:(?P<secret>\S++)(?![^\r\n])", where(is_made_up)
    ),
    # As in Go's `dev:…@tcp(db:3306)/shop`.
    SecretRule(("@tcp(", "@unix("), r"@", _before_address),
    # As in `db:5432:shop:dev:…`, a line of `.pgpass`.
    SecretRule(
        (":5432:", ":5433:", ":6432:", ":*:"),
        r":(?:[56]43\d|\*):[\w*-]++:[\w*@.-]++:(?P<secret>\S++)(?![^\r\n])",
        where(is_password),
    ),
    # These are hashes of passwords, as in `$2b$12$…`.
    SecretRule(
        (
            "$1$",
            "$2a$",
            "$2b$",
            "$2y$",
            "$5$",
            "$6$",
            "$y$",
            "$apr1$",
            "$argon2",
            "$pbkdf2",
            "pbkdf2_sha",
            "{ssha",
            "{sha}",
        ),
        r"(?<!\w)(?:\$[\w-]++\$|pbkdf2_sha\d++\$|\{S?SHA\d*+\})(?P<secret>[\w./+=$,]{20,}+)",
    ),
)
