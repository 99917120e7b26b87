"""Build tools, compilers, linkers and package managers."""

from collections.abc import Iterator
from itertools import chain, islice, takewhile
from string import ascii_lowercase, digits

from ingest.logs.model import (
    ALWAYS,
    MOST_JOINED,
    Join,
    Level,
    LogLine,
    Marker,
    Payload,
    Prefix,
    RecordKind,
    Tool,
)
from ingest.logs.vocabulary import ARCHITECTURE, Lazy, any_of


def paragraph(below: Iterator[LogLine], *first: LogLine) -> Iterator[LogLine]:
    """The lines up to an empty one, a heading or a frame."""
    lines = islice(chain(first, below), MOST_JOINED - 1)
    return takewhile(
        lambda line: line.content and not (line.content.startswith("* ") or line.is_frame), lines
    )


MAVEN = Tool(
    cues={"running": r"Running \w++\.", "*fail*": r"Failures: "},
    fresh_starts=(r"Running \w+\.\w+\.",),
    markers=(
        Marker(r"Running (?P<name>(?:\w++\.)++[A-Z][\w$]++)$", RecordKind.SECTION),  # Running a.CheckTest
        # Older releases of Surefire end in "0.1 sec", and newer ones in "0.1 s -- in a.CheckTest".
        Marker(
            r"Tests run: \d++, Failures: 0, Errors: 0, .{0,80} sec(?: - in (?P<name>\S++))?$",
            RecordKind.HARMLESS,
        ),
        Marker(r"Tests run: \d++, Failures: 0, Errors: 0, .{0,80} in (?P<name>\S++)$", RecordKind.HARMLESS),
    ),
    diagnostics=(r".{1,300} <<< (?:ERROR|FAILURE)!",),  # rejects(a.CheckTest) <<< FAILURE!
    summaries=(r"Tests run: \d",),
    aftermath=(
        r"Tests run: \d",
        r"BUILD FAIL",
        r"Failed to execute goal .*: There (?:are|was a|were) test failure",
        r"Failed to execute goal .*: Compilation failure:? *+(?:$|->|Compil)",
        r"(?:-> )?\[Help \d",
        r"Please refer to ",
        r"To see the full stack trace|Re-run Maven using|For more information about the errors",
        r"After correcting the problems|mvn <\w++> -rf",
        r"COMPILATION ERROR",
        r"[A-Z]\w++(?:>\w++)?\.\w++:\d++(?:->\S++)? ",  # Surefire lists each failure again: CartTest.sums:41
    ),
)


def _join_cmake_error(first: LogLine, below: Iterator[LogLine]) -> tuple[str, int]:
    """CMake indents the message below the place of the error."""
    indented = takewhile(lambda line: f"  {line.content[:10]}" in line.written, paragraph(below))
    pieces = [line.content for line in indented]
    return " ".join([first.written.rstrip(), *pieces]), len(pieces)


CMAKE = Tool(
    joins=(Join(":", r"CMake Error (?:at|in) .{1,400}:$", _join_cmake_error),),
    lead_ins=(r"cmake error(?: (?:at|in) .{1,400}?(?=: ))?\s?:(?:\s++|$)",),  # CMake Error at a.cmake:14:
)

COMPILERS = Tool(
    cues={
        "make": r"make(?:\[0++\])?: \*",
        "definition": r"multiple definition of",
        "referenced": r'", referenced from',
    },
    prefixes=(Prefix("msbuild", digits, r"\d\d?>"),),
    # /usr/bin/ld: cart.o: undefined reference to
    lead_ins=(r"(?:\S{1,300}: ){1,3}(?=undefined reference to |multiple definition of )",),
    diagnostics=(
        r"make(?:\[\d++\])?: \*\*\*",  # make[2]: *** [all] Error 1
        r'"\S[^"]{0,300}", referenced from',  # "_ShopInit", referenced from:
    ),
    aftermath=(
        r"g?make(?:\[\d++\])?: \*\*\* (?:\[.*\] Error \d|Waiting for)",
        r"\S++ recipe for target .* failed",
        r"ninja: build stopped",
        r"\S++ error: (?:ld returned \d|linker command failed)",
        r"compilation terminated",
    ),
)
"""Also reads linkers, make and MSBuild."""

