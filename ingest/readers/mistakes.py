"""Why a text that no reader recognises may have been meant as an export."""

import re

_CAUSES = {
    r"HTTP/\d": "starts with HTTP headers; save the reply without them, as curl does without -i",
    r"This XML file does not appear": "is a browser's view of XML; save the page's source instead",
    r'"[\[{](?:\\[n"]|[\s{])': "is JSON inside a JSON string; decode it once, as `jq -r .` does",
    r"\[?\s*\{\s*u?'": "is printed Python and no JSON; write it with json.dump",
    r"\{\\rtf": "is a rich text (RTF) document; save it as plain text",
    r"From: <Saved by|MIME-Version:": 'is a web archive (MHTML); save the page as "HTML only"',
    r"version https://git-lfs": "is a Git LFS pointer; fetch the file with `git lfs pull`",
    r'"[^"\n]{1,40}[,;][^\n]*"\n"': "has each whole row in quotes; split it into columns and save it again",
    r"\|[^\n]*\n\|[ :]*-": "is a Markdown table; save it as CSV",
}
NO_SIGN = (
    "shows no sign of being a bug report or export; if it is a report, use --format text, "
    "and if it is a log, use `bugkb lookup --file`"
)


def likely_cause(head: str) -> str | None:
    head = head.lstrip()[:4096]
    return next((cause for start, cause in _CAUSES.items() if re.match(start, head)), None)
