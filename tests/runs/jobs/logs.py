"""One job in the words of each CI service: it installs, tests and cleans up."""

import re

from tests.runs.making import LEASE, LEDGER

INSTALLED = f"Error: {LEASE}\nadded 12 packages"
CLEANED = f"Error: {LEDGER}"


def actions(output, code):
    ending = f"##[error]Process completed with exit code {code}.\n" if code else ""
    log = f"""Current runner version: '2.311.0'
##[group]Run make install
make install
shell: /usr/bin/bash -e {{0}}
##[endgroup]
{INSTALLED}
##[error]An annotation of a step that passed
##[group]Run make check
make check || echo "Error: the script only quotes this"
shell: /usr/bin/bash -e {{0}}
##[endgroup]
{output}
{ending}Post job cleanup.
{CLEANED}
Cleaning up orphan processes"""
    return re.sub("(?m)^", "2025-01-02T10:00:00.1234567Z ", log) + "\n"


def actions_by_gh(output, code):
    return re.sub("(?m)^(?=.)", "build\tUNKNOWN STEP\t", actions(output, code))


def azure(output, code):
    ending = f"##[error]Bash exited with code '{code}'.\n" if code else ""
    return f"""##[section]Starting: Install
{INSTALLED}
##[section]Finishing: Install
##[section]Starting: make check
Task         : Bash
========================== Starting Command Output ===========================
{output}
{ending}##[section]Finishing: make check
##[section]Starting: Finalize Job
{CLEANED}
##[section]Finishing: Finalize Job
"""


def gitlab(output, code):
    ending = f"\x1b[31;1mERROR: Job failed: exit code {code}" if code else "\x1b[32;1mJob succeeded"
    return f"""\x1b[0KRunning with gitlab-runner 16.6.0 (3046fee8)\x1b[0;m
section_start:1700000000:step_script\r\x1b[0K\x1b[36;1mExecuting "step_script" stage of the job script\x1b[0;m
\x1b[32;1m$ make install\x1b[0;m
{INSTALLED}
\x1b[32;1m$ make check\x1b[0;m
{output}
section_end:1700000009:step_script\r\x1b[0Ksection_start:1700000009:after_script\r\x1b[0KRunning after_script
\x1b[32;1m$ make clean\x1b[0;m
{CLEANED}
section_end:1700000010:after_script\r\x1b[0K{ending}
"""


def jenkins(output, code):
    ending = "Build step 'Execute shell' marked build as failure\n" if code else ""
    return f"""Started by timer
[shop] $ /bin/sh -xe /tmp/jenkins1.sh
{INSTALLED}
[shop] $ make check
{output}
{ending}Archiving artifacts
{CLEANED}
Finished: {"FAILURE" if code else "SUCCESS"}
"""


def jenkins_pipeline(output, code):
    ending = f"ERROR: script returned exit code {code}\nFinished: FAILURE" if code else "Finished: SUCCESS"
    return f"""Started by user builder
[Pipeline] {{ (Install)
[Pipeline] sh
{INSTALLED}
[Pipeline] }}
[Pipeline] {{ (make check)
[Pipeline] sh
{output}
[Pipeline] }}
[Pipeline] {{ (Deploy)
Stage "Deploy" skipped due to earlier failure(s)
[Pipeline] }}
[Pipeline] {{ (Declarative: Post Actions)
[Pipeline] sh
{CLEANED}
[Pipeline] End of Pipeline
{ending}
"""


def prow(output, code):
    info = "\x1b[36mINFO\x1b[0m[2025-01-02T10:00:00Z]"
    return f"""{info} ci-operator version v20250101-abcdef
{info} Running step e2e-install.
{INSTALLED}
{info} Step e2e-install succeeded after 10s.
{info} Running step make-check.
{info} Logs for container test in pod make-check:
{output}
{info} Step make-check {"failed" if code else "succeeded"} after 20s.
{info} Running step e2e-gather.
{CLEANED}
{info} Step e2e-gather succeeded after 5s.
{info} Reporting job state '{"failed" if code else "succeeded"}'
"""


def travis(output, code):
    return f"""travis_fold:start:install\r\x1b[0Ktravis_time:start:0a1b2c3d\r\x1b[0K$ make install
{INSTALLED}
travis_time:end:0a1b2c3d:duration=1\r\x1b[0Ktravis_time:start:1a1b2c3d\r\x1b[0K$ make check
{output}
travis_time:end:1a1b2c3d:duration=1\r\x1b[0K\x1b[31;1mThe command "make check" exited with {code}.\x1b[0m
travis_time:start:2a1b2c3d\r\x1b[0K$ make clean
{CLEANED}

Done. Your build exited with {min(code, 1)}.
""".replace("\n", "\r\n")


def travis_page(output, code):
    return re.sub(r"travis_\w+:\S+\r|\x1b\[[\d;]*[mK]", "", travis(output, code))


SERVICES = [actions, actions_by_gh, azure, gitlab, jenkins, jenkins_pipeline, prow, travis, travis_page]


def line_of(text, log):
    return log[: log.index(text)].count("\n") + 1
