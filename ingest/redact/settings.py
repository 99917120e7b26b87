"""Values that only their name gives away, in any syntax of settings, code or prose."""

import re
from collections.abc import Iterator
from functools import partial

from ingest.redact import values
from ingest.redact.rule import MARK, NEW_LINE, QUOTE, Hit, SecretRule, Span, before, where
from ingest.redact.values import STEMS, Holds, holds, is_name_end

VALUE = rf"""(?:
      (?:[ubrNE@]|<<|""(?="[^"])|''(?='[^']))?(?P<quote>{QUOTE})(?P<quoted>(?:(?!(?P=quote)|[”’])(?:\\{{1,7}}["']|[^\r\n])){{1,4096}}+)
    | (?P<braced>\{{[^{{}}\s"']{{1,200}}\}}(?=;))
    | (?P<bare>(?:[^\s"'`<\\&;,%]++ | [&;,](?![\w.-]{{1,40}}[=:]|quot;|\#34;) | %(?!2[267])
                  | (?<=\w)<(?![/!]|br) | \\(?![nrtu"'\\\s]))++))"""

_NAME_END = r"(?P<end>[\w.-]{2,60}+(?:ña|\ \d(?=:))?)"
_GAP = r"[ \t\xa0]{0,40}+"
_ASSIGNED = rf"""{_NAME_END}
    (?:{QUOTE}|\*\*?(?=[:=\ ]))? (?:\]|\}}\}}|%(?==)|\x1b\[0?m)?    # what closes the name
    (?: (?::\ ?(?i:str|string|&str)|\ string(?=\ =)|\[\])? {_GAP}    # a type
        (?P<sign>=>|[:?]=|->|<-|={{1,3}}(?=\ {QUOTE})|=(?!=)|::(?=\ )|:(?!:)|：|%3[DA]|\\u003d)
        (?:\*\*?(?=\ )|\x1b\[[\d;]{{0,9}}m|\ (?:!!?|&)[a-z]++(?=\ \S))? {_GAP}    # bold, colour, a YAML tag
        (?:(?P<below>(?:[|>][-+]?)?{NEW_LINE})[ \t]{{1,40}}+)?
      | (?:\ [^<>\n]{{1,80}})?(?P<element>>)\s{{0,40}}+(?:<!\[CDATA\[|<value>)?
      | (?P<call>(?:,\ ?|\ ?\(\ ?)(?=(?:[ubN@]|<<)?{QUOTE}))
      | (?P<loose>(?:(?:\ (?:is|was)\ [a-z]++)?\ (?:for|of)\ (?:user\ |the\ )?\S{{1,60}}(?=\ is|:))?
          (?: \ (?:is|was|to|as)(?:\ now|\ set\ to)?:?\  | \ (?:set|changed|reset)\ to\  | :\  | \ *+\|\ *+
            | \ [057]\  | \ ?\.{{3,40}}+:?\  | [ \t]{{1,40}}+(?!-) | {QUOTE}?\r?\n\ ++-\ (?!-)))
    ) {VALUE}"""

_FIRST_FIELD = "name|key|variable|id|field|param|option|setting|property|-n"
# Between the name and the value, where each is a field of its own.
_SECOND_FIELD = rf"""{_NAME_END} (?:{QUOTE}|</[\w:-]{{1,20}}>)?
    (?:(?:[\s,;{{]|\\{{1,4}}n){{1,60}}+{QUOTE}?(?!(?i:name|key|default|content|\w*value)\b)\w{{2,20}}+
        {QUOTE}?\ ?[:=]\ ?(?:"[^"\n]{{0,200}}"|[\w\\"]{{1,30}})){{0,3}}
    (?:[\s,;{{]|\\{{1,4}}n){{0,80}}+
    (?: -v\  | (?:(?<="\n\n)|(?<="\r\n\r\n))(?=\S++(?![^\r\n]))    # a flag, or a part of a form
      | (?:{QUOTE}|--|[a-z]++:(?=value=))?(?i:(?:parameter|default|string)?_?val(?:ue)?|default|content)
        {QUOTE}?(?:{_GAP}[:=]|\ ){_GAP}
      | <(?i:[\w-]{{0,10}}value|string|\w++\ name="[\w.]{{0,20}}value")>
        \s{{0,40}}+(?:<!\[CDATA\[)? ) {VALUE}"""


