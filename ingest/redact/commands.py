"""Passwords on the command lines of common tools. Flags that spell their meaning out are in `settings`."""

import re
from collections.abc import Callable, Iterator

from ingest.redact.rule import QUOTE, Hit, SecretRule, Span, before, where
from ingest.redact.values import is_made_up, is_password, is_random

_NEXT = rf"(?:{QUOTE},\ ?u?(?={QUOTE})|,?[ \t]++(?:\\\r?\n[ \t]*+)?|\r?\n\ ++-\ )"
"""From one argument to the next: in a shell, over a continued line, or in a list."""
_COMMAND = r"""(?:[^\n|;&"'\\]|"[^"\n]{0,200}"|'[^'\n]{0,200}'|["']|\\\r?\n|\\
    |\n\ ++-\ |(?<=\S)[|;&](?=\S)){1,600}+"""
_SECRET = rf"""(?P<quote>{QUOTE})?(?P<secret>(?(quote)(?:(?!(?P=quote))[^\r\n])++
    |(?!-)(?:[^\s"'`\\,]|,(?=\S))++))"""
_ARGUMENT = rf"""{_NEXT}(?!-)\S++"""
_OF_USER = r"""[^\s:%,"']{0,100}+"""


def _flag(flags: str) -> str:
    """A one-letter flag may have its value attached, unless that spells a longer flag."""
    return rf"(?<![\w-])(?:{flags})(?:{_NEXT}|=|(?<=-\w)(?![a-z_-]++(?:[\s=]|$)))"


def _tool(
    names: str, *leads: str, test: Callable[[str], bool] = is_password, first: bool = False
) -> SecretRule:
    """In a command of these tools, what follows one of the `leads` is a password. `*` is any ending."""
    tools = names.split()

    def locate(found: Hit) -> Iterator[Span]:
        pattern = re.compile(rf"(?:{'|'.join(leads)}){_SECRET}", re.VERBOSE)
        for argument in pattern.finditer(found.string, found.start(), found.end()):
            if test(argument["secret"]) and not argument["secret"].endswith("]"):  # As in a usage line.
                yield argument.span("secret")
            if first:
                break

    name = "|".join(re.escape(tool).replace(r"\*", r"[\w-]*+") for tool in tools)
    # A short name is part of too many words.
    triggers = tuple(f"{tool} " if len(tool) < 5 and tool != "curl" else tool.rstrip("*") for tool in tools)
    return SecretRule(
        triggers, rf"""(?:(?<![\w.])|(?<=\\n))(?i:{name})(?:\.\w++)?(?=[ \t"'\\\n]){_COMMAND}""", locate
    )


def _pair(flags: str, sign: str) -> str:
    """A user's name with the password joined to it."""
    return rf"(?<![\w-])(?:{flags})(?:{_NEXT}|=)?{QUOTE}?{_OF_USER}{sign}"


def _beside_a_user(found: Hit) -> Iterator[Span]:
    """Any tool's -p, in a command that also names a user. It may be a port, a path or a project too."""
    line = before(found, 300) + found.string[found.start() : found.end() + 200].partition("\n")[0]
    value = found["secret"]
    if (
        re.search(r"\s(?:-[uUl]|--user(?:name)?)\b[ =]?[^\s-]", line)
        and is_made_up(value)
        and not re.search(r"\d[:|]|=|^[a-z][a-z0-9]*(?:[-_.][a-z0-9]+)+$", value)
    ):
        yield found.span("secret")


def _piped(found: Hit) -> Iterator[Span]:
    value = found["secret"]
    start, end = found.span("secret")
    if found["reader"] == "chpasswd":
        start += value.find(":") + 1
    if is_password(found.string[start:end]):
        yield start, end


def _fed(found: Hit) -> Iterator[Span]:
    """A here-string, to a command that reads a secret from its input."""
    if re.search(r"passw|token|sudo -S|kinit|cryptsetup", before(found, 200)) and is_password(
        found["secret"]
    ):
        yield found.span("secret")


