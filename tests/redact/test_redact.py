import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.model import Attachment, Bug, Change, Comment, Link
from ingest.redact import redact, redact_bug
from tests.redact.table import leaks, rows


def b64(text):
    return base64.b64encode(text.encode()).decode()


RANDOM = "q7Zr2Lx9" + "Vb4Nc8Kd" + "1Mf6Tg3H" + "w5Jy0PsA" + "e2Ru7Xi4"
AUTH = b64("robot:" + RANDOM)
PULL_SECRET = json.dumps({"auths": {"registry.example.com": {"auth": AUTH, "email": "a@example.com"}}})
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
KEY_LINE = (RANDOM * 2)[:64]
KEY = "\n".join([BEGIN, KEY_LINE, KEY_LINE, "Zm9v9w==", END])
JWT = ".".join([b64('{"alg":"RS256"}'), b64('{"sub":"robot1"}').rstrip("="), RANDOM])
ADMIN = "-".join(["aB3de", "Fg4hi", "jK5lm", "No6pq"])

SECRETS = [
    (f"pullSecret: '{PULL_SECRET}'", AUTH),
    (json.dumps(PULL_SECRET), AUTH),
    (json.dumps(json.dumps(PULL_SECRET)), AUTH),
    (f"  .dockerconfigjson: {b64(PULL_SECRET)}\nkind: Secret", b64(PULL_SECRET)[60:90]),
    (f"echo {b64(PULL_SECRET)} | base64 -d", b64(PULL_SECRET)[60:90]),
    (base64.encodebytes(PULL_SECRET.encode()).decode(), b64(PULL_SECRET)[80:110]),
    (f"    client-key-data: {b64(KEY)}\n", b64(KEY)[60:90]),
    (f"  user:\n    token: {RANDOM}\n", RANDOM),
    (f'-H "Authorization: Bearer {RANDOM}" https://example.com', RANDOM),
    (f"Proxy-Authorization: Basic {b64('me:pw')}", b64("me:pw")),
    (f"map[Authorization:[Bearer {RANDOM}]]", RANDOM),
    (f"got {JWT} back", RANDOM),
    (f"oc login --token=sha256~{RANDOM} --server=x", RANDOM),
    (f"using sha256~{RANDOM}", RANDOM),
    (f'level=info msg="Login to the console with user: \\"kubeadmin\\", and password: \\"{ADMIN}\\""', ADMIN),
    (f"INFO Login to the console with user: kubeadmin, password: {ADMIN}", ADMIN),
    ("oc login -u dev -p " + "opensesame https://example.com", "opensesame"),
    ("curl -k -u dev:" + "opensesame https://example.com", "opensesame"),
    ("tool --password " + "opensesame --verbose", "opensesame"),
    ("id " + "AKIA" + "Q7ZR2LX9VB4NC8KD", "Q7ZR2LX9"),
    (f"aws_secret_access_key = {RANDOM}", RANDOM),
    (f'"clientSecret": "{RANDOM}"', RANDOM),
    (f"AccountName=a;AccountKey={RANDOM}==;EndpointSuffix=example.com", RANDOM),
    (f"https://example.com/blob?sv=1&sig={RANDOM}%3D", RANDOM),
    *(
        (f"use {prefix}{RANDOM} here", RANDOM)
        for prefix in ("AIza", "ya29.", "ghp_", "github_pat_", "glpat-", "xoxb-")
    ),
    (KEY, KEY_LINE),
    (KEY.replace("\n", "\r\n"), KEY_LINE),
    (KEY.replace("\n", " "), KEY_LINE),
    (KEY.replace("\n", ""), KEY_LINE),
    (json.dumps({"private_key": KEY}), KEY_LINE),
    (KEY.replace("\n", "\nMar 01 10:00:00 host app[1]: "), KEY_LINE),
    (KEY.removesuffix(END), "Zm9v9w"),
    (KEY.removeprefix(BEGIN), KEY_LINE),
    ("password=" + "opensesame", "opensesame"),
    ("Password=" + "open.sesame;Persist Security Info=True", "sesame"),
    ("vsphere:\n  password: " + "opensesame\n  port: 443", "opensesame"),
    ('"password": "' + 'open sesame"', "sesame"),
    ("<password>" + "opensesame</password>", "opensesame"),
    ("İİİ DB_PASSWORD=" + "s3s@me!", "s3s@me"),
    ("https://example.com/?api_key=" + "abcdef12&page=2", "abcdef12"),
    ("HTTP_PROXY=http://dev:" + "s3s@me@proxy.example.com:3128", "s3s"),
    ("https_proxy=dev:" + "sesame@proxy.example.com:3128", "sesame"),
    ("postgres://dev:" + "open/sesame@db.example.com/x", "sesame"),
]


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_goes_and_is_counted_once(text, secret):
    clean, count = redact(f"before\n{text}\nafter this")
    assert secret in text
    assert secret not in clean
    assert count == 1
    assert clean.startswith("before\n")
    assert clean.endswith("\nafter this")
    assert clean.count("\n") == text.count("\n") + 2
    assert redact(clean) == (clean, 0)


