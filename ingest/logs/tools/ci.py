"""CI runners and the shells in which they run. Both echo commands, whose strings are no errors."""

from string import ascii_letters, ascii_lowercase, digits

from ingest.logs.model import ALWAYS, SCRIPT, Marker, Prefix, RecordKind, Tool
from ingest.logs.vocabulary import any_of

GITHUB_ACTIONS = Tool(
    cues={"run": r"Run (?:(?<=^Run )|(?<=\]Run )|(?<=0Z Run ))", "shell": r"shell: "},
    prefixes=(
        Prefix("runner", "#", r"##\[(?P<level>error|warning|debug)\]"),
        Prefix("runner", ":", r"::(?P<level>error|warning)(?: [^:]{0,300})?::"),  # ::error file=app.js::
        # gh run view --log: build<tab>Run tests<tab>
        Prefix("runner", ascii_letters, r"[^\t]{1,100}+\t[^\t]{1,200}+\t(?=\d{4}-\d\d-\d\dT)"),
    ),
    fresh_starts=(r"##\[group\]Run ",),
    markers=(
        Marker(r"(?:##\[group\])?Run ", RecordKind.SECTION, SCRIPT),
        Marker(r"shell: \S.{0,200}\{0\}", RecordKind.HARMLESS, SCRIPT),  # shell: /usr/bin/bash -e {0}
    ),
    echoes=(r"##\[(?:group|command)\]", r"\[command\]"),
)

AZURE_PIPELINES = Tool(
    cues={"contents": r"Script contents:", "output": r"Starting Command Output"},
    prefixes=(Prefix("runner", "#", r"##vso\[task\.logissue type=(?P<level>\w++)[^\]]{0,300}\]"),),
    markers=(
        Marker(r"Script contents:", RecordKind.SECTION, SCRIPT),
        Marker(r"={20,}+ Starting Command Output", RecordKind.HARMLESS, SCRIPT),
    ),
)

OTHER_RUNNERS = Tool(
    prefixes=(
        Prefix("runner", "[", r"\[\d\d:\d\d:\d\d\][ iWEF]:"),  # TeamCity: [09:00:01]W:
        Prefix("runner", "[", r"\[Step \d++/\d++\]"),  # TeamCity: [Step 1/2]
        Prefix("runner", "[", r"\[[a-z][\w-]*+ : [a-z][\w-]*+\]"),  # Tekton: [test : run-tests]
        Prefix("runner", "#", r"#\d++ (?:\d++\.\d++ |(?=ERROR|\[))"),  # BuildKit: #12 3.456
        Prefix("runner", digits, r"\d{1,3}\.\d{3} (?=\D)"),  # BuildKit: 3.456
        Prefix("runner", digits, r"\d\d[OE][ +]"),  # GitLab: 01E
        Prefix("runner", "(", r"\(\w++ pid=\d++[^()]{0,40}\)"),  # Ray: (Worker pid=123)
        Prefix("runner", "=", r"==> [\w.-]++:"),  # Packer: ==> amazon-ebs:
        Prefix("runner", "_", r"_bk;t=\d{13}"),  # Buildkite: _bk;t=1712048401000
        Prefix("runner", "│", r"│"),  # Terraform draws this bar beside an error.
        Prefix("runner", "S", r'Step #\d++(?: - "[^"]{1,80}")?:'),  # Cloud Build: Step #2 - "test":
        Prefix(
            "runner",
            ascii_lowercase,
            r"[a-z][\w.-]{0,80}+"
            + any_of(
                r"(?:(?<=[-_.]\d)|(?<=[-_]\d\d)) ++\|(?= |$)",  # Compose and Foreman: web-1  |
                r"\t(?=\d\d-[A-Z][a-z]{2}-\d{4} )",  # Bamboo: build<tab>
                r"(?:\[[^\]]{1,60}\])? \((?:local|remote)-exec\):",  # Terraform: db.seed[0] (local-exec):
            ),
        ),
        # People write such labels too, so they do not show that a program wrote the line: db |, shop>, [1]
        Prefix("label", ascii_lowercase, r"[a-z][\w.-]{0,80}+(?: ++\|(?= |$)|>(?= ))", logged=False),
        Prefix("label", "[", r"\[\d\d?\](?= )", logged=False),
    ),
    # A step of a Dockerfile: Step 2/5 : RUN make
    echoes=(r"(?:Step \d++/\d++ : |STEP \d++(?:/\d++)?: |\[[\w -]{0,40}\d++/\d++\] )?RUN \S",),
)

SHELL = Tool(
    cues={
        "curl": ALWAYS,
        "unbound": r": unbound variable",
        "substitution": r": bad substitution",
        "conflict": r"CONFLICT \(",
    },
    prefixes=(Prefix("runner", "r", r"remote:(?= )"),),  # git passes on what its server prints.
    headings=("$ ",),
    record_starts=(
        r"curl: \(\d",
        r"\[\w{1,32}@[^\]]{1,80}+\][#$] ",  # [root@node1 ~]#
        r"\$ [a-z./]",
        r"(?<=\. )[a-z]{2,20}+: (?:[a-z]{1,9} )?error: ",  # ping: local error:
    ),
    diagnostics=(
        r"curl: \(\d",
        r"\S{1,200}: line \d++: [^\s:]++: (?:unbound variable|bad substitution)",  # run.sh: line 12: HOME: …
        r"CONFLICT \(",  # git: CONFLICT (content)
    ),
    aftermath=(
        # error Command failed with exit code 1.
        r"(?:[Ee]rror:? |ERROR: )?(?:Process|Command|The command|The process|\"[^\"]*+\")"
        r"(?: [\"'`].*[\"'`])? "
        r"(?:completed|failed|exited|returned) (?:with |a non-zero )(?:exit )?(?:code:? |status:? )?\d++\.?$",
    ),
    echoes=(
        r"\++ [\w./\[:'\"]",  # + make test
        r"\$ [^\"']{1,300}+[\"']",  # $ grep "ERROR"
        r"(?:(?:die|fail|abort|Write-(?:Error|Host|Output)) |print\()[\"']",  # die "no such file"
        # test -s NEWS || echo "ERROR". Looking ahead for the command spares most lines the slow part.
        r"(?=.*echo |.*printf )(?:\$ .{0,300}?|.{0,300}?(?:&&|\|\||[;{]|then|else|>?&2) )?"
        r"(?:echo|printf) (?:-\w++ )?[\"']",
    ),
)
"""Also reads the commands that any script calls, such as curl and git."""
