from ingest.runs import asides

QUIET = [f"2024-04-02 09:00:00 INFO step {number} done" for number in range(30)]
TRACE = ["java.lang.IllegalStateException: the shelf is sealed"]
TRACE += [f"\tat com.example.Shelf.step{number}(Shelf.java:9)" for number in range(40)]


def test_an_aside_below_a_gap_keeps_its_line_number():
    text = "\n".join([*QUIET, *[""] * 5000, *QUIET, *TRACE, *QUIET])
    assert asides(text, {5061}) == [(5061, TRACE)]


def test_an_aside_in_a_journal_loses_the_journals_prefix():
    text = "\n".join(f"Mar 04 10:11:12 node1 shop[812]: {line}" for line in [*QUIET, *TRACE, *QUIET])
    assert asides(text, {31}) == [(31, [line.strip() for line in TRACE])]