def _said_to_a_server(found: Hit) -> Iterator[Span]:
    """PASS is a test's result too, unless it follows USER."""
    earlier = found.string[max(0, found.start() - 300) : found.start()]
    if (found[0].startswith("LOGIN") or "USER " in earlier) and is_made_up(found["secret"]):
        yield found.span("secret")


_ATTACHED = r"(?<![\w-])-p(?!ass|ort|lugin|rotocol)"
RULES = (
    _tool("mysql* mariadb* mydumper xtrabackup innobackupex", _ATTACHED),
    _tool("mysql* mariadb*", _flag("-p"), test=lambda value: is_made_up(value) and "_" not in value),
    _tool("mysqladmin nmcli", _flag("password")),
    _tool("7z 7za unrar rar", r"(?<![\w-])-h?p"),
    _tool("sshpass", rf"sshpass(?:{_NEXT}{QUOTE}?-v)?{_NEXT}{QUOTE}?-p{_NEXT}?"),
    _tool(
        "mongo* cqlsh beeline twine psexec rdesktop useradd usermod ncftp* rabbitmqadmin cypher-shell"
        " racadm ilorest ipmiconsole ipmipower evil-winrm",
        _flag("-p"),
        test=lambda value: is_password(value) and not re.fullmatch(r"[\d.:,]+", value),
    ),
    _tool(
        "login", _flag("-p"), test=lambda value: is_password(value) and not re.fullmatch(r"\d{1,5}", value)
    ),
    _tool("sqlcmd osql isql tsql bcp ipmitool mosquitto_* zip unzip", rf"(?<![\w-])-P{_NEXT}?"),
    _tool("ldap* dsconf kadmin smbpasswd ipa-client-install ipa-replica-install", _flag("-w")),
    _tool("ipa-server-install", _flag("-[pa]")),
    _tool("rootpw", _flag("--plaintext|--iscrypted")),
    _tool("ldappasswd slappasswd", _flag("-[sa]")),
    _tool("redis-cli redis-benchmark valkey-cli keydb-cli", _flag("-a|AUTH|auth")),
    _tool("openssl", _flag("-[kK]"), r"\bpass:", rf"passwd(?:{_NEXT}-\w++)*+{_NEXT}"),
    _tool("ssh-keygen", _flag("-[NP]")),
    _tool("snmp*", _flag("-[cAX]"), test=lambda value: is_password(value) and value != "public"),
    _tool(
        "generic-password internet-password unlock-keychain create-keychain", _flag("-[wpP]"), test=is_made_up
    ),
    _tool("security", rf"\ import(?:{_NEXT}(?!-P)\S++)++{_NEXT}-P{_NEXT}"),
    _tool("setuser", r"\ >"),
    _tool("sp_addlogin sp_password", r",\ ?N?", first=True),
    _tool("plink pscp putty", _flag("-pw")),
    _tool("xfreerdp signtool", rf"\s/p(?::|{_NEXT})"),
    _tool("schtasks", _flag("/[rR]?[pP]")),
    _tool("nuget", _flag("-k|setApiKey|setapikey"), test=is_made_up),
    _tool(
        "convertto-securestring",
        rf"(?i:string)(?:{_NEXT}-(?i:AsPlainText|Force|String))*+{_NEXT}",
        first=True,
    ),
    _tool("curl", _pair("-[a-zA-Z]{0,4}[uU]|--(?:proxy-)?user|-E|--cert", ":")),
    _tool("http", _pair("-a|--auth", ":")),
    _tool("etcdctl", _pair("--user", ":")),
    _tool("smbclient smbmap smbget rpcclient winexe wmic samba-tool net", _pair("-U|--user", "%")),
    _tool("ab", _pair("-[AP]", ":")),
    _tool("swaks", _flag("-ap")),
    _tool("credential", _flag("-value")),
    _tool("lftp", _pair("-u", ",")),
    _tool("connect", r"\ \w++/(?=[^\s/@]++@)", r"\ (?i:user\ \w++\ using)\ "),
    _tool(
        "sqlplus sqlldr expdp impdp rman", r"""[\s="'][\w$\#]{1,60}/(?=[^\s/@]++(?:[@\s]|$))""", first=True
    ),
    _tool("htpasswd", rf"\s-(?=\w*b)(?:\w*n\w*|\w++(?:{_NEXT}-\w++)*+{_ARGUMENT}){_ARGUMENT}{_NEXT}"),
    _tool("rabbitmqctl", rf"(?:add_user|change_password|authenticate_user){_ARGUMENT}{_NEXT}"),
    _tool("cf", rf"(?<=cf)\ auth{_ARGUMENT}{_NEXT}"),
    _tool("wpa_passphrase", rf"phrase{_ARGUMENT}{_NEXT}"),
    _tool(
        "net",
        rf"\ user{_ARGUMENT}{_NEXT}(?!/)",
        rf"/(?i:user):\S++{_NEXT}(?!/)",
        r"\\\\\S++\ (?=\S++\ /(?i:user):)",
        test=is_made_up,
    ),
    _tool("vault", rf"(?:login|unseal){_NEXT}", test=is_random),
    _tool("mc", rf"(?:alias\ set|host\ add)(?:{_ARGUMENT}){{3}}{_NEXT}"),
    _tool(
        "secret secret-set-value",
        rf"--from-literal[=\ ]{QUOTE}?(?!(?i:user|host|port))[\w.-]++=",
        _flag("--body|-b|--base64"),
    ),
    # As in `skopeo copy --creds dev:…`.
    SecretRule(
        ("creds", "credentials"),
        rf"(?<=-)cred(?:ential)?s[=\ ]{QUOTE}?{_OF_USER}:{_SECRET}",
        where(is_password),
    ),
    # As in `tool -u dev -p …`.
    SecretRule((" -p", " -w"), rf"\ -[pPw]{_NEXT}{_SECRET}", _beside_a_user),
    # As in `echo … | sudo -S` and `echo … | docker login --password-stdin`.
    SecretRule(
        ("echo ", "printf "),
        rf"""(?:echo|printf)\ (?:-\w++\ |["']%s\S*+\ )?{_SECRET}{QUOTE}?\ ?\|\ ?(?:sudo\ )?
            (?P<reader>chpasswd|passwd|kinit|sudo\ -S|-S|smbpasswd|cryptsetup
            |[^\n|]{{1,200}}--(?:password-stdin|with-token))""",
        _piped,
    ),
    # As in `kinit dev <<< …`.
    SecretRule(("<<<",), rf"<<<\ ?{_SECRET}", _fed),
    # As in `expect "Password:"; send "…"`.
    SecretRule(
        ("assword", "assphrase"),
        r"""(?i:ass(?:word|phrase))[^\n"']{0,30}["']\)?[\s{;]{1,20}+(?:\w++\.)?send(?:line)?[\ (](?:--\ )?
            ["'](?P<secret>[^\\"'\n]++)""",
        where(is_password),
    ),
    # As in Redis's `AUTH …`.
    SecretRule(("auth ",), rf"AUTH\ (?:(?:PLAIN|default)\ )?{_SECRET}", where(is_made_up)),
    # As in `auth=("dev", "…")`.
    SecretRule(
        ("auth=", "auth(", "credential(", "credentials(", "connection(", "login(", "authenticate("),
        rf"""\w++=?\((?:[^(),\n]{{1,200}},\ ?){{1,2}}(?={QUOTE}){_SECRET}{QUOTE}\)""",
        where(is_made_up),
    ),
    # As in `connect(host, user, "…")`.
    SecretRule(
        ("connect(",),
        rf"""\w++\((?:[^(),\n]{{1,200}},\ ?){{2}}(?={QUOTE}){_SECRET}{QUOTE}[,)]""",
        where(lambda value: is_made_up(value) and not re.search(r"\d\.\d", value)),
    ),
    # The dialogues of FTP, POP and IMAP.
    SecretRule(
        ("pass ", "login "),
        r"(?:PASS|LOGIN\ \S++)\ \"?(?P<secret>[^\s\"]++)\"?(?![^\r\n])",
        _said_to_a_server,
    ),
    # OpenShift's first password has four groups of five characters.
    SecretRule(
        ("kubeadmin",), r"kubeadmin.{1,40}?\b(?P<secret>[A-Za-z0-9]{5}(?:-[A-Za-z0-9]{5}){3})(?![\w-])"
    ),
)
