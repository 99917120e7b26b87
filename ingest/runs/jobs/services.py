"""The lines by which each CI service marks the steps of a job, and their outcomes."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Event(Enum):
    STAGE = auto()
    """A step of the job's own work begins."""
    CLEANUP = auto()
    """A step begins that runs whether or not the work has failed."""
    STEP = auto()
    """Another step begins, of the same kind as the last."""
    EPILOGUE = auto()
    """The service reports on the job. It speaks of an error here that no command has caused."""
    FORK = auto()
    """Steps run side by side from here to `JOIN`. Their lines are mixed, so they are read as one step."""
    JOIN = auto()
    SCRIPT = auto()
    """The step is a script, and the service will say so if that fails."""
    OUTPUT = auto()
    """The step's heading ends, and its output begins."""
    ERROR = auto()
    """The step reports an error. That fails it, unless it is a script or an earlier step has failed."""
    PASSED = auto()
    FAILED = auto()
    WORK_FAILED = auto()
    """The latest step of the job's own work has failed. Others may have cleaned up since."""
    STOPPED = auto()
    """The service ended the step, for the reason that this line gives."""
    JOB_PASSED = auto()
    JOB_FAILED = auto()
    JOB_ENDED = auto()
    """The log is whole up to here, and the job passed unless a step has failed."""
    NOTE = auto()
    """The line is the service's own, and says nothing."""


class Mark(NamedTuple):
    """A line of the service's. A group named `name` names the step."""

    event: Event
    cue: str
    """Plain text that the line holds. Only lines with a cue are read."""
    pattern: str
    """This matches from the line's start, without its time and colours."""


@dataclass(frozen=True, kw_only=True)
class Service:
    signs: tuple[str, ...]
    """Plain texts that show a log to be this service's."""
    marks: tuple[Mark, ...]
    """The first that fits a line counts."""
    fails_silently: bool = False
    """Whether a log that just ends is that of a job that failed."""


GITHUB_ACTIONS = Service(
    signs=("##[group]Run ", "Current runner version: ", "Post job cleanup.", "Cleaning up orphan processes"),
    marks=(
        Mark(Event.STAGE, "##[group]Run ", r"##\[group\]Run (?P<name>.*)"),
        Mark(Event.STAGE, "Current runner version: ", r"Current runner version: "),
        Mark(Event.CLEANUP, "Post job cleanup.", r"Post job cleanup\.$"),
        Mark(Event.SCRIPT, "shell: ", r"shell: \S.*\{0\}"),  # shell: /usr/bin/bash -e {0}
        Mark(Event.OUTPUT, "##[endgroup]", r"##\[endgroup\]"),
        Mark(Event.FAILED, "##[error]", r"##\[error\]Process completed with exit code"),
        Mark(
            Event.STOPPED,
            "##[error]",
            r"##\[error\]The (?:operation was canceled|action .*has timed out|runner has received a shut)",
        ),
        Mark(Event.ERROR, "##[error]", r"##\[error\]"),
        Mark(Event.JOB_ENDED, "Cleaning up orphan processes", r"Cleaning up orphan processes$"),
    ),
)

AZURE_PIPELINES = Service(
    signs=("##[section]Starting: ",),
    marks=(
        Mark(Event.STAGE, "##[section]", r"##\[section\]Starting: (?P<name>.*)"),
        Mark(Event.OUTPUT, " Starting Command Output ", r"=++ Starting Command Output "),
        Mark(Event.SCRIPT, "Task         : ", r"Task ++: (?:Bash|PowerShell|Command [Ll]ine)$"),
        Mark(Event.FAILED, "##[error]", r"##\[error\]\w++ wrote one or more lines to the standard error"),
        # ##[error]Bash exited with code '1'.
        Mark(
            Event.FAILED, "##[error]", r"##\[error\](?:[\w.]++ exited with code|Script failed with exit code)"
        ),
        Mark(
            Event.STOPPED,
            "##[error]",
            r"##\[error\]The (?:[Oo]peration (?:was|will be) cancel|task has timed out)",
        ),
        Mark(Event.ERROR, "##[error]", r"##\[error\]"),
        Mark(Event.JOB_ENDED, "##[section]", r"##\[section\]Finishing: "),
    ),
)

