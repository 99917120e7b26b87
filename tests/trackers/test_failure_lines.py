"""The line that identifies a failure comes back whole from every tracker."""

from tests.runs.making import junit
from tests.trackers.syncing import every_flavour

BARE = "java.lang.NullPointerException"


@every_flavour
def test_a_filed_draft_and_a_pasted_line_link_their_failures(make_server, base):
    with make_server() as server:
        server.add(1)
        base.sync(server.address)
        filed, pasted = (base.draft(files=junit(**{test: BARE})) for test in ("adds", "drops"))
        server.add(2, 5, text=filed.form.text)
        server.add(3, 6, comments=[f"This is ours.\n{pasted.id_line}"])
        base.sync()
    failures = base.lookup(files=junit(adds=BARE, drops=BARE, sums=BARE)).failures
    assert [failure.known_bug and failure.known_bug[-1] for failure in failures] == ["2", "3", None]
