"""Assertion libraries spread one message over lines, of which the first says nothing."""

from re import Match

from ingest.logs.vocabulary import Lazy

_GOMEGA_ERROR = Lazy(
    r"(?m)^(?:Unexpected error|Expected success, but got an error):\n(?P<indent> ++)<.*\n"
    r"(?P<body>(?:(?P=indent).*+\n?)++)(?:occurred)?"
)
_GOMEGA_VALUES = Lazy(r"(?m)^Expected\n ++<.*+(?:\n .*+)*+\n(?:not )?to .*+(?:\n .*+)*+")
_GOMEGA_TYPE = Lazy(r"<[^<>\n]{1,200}>: ")
_CONTINUED = r".*+(?:\n *+\t ++\t.*+)*+"
_TESTIFY = Lazy(
    rf"(?m)^(?: *+[\w-]++\.go:\d++: *+\n)?[ \t]*+Error Trace:{_CONTINUED}\n[ \t]*+Error: *+\t"
    rf"(?:Received unexpected error:)?({_CONTINUED})"
)
_LINE_CHARS = 1000


def on_one_line(account: str) -> str:
    """With each message of Gomega and testify as one error line."""
    account = _TESTIFY.re.sub(lambda found: _error(found[1]), account)
    account = _GOMEGA_ERROR.re.sub(_gomega_error, account)
    return _GOMEGA_VALUES.re.sub(lambda found: _error(_GOMEGA_TYPE.re.sub("", found[0])), account)


def _gomega_error(found: Match[str]) -> str:
    """The message stands before or after a dump of the error's fields."""
    lines = [line.removeprefix(found["indent"]) for line in found["body"].split("\n")]
    return _error(" ".join(line for line in lines if not line.startswith((" ", "{", "}"))) or found["body"])


def _error(message: str) -> str:
    return f"error: {' '.join(message.split())[:_LINE_CHARS]}"