GITLAB = Service(
    signs=("Running with gitlab-", "section_start:", '"step_script" stage', "ERROR: Job failed"),
    marks=(
        Mark(
            Event.CLEANUP, "section_start:", r"section_start:\d++:(?:after_script|archive_|upload_|cleanup_)"
        ),
        Mark(Event.CLEANUP, "Running after", r"Running after[_ ]script"),
        Mark(Event.CLEANUP, "Uploading artifacts", r"Uploading artifacts for \w++ job"),
        Mark(Event.CLEANUP, "Saving cache", r"Saving cache for \w++ job"),
        Mark(Event.CLEANUP, "Cleaning up", r"Cleaning up (?:project directory and )?file based variables"),
        Mark(Event.STAGE, "Running with gitlab-", r"Running with gitlab-"),
        Mark(
            Event.STAGE,
            "section_start:",
            r"section_start:\d++:(?P<name>prepare_\w++|get_sources|restore_cache|download_artifacts|\w+_script)$",
        ),
        Mark(Event.STAGE, '"step_script" stage', r'Executing "(?P<name>step_script)" stage'),
        Mark(Event.STEP, "$ ", r"\$ (?P<name>.+)"),
        Mark(
            Event.WORK_FAILED,
            "ERROR: Job failed",
            r"ERROR: Job failed: (?:(?:command terminated with )?exit (?:code|status)|Process exited with)",
        ),
        # Otherwise the job took too long, or the system failed.
        Mark(Event.STOPPED, "ERROR: Job failed", r"ERROR: Job failed"),
        Mark(Event.JOB_PASSED, "Job succeeded", r"Job succeeded$"),
    ),
)

_CLEANUP_STAGE = r"Declarative: Post Actions|(?i:clean ?up|tear ?down|notif|post\b).*"
JENKINS = Service(
    signs=("[Pipeline] ", "Started by ", "] $ /bin/", "] $ cmd /c "),
    marks=(
        Mark(Event.STAGE, "Started by ", r"Started by (?:user|timer|an SCM|upstream|remote|Git|Bit)"),
        # [shop] $ /bin/sh -xe /tmp/jenkins123.sh
        Mark(Event.STEP, "] $ ", r"\[[^\]]{1,200}+\] \$ (?:\S*sh -\w++ \S++$|cmd /c call |(?P<name>.+))"),
        Mark(Event.CLEANUP, "[Pipeline] ", rf"\[Pipeline\] \{{ \((?P<name>{_CLEANUP_STAGE})\)$"),
        Mark(Event.CLEANUP, "Post stage", r"Post stage$"),
        Mark(Event.STAGE, "[Pipeline] ", r"\[Pipeline\] \{ \((?P<name>.+)\)$"),
        Mark(Event.STEP, "[Pipeline] ", r"\[Pipeline\] (?:sh|bat|powershell|pwsh|checkout|git)\b"),
        Mark(Event.FORK, "[Pipeline] ", r"\[Pipeline\] parallel"),
        Mark(Event.JOIN, "[Pipeline] ", r"\[Pipeline\] // parallel"),
        Mark(Event.EPILOGUE, "[Pipeline] ", r"\[Pipeline\] End of Pipeline"),
        Mark(Event.NOTE, "[Pipeline] ", r"\[Pipeline\] "),
        Mark(Event.NOTE, " skipped due to ", r'Stage ".*" skipped due to '),
        Mark(Event.NOTE, "Failed in branch ", r"Failed in branch "),
        Mark(
            Event.WORK_FAILED,
            "script returned exit code",
            r"(?:ERROR|\S+Exception): script returned exit code",
        ),
        Mark(
            Event.FAILED, "Build step '", r"Build step '.*' (?:marked build as failure|changed .* to FAILURE)"
        ),
        Mark(Event.STOPPED, "Build timed out", r"Build timed out "),
        Mark(Event.STOPPED, "Cancelling nested steps", r"Cancelling nested steps due to timeout"),
        Mark(Event.JOB_PASSED, "Finished: ", r"Finished: SUCCESS$"),
        # An unstable build has failed tests in a step that passed, so its steps tell nothing.
        Mark(Event.JOB_FAILED, "Finished: ", r"Finished: (?:FAILURE|ABORTED)$"),
    ),
)

