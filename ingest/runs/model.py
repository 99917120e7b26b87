"""A failure as the input shows it, before it is looked up."""

from dataclasses import dataclass, field
from typing import Literal

from ingest.logs import causes, informativeness
from ingest.logs.frames import read_frame
from ingest.logs.records import unwrap
from ingest.logs.vocabulary import NO_HEADER
from ingest.model import JsonRecord, Signature

FailureKind = Literal["test", "operator", "container", "unit", "error"]
"""What failed. `error` is one in a log, which no report names."""

TELLING, SAYS_SOMETHING = 0.5, 0.3
"""The informativeness from which an error tells its failure from others, and is no mere symptom."""
HEADLINE_CHARS = 400


@dataclass(frozen=True)
class Environment(JsonRecord):
    """What the run ran on. None where the input does not say."""

    product: str | None = None
    version: str | None = None
    platform: str | None = None


@dataclass
class Incident:
    kind: FailureKind
    name: str
    text: str
    """The lines to look up."""
    signatures: list[Signature]
    """The errors in those lines, the root cause first."""
    file: str | None = None
    line: int | None = None
    count: int = 1
    flaky: bool = False
    also: list[str] = field(default_factory=list)
    """What is folded into it: other tests or containers by name, follow-on errors by their text."""

    @property
    def error(self) -> str:
        """The root cause as it was written."""
        root = next(iter(self.signatures), None)
        if root and is_headless(root):
            return root.text[:HEADLINE_CHARS]
        return headline(root.sample if root else self.text)

    @property
    def is_telling(self) -> bool:
        return any(map(is_telling, self.signatures))

    @property
    def fingerprint(self) -> str:
        """Equal for the same failure in another run. An error that says little needs the name too."""
        telling = next(filter(is_telling, self.signatures), None)
        error = "".join(causes(root.text)[0] for root in ([telling] if telling else self.signatures[:1]))
        return error if telling or self.kind == "error" else f"{self.name}: {error}"


@dataclass
class Reported:
    """What the structured files of a run say."""

    incidents: list[Incident] = field(default_factory=list)
    left_out: int = 0
    """Failures past the number that is read."""
    environment: Environment = Environment()
    bundles: set[str] = field(default_factory=set)
    """The names of the files in a cluster's bundle begin with one of these."""
    test_output: str = ""
    """What the tests printed. The job's log repeats it, and there it is no failure of its own."""

    @property
    def signatures(self) -> list[Signature]:
        """Those of the flakes only where nothing failed for good."""
        failed = [incident for incident in self.incidents if not incident.flaky] or self.incidents
        return [signature for incident in failed for signature in incident.signatures]


def is_telling(signature: Signature) -> bool:
    return informativeness(signature) >= TELLING


def says_something(signature: Signature) -> bool:
    return informativeness(signature) >= SAYS_SOMETHING


def is_headless(signature: Signature) -> bool:
    """A stack with no error above it, such as another thread's."""
    return signature.text.startswith(NO_HEADER)


def headline(lines: str) -> str:
    """The first message that is no frame."""
    messages = [message for line in lines.split("\n")[:20] if (message := unwrap(line)[0].strip())]
    is_python = any(message.startswith('File "') for message in messages)
    ordered = messages[::-1] if is_python else messages
    found = next((message for message in ordered if not read_frame(message)), "".join(messages[:1]))
    return without_middle(" ".join(found.removeprefix("Caused by:").removeprefix("error:").split()))


def without_middle(error: str, most: int = HEADLINE_CHARS) -> str:
    """A wrapped error has its cause at the end."""
    return error if len(error) <= most else f"{error[: most // 2]}…{error[most // 2 + 1 - most :]}"
