import re

import pytest

from ingest.logs import causes, compare, find_signatures, informativeness, split_prose
from tests.logs.reading import CASES

REPORTS = {
    name.removeprefix("kernel: "): f"{case.log}\n" for name, case in CASES.items() if "depot_read" in case.log
}
FRAMES = ("depot_read", "depot_find", "depot_open", "vfs_open")


@pytest.mark.parametrize("title", REPORTS)
@pytest.mark.parametrize(
    "prefix", ["", "[  812.123456][ T812] ", "Mar 04 10:11:12 node1 kernel: ", "<4>[    1.000001] "]
)
def test_a_report_is_one_signature_with_the_guilty_frames(title, prefix):
    [found] = find_signatures(re.sub("(?m)^", prefix, REPORTS[title]))
    assert found.text == " | at ".join([title, *FRAMES[:3]])
    assert found.frames == FRAMES + ("depot_new",) * ("KASAN" in title)
    assert informativeness(found) > 0.7


@pytest.mark.parametrize("title", [title for title in REPORTS if title != "RCU stall"])
def test_the_frames_alone_are_the_same_failure(title):
    pasted = "\n".join(
        line
        for line in REPORTS[title].split("\n")
        if re.match(r" +[\w.]+(\+0x| \S+\.[ch]:)|RIP|Call Trace", line)
    )
    [whole], [part] = find_signatures(REPORTS[title]), find_signatures(pasted)
    assert compare(part.text, whole.text).same
    assert causes(part.text)[0] in causes(whole.text)
    assert split_prose(pasted) == ("", pasted)


@pytest.mark.parametrize(
    "line",
    [
        "BUG: KASAN: use-after-free in depot_read+0x99/0xa0 [depot]",
        "KASAN: use-after-free Read in depot_read",
    ],
)
def test_the_headline_alone_is_a_cause_of_the_report(line):
    title = "BUG: KASAN: use-after-free in depot_read"
    [alone], [whole] = find_signatures(line), find_signatures(REPORTS[title])
    assert alone.text == title
    assert causes(alone.text)[0] in causes(whole.text)


def test_a_headline_that_names_only_machinery_says_nothing():
    [found] = find_signatures(
        "BUG: KASAN: use-after-free in __lock_acquire+0x38/0x50 kernel/locking/lockdep.c:33"
    )
    assert informativeness(found) == 0


def test_reports_in_a_row_stay_apart_and_other_errors_stay():
    log = REPORTS["WARNING in depot_read"] + "ERROR cannot mount the ledger\n" + REPORTS["task hung"] * 2
    assert sorted((found.text.split(" | ")[0], found.count) for found in find_signatures(log)) == [
        ("WARNING in depot_read", 1),
        ("cannot mount the ledger", 1),
        ("task hung", 2),
    ]