def value_of(found: Hit) -> tuple[str, Span]:
    """What `VALUE` matched, without the punctuation of the text around it."""
    group = next(name for name in ("quoted", "braced", "bare") if found[name])
    value = found[group]
    start = found.start(group)
    if group == "bare":
        value = re.sub(r";[A-Za-z]{3,20}$|\]\]>$", "", value).rstrip(",;.:)]}|")
    return value, (start, start + len(value))


def is_secret(kind: Holds, name: str, value: str) -> bool:
    if kind is Holds.PASSWORD:
        return values.is_password(value)
    if "routing" in name.lower():
        # A pager's routing key is one random run. A message broker's is a name, such as `orders.created`.
        return value.isalnum() and values.is_random(value, 20)
    if name.lower() in ("pass", "pw"):
        return values.is_token(value) or (values.is_made_up(value) and bool(re.search(r"[!@#$%&*].", value)))
    if kind is Holds.TOKEN:
        return values.is_token(value) or (
            name.lower().endswith("pin") and bool(re.fullmatch(r"\d{6,8}", value))
        )
    if values.is_evidence(value) or values.is_code(value):
        return False
    if "secret" in name.lower():
        # Kubernetes says `secret="namespace/name"` all day.
        is_object = re.fullmatch(r"[a-z0-9]{1,15}(?:[-./:]+[a-z0-9]{1,15})+", value)
        return bool(re.fullmatch(values.UUID, value)) or (not is_object and values.is_token(value))
    if re.fullmatch(r"(?i)keys?|session|sid", name):  # Of a map or a connection, more often than not.
        return values.is_random(value, 16) and not re.fullmatch(r"[a-z0-9_./:-]+|[0-9A-F]+|.*[:.].*", value)
    return values.is_random(value, 10) and not re.fullmatch(
        rf"{values.UUID}|.*[-_]\d+[-_].*|[\w.]+=[^=].*", value
    )


def _name(found: Hit) -> tuple[str, str]:
    """The whole name around the trigger, and what stands before it on its line."""
    line = re.sub(r"\\+[nt]|%[0-9A-F]{2}", " ", before(found, 120))
    lead = line.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-")
    return line[len(lead) :] + found["end"], lead


def _assigned(found: Hit) -> Iterator[Span]:
    if not is_name_end(found["end"]):
        return
    name, lead = _name(found)
    name = _with_word_before(name, lead)
    kind = holds(name)
    if not kind or (_is_a_file(name, lead) and found["sign"] != "="):
        return
    value, span = value_of(found)
    text = found.string
    is_quoted = bool(found["quoted"])
    if is_quoted and (value[0] in " ,;)+" or (" " in value and kind is not Holds.PASSWORD)):
        return  # In `"password: " + x` the quote closes a string.
    is_firm = _is_firm(found, name, lead, span)
    if is_firm is None:
        return
    if not is_quoted and values.is_code(value):
        yield from _wrapped(text, span[0], kind)
        return
    is_phrase = name.lower().endswith("passphrase") and re.fullmatch(r"[\w .-]*", lead)
    if found["sign"] and is_phrase and not is_quoted:
        value = text[span[0] : span[0] + 200].splitlines()[0].rstrip() if value else value
        span = span[0], span[0] + len(value)
        is_firm = True
    if is_firm or (found["sign"] and kind is not Holds.PASSWORD):
        taken = is_secret(kind, name, value)
    elif kind is Holds.PASSWORD:
        taken = values.is_made_up(value) or bool(found["sign"] and re.fullmatch(r"\d{6,}", value))
    else:
        is_random = values.is_random(value, 16 if "key" in name.lower() else 10)
        is_id_or_path = re.fullmatch(r"[a-z]+_[\w.-]*\d_\d.*|.*[/:].*\..*", value)
        taken = is_secret(kind, name, value) and is_random and not is_id_or_path
    if taken:
        yield span
        if changed := re.compile(r'" [-=]> "([^"\n]++)').match(text, span[1]):  # As in a plan of changes.
            yield changed.span(1)


def _with_word_before(name: str, lead: str) -> str:
    """The name with the word before it, where that decides, as in "API key" or "Unexpected token"."""
    said = re.search(r"(?i)(?:public )?[a-z]+ $", lead) if name.rstrip(" 0123456789").isalpha() else None
    if not said or name.lower() == "pass":
        return name
    together = holds(said[0] + name)
    is_vague = values.words(name)[:1] in (["key"], ["token"])
    makes_a_password = together is Holds.PASSWORD and holds(name) is not Holds.PASSWORD
    return said[0] + name if together is not Holds.PERHAPS and (is_vague or makes_a_password) else name