@pytest.mark.parametrize(
    "text",
    [
        "password: incorrect",
        "login failed, password: too short",
        "the token expired; token: expired",
        "Authorization: Bearer <token>, or Authorization: Bearer $TOKEN",
        "Basic authentication and the bearer token",
        "password=${DB_PASSWORD} token=null password=*****",
        "password = field.Text; token = next_token();",
        "Unexpected token: identifier9",
        'lookup (image=0x1f00, type_token=33554501) <method token="0x6000abc">',
        "Lib, Version=2.0.5.0, PublicKeyToken=0123abcd4567ef89",
        'secret "router-certs-default" not found',
        'failed to sync secret="ingress/builder-token-x7k2p", secret: etcd-serving-10-0-1-2',
        "secretName: api-token-4x9zt",
        "pull docker://registry.example.com:5000/a/b@sha256:" + "0a1b" * 16,
        "pull docker://busybox:latest@sha256:" + "0a1b" * 16,
        "uid 123e4567-e89b-42d3-a456-426614174000 at commit " + "9f3c1" * 8,
        "ssh://git@example.com:22/a.git https://example.com:8443/users/a@example.com",
        "certificate-authority-data: " + b64("-----BEGIN CERTIFICATE-----\n" + KEY_LINE),
        f"the file starts with {BEGIN} and should end with {END}",
        'key="node-role.example.com/master" PWD=/home/dev',
    ],
)
def test_what_is_no_secret_stays(text):
    assert redact(text) == (text, 0)


def test_the_surroundings_stay():
    assert redact("GET http://a:" + "b1@example.com/?token=" + "abcdef12&page=2 failed") == (
        "GET http://REDACTED@example.com/?token=REDACTED&page=2 failed",
        2,
    )


@pytest.mark.parametrize(
    ("text", "values"), [row[1:] for row in rows("forms")], ids=lambda value: str(value)[:30]
)
def test_every_form_loses_its_values_and_keeps_its_lines(text, values):
    clean, count = redact(f"before\n{text}\n\nafter this")
    assert values and count
    assert not leaks(values, clean)
    assert clean.startswith("before\n") and clean.endswith("\nafter this")
    assert clean.count("\n") == text.count("\n") + 3


@pytest.mark.parametrize("text", [text for _, text, _ in rows("innocent")], ids=lambda text: text[:30])
def test_every_innocent_line_stays(text):
    assert redact(text) == (text, 0)


def each_line(margin):
    return lambda text: "\n".join(margin + line for line in text.split("\n"))


WRAPPERS = {
    "logger": each_line("2024-03-01 10:00:00,123 INFO [main] org.example.App: "),
    "journal": each_line("Mar 01 10:00:00 host app[12]: "),
    "runner": each_line("2024-03-01T10:00:00.1234567Z "),
    "compose": each_line("db-1  | "),
    "quotation": each_line("> "),
    "diff": each_line("+"),
    "windows": lambda text: text.replace("\n", "\r\n"),
    "jira": lambda text: f"{{code}}{text}{{code}}",
    "json": lambda text: json.dumps({"msg": f"read:\n{text}\n"}, ensure_ascii=False),
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_the_table_holds_inside_a_wrapper(wrap):
    found = [leaks(values, redact(wrap(text))[0]) for _, text, values in rows("forms")]
    assert sum(found) <= 0.03 * len(found)
    assert sum(redact(wrap(text))[1] > 0 for _, text, _ in rows("innocent")) <= 2


def test_a_wrapper_stays_as_it_was():
    wrap = WRAPPERS["logger"]
    secret = "kind: Secret\ndata:\n  dsn: {}\ntype: Opaque"
    assert redact(wrap(secret.format(RANDOM))) == (wrap(secret.format("REDACTED")), 1)
    assert redact("{code}token=" + RANDOM + "{code}") == ("{code}token=REDACTED{code}", 1)


def test_the_table_holds_with_other_values():
    found = [
        leaks(values, redact(text)[0]) for seed in range(1, 9) for _, text, values in rows("forms", seed)
    ]
    assert sum(found) <= 0.005 * len(found)


def test_a_secret_across_the_edge_of_a_window_is_found():
    for padding in range(99_990, 100_002):
        assert redact("\n" * padding + "password=" + "opensesame")[1] == 1


PIECES = [text for text, _ in SECRETS] + [text for name in ("forms", "innocent") for _, text, _ in rows(name)]
GLUE = [*" \n\r\"'=:@\\|,<>", "token", "password", "REDACTED", "RED", "-p", BEGIN, END]


@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(GLUE) | st.text(max_size=3)))
def test_any_mixture_is_settled_in_one_call(pieces):
    text = "".join(pieces)
    clean, _ = redact(text)
    assert redact(clean) == (clean, 0)
    assert clean.count("\n") == text.count("\n")


def test_every_text_of_a_bug_is_cleaned():
    leak = f"token={RANDOM}"
    bug = Bug(
        id="1",
        title=leak,
        keywords=[leak],
        description="a\0b \ud800 pass\0word=" + RANDOM,
        comments=[Comment("fine"), Comment(leak)],
        attachments=[Attachment("log", text=leak)],
        links=[Link("related", "local:2", leak)],
        changes=[Change(f"https://example.com/?{leak}")],
        complete=frozenset({"status"}),
    )
    clean, count = redact_bug(bug)
    assert count == 7
    assert RANDOM not in repr(clean)
    assert clean.description == "ab \ufffd password=REDACTED"
    assert clean.complete == {"status"}


def test_a_clean_bug_is_returned_as_it_is():
    bug = Bug(id="1", title="token expired é", comments=[Comment("see https://example.com")])
    clean, count = redact_bug(bug)
    assert clean is bug
    assert count == 0


def test_real_logs_without_secrets_are_untouched(shared):
    logs = sorted((shared / "samples" / "logs").iterdir())
    assert logs
    assert [log.name for log in logs if redact(log.read_text(errors="replace"))[1]] == []


def test_each_key_in_a_run_of_settings_is_taken_alone():
    assert redact("Name=a;AccountKey=Zm9vYmFy123;" * 3) == ("Name=a;AccountKey=REDACTED;" * 3, 3)