NPM = Tool(
    cues={"err": r"(?:npm|gyp|lerna) ERR|ERR_PNPM_", "*error*": r"npm error"},
    prefixes=(
        Prefix(
            "runner",
            "ngl",
            r"(?:npm|gyp|lerna) (?P<level>ERR(?:OR)?|error|WARN(?:ING)?|warn|CRITICAL)"  # npm ERR!
            r"\b(?:! stack|[!:])?(?= |$)",
        ),
        Prefix("runner", "➤", r"➤ YN\d{4}:"),  # Yarn: ➤ YN0001:
        Prefix(
            "label",
            ascii_lowercase + "@",
            any_of(
                r"(?:@[\w.-]++/)?[\w.-]++:(?:build|test|lint|dev)[\w:-]*:(?= )",  # Turborepo: @shop/api:test:
                r"(?:packages|apps)/[\w./-]++ [\w:-]+:(?= )",  # pnpm: packages/api build:
            ),
            logged=False,
        ),
    ),
    # Yarn writes no colon: error shop@2.0.0: The engine is too old
    lead_ins=(r"(?-i:error (?=\S{1,200}@\d[\w.-]*+: |[A-Z][a-z']++ [a-z]|https?://))",),
    diagnostics=(r"ERR_PNPM_",),
    aftermath=(
        r"(?:code )?ELIFECYCLE|errno \d|Exit status \d|Test failed\. ",
        r"\S++@\S++ \S++: `",  # shop@1.0.0 test: `jest`
        r"Failed at the \S++ \S++ script|Lifecycle script ",
        r"This is (?:probably not|most likely) a problem with|not with npm itself",
        r"Make sure you have the latest",
        r"If you do, this is most likely|Tell the author that|You can get (?:their|information)",
        r"Or if that isn't",
        r"There is likely additional logging|Please include the following file|A complete log of this run",
        r"npm (?:bugs|owner ls) |\S*npm-debug\.log$|\S*/_logs/\S++$",
        r"argv \"|(?:node|npm) ++v\d|(?:Linux|Darwin|Windows_NT) \d",
    ),
)
"""Also reads Yarn, pnpm and the tools that run them."""

_UNMET_DEPENDENCY = Lazy(
    r"(?:(?:Error: ++)?Problem(?: \d++)?: (?:[^:]{1,300}? - )?|- )?"  # Problem 2: conflicting requests -
    r"(nothing provides \S.{0,300}? needed by (?:the to be installed )?\S++"
    r"|(?:installed )?package \S++ (?:from \S++ )?(?:requires|conflicts with|obsoletes) \S.*"
    r"|cannot install both \S++ .*"
    r"|No match for argument: \S++"
    r"|file /\S++ from install of \S++ conflicts with .*"
    r"|(?:\S++ : )?(?:Pre)?Depends: .{1,200} but .{1,80} install(?:ed|able))"  # shop : Depends: a but it is …
)
_REPOSITORY = Lazy(rf"(\.{ARCHITECTURE}) from [\w@:.-]++")  # .noarch from updates


def _dependency(message: str, level: Level) -> Payload | None:
    """What dnf, zypper and apt say of a package that they cannot install has no failure word."""
    if not (found := _UNMET_DEPENDENCY.re.match(message)):
        return None
    text = _REPOSITORY.re.sub(r"\1", found[1]).replace("the to be installed ", "").replace("'", "")
    is_opened_already = text == message and level == Level.ERROR
    return None if is_opened_already else (text, Level.ERROR)


SYSTEM_PACKAGES = Tool(
    cues={
        "provides": r"nothing provides",
        "package": r"package \S++ (?:from \S++ )?(?:requires|conflicts|obsoletes)",
        "install": r"from install of|cannot install both",
        "argument": r"No match for",
        "depends": r"Depends: ",
        "predepends": ALWAYS,
    },
    payloads={"dependency": _dependency},
)