def _is_firm(found: Hit, name: str, lead: str, span: Span) -> bool | None:
    """Whether the syntax leaves no doubt that this is the name's value. None if it certainly is not."""
    text = found.string
    ends_line = bool(re.compile(rf"[ \t]*+(?:{NEW_LINE}|\Z|\#)").match(text, found.end()))
    if found["element"]:
        return bool(re.search(r"<[^/<>][^<>]*$|<$|<\w+:$", lead)) and "</" in text[span[1] : span[1] + 50]
    if found["call"]:
        return _is_setter(found, name, lead)
    if loose := found["loose"]:
        is_argument = not loose.strip(" \t\r\n-") and _takes_argument(found, name, lead, ends_line)
        is_piped_variable = "|" in loose and lead.endswith("$")
        return None if is_piped_variable or ("\n" in loose and not is_argument) else is_argument
    last = text[found.end() - 1]
    if found["below"]:
        return found["below"][0] in "|>" if ends_line and last != ":" else None
    # A plain word after a colon is prose, and after a spaced sign a variable, unless it ends a setting.
    is_tight = found["sign"] != ":" and not text[span[0] - 1].isspace()
    is_setting = ends_line and last not in ";,(" and re.fullmatch(r"[\s>#*-]*|.*export ", lead)
    return bool(found["quoted"] or is_tight or is_setting)


def _is_a_file(name: str, lead: str) -> bool:
    """As `/etc/passwd`, but not the Windows flag `/password`."""
    return name in ("passwd", "password") and lead.endswith(("/", "\\")) and not lead.endswith(" /")


def _is_setter(found: Hit, name: str, lead: str) -> bool:
    """As `setPassword("…")` or `put("password", "…")`. In other calls and in lists, names follow names."""
    if "(" in found["call"]:
        return bool(re.match(r"(?i:(?:.*\.)?(?:set|with))|PASSWORD$", name))
    return bool(re.search(rf"(?i:define|(?:put|set|add)\w*|env|option|config)\( ?{QUOTE}$|\{{$", lead))


def _wrapped(text: str, start: int, kind: Holds) -> Iterator[Span]:
    """The literal in `md5('…')` or `env.X || '…'`, unless it names where the secret is kept."""
    call = re.compile(rf"[\w.:]{{1,60}}+(?:\(b?| (?:\|\||\?\?|or) ){QUOTE}([^\s\"'\\]++)").match(text, start)
    test = values.is_made_up if kind is Holds.PASSWORD else partial(values.is_random, length=16)
    if call and test(call[1]) and not holds(call[1]):
        yield call.span(1)


def _takes_argument(found: Hit, name: str, lead: str, ends_line: bool) -> bool:
    """Whether a space alone parts this name from its value: a flag, SQL, `.netrc`, or a directive."""
    if name.startswith("-"):
        return not re.search(r"(?:^|-)(?:no|ask|prompt|use|stdin|with)(?:-|$)", name)
    if "\n" in found["loose"]:
        return False
    is_word = name.capitalize() in ("Password", "Passwd", "Passphrase") and not name.isupper()
    earlier = found.string[max(0, found.start() - 300) : found.start()]
    if (
        re.search(r"\b(?:machine\s+\S+|default)\s+(?:(?:login|account)\s+\S+\s+)*$", earlier)
        and "login" in earlier
    ):
        return True
    if re.search(r"\b(?:machine \S+|ENV|ARG|setenv|setx|(?i:set)(?: -\w+)?) $", lead):
        return bool(found["quoted"]) or (ends_line and not is_word) or "machine" in lead
    if found["quoted"]:
        is_last = re.compile(rf"{QUOTE};?(?![^\r\n])").match(found.string, found.end())
        return bool(
            name == "PASSWORD"
            or (is_last and holds(name) is Holds.PASSWORD and not (is_word and lead.strip()))
            or re.search(r"(?i)\b(?:with|encrypted|login|user \S+) $", lead)
        )
    is_directive = (name.islower() and not is_word) or (name[0].isupper() and len(values.words(name)) > 2)
    return ends_line and not lead.strip() and is_directive