_CI_OPERATOR = r"[A-Z]{4}\[[^\]]{1,40}+\] "  # INFO[2024-04-02T09:00:01Z]
_WRAPPER = r"wrapper\.sh\] \[TEST\] "
_ENTRYPOINT = r'\{"component":"entrypoint".*'
PROW = Service(
    signs=("ci-operator version ", "] Running step ", "wrapper.sh] [", "Docker in Docker enabled"),
    marks=(
        Mark(Event.STAGE, "ci-operator version ", rf"{_CI_OPERATOR}ci-operator version "),
        Mark(Event.STAGE, "Running step ", rf"{_CI_OPERATOR}Running step (?P<name>\S+?)\.? *$"),
        Mark(Event.STAGE, "Executing test ", rf"{_CI_OPERATOR}Executing test (?P<name>\S++)"),
        Mark(Event.OUTPUT, "Logs for container ", rf"{_CI_OPERATOR}Logs for container "),
        Mark(Event.PASSED, " succeeded after ", rf"{_CI_OPERATOR}(?:Step|Build) \S++ succeeded after "),
        Mark(Event.FAILED, " failed after ", rf"{_CI_OPERATOR}Step (?P<name>\S++) failed after "),
        Mark(Event.JOB_PASSED, "Reporting job state ", rf"{_CI_OPERATOR}Reporting job state 'succeeded'"),
        Mark(Event.JOB_FAILED, "Reporting job state ", rf"{_CI_OPERATOR}Reporting job state "),
        Mark(Event.STOPPED, '"entrypoint"', rf"{_ENTRYPOINT}Process did not finish before "),
        Mark(Event.FAILED, '"entrypoint"', rf"{_ENTRYPOINT}wrapped process failed"),
        # Kubernetes' own jobs run in one of two scripts.
        Mark(Event.STAGE, "wrapper.sh] ", rf"{_WRAPPER}Running Test Command: `(?P<name>[^`]*+)"),
        Mark(Event.JOB_PASSED, "wrapper.sh] ", rf"{_WRAPPER}Test Command exit code: 0$"),
        Mark(Event.FAILED, "wrapper.sh] ", rf"{_WRAPPER}Test Command exit code: "),
        Mark(Event.STAGE, "Done setting up docker", r"Done setting up docker in docker"),
        Mark(Event.JOB_PASSED, "+ EXIT_VALUE=", r"\+ EXIT_VALUE=0$"),
        Mark(Event.FAILED, "+ EXIT_VALUE=", r"\+ EXIT_VALUE="),
    ),
)

_COMMAND = r'(?:The command "(?P<name>.*)|(?!ERROR: ).*)" '  # A command may have several lines.
_TRAVIS_OUTCOMES = (
    Mark(Event.PASSED, '" exited with ', rf"{_COMMAND}exited with 0\.$"),
    Mark(
        Event.FAILED,
        " exited with ",
        rf"{_COMMAND}(?:exited with \d++\.$|failed and exited with \d++ during)",
    ),
    Mark(Event.NOTE, '" failed', r'.*The command ".*" failed(?:\. Retrying, | \d++ times\.)'),
    Mark(Event.STOPPED, "No output has been received", r"No output has been received in the last "),
    Mark(
        Event.STOPPED, " exceeded the ", r"The (?:job exceeded the maximum|log length has exceeded the limit)"
    ),
    Mark(Event.JOB_PASSED, "Done. Your build ", r".{0,10}Done\. Your build exited with 0"),
    Mark(Event.JOB_FAILED, "Done. Your build ", r".{0,10}Done\. Your build exited with "),
    Mark(Event.JOB_FAILED, "Your build has been stopped", r"Your build has been stopped"),
)
TRAVIS = Service(
    signs=("travis_time:start:", "travis_fold:start:"),
    marks=(
        Mark(Event.STAGE, "travis_time:start:", r".*travis_time:start:[\da-f]{8}$"),
        Mark(Event.OUTPUT, "$ ", r"\$ (?P<name>.+)"),
        *_TRAVIS_OUTCOMES,
    ),
    fails_silently=True,
)
TRAVIS_PAGE = Service(
    signs=("Build system information", 'The command "'),
    marks=(Mark(Event.STAGE, "$ ", r"\$ (?P<name>.+)"), *_TRAVIS_OUTCOMES),
)
"""A log that was copied from the browser lacks the marks that the page hides."""

SERVICES = (GITHUB_ACTIONS, AZURE_PIPELINES, GITLAB, JENKINS, PROW, TRAVIS, TRAVIS_PAGE)