def _second_field(found: Hit) -> Iterator[Span]:
    name, lead = _name(found)
    value, span = value_of(found)
    is_named = re.search(rf"(?i)(?:{_FIRST_FIELD}){QUOTE}?\s*[:=> ]\s*{QUOTE}?[\w/]*$", lead)
    if is_named and (kind := holds(name)) and is_secret(kind, name, value):
        yield span


def _value_first(found: Hit) -> Iterator[Span]:
    value, span = value_of(found)
    if (kind := holds(found["name"])) and is_secret(kind, found["name"], value):
        yield span


def _made_up_value(found: Hit) -> list[Span]:
    value, span = value_of(found)
    return [span] if values.is_made_up(value) else []


RULES = (
    # This is "password" in Russian, Chinese, Japanese and Korean. Triggers see those letters as `?`.
    SecretRule(
        ("?:", "?=", "? ="),
        rf"(?:(?<=[пП]арол)ь|(?<=密)[码碼]|(?<=パスワー)ド|(?<=비밀번)호)\ ?[:=]\ ?{VALUE}",
        _made_up_value,
    ),
    # As in `login: dev / …`.
    SecretRule(
        ("login:", "login=", "account:", "auth=", "in with ", "in as "),
        r"(?:\w++[:=]\ ?|(?:(?<=log)|(?<=[gn]\ )|(?<=ed\ ))in\ \w++\ (?![A-Z]{2}))"
        r"[\w.@-]{1,60}+\ ?/\ ?(?P<secret>[^\s/]++)(?!\S)",
        where(values.is_made_up),
    ),
    # As in `credentials are dev:…`.
    SecretRule(
        ("cred", "auth "),
        r"""(?i:cred(?:ential)?s(?::|\ are)|auth)\ [\w.@-]{1,60}+(?:\ /\ |:)
            (?P<secret>[^\s/]+?)[.,]?(?!\S)""",
        where(values.is_made_up),
    ),
    # As in `password: …`, `--token …` and `<secret>…</secret>`.
    SecretRule(STEMS, _ASSIGNED, _assigned),
    # As in `The token for the cluster is:` with the value on the next line.
    SecretRule(
        ("password", "token", "api key", "secret"),
        r"[a-zA-Z][^\n:=]{4,80}+:\ *+(?:\r?\n\ *+){1,2}(?P<secret>[\w+*=!-]{12,}+)(?![^\r\n])",
        where(lambda value: values.is_random(value, 12) and values.is_token(value)),
    ),
    # As in Cisco's `enable secret 0 …`.
    SecretRule(
        ("enable secret ", "secret 0 ", "secret 5 "),
        r"(?:enable\ )?secret\ (?:\d\ )?(?P<secret>\S++)",
        where(values.is_made_up),
    ),
    # As in `user/pass: dev / …`.
    SecretRule(
        ("/pass", "/ pass", "/pw", "u/p"),
        r"(?i:u/p|/\ ?p[a-z]{1,7}+)(?::|\ is|\ =)\ [\w.@-]{1,60}+\ ?/\ ?(?P<secret>[^\s/]++)(?!\S)",
        where(values.is_made_up),
    ),
    # Earlier rules took a tag, a function's name or a former value for the secret, and left the real one.
    SecretRule(
        (MARK.lower(),),
        rf"""(?:(?<=assword:\ ){MARK}\ |{MARK}(?:'|"\ [-=]>\ "))(?P<secret>[^\s"',;]++)(?=["'\r\n]|\Z)""",
        where(values.is_made_up),
    ),
    SecretRule(("sonar.login",), r"sonar\.login\ ?[:=]\ ?(?P<secret>\w{20,}+)"),
    # As in `name: DB_PASSWORD` above `value: …`.
    SecretRule(STEMS, _SECOND_FIELD, _second_field),
    # As in `value="…" name="password"`.
    SecretRule(
        ("value=", 'value"', "value:", "value\\"),
        rf"""(?i:value){QUOTE}?\ ?[:=]\ ?{VALUE}{QUOTE}?(?:,\ ?|\ |(?<=\S)\r?\n\ ++(?=name))
            {QUOTE}?(?i:name|key){QUOTE}?\ ?[:=]\ ?{QUOTE}?(?P<name>[\w.-]{{2,80}})""",
        _value_first,
    ),
)
